"""A row of totals is never read unasked, and an ordinary last row is never refused."""

import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batchmeta import Table
from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers import as_reader
from batchmeta.tables.xlsx.writing import write_workbook
from tests.readers.driving import position_after, read_all
from tests.readers.test_blocks import feed_of

pytestmark = pytest.mark.once

CODES = [f"A{n};Item {n};{n},50" for n in range(1, 31)]
NAMES = ["Apple;red;1,25", "Pear;green;2,10", "Plum;blue;3,07"]
TOTALS = {
    "label and count": (CODES, ["Summe;30 Artikel;480,00"]),
    "an unknown language": (CODES, ["Guztira;30;480,00"]),
    "no label": (CODES, [";;480,00"]),
    "a currency": (CODES, ["Jami;hammasi;480,00 €"]),
    "another sum": (CODES, ["Total:;;17,20"]),
    "too few cells": (CODES, ["合計;480,00"]),
    "tax and a note": (CODES, ["Netto;;480,00", "MwSt;;91,20", "Preise ab Werk;;"]),
    "shaped like the rest": (NAMES, ["Guztira;dena;6,42"]),
    "labelled, with tax": (NAMES, ["Total;all;7,64"]),
    "a count for a label": (CODES[:3], ["3 Stück;x;7,50"]),
    "a count and no sum": (CODES, ["Guztira;30 gai;17,20"]),
    "one row": (NAMES[:1], ["Total;all;1,25"]),
    "credits": ([*CODES, "A31;Refund;-479,00"], ["Saldo;neu;1,00"]),
}
ORDINARY = {
    "1, 2, 3": ["A1;x;1", "A2;y;2", "A3;;3"],
    "a small sum": [*(f"A{n};x;1" for n in range(4)), "A5;x;4"],
    "a brand": ["Shell;fuel;1,50", "BP;fuel;1,60", "Esso;fuel;1,55", "Total;fuel;1,70"],
    "a name": [*CODES, "A31;Total;12,00"],
    "a code": [*CODES, "TOTAL-5;Shampoo;12,00"],
    "another key": [*CODES, "SHIPPING;;4,90"],
    "a high price": [*CODES, "A31;Tractor;48000,00"],
    "zeros": ["A1;x;0", "A2;y;0", "B;;0"],
}


def text(lines):
    return "\n".join(["sku;name;price", *lines, ""])


def in_chunks(reader, size):
    with closing(feed_of(reader)) as feed:
        rows = []
        while not feed.exhausted:
            chunk = feed.take(size)
            rows += zip(chunk.lines, chunk.items, strict=True)
        return rows


@pytest.mark.parametrize("case", TOTALS)
def test_totals_are_named_and_can_be_left_out(write, case):
    rows, footer = TOTALS[case]
    path = write(text([*rows, *footer]))
    message = rf"line {len(rows) + 2}: .* row of totals.*footer_rows\) to {len(footer)}, or to 0"
    for size in (1, 12, 1000):
        with pytest.raises(InputError, match=message):
            in_chunks(as_reader(Table(path)), size)
        assert len(in_chunks(as_reader(Table(path, footer_rows=len(footer))), size)) == len(rows)
    assert len(read_all(as_reader(Table(path, footer_rows=0)))) == len(rows) + len(footer)


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_last_row_is_read(write, case):
    path = write(text(ORDINARY[case]))
    for size in (1, 1000):
        assert len(in_chunks(as_reader(Table(path)), size)) == len(ORDINARY[case])


@pytest.mark.parametrize("label", ["Subtotal", "Zwischensumme Garten", "SOUS-TOTAL:"])
def test_a_subtotal_is_a_bad_record_wherever_it_is(write, label):
    path = write(text([*CODES[:10], f"{label};;160,00", *CODES[10:]]))
    for size in (1, 4, 1000):
        found = in_chunks(as_reader(Table(path)), size)
        assert [row["sku"] for _, row in found] == [line.split(";")[0] for line in CODES]
    with pytest.raises(ReadError, match="line 12: this row is a subtotal"):
        list(as_reader(Table(path)).read(None))
    assert read_all(as_reader(Table(path, footer_rows=0)))[10]["sku"] == label


def test_totals_are_found_in_any_format(tmp_path):
    rows = [*([f"A{n}", n + 0.1] for n in range(30)), ["Guztira", 438]]
    with (tmp_path / "a.xlsx").open("wb") as stream:
        write_workbook([["sku", "price"], *rows], stream)
    lines = (json.dumps({"sku": sku, "price": price}) for sku, price in rows)
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="“Guztira; 438” looks like a row of totals"):
            in_chunks(as_reader(Table(path)), 100)
        assert len(in_chunks(as_reader(Table(path, footer_rows=1)), 100)) == 30


@pytest.mark.parametrize("committed", [1, 25, 30])
def test_a_restart_finds_the_totals_too_and_goes_on_without_them(write, committed):
    path = write(text([*CODES, "Guztira;30;480,00"]))
    position = position_after(as_reader(Table(path)), committed)
    with pytest.raises(InputError, match=r"line 32: .* totals"):
        read_all(as_reader(Table(path)), position)
    rest = read_all(as_reader(Table(path, footer_rows=1)), position)
    assert [row["sku"] for row in rest] == [f"A{n}" for n in range(committed + 1, 31)]


def test_no_footer_is_an_option_of_its_own():
    assert Table.of(Table("a.csv", footer_rows=0).as_json()).footer_rows == 0
    with pytest.raises(ValueError, match="footer_rows takes a number"):
        Table("a.csv", footer_rows=-1)


@given(
    lines=st.lists(st.sampled_from(["A1;x;0", 'A2;"y\nz";0', ""]), max_size=40),
    footer_rows=st.none() | st.integers(0, 7),
    size=st.integers(1, 50),
)
def test_blocks_give_all_but_the_footer(tmp_path_factory, lines, footer_rows, size):
    (path := tmp_path_factory.getbasetemp() / "footer.csv").write_text(text(lines))
    plain = as_reader(Table(path)).rows
    rows = [(plain.line, row) for row in plain.read(None)]
    expected = rows[: max(len(rows) - (footer_rows or 0), 0)]
    assert in_chunks(as_reader(Table(path, footer_rows=footer_rows)), size) == expected
