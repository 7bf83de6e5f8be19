"""A cell's value is what its author sees."""

import copy
import pickle
import zlib
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from batchmeta.exceptions import InputChanged
from batchmeta.readers import XlsxReader
from batchmeta.tables.cells import significant
from batchmeta.tables.xlsx.number_formats import GENERAL, SHOWN_AS_IS, NumberFormat
from batchmeta.writers import ModelWriter
from tests.catalog.models import Brand, Product, Specimen
from tests.readers import workbooks
from tests.readers.driving import position_after, read_all
from tests.readers.test_blocks import chunks
from tests.readers.workbooks import boolean, formula, inline, number, shared
from tests.writers.test_round_trip import by_skips
from tests.writers.validating import validate

pytestmark = [pytest.mark.once, pytest.mark.django_db]

PHONE = r"[<=9999999]###\-####;\(###\)\ ###\-####"
ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
SHOWN = [
    (number("4711"), "text", "4711"),
    (number("4711.0"), "text", "4711"),
    (number("4711.0", "@"), "text", "4711"),
    (number("4.006381333931E12"), "text", "4006381333931"),
    (number("1E+15"), "text", "1000000000000000"),
    (number("1.2345678901234501E+18", "0"), "text", "1234567890123450000"),
    (number("1.2345678901234501E+18", "0"), "big", 1234567890123450000),
    (number("0.30000000000000004"), "text", "0.3"),
    (number("0.30000000000000004"), "amount", Decimal("0.3")),
    (number("2.9999999999999996"), "big", 3),
    (number("1.0E-7"), "text", "0.0000001"),
    (number("-0.0"), "text", "0"),
    (number("123", "00000"), "text", "00123"),
    (number("123.0", "00000"), "text", "00123"),
    (number("-123", "00000"), "text", "-00123"),
    (number("1234567", "00000"), "text", "1234567"),
    (number("123", "00000"), "big", 123),
    (number("123", "00000"), "amount", Decimal(123)),
    (number("123", "00000"), "ratio", 123.0),
    (number("12345678", r"000\-00\-0000"), "text", "012-34-5678"),
    (number("12345678", r"000\-00\-0000"), "big", 12345678),
    (number("1020304", r"00\.00\.00\.00"), "text", "01.02.03.04"),
    (number("5551234", PHONE), "text", "555-1234"),
    (number("2125551234", PHONE), "text", "(212) 555-1234"),
    (number("42", '"SKU-"0000'), "text", "SKU-0042"),
    (number("1.1", "0.00"), "text", "1.10"),
    (number("1.256", "0.00"), "text", "1.256"),
    (number("2.5", '0.0" kg"'), "text", "2.5 kg"),
    (number("7.0000000000000007E-2", 9), "text", "7%"),
    (number("0.125", 10), "text", "12.50%"),
    (number("7.0000000000000007E-2", 9), "amount", Decimal("0.07")),
    (number("4711", 3), "text", "4711"),
    (number("-1234.5", ACCOUNTING), "text", "-1234.50"),
    (number("1234.5", r"#,##0.00\ [$€-407]"), "text", "1234.50"),
    (number("1234.5", r"#,##0.00\ [$€-407]"), "amount", Decimal("1234.5")),
    (number("12345", 11), "text", "12345"),
    (number("1.5", 12), "text", "1.5"),
    (boolean("1"), "text", "TRUE"),
    (boolean("0"), "flag", False),
    (number("1.0"), "flag", True),
    (number("45322", 14), "text", "2024-01-31"),
    (number("45322", 14), "day", date(2024, 1, 31)),
    (number("45322", 31), "day", date(2024, 1, 31)),
    (number("45322.999999999993", 22), "day", date(2024, 2, 1)),
    (number("45322.354166666664", 22), "text", "2024-01-31 08:30:00"),
    (number("45322.354166666664", 20), "time", time(8, 30)),
    (number("6.25E-2", 20), "time", time(1, 30)),
    (number("6.25E-2", 20), "span", timedelta(minutes=90)),
    (number("6.25E-2", 46), "time", time(1, 30)),
    (number("6.25E-2", 46), "span", timedelta(minutes=90)),
    (number("0.35416666666666663", "[h]:mm"), "time", time(8, 30)),
    (number("0", 21), "span", timedelta()),
    (number("1.1041666666666667", "[h]:mm"), "span", timedelta(hours=26.5)),
    (number("1.1041666666666667", "[h]:mm"), "text", "26:30:00"),
    (number("-6.25E-2", 46), "span", timedelta(minutes=-90)),
    (shared("Dock 4_x000D_"), "text", "Dock 4"),
    (shared("a_x0009_b"), "text", "a\tb"),
    (inline("a_x000a_b"), "text", "a\nb"),
    (shared("a_x005F_x000D_b"), "text", "a_x000D_b"),
    (inline("a_x005F_x000D_b"), "text", "a_x000D_b"),
    (shared("box005F_1"), "text", "box005F_1"),
    (shared("_xD83D__xDE00_"), "text", "😀"),
    (shared("00123"), "text", "00123"),
]


@pytest.fixture
def read(tmp_path):
    def read(*rows, date1904=False, **options):
        path = workbooks.save(tmp_path / "in.xlsx", rows, date1904=date1904)
        return read_all(XlsxReader(path, **options))

    return read


def stored(item, field):
    ModelWriter(Specimen, on_conflict="update", unique_fields=["key"])([item])
    return getattr(Specimen.objects.get(), field)


@pytest.mark.parametrize(("cell", "field", "expected"), SHOWN, ids=str)
def test_a_cell_gives_what_its_author_sees(read, cell, field, expected):
    [row] = read(["key", field], [number("1"), cell])
    assert stored(row, field) == expected
    if cell[0] != "b":
        assert stored(copy.deepcopy({"key": 1, field: row[field]}), field) == expected


def test_the_same_cells_as_libreoffice_saves_them():
    rows = read_all(XlsxReader(Path(workbooks.__file__).with_name("libreoffice.xlsx")))
    for row, (cell, field, expected) in zip(rows, SHOWN, strict=True):
        row = type(row)({"key": 1, field: row["cell"]})
        assert stored(row, field) == expected, cell


@pytest.mark.parametrize(
    ("cell", "field", "message"),
    [
        (number("1.1", 46), "time", "“26:24:00” is not a time of day"),
        (number("-0.5", 46), "time", "“-12:00:00” is not a time of day"),
        (number("1.1", 20), "span", "Format the cell as a duration"),
        (number("0.5", 20), "day", "does not fit a DateField"),
        (number("1.5", "0"), "big", "not a whole number"),
        (formula("a_x0000_"), "text", "Null characters"),
    ],
)
def test_a_cell_that_does_not_fit_is_an_error(read, cell, field, message):
    [error] = validate(ModelWriter(Specimen), read(["key", field], [number("1"), cell]))
    assert message in error.message_dict[field][0]


def test_numbers_find_the_rows_that_have_them_as_text(read):
    brand = Brand.objects.create(code="007")
    Product.objects.create(sku="4711", name="old")
    options = {"unique_fields": ["sku"], "natural_keys": {"brand": "code"}}
    rows = read(["sku", "name", "brand"], [number("4711.0"), "new", number("7.0", "000")])
    ModelWriter(Product, on_conflict="update", **options)(rows)
    assert list(Product.objects.values_list("sku", "name", "brand")) == [("4711", "new", brand.pk)]


def test_cells_are_still_numbers_to_a_processor(read):
    [row] = read(["a", "b", "c"], [number("123", "00000"), number("0.5", 9), number("7")])
    row = pickle.loads(pickle.dumps(row))
    assert (row["a"] + 1, row["b"] * 2, type(row["c"])) == (124, 1.0, int)
    assert (f"{row['a']}", Decimal(str(row["b"]))) == ("00123", Decimal("0.5"))


def test_the_1904_date_system(read):
    cells = [number("43860.5", 22), number("0.0625", 20)]
    expected = {"a": datetime(2024, 1, 31, 12), "b": time(1, 30)}
    assert read(["a", "b"], cells, date1904=True) == [expected]


def test_headings_are_what_the_author_sees(read):
    headings = [number("2024.0"), number("45322", 14), "Unit_x000D_\nPrice", number("7", "00")]
    [row] = read(headings, list("abcd"))
    assert list(row) == ["2024", "2024-01-31", "unit_price", "07"]
    assert read(headings, list("abcd"), columns={"2024": "total"}) == [{"total": "a"}]


def test_runs_are_joined_whatever_the_namespace_prefix(tmp_path):
    runs = "<x:r><x:t>a</x:t></x:r><x:r><x:rPr/><x:t>b</x:t></x:r><x:rPh><x:t>no</x:t></x:rPh>"
    row = '<x:row xmlns:x="main"><x:c t="s"><x:v>0</x:v></x:c></x:row>'
    strings = [f'<x:si xmlns:x="main">{runs}</x:si>']
    path = workbooks.save_xml(tmp_path / "in.xlsx", [row, row], strings=strings)
    assert read_all(XlsxReader(path)) == [{"ab": "ab"}]


def released_position(path, committed):
    """The checkpoint that 0.1.0 stores: a checksum of the cells as openpyxl reads them."""
    workbook, checksum = load_workbook(path, read_only=True, data_only=True), 0
    for line, values in enumerate(list(workbook.active.values)[:committed], 1):
        cells = ["" if v is None else v.strip() if isinstance(v, str) else v for v in values]
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            checksum = zlib.crc32(ascii((line, cells)).encode(), checksum)
    workbook.close()
    return [committed, checksum]


CELLS = st.sampled_from([None, " ", "_x000D_", formula(" a_x000D_"), *(c for c, _, _ in SHOWN)])


@pytest.mark.filterwarnings("ignore:Workbook contains no")
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(CELLS, max_size=6), max_size=6), st.booleans())
def test_checkpoints_are_those_of_the_released_version(tmp_path, body, date1904):
    rows = [list("abcdef"), *body, ["committed"], ["next"]]
    path = workbooks.save(tmp_path / "in.xlsx", rows, date1904=date1904)
    position = released_position(path, len(rows) - 1)
    assert [row["a"] for row in read_all(XlsxReader(path), position)] == ["next"]
    count = len(read_all(XlsxReader(path))) - 1
    assert position_after(XlsxReader(path), count)[:2] == position
    workbooks.save(path, [*rows[:-2], ["changed"], ["next"]], date1904=date1904)
    with pytest.raises(InputChanged):
        read_all(XlsxReader(path), position)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.lists(CELLS | st.just(("e", "#N/A", "General")), max_size=4), max_size=12),
    st.sampled_from([["a", "b", "c"], ["a", None, "c"]]),
    st.sampled_from([None, ["c"]]),
    st.sampled_from([2, 3, 50]),
)
def test_blocks_give_the_same_items_lines_errors_and_positions(
    tmp_path, body, header, columns, size
):
    class InTurn(XlsxReader):
        pass

    path, options = workbooks.save(tmp_path / "in.xlsx", [header, *body]), {"header_line": 1}
    found, expected = (
        chunks(kind(path, columns=columns, **options), size) for kind in (XlsxReader, InTurn)
    )
    assert repr(found) == repr(expected)


@settings(max_examples=300)
@given(st.from_regex(r"-?[0-9]{1,17}(\.0{0,5}[0-9]{1,12})?", fullmatch=True))
def test_a_number_that_is_taken_as_it_is_spelled_is_shown_so(text):
    if SHOWN_AS_IS.fullmatch(text):
        assert GENERAL.show(significant(float(text))) == (text, text) == (str(float(text)),) * 2


@pytest.mark.parametrize(("cell", "field", "expected"), SHOWN, ids=str)
def test_a_skipped_cell_is_imported_again_as_it_would_have_been(
    read, tmp_path, cell, field, expected
):
    rows = read(["key", field], [number("1"), cell])
    [row], _ = by_skips(tmp_path / "skipped.csv", rows, source="in.xlsx")
    if field == "time" and float(cell[1]) > 1:
        with pytest.raises(ValidationError):
            stored(row, field)
        return
    assert stored(row, field) == expected


def test_text_around_general_is_kept():
    assert NumberFormat('"A-"General').apply(123).text == "A-123"
