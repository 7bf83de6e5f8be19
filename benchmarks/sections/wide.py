"""Importing 20 columns with foreign keys, quotes, accents and blanks"""

from functools import partial

from benchmarks import report
from benchmarks.lab import check
from benchmarks.sections import csv
from benchmarks.shop import orders

COPY = "The server's COPY to a temporary table, and one INSERT"
OURS = partial(csv.in_a_worker, job="import_orders")
# The way to load, and how many rows.
TRIALS = {
    COPY: (partial(csv.in_a_script, "by_server", table="orders"), 100_000),
    csv.POSTGRES_COPY: (partial(csv.by_a_peer, "by_postgres_copy", table="orders"), 100_000),
    csv.IMPORT_EXPORT: (partial(csv.by_a_peer, "by_import_export", table="orders"), 10_000),
    "batchmeta": (OURS, 100_000),
    "batchmeta, chunks of 10,000": (partial(OURS, chunk_size=10_000), 100_000),
}


def trial(lab, load, rows):
    rows = lab.scaled(rows)
    path = orders.write(lab.scratch / "orders.csv", rows)
    with lab.database() as database:
        database.execute(orders.RELATED)
        seconds, cpu = load(database, path)
        check("Correct rows", orders.correct(database, path), rows)
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


def run(lab):
    found = lab.medians({name: partial(trial, lab, *how) for name, how in TRIALS.items()})
    report.table(csv.HEADER, [csv.cells(name, found, COPY) for name in TRIALS])
