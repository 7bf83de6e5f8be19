"""A cell gives what its author sees, in whichever way its row is written."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from unittest import mock

import pytest
from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import Skip, testing
from batchmeta.readers import CsvReader
from batchmeta.tables.cells.dates import NUMERIC_DATE
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.conversion import converter
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.tables.xlsx.number_formats import NumberFormat
from batchmeta.utils import text
from batchmeta.writers import ModelWriter
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.step import StepWrites
from tests.catalog.models import Product
from tests.engine.jobs import one_step, outcome
from tests.writers.test_plain_loop import rolled_back

pytestmark = pytest.mark.once

PRICE = models.DecimalField(max_digits=9, decimal_places=2)
LATE = datetime(2026, 3, 1, 23, 59)
UPSERT = {"on_conflict": "update", "unique_fields": ["sku"]}
AMOUNTS = {
    "0.99": ["0,99 €", "0,99\u00a0€", "€0.99", "$.99", "0.99 euro"],
    "5": ["EUR 5", "5 EUR", "5€", "US$5", "R$ 5,00", "5,00 zł", "kr. 5,-", "Fr. 5.\u2013", "+$5"],
    "-5": ["-$5", "$-5", "($5.00)", "$(5.00)", "(5,00 €)", "\u22125 €", "5,00- €", "(5.00)"],
    "0": ["- €", "$ -", " $-   ", "\u2013 EUR"],
    "12": ["12,- €", "12,-- €", "12,-", "$12.00"],
    "1234.5": ["1.234,50 €", "CHF 1'234.50", "$1,234.50", "1\u202f234,5 €", "$   1,234.50"],
    "1234567": ["1.234.567 €", "¥1,234,567", "₹12,34,567.00"],
}
NOT_AMOUNTS = ["1.234 €", "$1,234", "50¢", "5 KGS", "5 ft", "$5 €", "($5", "-$-5", "$1,2,3", "(5)"]
MOMENTS = [
    *("1 Mar 2026 23:59:00", "2026/03/01 23:59:00", "2026-03-01 11:59 PM", "2026.3.1 23:59"),
    *("Mar 1, 2026, 11:59\u202fPM", "March 1st, 2026 at 11:59 p.m.", "01-MAR-2026 23:59"),
    *("Sunday, 1 March 2026 23:59", "1. März 2026 um 23:59 Uhr", "1. Mrz. 2026 23:59"),
    *("1er mars 2026 à 23:59", "1 de marzo de 2026 23:59", "1 марта 2026 23:59"),
    *("2026年3月1日 23:59", "2026-Mar-01 23:59:00.000"),
]


def read(field, cell, date_format=(), point=None):
    return converter(field, Notation(date_format, point), from_table=True)(cell)


def shown(code, number):
    return NumberFormat(code).apply(number)


def test_an_amount_shows_its_own_decimal_separator():
    for number, cells in AMOUNTS.items():
        assert {cell: read(PRICE, cell) for cell in cells} == dict.fromkeys(cells, Decimal(number))
    for cell in NOT_AMOUNTS:
        with pytest.raises(ValidationError, match=r"is not a number|depends on the locale"):
            read(PRICE, cell)


def test_without_a_field_a_code_is_not_taken_for_an_amount():
    assert [as_read(Notation((), None), cell) for cell in ("PEN12", "12 €")] == ["PEN12", 12]


def test_the_tables_decimal_separator_decides_for_an_amount():
    assert (read(PRICE, "1.234 €", point=","), read(PRICE, "$1,234", point=".")) == (1234, 1234)
    with pytest.raises(ValidationError, match="is not a number with"):
        read(PRICE, "$19.00", point=",")


@pytest.mark.parametrize("order", [(), "DMY", "MDY", "YMD"], ids=str)
def test_a_moment_that_is_not_ambiguous_needs_no_date_order(order):
    for cell in MOMENTS:
        assert read(models.DateTimeField(), cell, order).replace(tzinfo=None) == LATE, cell
    with timezone.override("Asia/Tokyo"):
        for cell in ("Sun, 01 Mar 2026 23:59:00 GMT", "2 Mar 2026 00:59 +0100"):
            assert read(models.DateTimeField(), cell, order) == LATE.replace(tzinfo=UTC)
    assert read(models.TimeField(), "12:05 am") == time(0, 5)


def test_a_day_that_is_ambiguous_or_does_not_exist_is_refused():
    field = models.DateField()
    for cell in ("01-Mar-26", "1 listopada 2026", "31 Feb 2026", "1 Mar 2026 13:00 PM", "Mar 2026"):
        with pytest.raises(ValidationError, match="is not a date"):
            read(field, cell)
    for cell in ("01-Mar-26", "01/03/2026 11:59 PM"):
        assert NUMERIC_DATE.fullmatch(cell), "The launch form would not ask for the order."
        assert read(field, cell, "DMY") == LATE.date()
    for language, month in (("pl", 11), ("hr", 10)):
        with translation.override(language):
            assert read(field, "1 listopada 2026") == date(2026, month, 1)


def test_truth_values_are_read_in_any_language():
    cells = ["ja", "WAHR", "Oui", "SÍ", "VRAI", "Nein", "FALSCH", "non", "нет", "FAŁSZ"]
    assert [read(models.BooleanField(), cell) for cell in cells] == [True] * 5 + [False] * 5
    with pytest.raises(ValidationError):
        read(models.BooleanField(), "NA")


@pytest.mark.django_db
def test_the_error_of_a_truth_value_says_what_to_write():
    with pytest.raises(ValidationError, match="“x”: Write yes or no"):
        ModelWriter(Product)([{"sku": "A", "name": "a", "active": "x"}])


def test_a_label_names_its_choice_in_any_of_the_sites_languages(settings):
    settings.LANGUAGES = [("en", "English"), ("de", "German")]
    field = models.IntegerField(choices={"Days": {1: gettext_lazy("Monday")}, 2: "Second hand"})
    cells = ["1", "monday", "MONTAG", "second\u00a0Hand"]
    assert [read(field, cell) for cell in cells] == [1, 1, 1, 2]
    with pytest.raises(ValidationError, match=r"“Used” is not .* Choose Monday or Second hand"):
        read(field, "Used")


@pytest.mark.django_db
def test_a_value_goes_before_another_choices_label_with_a_notice(monkeypatch):
    field = Product._meta.get_field("size")
    monkeypatch.setattr(field, "choices", [("S", "M"), ("M", "Big")])
    rows = [TableRow(sku=str(n), name="a", size=size) for n, size in enumerate(["M", "big", "m"])]
    step = StepWrites(reads_table=True)
    report = ModelWriter(Product).write_each(rows, lambda error: True, step=step)
    assert [*Product.objects.values_list("size", flat=True)] == ["M", "M"]
    assert "can mean several choices" in str(report.refused[2])
    assert "“M” is read as the code of the choice “Big”" in step.notes["notices"]["choices"][0]


@pytest.mark.parametrize(
    ("code", "number", "stored"),
    [
        ("0.00", 9.99 * 1.19, "11.89"),
        ('#,##0.00\\ "€"', -2.675, "-2.68"),
        ("0.##", 1 / 3, "0.33"),
        ("0%", 0.1934, "0.19"),
        ("0", 11.89, "11.89"),
        ("0.000", 2.5001, "2.50"),
        ("0.000", 9.99 * 1.19, "11.8881"),
        ("General", 9.99 * 1.19, "11.8881"),
        ('General" kg"', 9.99 * 1.19, "11.8881"),
        ("#,##0,", 1234.567, "1234.567"),
    ],
)
def test_a_number_with_too_many_places_is_rounded_only_as_its_cell_shows_it(code, number, stored):
    assert str(read(PRICE, shown(code, number))) == stored


@pytest.mark.django_db
@pytest.mark.parametrize("chunk_size", [1, 10])
def test_a_column_keeps_to_one_currency_across_chunks_and_restarts(tmp_path, chunk_size):
    (path := tmp_path / "in.csv").write_text("sku,name,price\na,a,1 €\nb,b,$2\nc,c,EUR 3\nd,d,4")
    options = {"chunk_size": chunk_size, "skip": Skip(ValidationError)}
    job = one_step(reader=CsvReader(path), writer=ModelWriter(Product), **options)
    with testing.crash_after(1):
        testing.run(job)
    testing.run(job)
    assert sorted(Product.objects.values_list("price", flat=True)) == [1, 3, 4]
    assert "“$2” is in USD, but earlier amounts are in EUR" in outcome().skips[0].error


@pytest.mark.django_db
@pytest.mark.parametrize("code", ['"$"#,##0.00', "[$$-409]0.00", "0.00\\ [$USD]", "\\$0.00"])
def test_so_does_a_column_of_number_formats(code):
    cells = [shown("0.00\\ [$€-407]", 1.25), shown('0.00" EUR"', 2), shown(code, 1.25)]
    rows = [TableRow(sku=str(n), name="a", price=cell) for n, cell in enumerate(cells)]
    [(place, error)] = ModelWriter(Product).write_each(rows, lambda error: True).refused.items()
    assert (place, "mixes currencies" in str(error)) == (2, True)


@pytest.mark.django_db
def test_an_amounts_decimal_comma_casts_doubt_on_a_point():
    rows = [TableRow(sku=cell, name="a", weight=cell) for cell in ("1.234", "0,99 €")]
    [(place, error)] = ModelWriter(Product).write_each(rows, lambda error: True).refused.items()
    assert (place, "another cell has “0,99 €”" in str(error)) == (0, True)


NAMES = ["sku", "name", "price", "stock", "checked", "size"]


def written(rows, way, **options):
    """Return the errors and the table that one way of writing gives."""
    if way == "form":
        options["form"] = forms.modelform_factory(Product, fields=NAMES)
    reason = "the test says so" if way == "plain" else None
    with rolled_back(), mock.patch.object(Saver, "why_plain", return_value=reason):
        refused = ModelWriter(Product, **options).write_each(rows, lambda error: True).refused
        errors = {place: error.message_dict for place, error in refused.items()}
        return errors, [*Product.objects.order_by("sku").values_list(*NAMES)]


CELLS = {
    "sku": ["a", "b", "c"],
    "name": ["x"],
    "price": [
        *("", "1.50", "0,99 €", "EUR 5", "($5.00)", "1.234 €", "0.125"),
        *(shown(code, 9.99 * 1.19) for code in ("0.00", "0.000", '0.00"€"')),
    ],
    "stock": ["", "", None, "3", "3 €", shown("0", 2.5), "-1"],
    "checked": ["", *MOMENTS[:4], "31 Feb 2026"],
    "size": ["", "S", "small", "LARGE", "l", "Medium"],
}


@pytest.mark.django_db
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(*map(st.sampled_from, CELLS.values())), min_size=1, max_size=5))
def test_every_way_of_writing_reads_a_cell_alike(records):
    rows = [TableRow(zip(CELLS, record, strict=True)) for record in records]
    expected = written(rows, "bulk", **UPSERT)
    for way in ("plain", "form"):
        assert written(rows, way, **UPSERT) == expected, way


@pytest.mark.django_db
@pytest.mark.parametrize("way", ["bulk", "plain", "form"])
def test_an_empty_cell_gives_a_new_row_the_default_and_leaves_a_stored_value(way):
    Product.objects.create(sku="a", name="x", stock=7)
    errors, table = written([TableRow(sku=sku, name="y", stock="") for sku in "ab"], way, **UPSERT)
    assert (errors, [(row[1], row[3]) for row in table]) == ({}, [("y", 7), ("y", 0)])


@pytest.mark.django_db
@pytest.mark.parametrize("way", ["bulk", "plain", "form"])
@pytest.mark.parametrize("message", [None, "It must match ^[a-z]+$."])
def test_an_error_gives_the_value_and_what_is_allowed(way, message, monkeypatch):
    rules = [RegexValidator("^[a-z]+$", message)]
    monkeypatch.setitem(vars(Product._meta.get_field("name")), "validators", rules)
    rows = [TableRow(sku="a", name="x", price=shown("0.000", 9.99 * 1.19), size="Used")]
    errors, _ = written([*rows, TableRow(sku="b", name="X", price="", size="")], way)
    assert errors == {
        0: {
            "price": ["“11.8881”: Ensure that there are no more than 2 decimal places."],
            "size": ["“Used” is not a valid choice. Choose Small or Large."],
        },
        1: {"name": ["“X”: It is not written as this field requires."]},
    }


@pytest.mark.django_db
def test_a_forms_own_choices_are_named_by_their_labels():
    class Form(forms.ModelForm):
        stock = forms.TypedChoiceField(choices=[(0, "None"), (12, "A dozen")], coerce=int)

        class Meta:
            model = Product
            fields = ["sku", "name", "stock"]

    rows = [TableRow(sku=sku, name="x", stock=cell) for sku, cell in ("a5", ("b", "a dozen"))]
    report = ModelWriter(Product, form=Form).write_each(rows, lambda error: True)
    assert "Choose None or A dozen." in text.summarise(report.refused[0])
    assert Product.objects.get().stock == 12
