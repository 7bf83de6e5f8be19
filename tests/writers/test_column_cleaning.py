"""However a column is cleaned, the result is that of cleaning each cell."""

import random
from contextlib import suppress
from datetime import date, datetime
from itertools import product

import pytest
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, StepValueValidator
from django.db import models, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.xlsx.number_formats import NumberFormat
from batchmeta.writers import ModelWriter
from batchmeta.writers.model import column_cleaning
from batchmeta.writers.model.cleaning import UNSET, cleaner
from batchmeta.writers.model.column_cleaning import ColumnCleaner
from tests.oracle.models import Reading
from tests.support.marks import not_on_contrary_site

NUMBERS = "0 -0 1 -1 9 10 51 007 +1 1. .5 0.5 1.50 1,5 1.234 -99.99 999.9 1e2 1_0 nan \u0661 32768"
MOMENTS = [
    f"{day}{time}"
    for day in ("2024-01-02", "2024-02-29", "2023-02-29", "2024-W01-1", "0001-01-01")
    for time in ("", "T03:04:05Z", " 03:04:05.5-05:30", "T03:04:05", "T24:00:00Z", "T03:04:60Z")
]
TEXTS = [*NUMBERS.split(), *MOMENTS, "9" * 19, "true", "NO", "tRue", "on", "", " ", "1\n2", "n/a"]
NUMERIC = {
    models.SmallIntegerField: {},
    models.BigIntegerField: {},
    models.FloatField: {},
    models.DecimalField: {"max_digits": 4, "decimal_places": 2},
}
OPTIONS = [{}, {"null": True}, {"blank": True, "default": 1}]
RULES = [MinValueValidator(0), MinValueValidator(1), MaxValueValidator(50), StepValueValidator(3)]
FIELDS = [
    *(
        kind(**options)
        for kind in (models.BooleanField, models.DateField, models.DateTimeField)
        for options in OPTIONS
    ),
    *(kind(**digits, **options) for kind, digits in NUMERIC.items() for options in OPTIONS),
    *(kind(**digits, validators=[rule]) for kind, digits in NUMERIC.items() for rule in RULES),
    models.DecimalField(max_digits=2, decimal_places=2),
    models.DecimalField(max_digits=6, decimal_places=3),
    models.IntegerField(choices=[(1, "one"), (9, "nine")]),
    models.DateField(validators=[MinValueValidator(date(2024, 2, 1))]),
    models.CharField(max_length=3, blank=True, null=True),
]
WIDE_DECIMALS = [
    models.DecimalField(max_digits=digits, decimal_places=places, null=True)
    for digits, places in [(4, 0), (4, 2), (15, 3), (18, 3)]
]
FLOATS = st.floats(-1e30, 1e30) | st.integers(-(10**17), 10**17).map(lambda n: n / 1000)
FLOATS |= st.sampled_from([0.1 + 0.2, 1.234, 5.0, -0.0, 12345678901234.57])
NUMBER_CELLS = FLOATS | FLOATS.map(NumberFormat("0.00").apply) | st.integers() | st.just("")
# The last two are the same moment, on two days.
DAY_CELLS = st.sampled_from(
    ["", datetime(2024, 1, 1), datetime(2024, 1, 1, 9), 1]
) | st.sampled_from(
    [datetime.fromisoformat(text) for text in ("2024-01-01T23:00Z", "2024-01-02T01:00+02:00")]
)


@pytest.fixture(autouse=True)
def _short_slices(monkeypatch):
    monkeypatch.setattr(column_cleaning, "SLICE", 3)


@pytest.mark.once
@pytest.mark.parametrize(
    "notation", [Notation((), None), Notation((), "."), Notation("%Y-%d-%m", ",")]
)
def test_a_column_of_text_gives_each_cells_value_or_error(notation):
    for field in FIELDS:
        nulls = frozenset(["n/a", "9"] if field.null else [])
        clean_cell = cleaner(field, notation, from_table=True)
        clean = ColumnCleaner(field, (), notation, from_table=True, null_texts=nulls)
        for cells in [TEXTS, *([text] for text in TEXTS)]:
            values, errors, has_gaps = clean(cells, is_text=True)
            for index, cell in enumerate(cells):
                try:
                    expected = clean_cell(None if cell in nulls else cell)
                except ValidationError as error:
                    expected = error.messages
                found = errors[index].messages if index in errors else values[index]
                assert (type(found), found) == (type(expected), expected), (field, cell)
                assert has_gaps or expected is not UNSET


@pytest.mark.once
@pytest.mark.parametrize("seed", range(3))
def test_odd_cells_among_many_ordinary_ones_give_each_cells_value_or_error(seed, monkeypatch):
    monkeypatch.setattr(column_cleaning, "SLICE", 100)
    rng, notation = random.Random(seed), Notation((), None)
    days = [f"2024-03-{day:02}" for day in range(1, 32)]
    for field in FIELDS:
        usual = days if isinstance(field, models.DateField) else [*map(str, range(60))]
        cells = [rng.choice(TEXTS if rng.random() < 0.05 else usual) for _ in range(150)]
        clean = ColumnCleaner(field, (), notation, from_table=True, null_texts=frozenset())
        values, errors, _ = clean(cells, is_text=True)
        for index, cell in enumerate(cells):
            alone = clean([cell])
            assert repr(values[index]) == repr(alone.values[0]), (field, cell)
            assert errors.get(index) == alone.errors.get(0), (field, cell)


@pytest.mark.once
@settings(max_examples=60)
@given(st.lists(NUMBER_CELLS, min_size=1, max_size=4) | st.lists(DAY_CELLS, min_size=1, max_size=4))
def test_a_workbooks_column_gives_each_cells_value_or_error(cells):
    notation = Notation((), None)
    for field in (*WIDE_DECIMALS, models.DateField(null=True)):
        clean_cell = cleaner(field, notation, from_table=True)
        clean = ColumnCleaner(field, (), notation, from_table=True, null_texts=frozenset())
        values, errors, _ = clean(cells)
        for index, cell in enumerate(cells):
            try:
                expected = clean_cell(cell)
            except ValidationError as error:
                expected = error.messages
            found = errors[index].messages if index in errors else values[index]
            assert (type(found), found) == (type(expected), expected), (field, cell)


@pytest.mark.once
def test_only_days_that_exist_pass():
    field, notation = models.DateField(), Notation((), None)
    clean = ColumnCleaner(field, (), notation, from_table=True, null_texts=frozenset())
    for month, day in product(range(20), range(40)):
        exists = False
        with suppress(ValueError):
            exists = bool(date(2023, month, day))
        assert [*clean([f"2023-{month:02}-{day:02}"]).errors] == ([] if exists else [0])


def spelled(pattern):
    return st.just("") | st.from_regex(pattern, fullmatch=True)


CELLS = {
    "total": spelled(r"-?[0-9]{1,18}"),
    "ratio": spelled(r"-?[0-9]{1,18}(\.[0-9]{1,18})?"),
    "exact": spelled(r"-?[0-9]{1,8}(\.[0-9]{1,3})?"),
    "valid": spelled(r"[tTfFyYnN10]|true|FALSE|Yes|no"),
    "day": st.dates().map(str),
    "moment": spelled(
        r"[12][0-9]{3}-0[1-9]-1[0-9][T ]1[0-9]:59:59(\.[0-9]{1,6})?(Z|[+-]1[0-4]:[0-5]5)"
    ),
}


@pytest.mark.db("postgresql")
@not_on_contrary_site
@pytest.mark.django_db
@settings(max_examples=40)
@given(st.lists(st.fixed_dictionaries(CELLS), min_size=2, max_size=5))
def test_copy_stores_what_insert_does(items):
    def after(copy):
        with transaction.atomic():
            # With their keys in one order, as a reader gives them.
            blank = {"number": 0, "amount": 0, **CELLS}
            rows = [blank | item | {"number": n} for n, item in enumerate(items)]
            ModelWriter(Reading, copy=copy)(rows)
            table = list(Reading.objects.order_by("number").values_list(*CELLS))
            transaction.set_rollback(True)
        return table

    expected = after(copy=False)
    assert after(copy=True) == expected
