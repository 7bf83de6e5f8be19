"""For every kind of field: what is stored after an import is what either side changed."""

import random
import shutil
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from django import forms
from django.conf import settings

from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.export_values import to_cell, to_json
from batchmeta.tables.spellings import readings, spellings
from tests.catalog.models import Specimen
from tests.imports.spreadsheets import Sheet
from tests.imports.test_admin_code import site  # noqa: F401

ZONE = UTC if settings.USE_TZ else None
TEXTS = [
    *("", " a ", "a\r\nb", "a\rb\n", "007", "1.10", "1,5", "true", "=1+1", "'=x", "+49 30", "-"),
    *("12345678901234567890", "1e5", "50%", "2026-01-02", "3/4", "12:30", '"a", b;', "_x0041_ 😀"),
    *("a\tb", "\xa0a", "<&>", "a\x0bb"),
]
VALUES = {
    "text": [*TEXTS, "long\r\n" * 4000],
    "note": [None, *TEXTS],
    "big": [None, 0, -5, 123456789012, 2**63 - 1],
    "ratio": [None, 0.0, 0.1 + 0.2, 1 / 3, -1e-7 / 3, 1e22, 1.234, 123456789.12345679],
    "amount": [None, *map(Decimal, ["0", "1.5", "1.234", "-0.001", "123456789.123"])],
    "flag": [None, True, False],
    "day": [None, date(2026, 1, 2), date(1899, 12, 31), date(1950, 3, 4), date.max],
    "moment": [
        None,
        datetime(2026, 1, 2, tzinfo=ZONE),
        datetime(2026, 1, 2, 10, 30, 45, 123456, tzinfo=ZONE),
        datetime(2026, 6, 30, 23, 59, 59, 999999, tzinfo=ZONE),
        datetime(2026, 11, 1, 6, 30, 0, 500, tzinfo=ZONE),
    ],
    "time": [None, time(), time(10, 30, 45), time(1, 2, 3, 456789), time.max],
    "span": [timedelta(), timedelta(hours=2), timedelta(3, 4, 567891), timedelta(minutes=-5)],
    "token": [UUID(int=7), UUID(int=2**127)],
    "address": [None, "10.0.0.1", "::1"],
    "data": [None, {}, [], "", "a ", "1", 1, 1.0, True, {"b": [1e-9, None], "a": "é\r\n"}],
    "blob": [None, b"", b"\x00\xff"],
    "words": [None, ["a", "b"]],
}
# Two values for each column that a form takes: the user's, and that of somebody else.
EDITS = {
    "text": ["mine", "theirs"],
    "note": ["0042", "theirs"],
    "big": [41, 42],
    "ratio": [2.5, 3.5],
    "amount": [Decimal("7.25"), Decimal(8)],
    "day": [date(2030, 5, 6), date(2031, 5, 6)],
    "moment": [datetime(year, 5, 6, 7, 8, 9, tzinfo=ZONE) for year in (2030, 2031)],
    "time": [time(5, 6, 7), time(6)],
    "span": [timedelta(hours=9), timedelta(hours=8)],
    "token": [UUID(int=8), UUID(int=9)],
    "address": ["10.0.0.2", "10.0.0.3"],
    "data": [{"mine": 1}, {"theirs": 1}],
}
ROWS = 26


class Optional(forms.ModelForm):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.required = False


def stored():
    rows = Specimen.objects.order_by("key").values(*VALUES)
    return [{name: repr(value) for name, value in row.items()} for row in rows]


@pytest.fixture
def specimens(site, monkeypatch):
    """Fill the table so that each value comes at least once, and return an admin's client."""

    def fill(rng, way):
        columns = {name: rng.sample(each, len(each)) * ROWS for name, each in VALUES.items()}
        rows = ({name: each[key] for name, each in columns.items()} for key in range(ROWS))
        Specimen.objects.bulk_create(Specimen(key=key, **row) for key, row in enumerate(rows))
        if way == "form":
            own = {"import_fields": ["key", *VALUES], "form": Optional, "exclude": ["words"]}
        else:
            monkeypatch.setattr("batchmeta.writers.model.ways.code_on_save", lambda target: None)
            own = {"import_fields": ["key", *EDITS, "flag"]}
        return site(Specimen, ("add", "change", "delete"), import_key=["key"], **own)

    return fill


@pytest.mark.parametrize("way", ["bulk", "form"])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_only_edited_cells_are_applied_and_conflicts_are_set_aside(specimens, format, way):
    rng = random.Random(f"{format} {way}")
    sheet = Sheet(specimens(rng, way), Specimen, format)
    expected, conflicts = stored(), []
    assert sheet.load(sheet.unopened) == {"unchanged": ROWS}
    assert (stored(), sheet.notices) == (expected, [])
    assert bool(sheet.previewed["ways"]["catalog.Specimen"]) == (way == "form")

    for key in range(ROWS):
        mine, theirs = (rng.sample([*EDITS], rng.randrange(4)) for _ in range(2))
        row = Specimen.objects.filter(key=key)
        row.update(**{name: EDITS[name][1] for name in theirs})
        for name in mine:
            sheet.row(key=key)[name] = (to_json if name == "data" else to_cell)(EDITS[name][0])
        if {*mine} & {*theirs}:
            conflicts.append(sorted({*mine} & {*theirs}))
        before = row.values(*mine).get() if mine else {}
        row.update(**{name: EDITS[name][0] for name in mine if not {*mine} & {*theirs}})
        expected[key] = stored()[key]
        row.update(**before)
    rng.shuffle(sheet.rows)
    assert sheet.load().get("skipped") == len(conflicts) > 0, sheet.errors
    assert stored() == expected
    found = (sorted(error["errors"]) for error in sheet.previewed["errors"])
    assert sorted(found) == sorted(conflicts)
    assert all("since the export" in error for error in sheet.errors)


@pytest.mark.once
@pytest.mark.parametrize(
    ("value", "converted", "edited"),
    [
        ("007", ["7", 7], ["07", "8", "0007"]),
        ("7", ["7", 7], ["007", "7.0"]),
        ("1.10", ["1.1", "1,1", 1.1], ["1.2", "1.100"]),
        ("true", ["TRUE", True], ["True", "FALSE"]),
        ("+4930123", ["4930123"], ["004930123"]),
        ("12345678901234567", ["1.23457E+16", 1.23456789012345e16], ["12345700000000000"]),
        ("3/4", ["04-Mar", datetime(2026, 4, 3)], ["4/3", "3/5"]),
        ("2026-01-02", ["1/2/2026", "02.01.2026"], ["2026-01-03"]),
        ("12:30", ["12:30:00 PM", time(12, 30)], ["12:31"]),
        ("a\r\nb ", ["a\nb"], ["a b", "A\nb"]),
        ("=A1", ["'=A1"], ["A1"]),
        (None, [""], ["0"]),
        (True, ["TRUE", True, "yes"], ["FALSE", False, ""]),
        (0.1 + 0.2, ["0.3", "0,3", 0.3], ["0.31", 0.30001]),
        (1 / 3, ["0.333333333", "0.333333333333333"], ["0.33", 0.333]),
        (Decimal("1.50"), ["1.5", 1.5, "$1.50"], ["15", "1.51", 2]),
        (Decimal("1.234"), ["1,234", 1234], ["1.23"]),
        (2**63 - 1, ["9.22337E+18", "9223372036854770000"], [str(2**63 - 2)]),
        (date(2026, 1, 2), ["1/2/2026", "02.01.26", datetime(2026, 1, 2)], ["1/3/2026", ""]),
        (
            datetime(2026, 1, 2, 10, 30, 45, 123456),
            ["1/2/2026 10:30", "2026-01-02 10:30:45", "30:45.1"],
            ["2026-01-02 10:30:00", datetime(2026, 1, 2, 10, 30), "1/2/2026 10:31"],
        ),
        (timedelta(hours=2), ["02:00:00 AM", "2:00", time(2)], ["2:00:01"]),
        (timedelta(seconds=83.456), [time(0, 1, 23, 456000)], ["0:01:23.457"]),
    ],
    ids=str,
)
def test_what_a_spreadsheet_makes_of_a_value_is_told_from_an_edit(value, converted, edited):
    kind, texts = spellings(value)

    def is_untouched(cell):
        found = readings(cell, kind, Notation((), None), is_from_text=True)
        return any(text in texts for text, _ in found)

    assert [*filter(is_untouched, converted + edited)] == converted


@pytest.mark.once
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("saved_as", ["csv", "xlsx"])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_file_that_libreoffice_has_saved_changes_nothing(specimens, tmp_path, format, saved_as):
    sheet = Sheet(specimens(random.Random(1), "form"), Specimen, format)
    (source := tmp_path / f"export.{format}").write_bytes(sheet.unopened)
    # Commas, quotes, UTF-8, and the detection of dates and other special numbers.
    options = "Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true"
    subprocess.run(
        [
            *("soffice", f"-env:UserInstallation={tmp_path.parent.as_uri()}/office", "--headless"),
            *[f"--infilter={options}"] * (format == "csv"),
            *("--convert-to", f"csv:{options}" if saved_as == "csv" else "xlsx"),
            *("--outdir", tmp_path / "saved", source),
        ],
        check=True,
        capture_output=True,
    )
    before, sheet.format = stored(), saved_as
    counts = sheet.load((tmp_path / "saved" / f"export.{saved_as}").read_bytes())
    assert (sheet.previewed["changes"], sheet.errors, counts) == ([], [], {"unchanged": ROWS})
    assert stored() == before
