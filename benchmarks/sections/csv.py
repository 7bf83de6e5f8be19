"""Importing a CSV file"""

from functools import partial

from benchmarks import report
from benchmarks.drain import drain
from benchmarks.lab import check
from benchmarks.shop import trades

LOOP, COPY = "`csv.DictReader` and `bulk_create`, no checkpoint", "The server's COPY of the file"
TYPED, RAW = "batchmeta, a processor's typed dicts", "batchmeta, raw text"
SKIPPED = "SELECT count(*) FROM batch_skipped_items"
DURATION = "SELECT extract(epoch FROM completion_time - execution_time)::float FROM batch_jobs"


def in_a_script(verb, database, path):
    database.settle()
    return database.call(verb, str(path), driver="imports")


def in_a_worker(database, path, typed=False):
    """Return the seconds from the job's claim to its completion, and the worker's CPU seconds."""
    database.batch("enqueue", "import_trades", f"file={path}", f"typed={typed}")
    cpu = drain(database, 1)["worker µs"] / 1e6
    return database.value(DURATION), cpu


as_typed = partial(in_a_worker, typed=True)

# The way to load, the fault in the file, how many rows, and what it is compared with.
TRIALS = {
    LOOP: (partial(in_a_script, "by_hand"), None, 50_000, None),
    COPY: (partial(in_a_script, "by_server"), None, 200_000, None),
    TYPED: (as_typed, None, 200_000, (LOOP, "the loop", 3)),
    RAW: (in_a_worker, None, 200_000, (LOOP, "the loop", 2)),
    "1% that the processor refuses": (as_typed, "value", 100_000, (TYPED, "typed dicts", 0.5)),
    "1% that validation refuses": (in_a_worker, "value", 100_000, (RAW, "raw text", 0.5)),
    "1% that the unique index refuses": (in_a_worker, "key", 20_000, (RAW, "raw text", 0.5)),
}


def trial(lab, load, fault, rows):
    rows = lab.scaled(rows)
    bad = rows // trades.BAD_EVERY if fault else 0
    path = trades.write(lab.scratch / "trades.csv", rows, fault)
    with lab.database() as database:
        seconds, cpu = load(database, path)
        check("Correct rows", database.value(trades.CORRECT), rows - bad)
        check("Skipped rows", database.value(SKIPPED), bad)
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


def run(lab):
    found = lab.medians({name: partial(trial, lab, *how[:3]) for name, how in TRIALS.items()})
    rows = []
    for name, (*_, comparison) in TRIALS.items():
        rate, cpu = found[name].values()
        cells = [name, f"{rate:,.0f}", f"{cpu:.1f}", f"{rate / found[COPY]['rate']:.0%}"]
        if comparison:
            baseline, label, target = comparison
            rows.append([*cells, label, *report.at_least(rate / found[baseline]["rate"], target)])
        else:
            rows.append([*cells, "", "", "", ""])
    header = ["Chunks of 1,000", "Rows/s", "Python CPU, µs a row", "Share of COPY"]
    report.table([*header, "Against", "Ratio", "Target", ""], rows)
