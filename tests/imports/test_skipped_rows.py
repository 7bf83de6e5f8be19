"""The download of skipped rows reads back with no options."""

import csv
import io
from datetime import date
from decimal import Decimal

import pytest
from django.core.files.base import ContentFile
from openpyxl import Workbook, load_workbook

from batchmeta import Table, operations
from tests.imports.files import content, finish, uploaded
from tests.imports.models import Article

pytestmark = [pytest.mark.django_db, pytest.mark.once]

GERMAN = {"decimal_separator": ",", "date_format": "DMY", "null_values": ["k. A."]}
HEADINGS = {"Nr.": "sku", "Name": "name", "Preis": "price", "Seit": "launched"}
LONG = "x" * 21
ROWS = [f"{LONG}A;1.250;1.250;01.02.2026", f"{LONG}B;Tür;0,5;k. A."]
STORED = [("A", "1.250", 1250, date(2026, 2, 1)), ("B", "Tür", Decimal("0.5"), None)]


def upload(data, name):
    return operations.upload(ContentFile(data, name))


def download(job, format):
    return operations.follow(finish(job).job_id).skips_response(format).getvalue()


def mended(data, format, edits=((LONG, ""),)):
    def edited(cell):
        for old, new in edits:
            cell = cell.replace(old, new) if cell and isinstance(new, str) else cell
            cell = new if cell == old else cell
        return cell

    if format == "csv":
        rows, text = csv.reader(io.StringIO(data.decode("utf-8-sig"))), io.StringIO()
        csv.writer(text, delimiter=";").writerows([*map(edited, row)] for row in rows)
        return upload(text.getvalue().encode(), "mended.csv")
    book, stream = load_workbook(io.BytesIO(data)), io.BytesIO()
    for cell in (cell for row in book.active for cell in row):
        cell.value = edited(cell.value)
    book.save(stream)
    return upload(stream.getvalue(), "mended.xlsx")


def stored():
    return list(Article.objects.order_by("sku").values_list("sku", "name", "price", "launched"))


@pytest.fixture
def german():
    data = content(ROWS, ";".join(HEADINGS)).decode().encode("cp1252")
    return Table(upload(data, "liste.csv"), encoding="cp1252", columns=HEADINGS, **GERMAN)


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("preview", [False, True])
def test_it_keeps_the_options_through_two_rounds(articles, german, format, preview):
    first = download(articles.using(preview=preview).enqueue(table=german), format)
    second = download(articles.enqueue(table=mended(first, format, [(f"{LONG}B", "B")])), format)
    finish(articles.enqueue(table=mended(second, format)))
    assert stored() == STORED


def test_a_workbooks_numbers_are_spelled_as_its_texts_are(articles):
    book, stream = Workbook(), io.BytesIO()
    for row in (["sku", "price"], [f"{LONG}A", 1.25], [f"{LONG}B", "1.250"]):
        book.active.append(row)
    book.save(stream)
    job = articles.enqueue(table=Table(upload(stream.getvalue(), "a.xlsx"), **GERMAN))
    finish(articles.enqueue(table=mended(download(job, "csv"), "csv")))
    assert [price for _, _, price, _ in stored()] == [Decimal("1.25"), 1250]


@pytest.mark.parametrize(
    ("rewritten", "is_right"),
    [
        (("1.250", 1250), True),
        (("02/03/2001", date(2001, 3, 2)), True),
        (("1.250", 1.25), False),
        (("02/03/2001", date(2001, 2, 3)), False),
    ],
)
def test_a_spreadsheet_that_misreads_the_cells_is_noticed(articles, german, rewritten, is_right):
    data = download(articles.enqueue(table=german), "xlsx")
    job = finish(articles.enqueue(table=mended(data, "xlsx", [(LONG, ""), rewritten])))
    assert ("other regional settings" in job.reason) != is_right
    assert [price for _, _, price, _ in stored()] == [1250, Decimal("0.5")] * is_right


def test_a_download_of_release_0_2_takes_the_options_that_are_chosen(articles):
    header = "sku,price,_source,_line,_phase,_error"
    file = uploaded(["A,1.250,a.csv,2,write,bad"], header=header)
    finish(articles.enqueue(table=Table(file, decimal_separator=",")))
    assert Article.objects.get().price == 1250


def test_all_of_a_previews_refused_rows_are_in_it(articles):
    file = uploaded([f"C{n},,free," for n in range(60)])
    data = download(articles.using(preview=True).enqueue(table=file), "csv")
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert [row["sku"] for row in rows] == [f"C{n}" for n in range(60)]
