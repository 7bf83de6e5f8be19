from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import combinations, product

import pytest
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from hypothesis import given
from hypothesis import strategies as st

from batchmeta.tables.cells.notation import Notation
from batchmeta.writers.model.cleaning import cleaner
from batchmeta.writers.model.column_check import check_column
from tests.catalog.models import Product

pytestmark = pytest.mark.once

TEXTS = (
    "0 -1 1_0 1.5 1,5 1.234 1.500 0.001 9999999.99 10000000 1e9 1e-99 nan inf S M yes 2024-01-02"
)
VALUES = [
    *TEXTS.split(),
    *["", " 1", "x" * 51, "\0", "2024-01-02T03:04", "2024-01-02T03:04Z"],
    *[None, True, -1, 1, 2**70, 1.5],
    *map(Decimal, ["1.25", "-1.255", "1.255", "0E+9", "NaN"]),
    *[date(2024, 1, 2), datetime(2024, 1, 2), datetime(2024, 1, 2, tzinfo=UTC)],
]


def screen(field, notation, cells, kinds):
    return check_column(field, notation, cleaner(field, notation, from_table=False), cells, kinds)


@pytest.mark.parametrize(
    "notation", [Notation((), None), Notation((), "."), Notation("%Y-%d-%m", ",")]
)
@pytest.mark.parametrize(
    "name",
    ["name", "price", "stock", "weight", "launched", "checked", "active", "size", "barCode"],
)
def test_a_screened_column_is_what_cleaning_each_value_gives(name, notation):
    field = Product._meta.get_field(name)
    clean = cleaner(field, notation, from_table=False)
    passed = 0
    for column in product(VALUES, repeat=2):
        if (screened := screen(field, notation, list(column), {*map(type, column)})) is not None:
            assert repr(screened) == repr([clean(value) for value in column])
            passed += 1
    assert passed


@pytest.mark.parametrize("kind", [models.IntegerField, models.FloatField, models.DecimalField])
@given(
    st.lists(st.sampled_from([*TEXTS.split(), "", "4", "12", "0.50", "99.9", "0E+3"]), max_size=5)
)
def test_the_deciding_values_stand_for_the_rest_under_any_validators(kind, column):
    rules = [MinValueValidator(0), MaxValueValidator(50), RegexValidator("4", inverse_match=True)]
    digits = {"max_digits": 3, "decimal_places": 1} if kind is models.DecimalField else {}
    for rule in rules:
        field, notation = kind(null=True, validators=[rule], **digits), Notation((), None)
        for part in combinations(column, 2):
            if (screened := screen(field, notation, list(part), {str})) is not None:
                assert screened == list(map(cleaner(field, notation, from_table=True), part))
