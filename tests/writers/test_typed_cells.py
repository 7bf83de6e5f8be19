"""A typed file's values reach fields of another type as their author means them."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from math import inf, nan

import pytest
from django.core.exceptions import ValidationError

from batchmeta.utils.spreadsheet import TableRow
from batchmeta.writers import ModelWriter
from tests.catalog.models import Brand, Product, Specimen

pytestmark = pytest.mark.django_db
LATE = datetime(2024, 1, 31, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "cell", "stored"),
    [
        ("text", 4711.0, "4711"),
        ("text", 0.5, "0.5"),
        ("text", {"on": True}, '{"on": true}'),
        ("amount", Decimal("4.500000000000000000"), Decimal("4.5")),
        ("big", "1E+3", 1000),
        ("big", "4.006381333931E+12", 4006381333931),
        pytest.param("day", LATE, date(2024, 2, 1), marks=pytest.mark.ordinary),
        pytest.param("time", LATE, time(0, 30), marks=pytest.mark.ordinary),
    ],
)
def test_what_is_stored(settings, name, cell, stored):
    settings.TIME_ZONE = "Europe/Berlin"
    ModelWriter(Specimen)([TableRow({"key": 1, name: cell})])
    assert getattr(Specimen.objects.get(), name) == stored


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(("text", nan), ("ratio", nan), ("ratio", inf), ("data", [nan])),
        *(("amount", Decimal("4.500100")), ("amount", Decimal("1E+40")), ("big", "4.00638E+12")),
    ],
)
def test_what_is_refused(name, cell):
    with pytest.raises(ValidationError, match=name):
        ModelWriter(Specimen)([TableRow({"key": 1, name: cell})])


def test_a_whole_float_names_a_related_row():
    brand = Brand.objects.create(code="7", name="Seven")
    ModelWriter(Product)([TableRow(sku="a", name="a", brand__code=7.0)])
    assert Product.objects.get().brand == brand


def test_json_text_in_a_plain_dict_is_a_string_with_one_warning(caplog):
    ModelWriter(Specimen)([{"key": 0, "data": "[not JSON"}])
    assert not caplog.records
    ModelWriter(Specimen)([{"key": key, "data": "[1]"} for key in (1, 2)])
    assert Specimen.objects.get(key=1).data == "[1]"
    [warning] = caplog.messages
    assert "Specimen.data is given text that spells JSON" in warning
