"""Exporting, workbooks and Parquet"""

import csv
from functools import cache, partial

import openpyxl

from batchmeta import Table
from batchmeta.readers.sources import as_reader
from batchmeta.writers import ParquetWriter
from benchmarks import report
from benchmarks.contenders import WITH_ADMIN, peers_python
from benchmarks.drain import drain
from benchmarks.lab import check
from benchmarks.sections.csv import DURATION, in_a_worker
from benchmarks.shop import trades

BARE = "Export: `csv.writer` over `values_list().iterator()`, no checkpoint"
BARE_MANY = "Export: `csv.writer`, five times the rows"
OPENPYXL = "Import: openpyxl only parsing the workbook"
XLSXWRITER = "Export: XlsxWriter with `constant_memory`, no checkpoint"
RUSTPY = "Export: rustpy-xlsxwriter, no checkpoint"
ROWS, WORKBOOK_ROWS, MANY_ROWS = 200_000, 50_000, 1_000_000


def typed_rows(lab, rows):
    with trades.write(lab.scratch / "trades.csv", rows).open(newline="") as file:
        yield from map(trades.typed, csv.DictReader(file))


@cache
def workbook(lab, rows):
    book, path = openpyxl.Workbook(), lab.scratch / "trades.xlsx"
    book.active.append(trades.COLUMNS)
    for row in typed_rows(lab, rows):
        book.active.append([*(row | {"price": float(row["price"])}).values()])
    book.save(path)
    return path


@cache
def parquet(lab, rows):
    writer = ParquetWriter(lab.scratch / "trades.parquet")
    writer.open(None, instance="benchmark", execution=1)
    writer(list(typed_rows(lab, rows)))
    writer.publish()
    writer.close(completed=True)
    return writer.path


def by_script(verb, database, path):
    database.settle()
    return database.call(verb, str(path), driver="files")


def by_a_peer(verb, database, path):
    return database.call(verb, str(path), driver="workbooks", python=peers_python())


def fill(lab, database, rows):
    with database.connection.cursor().copy(trades.COPY) as copy:
        copy.write(trades.write(lab.scratch / "trades.csv", rows).read_bytes())
    database.execute("VACUUM ANALYZE shop_trade")
    database.settle()


def in_the_admin(format, lab):
    rows = lab.scaled(MANY_ROWS)
    with lab.database(WITH_ADMIN) as database:
        fill(lab, database, rows)
        request = database.call("export", format, driver="mixin")
        drain(database, 1)
        written = database.value("SELECT sum(write_count) FROM batch_step_execution")
        check("Exported rows", written, rows)
        return {"request": request, "rate": rows / database.value(DURATION)}


def exporting(save, name, lab, rows=ROWS):
    rows, path = lab.scaled(rows), lab.scratch / name
    with lab.database() as database:
        fill(lab, database, rows)
        seconds, cpu = save(database, path)
    reader = as_reader(Table(path, footer_rows=0))
    check("Exported rows", len({row["reference"] for row in reader.read(None)}), rows)
    path.unlink()
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


def importing(load, make, rows, lab):
    rows = lab.scaled(rows)
    with lab.database() as database:
        seconds, cpu = load(database, make(lab, rows))
        if load is in_a_worker:
            check("Correct rows", database.value(trades.CORRECT), rows)
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


by_job = partial(in_a_worker, job="export_trades")
# The trial, and what it is compared with.
TRIALS = {
    BARE: (partial(exporting, partial(by_script, "export"), "out.csv"), None),
    "Export: `CsvWriter`": (partial(exporting, by_job, "out.csv"), (BARE, 1.5)),
    BARE_MANY: (partial(exporting, partial(by_script, "export"), "out.csv", rows=MANY_ROWS), None),
    "Export: `CsvWriter`, five times the rows": (
        partial(exporting, by_job, "out.csv", rows=MANY_ROWS),
        (BARE_MANY, 1.5),
    ),
    XLSXWRITER: (partial(exporting, partial(by_a_peer, "by_xlsxwriter"), "out.xlsx"), None),
    RUSTPY: (partial(exporting, partial(by_a_peer, "by_rustpy"), "out.xlsx"), None),
    "Export: batchmeta's `XlsxWriter`": (partial(exporting, by_job, "out.xlsx"), (RUSTPY, 0.8)),
    "Export: `ParquetWriter`": (partial(exporting, by_job, "out.parquet"), None),
    OPENPYXL: (partial(importing, partial(by_script, "parse"), workbook, WORKBOOK_ROWS), None),
    "Import: `XlsxReader`": (
        partial(importing, in_a_worker, workbook, WORKBOOK_ROWS),
        (OPENPYXL, 1),
    ),
    "Import: `ParquetReader`": (partial(importing, in_a_worker, parquet, ROWS), None),
}


def run(lab):
    found = lab.medians({name: partial(trial, lab) for name, (trial, _) in TRIALS.items()})
    rows = []
    for name, (_, comparison) in TRIALS.items():
        rate, cpu = found[name].values()
        against = [""] * 3
        if comparison:
            baseline, target = comparison
            against = report.at_least(rate / found[baseline]["rate"], target)
        rows.append([name, f"{rate:,.0f}", f"{cpu:.1f}", *against])
    report.table(["", "Rows/s", "Python CPU, µs a row", "Ratio", "Target", ""], rows)
    found = lab.medians({each: partial(in_the_admin, each, lab) for each in ("csv", "xlsx")})
    report.table(
        [f"The mixin's export of {lab.scaled(MANY_ROWS):,} rows", "The request, ms", "Rows/s"],
        [[name, f"{f['request'] * 1000:.0f}", f"{f['rate']:,.0f}"] for name, f in found.items()],
    )
