"""An idle worker"""

import re
import time

from benchmarks import report
from benchmarks.contenders import BATCHMETA
from benchmarks.lab import Invalid, cpu_seconds, family

STATEMENT = re.compile(r"LOG:  (?:statement|execute [^:]*): ")
# Long enough to hold the rarest of a worker's maintenance tasks twice.
SECONDS = 20
SCHEDULES = 10_000


def trial(lab, schedules):
    with lab.database() as database:
        database.call("fill_schedules", schedules)
        database.settle()
        database.configure({"log_statement": "all"})
        with database.worker() as worker:
            database.call("fill", "noop", 1)
            database.wait_for(lambda: database.value(BATCHMETA.finished))
            time.sleep(1)
            processes = [*family(worker), *database.backends()]
            with lab.server_log() as log:
                before = cpu_seconds(processes)
                time.sleep(SECONDS)
                used = (cpu_seconds(processes) - before) / SECONDS
                rate = len(STATEMENT.findall(log.read())) / SECONDS
    if not rate:
        raise Invalid("The server logged no statement.")
    return [f"{used * 1000:.0f}", f"{rate:.2f}", "at most 2", report.verdict(rate <= 2)]


def run(lab):
    report.table(
        [f"Over {SECONDS} s", "CPU ms a second", "Statements a second", "Target", ""],
        [[f"{count:,} schedules", *trial(lab, count)] for count in (0, lab.scaled(SCHEDULES))],
    )
