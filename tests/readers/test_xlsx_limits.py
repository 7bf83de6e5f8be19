"""Small workbooks that would expand without bound are refused."""

import tracemalloc
from contextlib import closing

import pytest

from batchmeta.exceptions import InputError
from batchmeta.readers import XlsxReader
from batchmeta.tables.xlsx import archive, cells
from tests.readers.driving import read_all
from tests.readers.test_blocks import feed_of
from tests.readers.workbooks import save_xml

pytestmark = pytest.mark.once

MEGABYTE = "x" * 1_000_000
ONE = "<c><v>1</v></c>"
HEADER = f"<row>{ONE}</row>"
FIRST_STRING = '<c t="s"><v>0</v></c>'


def text_row(megabytes):
    return [HEADER, '<row><c t="inlineStr"><is><t>', *[MEGABYTE] * megabytes, "</t></is></c></row>"]


REFUSED = {
    "a huge cell": ({"rows": text_row(40)}, "more than 200 times its size"),
    "a large cell": ({"rows": text_row(20)}, "takes over 8,000,000 bytes"),
    "a long cell": ({"rows": text_row(2)}, "row 2 has more than 1,000,000 characters"),
    "one text many times": (
        {
            "rows": ["<row>", FIRST_STRING * 9000, "</row>"],
            "strings": [f"<si><t>{MEGABYTE}</t></si>"],
        },
        "row 1 has more than 1,000,000 characters",
    ),
    "shared strings": ({"strings": ["<si/>" * 200_000] * 40}, "more than 200 times its size"),
    "a number format": (
        {"styles": [f'<numFmts><numFmt numFmtId="164" formatCode="{MEGABYTE}"/></numFmts>']},
        "a number format is longer",
    ),
    "a row number": ({"rows": [HEADER, '<row r="2000000000"/>']}, "a sheet ends at 1,048,576"),
    "a column name": ({"rows": ['<row><c r="XFE1"/></row>']}, "more than 16,384 columns"),
    "a column past ZZZ": ({"rows": ['<row><c r="ZZZZZ1"/></row>']}, "not a valid column"),
    "many cells": ({"rows": ["<row>", ONE * 20_000, "</row>"]}, "more than 16,384 columns"),
    "many sheets": ({"sheets": 5001}, "more than 5,000 sheets"),
    "one sheet many times": ({"rows": ["<row/>" * 9000], "sheets": 4000}, "200 times its size"),
    "entities": ({"prolog": '<!DOCTYPE a [<!ENTITY b "c">]>'}, "has a DOCTYPE"),
    "rows out of order": ({"rows": [HEADER, '<row r="1"/>']}, "row 1 comes after row 1"),
    "a missing string": ({"rows": [f"<row>{FIRST_STRING}</row>"]}, "not a readable"),
    "broken XML": ({"rows": ["<row>"]}, "not a readable .* mismatched tag"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_take_little_memory(tmp_path, case):
    parts, message = REFUSED[case]
    path = save_xml(tmp_path / "in.xlsx", **{"rows": [HEADER]} | parts)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=rf"in\.xlsx.*{message}"):
            read_all(XlsxReader(path))
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_what_is_kept_in_memory_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ENTRIES", 100)
    monkeypatch.setattr(cells, "MAX_SHARED_STRING_BYTES", 1000)
    path = save_xml(tmp_path / "in.xlsx", [HEADER], strings=["<si><t>text</t></si>"] * 100)
    with pytest.raises(InputError, match="its texts need over 1,000 bytes"):
        read_all(XlsxReader(path))
    save_xml(path, [HEADER], styles=["<cellXfs>", "<xf/>" * 101, "</cellXfs>"])
    with pytest.raises(InputError, match=r"styles\.xml has more than 100 entries"):
        read_all(XlsxReader(path))


def test_the_last_row_and_column_and_the_longest_text_of_excel_are_read(tmp_path):
    longest = "é" * 32_767
    rows = [
        f'<row>{ONE}<c r="XFD1"><v>2</v></c></row>',
        f'<row r="1048576"><c r="XFD1048576" t="str"><v>{longest}</v></c></row>',
    ]
    reader = XlsxReader(save_xml(tmp_path / "in.xlsx", rows))
    assert read_all(reader) == [{"1": "", "2": longest}]
    assert reader.line == 1_048_576


def test_rows_are_whole_wherever_a_block_of_xml_ends(tmp_path, monkeypatch):
    rows = [f'<row><c><v>{n}</v></c><c t="s"><v>{n}</v></c></row>' for n in range(20)]
    strings = [f"<si><t>é{n}</t></si>" for n in range(20)]
    path = save_xml(tmp_path / "in.xlsx", rows, strings=strings)
    for size in (1, 7, 50):
        monkeypatch.setattr(archive, "BLOCK", size)
        assert read_all(XlsxReader(path)) == [{"0": n, "é0": f"é{n}"} for n in range(1, 20)]


def test_a_long_text_in_every_row_ends_a_chunk_early(tmp_path):
    rows = [HEADER, *[f"<row>{FIRST_STRING}</row>"] * 200]
    path = save_xml(tmp_path / "in.xlsx", rows, strings=[f"<si><t>{MEGABYTE}</t></si>"])
    with closing(feed_of(XlsxReader(path, header_line=1))) as feed:
        assert feed.take(1000).record_count < 45
