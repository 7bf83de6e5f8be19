"""Importing a CSV file"""

from functools import partial

from benchmarks import report
from benchmarks.lab import check
from benchmarks.shop import trades

LOOP, COPY = "`csv.DictReader` and `bulk_create`, no checkpoint", "The server's COPY of the file"
TYPED, RAW = "batchmeta, a processor's typed dicts", "batchmeta, raw text"
SKIPPED = "SELECT count(*) FROM batch_skipped_items"

# The way to load, the fault in the file, how many rows, and what it is compared with.
TRIALS = {
    LOOP: ("by_hand", None, 50_000, None),
    COPY: ("by_server", None, 150_000, None),
    TYPED: ("typed", None, 150_000, (LOOP, "the loop", 3)),
    RAW: ("raw", None, 150_000, (LOOP, "the loop", 2)),
    "1% that the processor refuses": ("typed", "value", 100_000, (TYPED, "typed dicts", 0.5)),
    "1% that validation refuses": ("raw", "value", 100_000, (RAW, "raw text", 0.5)),
    "1% that the unique index refuses": ("raw", "key", 30_000, (RAW, "raw text", 0.5)),
}


def trial(lab, verb, fault, rows):
    rows = lab.scaled(rows)
    bad = rows // trades.BAD_EVERY if fault else 0
    path = trades.write(lab.scratch / "trades.csv", rows, fault)
    with lab.database() as database:
        database.execute("CHECKPOINT")
        seconds, cpu = database.call(verb, str(path), driver="imports")
        check("Correct rows", database.value(trades.CORRECT), rows - bad)
        check("Skipped rows", database.value(SKIPPED), bad)
    return {"rate": rows / seconds, "Python µs": cpu / rows * 1e6}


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
