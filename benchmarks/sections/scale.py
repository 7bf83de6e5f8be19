"""More processes"""

from benchmarks import report
from benchmarks.contenders import BATCHMETA
from benchmarks.drain import drain
from benchmarks.lab import check

PROCESSES = 32
NAP_SECONDS = 0.05


def napping(lab, threads):
    ideal = PROCESSES * threads / NAP_SECONDS
    count = lab.scaled(8 * ideal)
    options = f"--processes={PROCESSES}", f"--threads={threads}"
    with lab.database() as database:
        database.call("fill", "nap", count)
        rate = drain(database, count, *options, processes=PROCESSES)["rate"]
        check("Finished jobs", database.value(BATCHMETA.finished), count)
    return [threads, f"{rate:,.0f}", f"{ideal:,.0f}", *report.at_least(rate / ideal, 0.85)]


def run(lab):
    report.table(
        [
            f"Threads in each of {PROCESSES} processes",
            "50 ms jobs/s",
            "Ideal",
            "Ratio",
            "Target",
            "",
        ],
        [napping(lab, threads) for threads in (1, 4)],
    )
