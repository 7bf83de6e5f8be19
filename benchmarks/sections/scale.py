"""More processes"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA
from benchmarks.drain import drain
from benchmarks.lab import check

PROCESSES = 32
NAP_SECONDS = 0.05
PARTITIONS = 8
WRITTEN = "SELECT write_count FROM batch_step_execution WHERE step_name = 'crunch'"
DURATION = "SELECT extract(epoch FROM end_time - start_time)::float FROM batch_job_execution"


def crunching(lab, processes):
    items = lab.scaled(2000)
    with lab.database() as database:
        database.batch("enqueue", "crunch", f"partitions={PARTITIONS}", f"items={items}")
        options = f"--processes={processes}", "--threads=1"
        drain(database, PARTITIONS + 1, *options, processes=processes)
        check("Items written", database.value(WRITTEN), PARTITIONS * items)
        return {"seconds": database.value(DURATION)}


def napping(lab, threads):
    """The ideal does not drift with the machine, so there is nothing to interleave."""
    ideal = PROCESSES * threads / NAP_SECONDS
    count = lab.scaled(10 * ideal)
    options = f"--processes={PROCESSES}", f"--threads={threads}"
    with lab.database() as database:
        database.call("fill", "nap", count)
        rate = drain(database, count, *options, processes=PROCESSES)["rate"]
        check("Finished jobs", database.value(BATCHMETA.finished), count)
    return [threads, f"{rate:,.0f}", f"{ideal:,.0f}", *report.at_least(rate / ideal, 0.85)]


def run(lab):
    found = lab.medians({count: partial(crunching, lab, count) for count in (1, 2)})
    one, two = (figures["seconds"] for figures in found.values())
    report.table(
        [f"Processes for {PARTITIONS} CPU-bound partitions", "Seconds", "Speed-up", "Target", ""],
        [[1, f"{one:.2f}", "", "", ""], [2, f"{two:.2f}", *report.at_least(one / two, 1.7)]],
    )
    header = [f"Threads in each of {PROCESSES} processes", "50 ms jobs/s", "Ideal"]
    report.table([*header, "Ratio", "Target", ""], [napping(lab, threads) for threads in (1, 4)])
