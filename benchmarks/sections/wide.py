"""Importing 20 columns with foreign keys, quotes, accents and blanks"""

from functools import partial

from benchmarks import report
from benchmarks.lab import check
from benchmarks.sections import csv
from benchmarks.shop import articles, orders

COPY = "The server's COPY to a temporary table, and one INSERT"
LINKS = "batchmeta, another file: three columns, one with three many-to-many links"
OURS = partial(csv.in_a_worker, job="import_orders")
# The way to load, and how many rows.
TRIALS = {
    COPY: (partial(csv.in_a_script, "by_server", table="orders"), 100_000),
    csv.POSTGRES_COPY: (partial(csv.by_a_peer, "by_postgres_copy", table="orders"), 100_000),
    csv.IMPORT_EXPORT: (partial(csv.by_a_peer, "by_import_export", table="orders"), 10_000),
    "batchmeta": (OURS, 100_000),
    "batchmeta, chunks of 1,000": (partial(OURS, chunk_size=1000), 100_000),
}


def trial(lab, load, rows):
    rows = lab.scaled(rows)
    path = orders.write(lab.scratch / "orders.csv", rows)
    with lab.database() as database:
        database.execute(orders.RELATED)
        seconds, cpu = load(database, path)
        check("Correct rows", orders.correct(database, path), rows)
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


def with_links(lab):
    rows = lab.scaled(50_000)
    path = articles.write(lab.scratch / "articles.csv", rows)
    with lab.database() as database:
        database.execute(orders.RELATED)
        seconds, cpu = csv.in_a_worker(database, path, "import_articles")
        check("Linked rows", database.value(articles.CORRECT), rows)
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


def run(lab):
    found = lab.medians({name: partial(trial, lab, *how) for name, how in TRIALS.items()})
    rate, cpu = lab.medians({LINKS: partial(with_links, lab)})[LINKS].values()
    rows = [csv.cells(name, found, COPY) for name in TRIALS]
    report.table(csv.HEADER, [*rows, [LINKS, f"{rate:,.0f}", f"{cpu:.1f}", ""]])
