import csv
import gzip
import io
import json

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from batchmeta.exceptions import InputError, ReadError
from batchmeta.files import File
from batchmeta.readers import CsvReader
from tests.readers.driving import read_all

pytestmark = pytest.mark.once

CLEAN = "sku,unit_price\nA,1.5\nB,2\n"
ROWS = [{"sku": "A", "unit_price": "1.5"}, {"sku": "B", "unit_price": "2"}]
SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "bom before a quote": '\ufeff"sku","unit_price"\n"A","1.5"\n"B","2"',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr crlf": CLEAN.replace("\n", "\r\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "blank rows": "\nsku,unit_price\n\nA,1.5\n  \nB,2\n,\n\n",
    "quoted blank rows": '"sku","unit_price"\n"A","1.5"\n"",""\n"B","2"\n',
    "title": "Prices\n" + CLEAN,
    "padded title": "Prices,\n,\n" + CLEAN,
    "title with a comma": "Prices, January\n\n" + CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header case and spacing": " SKU , Unit  Price\nA,1.5\nB,2\n",
    "spaces around cells": 'sku, unit_price\n A , "1.5"\nB, 2 \n',
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": "sku,unit_price\nA,1.5,\nB,2,\n",
}


def test_csv_spectrum(public_data):
    paths = list(public_data.glob("csv-spectrum/*.csv"))
    assert paths
    for path in paths:
        assert read_all(CsvReader(path)) == json.loads(path.with_suffix(".json").read_bytes()), path


@pytest.mark.parametrize("columns", [None, ["sku", "unit_price"]])
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(write, form, columns):
    assert read_all(CsvReader(write(SAVED[form]), columns=columns)) == ROWS


@seed(1)
@settings(max_examples=300, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(*[st.text('a1,;|\t" \r\n', max_size=9)] * 2), max_size=4),
    st.sampled_from(",;\t|"),
)
def test_what_cells_hold_never_misleads_the_search_for_the_layout(write, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("x", "y"), *rows])
    # A row of blank cells is passed over, unless they are all quoted.
    quoted = set(f"\r\n{delimiter}").intersection
    expected = [{"x": x, "y": y} for x, y in rows if (x + y).strip() or (quoted(x) and quoted(y))]
    assert read_all(CsvReader(write(text.getvalue()), strip=False)) == expected


def test_details_above_the_table(write):
    path = write("Exported,2024-01-02\nBy,Ann\n\na,b,c\n1,2,3\n4,5,6\n")
    assert [row["a"] for row in read_all(CsvReader(path))] == ["1", "4"]


def test_decimal_commas_do_not_look_like_delimiters(write):
    path = write("sku;price\nA;1,5\nB;2,5\n")
    assert [row["price"] for row in read_all(CsvReader(path))] == ["1,5", "2,5"]


def test_one_column(write):
    path = write('name\nAnn\n"Smith, Bo"\nCy;Di\nEd\n')
    assert [row["name"] for row in read_all(CsvReader(path))] == ["Ann", "Smith, Bo", "Cy;Di", "Ed"]


def test_a_row_answers_to_the_heading_as_the_file_spells_it(write):
    [row] = read_all(CsvReader(write("usageType,Unit Price\nLO,2\n")))
    assert (row["usageType"], row.get("Unit Price"), "usageType" in row) == ("LO", "2", True)
    row["usageType"] = "HI"
    assert row.pop("Unit Price") == "2"
    assert row == {"usagetype": "HI"}
    with pytest.raises(KeyError):
        row["other"]


def test_columns_choose_and_spell_the_keys(write):
    path = write("Report,for,today\nNOTE,sku,unit price,\nx,A,1.5,\n")
    assert read_all(CsvReader(path, columns=["Unit Price"])) == [{"Unit Price": "1.5"}]
    assert read_all(CsvReader(path, columns={"SKU": "code"})) == [{"code": "A"}]


def test_header_line(write):
    assert read_all(CsvReader(write("a,b\n" + CLEAN), header_line=2)) == ROWS
    headless = write("A;1.5\nB;2\n")
    assert read_all(CsvReader(headless, header_line=0, columns=["sku", "unit_price"])) == ROWS


def test_spaces_and_quotes_can_be_kept(write):
    reader = CsvReader(write('a\tb\n x \t"y\n'), strip=False, quotechar=None)
    assert read_all(reader) == [{"a": " x ", "b": '"y'}]


def test_an_export_of_skipped_items_has_its_formulas_restored(write):
    export = write("phone,_line,_phase,_error\n'+44 20,2,write,bad\n")
    assert read_all(CsvReader(export))[0]["phone"] == "+44 20"
    as_it_is = CsvReader(write("'@phone\n'+44 20\n"), unescape_formulas=False)
    assert read_all(as_it_is) == [{"'@phone": "'+44 20"}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encoding(write, encoding):
    path = write("name\nCafé\n".encode(encoding))
    assert read_all(CsvReader(path, encoding=encoding)) == [{"name": "Café"}]


def test_gzip_in_a_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    name = default_storage.save("in.tsv.gz", ContentFile(gzip.compress(SAVED["tabs"].encode())))
    reader = CsvReader(File(name, "default"))
    assert read_all(reader) == ROWS
    assert reader.progress() == 1


def test_progress_leaves_out_what_is_only_read_ahead(write):
    reader = CsvReader(write("a,b\n1,2\n3,4\n5,6\n"))
    assert [reader.progress() for _ in reader.read(None)] == [0.5, 0.75, 1]


def test_bad_records_are_passed(write):
    reader = CsvReader(write('a,b\n1,2,3\n"x\ny",4\n5\n"6"7,8\n1,2,\n9,9\n'))
    results = read_all(reader)
    assert [getattr(each, "item", each) for each in results] == [
        "1,2,3",
        {"a": "x\ny", "b": "4"},
        "5",
        '"6"7,8',
        "1,2,",
        {"a": "9", "b": "9"},
    ]
    assert "in.csv, line 5: expected 2 cells like the header on line 1, found 1" in str(results[2])
    assert reader.line == 8


def test_a_value_without_a_heading_is_not_dropped(write):
    [error] = read_all(CsvReader(write("a,,b\n1,2,3\n")))
    assert isinstance(error, ReadError)
    assert "column 2 has a value but no heading" in str(error)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"a,b\n1,2\n3,caf\xe9\n", {}, r"line 3, column 6: .* 0xE9\. Set encoding="),
        (CLEAN.encode("utf-16"), {"encoding": "ascii"}, "line 1, column 1: .* Set encoding="),
        (CLEAN.encode("utf-16-le"), {"encoding": "ascii"}, "line 1, column 2: .* Set encoding="),
        (CLEAN, {"encoding": "utf-16"}, "Set encoding="),
        ("", {}, "is empty"),
        (b"PK\x03\x04\x14\x00", {}, "Try XlsxReader"),
        ("a,b;c\n1,2;3\n", {}, "line 1: .* ',' or ';'. Set delimiter="),
        ("price\n1,5\n2,5\n", {}, "line 2: .* Set header_line= or columns="),
        ("a,b,A\n1,2,3\n", {}, "line 1, column 3: 'A' also heads column 1"),
        (CLEAN, {"columns": ["sku", "name"]}, "line 1: the header lacks 'name'"),
        (CLEAN, {"header_line": 9}, "line 9: header_line= names an empty line"),
        ('a,b\n1,"2\n3,4\n5,6\n', {}, "lines 2 to 4: a quote"),
        ("a,b\n1," + "x" * 99, {"max_record_size": 50}, "line 2: .* max_record_size="),
        ('a,b\n1,"' + "x\n" * 99, {"max_record_size": 50}, "line 2: .* max_record_size="),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_place_and_the_remedy(write, content, options, message):
    with pytest.raises(InputError, match=rf"in\.csv.*{message}"):
        read_all(CsvReader(write(content), **options))


def test_a_cell_may_be_as_long_as_a_record(write):
    assert len(read_all(CsvReader(write("a,b\n1," + "x" * 500_000)))[0]["b"]) == 500_000


def test_a_truncated_gzip_is_not_taken_for_finished(write):
    path = write(gzip.compress(CLEAN.encode() * 500)[:-12], "in.csv.gz")
    with pytest.raises(InputError, match="cannot decompress"):
        read_all(CsvReader(path))


def test_a_missing_file_is_reported_when_read(tmp_path):
    reader = CsvReader(tmp_path / "gone.csv")
    with pytest.raises(InputError, match=r"Cannot read .*gone\.csv: No such file"):
        read_all(reader)
