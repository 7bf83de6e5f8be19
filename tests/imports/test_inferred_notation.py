"""A table with no options is read by what its own cells show, and asks only where they do not."""

import io
from datetime import date
from decimal import Decimal
from itertools import product

import pytest
from django.core.exceptions import ValidationError
from openpyxl import Workbook

from batchmeta import Skip, Table, batch_job, testing
from batchmeta.exceptions import InputError
from batchmeta.imports.samples import sample
from batchmeta.readers import GroupedReader
from batchmeta.readers.comparison import Comparison, Side
from batchmeta.readers.line_set import LineSet
from batchmeta.readers.table import TableReader
from batchmeta.tables.cells.numbers import points_of
from batchmeta.tables.evidence import Evidence
from batchmeta.writers import ModelWriter
from tests.catalog.models import Specimen
from tests.engine.jobs import one_step, outcome
from tests.imports.files import finish
from tests.imports.test_skipped_rows import LONG, download, mended, upload

pytestmark = [pytest.mark.django_db, pytest.mark.once]
FEB_1, JAN_2, JAN_31 = date(2026, 2, 1), date(2026, 1, 2), date(2026, 1, 31)


def table(header, rows):
    lines = [f"key;{header}", *(f"{key};{row}" for key, row in enumerate(rows))]
    return Table(upload("\n".join(lines).encode(), "a.csv"))


def load(reader, **how):
    how = {"writer": ModelWriter(Specimen), "skip": Skip(ValidationError)} | how
    testing.run(one_step(reader=reader, **how))
    return outcome()


def stored(*names):
    return [*Specimen.objects.order_by("key").values_list(*names, flat=len(names) == 1)]


@pytest.fixture
def specimens():
    @batch_job
    def specimens(run, table: Table):
        skip = Skip(ValidationError, limit=10)
        run.chunks("load", reader=table, writer=ModelWriter(Specimen), chunk_size=1, skip=skip)

    return specimens


@pytest.mark.parametrize("chunk_size", [1, 100])
@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("ratio", ["1234,5", "1,234.5", "1.234,5", "1 234,5", "\uff11234\uff0e5"], [1234.5] * 5),
        ("ratio", ["1.234", "1,234", "1,5"], [1234, 1.234, 1.5]),
        ("ratio", ["1.234", "1,234", "$0.50"], [1.234, 1234, 0.5]),
        ("ratio", ["0.5", "1.234", "1,234", "1,5"], [0.5, 1.5]),
        ("ratio", ["1.234", "\uff11.234", "7"], [7]),
        ("big", ["1.000", "1.234.567"], [1000, 1234567]),
        ("day", ["01.02.2026", "31.01.2026 10:00"], [FEB_1, JAN_31]),
        ("day", ["1/2/26", "1/31/26"], [JAN_2, JAN_31]),
        ("day", ["01/02/2026", "02/02/2026", "2026-01-31"], [date(2026, 2, 2), JAN_31]),
        ("day", ["31/01/2026", "01/02/2026", "01/31/2026", "2/2/2026"], [date(2026, 2, 2)]),
        ("day", ["26/01/31", "26/02/01"], []),
    ],
)
def test_the_whole_file_decides(name, cells, values, chunk_size):
    skips = load(table(name, cells), chunk_size=chunk_size).skips
    assert stored(name) == values
    assert len(skips) == len(cells) - len(values)
    assert all("is ambiguous" in skip.error and "Choose the" in skip.error for skip in skips)


@pytest.mark.parametrize(
    ("name", "content", "values"),
    [
        ("a.csv", "key,ratio\n1,1.250\n2,12.500", [1.25, 12.5]),
        ("a.csv", 'key,ratio\n1,1.250\n2,"1,5"', [1250, 1.5]),
        ("a.csv", "key\tratio\n1\t1.250", []),
        ("a.jsonl", '{"key": 1, "ratio": "1.250"}', [1.25]),
    ],
)
def test_a_format_that_programs_write_has_decimal_points(name, content, values):
    load(Table(upload(content.encode(), name)))
    assert stored("ratio") == values


@pytest.mark.parametrize("late", ["1,5", "1.234.567"])
@pytest.mark.parametrize("place", [1, 1001, 2099])
def test_a_contradiction_is_found_anywhere(late, place):
    rows = ["1.234", *["0.5"] * 2100]
    rows[place], rows[500] = late, "one;too many"
    with pytest.raises(ValidationError, match=f"ambiguous.*“{late}” and “0.5”"):
        load(table("ratio", rows), chunk_size=1, skip=None)


def test_numbers_are_taken_together_and_dates_by_column():
    file = table("big;ratio;day;moment", ["1.000;2;01/02/2026;", "3;0,5;31/01/2026;01/02/2026"])
    result, shown = load(file), sample(file)
    assert stored("big", "day") == [(1000, FEB_1)]
    assert [*result.skips[0].errors] == ["moment"]
    assert [cell.meaning for cell in shown.rows[0].cells[1:4]] == ["1000", "", "1 Feb 2026"]
    assert shown.unclear == {"date_format": "01/02/2026"}
    assert result.notes.notices == shown.notices
    assert shown.notices == [
        "Numbers such as 1.234 are read with a decimal comma, as the file has “0,5”.",
        "Dates in the column “day” are read day first, as it has “31/01/2026”.",
    ]


@pytest.mark.parametrize(("row", "passes"), [("0.125;2026-01-02", 0), ("1.125;1/13/2026", 1)])
def test_only_an_ambiguous_cell_costs_a_pass_over_the_file(monkeypatch, row, passes):
    readers, records = [], TableReader.records
    monkeypatch.setattr(TableReader, "records", lambda *args: readers.append(1) or records(*args))
    load(table("ratio;day", [row, row, "0.5;"]), chunk_size=1)
    assert (len(stored("key")), len(readers)) == (3, 1 + passes)


@pytest.mark.parametrize("first", ["1", "1.5", "1,5"])
def test_passing_over_batches_gives_what_looking_at_each_cell_gives(first):
    groups = ["", *map("".join, product(".,' \uff0c", ["12", "123", "1234", "-"]))]
    parts = ["", "-", "Rs. "], ["0", "1", "1234"], groups, groups, ["", " €", "e3"]
    for second in map("".join, product(*parts)):
        (evidence := Evidence()).add([[{"n": first}], [{"n": second}]], ["n"], [])
        fitting = [(cell, points_of(cell)) for cell in (second, first)]
        each = {p: cell for cell, points in fitting for p in ".," if points and p not in points}
        assert evidence.of_numbers(["n"]) == each


def test_the_file_does_not_decide_for_text_that_a_processor_has_made():
    def with_point(row):
        return {**row, "ratio": row["ratio"].replace(",", ".")}

    load(table("ratio", ["1,234", "1,5"]), processor=with_point)
    assert stored("ratio") == [1.5]


def test_the_file_decides_for_the_rows_of_groups():
    reader = GroupedReader(table("ratio", ["1.234", "1,5"]), by="key", into="rows")
    load(reader, writer=lambda groups: ModelWriter(Specimen)(groups[0]["rows"]), chunk_size=1)
    assert stored("ratio") == [1234, 1.5]


def test_a_row_of_totals_fails_the_step_only_when_it_is_reached():
    rows = [f"{key};1.000;0,5" for key in range(9)]
    file = upload("\n".join(["key;big;ratio", *rows, "Summe;9.000;4,5"]).encode(), "a.csv")
    with pytest.raises(InputError, match="totals"):
        load(Table(file), chunk_size=1)
    assert stored("big") == [1000] * 9


def test_a_restart_knows_what_the_committed_rows_showed():
    failures = [RuntimeError()]

    def fail_once(row):
        if row["key"] == "1" and failures:
            raise failures.pop()
        return row

    reader = table("ratio;day", ["1,5;31/01/2026", "1.234;01/02/2026"])
    job = one_step(reader=reader, processor=fail_once, writer=ModelWriter(Specimen), chunk_size=1)
    with pytest.raises(RuntimeError):
        testing.run(job)
    testing.run(job)
    assert stored("ratio", "day") == [(1.5, JAN_31), (1234, FEB_1)]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("preview", [False, True])
def test_a_download_carries_what_was_inferred(specimens, format, preview):
    file = table("note;ratio;day", [f"{LONG}A;1.234;01/02/2026", "B;1,5;31/01/2026"])
    first = download(specimens.using(preview=preview).enqueue(table=file), format)
    second = download(specimens.enqueue(table=mended(first, format, ())), format)
    finish(specimens.enqueue(table=mended(second, format)))
    assert stored("ratio", "day")[0] == (1234, FEB_1)


def test_a_file_that_is_saved_in_another_notation_is_recognised():
    old = table("ratio;day", ["1.234;01/02/2026", "1,5;31/01/2026"])
    new = table("ratio;day", ["1234;2026-02-01", "1.5;2026-01-31"])
    sides = Side(TableReader(old)), Side(TableReader(new))
    assert Comparison(*sides, LineSet(), limit=10).shared == 2


def test_a_download_does_not_settle_what_its_file_left_open(specimens):
    file = table("note;ratio", ["A;1.234", f"{LONG}B;1,5", "C;0.5"])
    finish(specimens.enqueue(table=mended(download(specimens.enqueue(table=file), "csv"), "csv")))
    assert stored("ratio") == [1.5, 0.5]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("point", [None, ","])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_workbooks_numbers_read_back_as_they_would_have(specimens, format, point, is_edited):
    book, stream = Workbook(), io.BytesIO()
    book.active.append(["key", "note", "amount", "ratio", "text"])
    book.active.append([1, f"{LONG}A", 9.99 * 1.19, 9.99 * 1.19, 0.15])
    book.active.append([2, f"{LONG}B", 1.234, 2.345, "x"])
    for cell, code in {"C2": "0.00", "D2": "0.00", "E2": "0%"}.items():
        book.active[cell].number_format = code
    book.save(stream)
    file = Table(upload(stream.getvalue(), "a.xlsx"), decimal_separator=point)
    data = download(specimens.enqueue(table=file), format)
    # An exact match, so that the column of numbers stays as it is.
    edits = [(LONG, ""), *[(f"11{point or '.'}89", 12)] * is_edited]
    finish(specimens.enqueue(table=mended(data, format, edits)))
    first = (12, 12, "15%") if is_edited else (Decimal("11.89"), 9.99 * 1.19, "15%")
    assert stored("amount", "ratio", "text") == [first, (Decimal("1.234"), 2.345, "x")]


def test_a_json_null_in_a_text_field_is_an_empty_cell():
    load(Table(upload(b'{"key": 1, "text": null}\n', "a.jsonl")))
    assert stored("text") == [""]


@pytest.mark.parametrize(
    ("name", "cell", "advice"),
    [
        ("day", "46082.9993", "Format its column as dates."),
        ("day", "n/a", "add it to “Texts for no value” (null_values)."),
        ("ratio", "n/a", "add it to “Texts for no value” (null_values)."),
        ("day", "01/02/2026", "2 January 2026 or 1 February 2026. Choose the date order."),
    ],
)
def test_an_error_names_the_remedy_that_helps(name, cell, advice):
    [skip] = load(table(name, [cell])).skips
    assert skip.errors[name][0]["message"].endswith(advice)
