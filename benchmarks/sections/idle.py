"""An idle worker"""

import re
import time

from benchmarks import report
from benchmarks.contenders import BATCHMETA
from benchmarks.lab import Invalid

STATEMENT = re.compile(r"LOG:  (?:statement|execute [^:]*): ")
# Long enough to hold the rarest of a worker's maintenance tasks twice.
SECONDS = 20


def run(lab):
    with lab.database() as database:
        database.configure({"log_statement": "all"})
        with database.worker():
            database.call("fill", "noop", 1)
            database.wait_for(lambda: database.value(BATCHMETA.finished))
            time.sleep(1)
            with lab.server_log() as log:
                time.sleep(SECONDS)
                rate = len(STATEMENT.findall(log.read())) / SECONDS
    if not rate:
        raise Invalid("The server logged no statement.")
    report.table(
        [f"Over {SECONDS} s", "Measured", "Target", ""],
        [["Statements a second", f"{rate:.2f}", "at most 2", report.verdict(rate <= 2)]],
    )
