from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.db.models import F
from django.utils import timezone

from batchmeta.models.clock import storable
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.writers import ModelWriter
from tests.catalog.models import Product, Specimen
from tests.support.marks import not_on_contrary_site
from tests.writers.validating import validate

pytestmark = pytest.mark.django_db

COMMA = {"decimal_separator": ","}
POINT = {"decimal_separator": "."}


def row(field, value):
    return TableRow({"sku": "A", "name": "a", field: value})


@pytest.mark.parametrize(
    ("field", "value", "options", "expected"),
    [
        ("price", "12.50", {}, Decimal("12.50")),
        ("price", "1.2345E+03", {}, Decimal("1234.5")),
        ("price", 0.1 + 0.2, {}, Decimal("0.3")),
        ("price", "", {}, None),
        ("details", "TRUE", {}, True),
        ("price", "1,234.5", POINT, Decimal("1234.5")),
        ("price", "1.234,5", COMMA, Decimal("1234.5")),
        ("price", "1\u00a0234,5", COMMA, Decimal("1234.5")),
        ("weight", "-23.072", {}, -23.072),
        ("weight", "1,234", COMMA, 1.234),
        ("stock", "12.0", {}, 12),
        ("stock", "", {}, 0),
        ("stock", None, {}, 0),
        ("stock", "1.234", COMMA, 1234),
        ("active", "FALSE", {}, False),
        ("active", "", {}, True),
        ("size", "", {}, ""),
        ("barCode", "", {}, None),
        ("barCode", 12, {}, "12"),
        ("launched", "2024-02-01", {}, date(2024, 2, 1)),
        ("launched", "01/02/2024", {"date_format": "%d/%m/%Y"}, date(2024, 2, 1)),
        ("launched", "1.2.24", {"date_format": ["%d/%m/%Y", "%d.%m.%y"]}, date(2024, 2, 1)),
        ("launched", "2024/02/01", {}, date(2024, 2, 1)),
        ("launched", "1 Feb 2024", {}, date(2024, 2, 1)),
        ("launched", datetime(2024, 2, 1), {}, date(2024, 2, 1)),
        ("checked", "2024-02-01 10:00+01:00", {}, storable(datetime(2024, 2, 1, 9, tzinfo=UTC))),
        ("checked", "2024-02-01", {}, storable(datetime(2024, 2, 1))),
        ("details", '{"a": [1]}', {}, {"a": [1]}),
        ("details", "", {}, None),
    ],
)
def test_values_are_converted(field, value, options, expected):
    ModelWriter(Product, **options)([row(field, value)])
    assert getattr(Product.objects.get(), field) == expected


@pytest.mark.parametrize(
    ("field", "value", "options", "message"),
    [
        ("price", "1,234", {}, "Set decimal_separator="),
        ("price", "1.234", {}, "Set decimal_separator="),
        ("stock", "1.000", {}, "Set decimal_separator="),
        ("price", "12,5", POINT, 'decimal_separator="."'),
        ("price", "12.5", COMMA, 'decimal_separator=","'),
        ("price", "0.125", {}, "no more than 2 decimal places"),
        ("price", "12 kg", {}, "not a number"),
        ("weight", "NaN", {}, "not a number"),
        ("weight", "1e999", {}, "too large"),
        ("stock", "1e999999999", {}, "not a number that can be stored"),
        ("stock", 1.5, {}, "not a whole number"),
        ("stock", "-1", {}, "greater than or equal to 0"),
        ("stock", "9" * 30, {}, "less than or equal to"),
        ("name", None, {}, "cannot be null"),
        ("name", "", {}, "cannot be blank"),
        ("name", "x" * 51, {}, "at most 50 characters"),
        ("name", "a\0", {}, "Null characters"),
        ("name", chr(0xD800), {}, "does not fit a CharField"),
        ("size", "M", {}, "not a valid choice"),
        ("active", "maybe", {}, "True or False"),
        ("launched", "01/02/2024", {}, "Set date_format="),
        ("launched", 45000, {}, "Set date_format="),
        ("launched", "1/31/2024", {"date_format": "%d/%m/%Y"}, "does not fit date_format="),
        ("launched", "2024-02-30", {}, "not a date that exists"),
        ("launched", [], {}, "does not fit a DateField"),
        ("checked", "0001-01-01T00:00:00+01:00", {}, "outside the years"),
        ("checked", "9999-12-31T23:59:59-05:00", {}, "outside the years"),
        ("name", F("sku"), {}, "is an expression"),
        ("name", b"abc", {}, "is not text"),
        ("name", "abc".upper, {}, "is not text"),
        ("details", '{"a": ["\\u0000"]}', {}, "cannot hold NUL"),
        ("details", "{", {}, "not JSON"),
        ("details", "[1e999]", {}, "not JSON"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_errors_are_keyed_by_field(field, value, options, message):
    [error] = validate(ModelWriter(Product, **options), [row(field, value)])
    assert list(error.message_dict) == [field]
    assert message in error.messages[0]


@not_on_contrary_site
def test_a_time_without_a_zone_is_in_the_current_one_unless_ambiguous():
    writer = ModelWriter(Product)
    with timezone.override("Europe/Paris"):
        writer([row("checked", "2024-07-01 12:00")])
        [error] = validate(writer, [row("checked", "2024-10-27 02:30")])
    assert Product.objects.get().checked == datetime(2024, 7, 1, 10, tzinfo=UTC)
    assert "ambiguous" in error.messages[0]


def test_text_in_a_plain_dict_is_a_json_string():
    ModelWriter(Product)([dict(row("details", "[1]"))])
    assert Product.objects.get().details == "[1]"


@pytest.mark.parametrize(("field", "value"), [("blob", 1234), ("span", "999999999 00:00:00")])
def test_what_only_the_driver_would_refuse_is_a_validation_error(field, value):
    [error] = validate(ModelWriter(Specimen), [{"key": 1, field: value}])
    assert list(error.message_dict) == [field]
