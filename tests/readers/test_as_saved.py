"""Files as people lay them out and programs save them."""

from datetime import time
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from batchmeta import Table
from batchmeta.exceptions import InputError
from batchmeta.readers import CsvReader, XlsxReader, as_reader
from batchmeta.readers.file import Hints
from batchmeta.readers.table import TableReader
from batchmeta.tables.xlsx import archive
from tests.readers.driving import position_after, read_all
from tests.readers.workbooks import save_xml

pytestmark = pytest.mark.once

FIELDS = Hints(("sku", "name", "price"))


@pytest.fixture
def save(tmp_path):
    def save(rows, merged=(), hidden=()):
        workbook = Workbook()
        for row in rows:
            workbook.active.append(row)
        for cells in merged:
            workbook.active.merge_cells(cells)
        for line in hidden:
            workbook.active.row_dimensions[line].hidden = True
        workbook.save(tmp_path / "in.xlsx")
        return tmp_path / "in.xlsx"

    return save


def values(reader, position=None):
    return [[*row.values()] for row in read_all(reader, position)]


def test_every_row_gets_a_merged_value_even_after_a_restart(save, monkeypatch):
    monkeypatch.setattr(archive, "SEARCHED_BLOCK", 7)
    rows = [["Prices"], [], ["sku", "net", "gross"], ["A", 5, 6], ["B"], ["C"], ["D", 7]]
    path = save(rows, ["A1:C2", "B4:B6", "B7:C7"])
    expected = [["A", 5, 6], ["B", 5, ""], ["C", 5, ""], ["D", 7, 7]]
    assert values(XlsxReader(path)) == expected
    assert values(XlsxReader(path), position_after(XlsxReader(path), 2)) == expected[2:]


def test_merges_that_only_make_cells_larger_add_nothing(save):
    rows = [["name", None, "price"], ["Pipe", None, 1], [], ["Saw", None, 2]]
    path = save(rows, ["A1:B1", "A2:B3", "C2:C3", "A4:B4"])
    assert values(XlsxReader(path)) == [["Pipe", 1], ["Saw", 2]]


def test_a_header_of_two_rows_is_joined(save):
    path = save([["sku", "Price"], [None, "net", "gross"], ["A", 1, 2]], ["A1:A2", "B1:C1"])
    assert read_all(XlsxReader(path)) == [{"sku": "A", "price_net": 1, "price_gross": 2}]
    assert values(XlsxReader(path, columns=["sku", "Price gross"])) == [["A", 2]]
    assert values(XlsxReader(path, columns=["sku", "net"])) == [["A", 1]]


def test_a_title_inside_the_table_is_a_bad_record(save):
    title, row = read_all(XlsxReader(save([[*"abc"], ["Garden"], [*"xyz"]], ["A2:C2"])))
    assert "line 2, column a: “Garden” is merged across the table" in str(title)
    assert row == {"a": "x", "b": "y", "c": "z"}


def test_a_formula_without_a_result_is_an_error_of_its_cell(save, tmp_path):
    path = save([["sku", "price"], ["A", "=1+1"]])
    assert "line 2, column price: the cell's formula has never" in str(*read_all(XlsxReader(path)))
    assert values(XlsxReader(path, columns=["sku"])) == [["A"]]
    cells = '<c t="str"><f>""</f><v></v></c><c><f>1-1</f><v>0</v></c>'
    save_xml(path, ["<row><c><v>1</v></c><c><v>2</v></c></row>", f"<row>{cells}</row>"])
    assert values(XlsxReader(path)) == [["", 0]]

    def uncalculated(xml):
        return xml.replace(b"</workbook>", b'<calcPr fullCalcOnLoad="1"/></workbook>')

    other = repacked(path, tmp_path / "other.xlsx", change=uncalculated)
    assert "column 2: the cell's formula has never" in str(*read_all(XlsxReader(other)))


def test_a_strict_time_is_rounded(tmp_path):
    texts = ["10:59:59.9999999999984025", "2026-01-31T23:59:59.99999979", "11:00:00.25000001"]
    rows = [f'<row><c t="d"><v>{text}</v></c></row>' for text in texts]
    reader = XlsxReader(save_xml(tmp_path / "in.xlsx", rows), columns=["at"], header_line=0)
    eleven, midnight, fraction = (row["at"] for row in read_all(reader))
    assert (eleven, str(midnight)) == (time(11), "2026-02-01 00:00:00")
    assert fraction == time(11, 0, 0, 250_000)


def test_hidden_rows_are_read_and_named(save):
    reader = as_reader(Table(save([["sku"], ["A"], ["B"], ["C"], []], hidden=[2, 4, 5])))
    assert values(reader) == [["A"], ["B"], ["C"]]
    assert reader.notices == ["Lines 2, 4 are hidden in the sheet. They are imported too."]


def test_an_error_cell_may_mean_null(save):
    path = save([["sku", "price"], ["A", "#N/A"], ["B", "#REF!"]])
    null, error = read_all(as_reader(Table(path, null_values=["#N/A"])))
    assert (null["price"], type(null["price"])) == ("#N/A", str)
    assert "#REF!" in str(error)


def repacked(path, other, rename=str, change=bytes):
    with ZipFile(path) as old, ZipFile(other, "w") as new:
        for name in old.namelist():
            new.writestr(rename(name), change(old.read(name)))
    return other


@pytest.mark.parametrize(("old", "new"), [("/", "\\"), ("shared", "Shared")])
def test_a_parts_name_may_be_spelled_otherwise(save, tmp_path, old, new):
    path = repacked(save([["a"], ["x"]]), tmp_path / "b.xlsx", lambda name: name.replace(old, new))
    assert values(XlsxReader(path)) == [["x"]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unicode_text_is_read_and_resumed(write, encoding):
    path = write("\ufeffsku\tname\r\nA\tCrème\r\nB\t😀\r\n".encode(encoding), "in.txt")
    assert values(CsvReader(path)) == [["A", "Crème"], ["B", "😀"]]
    assert values(CsvReader(path), position_after(CsvReader(path), 1)) == [["B", "😀"]]


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("note", ["Supplier|ACME", "Valid from|2026-01-01|", "Prices, March"])
def test_a_note_above_the_header_is_passed_over(write, note, delimiter):
    price = "1,50" if delimiter == ";" else "1.50"
    text = f"{note}\nsku|name|price\nA|Pipe|{price}\nB|Saw|{price}\n".replace("|", delimiter)
    assert values(CsvReader(write(text))) == [["A", "Pipe", price], ["B", "Saw", price]]


def test_the_fields_tell_a_header_from_a_note_of_the_same_shape(write, save):
    rows = [["Supplier", "ACME"], ["SKU", "Name"], ["A", "Pipe"]]
    for path in (write("\n".join(map(",".join, rows))), save(rows)):
        assert read_all(TableReader(Table(path), FIELDS)) == [{"sku": "A", "name": "Pipe"}]


def test_a_repeated_heading_is_refused_only_if_it_may_be_needed(write):
    path = write("sku,Note,Note\nA,x,y\n")
    assert read_all(TableReader(Table(path), FIELDS)) == [
        {"sku": "A", "note_(1)": "x", "note_(2)": "y"}
    ]
    assert values(as_reader(Table(path, columns={"Note (2)": "name"}))) == [["y"]]
    for hints in (Hints(), Hints(("sku", "note"))):
        with pytest.raises(InputError, match="'Note' also heads column 2"):
            read_all(TableReader(Table(path), hints))


def test_workbooks_of_other_programs(public_data):
    def read(name, columns):
        path = public_data / "workbooks" / f"{name}.xlsx"
        return values(XlsxReader(path, columns=[*columns], header_line=0, sheet=None))

    assert read("calamine-issue_419", "a") == [["Hello"]]
    strict, ordinary = (
        XlsxReader(path, sheet="Sheet1", header_line=0, columns=[*"abcdefghijk"])
        for path in sorted(public_data.glob("workbooks/exceldatareader-*"), reverse=True)
    )
    assert [row[1:] for row in values(strict)] == [row[1:] for row in values(ordinary)]
