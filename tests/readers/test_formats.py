"""The formats that only a `Table` reads."""

import json
import sys
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.core.exceptions import ImproperlyConfigured

from batchmeta import Table
from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers import as_reader
from batchmeta.tables import xls
from batchmeta.tables.cells import cell_text
from tests.readers.driving import position_after, read_all
from tests.readers.test_as_saved import repacked
from tests.readers.test_footers import in_chunks
from tests.readers.workbooks import binary

pytestmark = pytest.mark.once

SAVED = Path(__file__).with_name("saved")


def shown(path, position=None, **options):
    """Each cell with its type and text, each error without its file's name, and the notices."""
    reader = as_reader(Table(path, **options))
    rows = [
        [(cell, type(cell), cell_text(cell)) for cell in item.values()]
        if isinstance(item, dict)
        else str(item).partition(", ")[2]
        for item in read_all(reader, position)
    ]
    return rows, reader.notices


def zipped(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("extension", ["xls", "ods", "zip"])
def test_a_sheet_is_read_and_resumed_as_from_xlsx(tmp_path, extension):
    path = SAVED / f"kinds.{extension}"
    if extension == "zip":
        path = zipped(tmp_path / "in.zip", {"a.xlsx": (SAVED / "kinds.xlsx").read_bytes()})
    rows, notices = shown(SAVED / "kinds.xlsx")
    assert [row[1][2] for row in rows[:4]] == ["00123", "A-0123", "123-4567", "15.5%"]
    assert shown(path) == (rows, notices)
    assert shown(path, position_after(as_reader(Table(path)), 2))[0] == rows[2:]
    assert shown(path, sheet="Lists")[0] == [[("kg", str, "kg")]]


def test_a_binary_workbook(tmp_path):
    path = binary.save(tmp_path / "in.xlsb")
    (*rows, error), notices = shown(path)
    assert [[(value, text) for value, _, text in row] for row in rows] == [
        [("codes", "codes"), (123, "00123")],
        [("codes", "codes"), (0.15, "15%")],
        [(True, "TRUE"), (datetime(2026, 1, 31), "2026-01-31")],
        [(-2.5, "-2.5"), (7, "7")],
    ]
    assert error == "line 6, column value: the cell holds the error #N/A."
    assert notices == ["Line 3 is hidden in the sheet. It is imported too."]
    assert shown(path, position_after(as_reader(Table(path)), 1))[0] == [*rows[1:], error]


@pytest.mark.parametrize("extension", ["xls", "xlsb"])
def test_workbooks_that_excel_has_saved(public_data, extension):
    options = {"header_line": 1, "footer_rows": 0}
    folder = public_data / "workbooks"
    assert shown(folder / f"calamine-date.{extension}", **options) == shown(
        folder / "calamine-date.xlsx", **options
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<table:table-row ", '<table:table-row table:number-rows-repeated="9999999" ', "repeats"),
        ("Crème", '<text:s text:c="999999999"/>', "1,000,000 characters"),
    ],
)
def test_a_small_ods_file_cannot_stand_for_a_huge_one(tmp_path, old, new, message):
    def change(xml):
        return xml.replace(old.encode(), new.encode(), 1)

    path = repacked(SAVED / "kinds.ods", tmp_path / "in.ods", change=change)
    with pytest.raises(InputError, match=f"too large to read: .*{message}"):
        shown(path)


def test_an_xls_file_that_is_too_large_or_is_none(write, monkeypatch):
    with pytest.raises(InputError, match=r"another kind of file .* Save it as \.xlsx"):
        shown(write("<html><table></table></html>", "in.xls"))
    monkeypatch.setattr(xls, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match=r"may have 1,000 bytes, so save it as \.xlsx"):
        shown(SAVED / "kinds.xls")


def test_an_xls_file_whose_sectors_form_a_circle(write):
    data = bytearray((SAVED / "kinds.xls").read_bytes())
    table = 512 * (1 + int.from_bytes(data[60:64], "little"))
    data[table : table + 4] = bytes(4)
    with pytest.raises(InputError, match=r"not a readable \.xls workbook"):
        shown(write(bytes(data), "in.xls"))


def test_a_json_array_is_read_as_json_lines_are_and_resumed(write):
    items = [{"sku": "é", "n": 2**62}, {"sku": "B", "n": 1.5, "tags": [{"a": 0.1}]}, {"n": None}]
    path = write(json.dumps(items, indent=2, ensure_ascii=False).encode("utf-16"), "in.json")
    assert shown(path) == shown(write("\n".join(map(json.dumps, items)), "in.jsonl"))
    assert read_all(as_reader(Table(path, columns={"sku": "code"})))[0] == {"code": "é"}
    position = position_after(as_reader(Table(path)), 2)
    assert read_all(as_reader(Table(path)), position) == items[2:]
    for changed in (items[:1], items[::-1], items[1::-1]):
        with pytest.raises(InputChanged, match="before object 2"):
            shown(write(json.dumps(changed), "in.json"), position)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}', r"does not begin with \["),
        ("", "item 1: the file ends too soon. Use a complete copy"),
        ('[{"a": 1}, {"a": ', "item 2, near “a”: the file ends too soon. Use a complete copy"),
        ('[{"a": 1}] [{"a": 2}]', "after item 1: more text follows .* in one list"),
        ('[{"a": 1} {"a": 2}]', "after item 1: this is not valid JSON. Check the .* commas"),
        ('[{}, {"a": 1, "b": overflow}]', "item 2, near “b”: this is not valid JSON"),
        ("[" * 200, "nested more than 100 deep"),
        ('[{"a": "' + "x" * 1_100_000 + '"}]', "longer than 1,000,000 characters"),
        (b'[{"a": "\xe9"}]', "Choose its encoding"),
        ("[" + "9" * 5000 + "]", "item 1: a number is too large .* double quotes"),
    ],
    ids=range(10),
)
def test_json_that_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        shown(write(content, "in.json"))


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("in.json", '[{"a": 1}, {"a": "Zoë"}]', "item 2, near “a”"),
        ("in.json", "ë", "item 1"),
        ("in.jsonl", '{"a": 1}\n{"a": "Zoë"}', "line 2, column 10"),
    ],
    ids=range(3),
)
def test_json_in_another_encoding(write, name, content, place):
    advice = r"The file is not UTF-8\. Choose its encoding, or save it as UTF-8\.$"
    with pytest.raises(InputError, match=f"{place}: cannot decode the byte 0xEB. {advice}"):
        shown(write(content.encode("cp1252"), name))


def test_a_json_array_resumes_once_its_encoding_is_chosen(write):
    path = write('[{"a": 1}, {"a": "Zoë"}]'.encode("cp1252"), "in.json")
    position = position_after(as_reader(Table(path)), 1)
    assert read_all(as_reader(Table(path, encoding="cp1252")), position) == [{"a": "Zoë"}]


@pytest.mark.parametrize("bad", ['{"a": 1, "b": {}, "a": 2}', '{"b": [{"a": 1, "a": 1}]}'])
def test_an_item_with_a_repeated_key_is_a_bad_record(write, bad):
    good = '{"a": {"a": 1, "b": 2}, "b": [{"a": 1}, {"a": 2}]}'
    path = write(f"[{good}, {bad}, {good}]", "in.json")
    first, error, last = read_all(as_reader(Table(path)))
    assert first == last == json.loads(good)
    assert str(error).endswith("item 2: “a” occurs twice in one object. Remove or rename one.")


def test_a_zip_of_one_table(tmp_path):
    rows = "".join(f"A{n};é\n" for n in range(50))
    files = {"x/in.csv": f"sku;name\n{rows}".encode("cp1252"), "README.txt": "Hello"}
    path = zipped(tmp_path / "in.zip", files | {"__MACOSX/x/._in.csv": "\0"})
    reader = as_reader(Table(path, encoding="cp1252", footer_rows=1))
    assert in_chunks(reader, 20) == [(n + 2, {"sku": f"A{n}", "name": "é"}) for n in range(49)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "a", "b.xlsx": "b"}, r"holds the tables a\.csv, b\.xlsx"),
        ({"a.zip": "a"}, "holds no table"),
        ({"a.csv": 33_000_000 * "a"}, "more than 200 times its size"),
    ],
)
def test_a_zip_that_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        shown(zipped(tmp_path / "in.zip", files))


@pytest.mark.parametrize(("name", "package"), [("a.xls", "xlrd"), ("a.json", "ijson")])
def test_a_missing_library_is_named(write, monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, xls.__name__)
    with pytest.raises(ImproperlyConfigured, match=f"administrator to install .* {package}"):
        shown(write("[]", name))
