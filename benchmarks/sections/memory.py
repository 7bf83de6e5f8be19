"""Memory"""

from concurrent.futures import ThreadPoolExecutor

from benchmarks import report
from benchmarks.contenders import BATCHMETA
from benchmarks.lab import check, family
from benchmarks.sections.children import PARENT
from benchmarks.shop import trades

ENDED = "SELECT count(*) FROM batch_jobs WHERE completion_time IS NOT NULL"


def peak(database, worker, condition):
    """The most MB resident in the largest process, and in all, until `condition` holds."""
    one = together = 0

    def sample():
        nonlocal one, together
        *others, largest = sorted(process.memory_full_info() for process in family(worker))
        one = max(one, largest.rss / 1e6)
        # The libraries that they share count once.
        together = max(together, (largest.rss + sum(other.uss for other in others)) / 1e6)
        return condition()

    database.wait_for(sample, lambda: 0.2)
    return one, together


def importing(lab, rows, *parameters):
    file = trades.write(lab.scratch / f"trades-{rows}.csv", rows)
    with lab.database() as database:
        database.batch("enqueue", "import_trades", f"file={file}", *parameters)
        with database.worker() as worker:
            sizes = peak(database, worker, lambda: database.value(ENDED))
        check("Correct rows", database.value(trades.CORRECT), rows)
    file.unlink()
    return sizes


def draining(lab, count):
    """The peaks over the first fifth of the jobs, and over the rest."""

    def reaching(id):
        return lambda: database.value(f"{ENDED} AND id = {id:d}")

    with lab.database() as database:
        database.call("fill", "noop", count)
        database.settle()
        with database.worker() as worker:
            sizes = [peak(database, worker, reaching(id)) for id in (max(count // 5, 1), count)]
            database.wait_for(lambda: database.value(ENDED) == count)
        check("Finished jobs", database.value(BATCHMETA.finished), count)
    return sizes


def fanning_out(lab, count):
    with lab.database() as database:
        database.batch("enqueue", "fan_out", f"count={count}")
        with database.worker() as worker:
            sizes = peak(database, worker, lambda: database.value(f"SELECT count(*) {PARENT}"))
        check("The sum", database.value(f"SELECT result {PARENT}"), count * (count - 1))
    return sizes


def run(lab):
    few, many, most, jobs = map(lab.scaled, [100_000, 1_000_000, 10_000_000, 500_000])
    # Nothing here is timed, so the longest can run beside the others.
    with ThreadPoolExecutor() as pool:
        longest = pool.submit(importing, lab, most)
        small, large = importing(lab, few), importing(lab, many)
        undoable = importing(lab, many, "undoable=true")
        early, late = draining(lab, jobs)
        some, more = fanning_out(lab, few // 10), fanning_out(lab, few)
        huge = longest.result()
    limit = "", "under 150 MB in all", report.verdict(huge[1] < 150)
    rows = [
        (f"Importing {few:,} rows", small, ("", "", "")),
        (f"Importing {many:,} rows", large, report.at_most(large[0] / small[0], 1.2)),
        ("The same with `undoable=True`", undoable, report.at_most(undoable[0] / small[0], 1.2)),
        (f"Importing {most:,} rows", huge, limit),
        (f"The first fifth of {jobs:,} jobs", early, ("", "", "")),
        ("The rest of them", late, report.at_most(late[0] / early[0], 1.05)),
        (f"Fanning out {few // 10:,} child jobs", some, ("", "", "")),
        (f"Fanning out {few:,} child jobs", more, report.at_most(more[0] / some[0], 1.2)),
    ]
    report.table(
        ["Peak resident MB", "Worker process", "With its supervisor", "Growth", "Target", ""],
        [[name, *(f"{size:.0f}" for size in sizes), *cells] for name, sizes, cells in rows],
    )
