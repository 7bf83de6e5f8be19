"""Resuming"""

from functools import partial

from benchmarks import report
from benchmarks.lab import check
from benchmarks.shop import trades

LONG_CHUNK = 10_000


def trial(database, file, row):
    reached, seconds, committed = database.call("resume", file, row, 1000, driver="resuming")
    check("The first row, and the rows read again", (reached, committed), (row, 0))
    return {"seconds": seconds}


def run(lab):
    row = LONG_CHUNK * lab.scaled(500)
    rows = row + row // 5
    file = trades.write(lab.scratch / "long.csv", rows)
    sources = {"A CSV file": str(file), "A queryset": None}
    with lab.database() as database:
        database.execute("INSERT INTO shop_note (number) SELECT generate_series(0, %s)", rows - 1)
        database.settle()
        for source in sources.values():
            *_, committed = database.call("resume", source, row, LONG_CHUNK, driver="resuming")
            check("Rows committed before the failure", committed, row)
        found = lab.medians({k: partial(trial, database, v, row) for k, v in sources.items()})
    file.unlink()
    report.table(
        [f"At row {row:,} of {rows:,}", "From `.run()` to the first write", "Target", ""],
        [
            [name, f"{each['seconds']:.2f} s", "under 1 s", report.verdict(each["seconds"] < 1)]
            for name, each in found.items()
        ],
    )
