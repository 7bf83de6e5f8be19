from contextlib import suppress

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import DataError, IntegrityError, transaction
from django.db.models import F, Value
from django.db.models.functions import Upper

from batchmeta.exceptions import OutputError
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.writers import ModelWriter
from tests.catalog.models import Article, Product, Shelf
from tests.writers.validating import validate

pytestmark = pytest.mark.usefixtures("either_path")


def stored(*names):
    return list(Product.objects.order_by("sku").values_list(*names))


def upserter(**options):
    return ModelWriter(Product, on_conflict="update", unique_fields=["sku"], **options)


@pytest.fixture
def bolt():
    return Product.objects.create(sku="A", name="Bolt", stock=5)


def test_inserts_dicts_and_instances():
    ModelWriter(Product)([{"sku": "A", "name": "a", "stock": "3"}, Product(sku="B", name="b")])
    assert stored("sku", "stock", "active") == [("A", 3, True), ("B", 0, True)]


def test_write_each_names_each_bad_item_and_writes_the_others():
    items = [{"sku": "A", "name": "a"}, {"sku": "B", "stock": "x"}]
    report = ModelWriter(Product).write_each(items, lambda error: True)
    assert {at: set(e.message_dict) for at, e in report.refused.items()} == {1: {"name", "stock"}}
    assert stored("sku") == [("A",)]


def test_called_with_raw_items_it_raises_the_first_error():
    items = [{"sku": "A", "name": "a"}, {"sku": "B", "name": ""}, {"sku": "", "name": "c"}]
    with pytest.raises(ValidationError) as raised:
        ModelWriter(Product)(items)
    assert list(raised.value.message_dict) == ["name"]
    assert stored("sku") == []


def test_a_rolled_back_write_leaves_instances_reusable():
    writer, product = ModelWriter(Product), Product(sku="A", name="a")
    rows = [product]
    with suppress(ZeroDivisionError), transaction.atomic():
        writer(rows)
        raise ZeroDivisionError
    writer([{"sku": "B", "name": "b"}])
    writer(rows)
    assert stored("sku") == [("A",), ("B",)]
    assert (product.pk, product._state.adding) == (None, True)


@pytest.mark.parametrize("writer", [ModelWriter(Product), upserter()])
def test_a_constraint_raises_djangos_error_and_the_transaction_goes_on(writer):
    items = [{"sku": sku, "name": "n", "barCode": "1"} for sku in "AB"]
    with pytest.raises(IntegrityError), transaction.atomic():
        writer(items)
    writer(items[:1])
    assert stored("sku") == [("A",)]


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("name", ["x" * 51, "nul\0"])
def test_a_value_that_does_not_fit_raises_djangos_error(name):
    with pytest.raises(DataError), transaction.atomic():
        ModelWriter(Product)([Product(sku="A", name=name)])


def test_upsert_changes_only_the_keys_of_each_dict(bolt):
    Product.objects.create(sku="B", name="Nut", stock=6)
    upserter()([{"sku": "A", "name": "Big"}, {"sku": "B", "stock": 9}, {"sku": "C", "name": "New"}])
    assert stored("sku", "name", "stock") == [("A", "Big", 5), ("B", "Nut", 9), ("C", "New", 0)]
    after = Product.objects.get(sku="A")
    assert (after.pk, after.created) == (bolt.pk, bolt.created)
    assert after.modified > bolt.modified


def test_upsert_of_named_fields(bolt):
    upserter(update_fields=["stock"])([Product(sku="A", name="Other", stock=1)])
    assert stored("name", "stock", "modified") == [("Bolt", 1, bolt.modified)]


def test_a_dict_too_sparse_for_a_new_row_needs_an_existing_one():
    with pytest.raises(ValidationError) as raised:
        upserter()([{"sku": "A", "stock": 1}])
    assert raised.value.message_dict == {"name": ["This field is required."]}


@pytest.mark.parametrize("size", [1, 3])
def test_the_later_item_wins_whatever_the_chunk_size(size):
    items = [
        {"sku": "A", "name": "first", "stock": 1},
        {"sku": "A", "name": "second"},
        {"sku": "A", "weight": 3},
    ]
    for start in range(0, 3, size):
        upserter()(items[start : start + size])
    assert stored("name", "stock", "weight") == [("second", 1, 3)]


@pytest.mark.parametrize("sku", ["A", "C"])
def test_upsert_overwrites_no_row_that_it_meets_on_another_key(bolt, sku):
    Product.objects.create(sku="B", name="Nut", barCode="1")
    with pytest.raises(IntegrityError), transaction.atomic():
        upserter()([{"sku": sku, "name": "Other", "barCode": "1"}])
    assert stored("name") == [("Bolt",), ("Nut",)]


def test_null_keys_are_not_one_key():
    writer = ModelWriter(Product, on_conflict="update", unique_fields=["barCode"])
    writer([{"sku": sku, "name": "n", "barCode": None} for sku in "AB"])
    assert stored("sku") == [("A",), ("B",)]


@pytest.mark.parametrize("unique_fields", [None, ["sku"]])
def test_ignore_keeps_the_row_that_came_first(bolt, unique_fields):
    writer = ModelWriter(Product, on_conflict="ignore", unique_fields=unique_fields)
    writer([{"sku": "A", "name": "x"}, {"sku": "B", "name": "y"}, {"sku": "B", "name": "z"}])
    assert stored("name") == [("Bolt",), ("y",)]


def test_ignore_on_one_key_does_not_hide_another_clash():
    writer = ModelWriter(Product, on_conflict="ignore", unique_fields=["sku"])
    with pytest.raises(IntegrityError), transaction.atomic():
        writer([{"sku": sku, "name": "n", "barCode": "1"} for sku in "AB"])


def test_update_of_instances_loads_no_deferred_field(bolt):
    product = Product.objects.only("stock").get()
    product.stock, product.name = 8, "not named"
    ModelWriter(Product, update_fields=["stock"])([product])
    assert stored("name", "stock") == [("Bolt", 8)]
    assert "sku" in product.get_deferred_fields()


def test_update_by_key_never_inserts(bolt):
    writer = ModelWriter(Product, unique_fields=["sku"], update_fields=["stock", "modified"])
    items = [{"sku": "A", "stock": "7"}, {"sku": "B", "stock": "1"}]
    report = writer.write_each(items, lambda error: True)
    assert report.refused[1].message_dict == {"sku": ["No product has sku “B”."]}
    assert stored("sku", "stock") == [("A", 7)]
    assert Product.objects.get().modified > bolt.modified


def test_expressions_on_instances(bolt):
    bolt.stock = F("stock") + 1
    ModelWriter(Product, update_fields=["stock"])([bolt])
    ModelWriter(Product)([Product(sku="B", name=Upper(Value("nut")))])
    assert stored("name", "stock") == [("Bolt", 6), ("NUT", 0)]


def test_composite_primary_key():
    writer = ModelWriter(Shelf, on_conflict="update")
    writer([{"aisle": 1, "level": 1, "label": "old"}, {"aisle": 1, "level": 2, "label": "top"}])
    writer([{"aisle": "1", "level": "1", "label": "new"}])
    assert list(Shelf.objects.order_by("level").values_list("label")) == [("new",), ("top",)]


def test_callable_defaults_and_pre_save_run_for_each_row():
    ModelWriter(Article)([{"title": "Oak"}, {"title": "Pine"}])
    assert sorted(Article.objects.values_list("initial", flat=True)) == ["O", "P"]


def test_keys_match_in_any_case_and_underscored_ones_are_ignored():
    ModelWriter(Product)([{"SKU": "A", "name": "a", "barcode": "1", "_line": "7", "_error": "x"}])
    assert stored("sku", "barCode") == [("A", "1")]


def test_unknown_keys_can_be_ignored():
    ModelWriter(Product, ignore_unknown=True)([{"sku": "A", "name": "a", "remarks": "x"}])
    assert stored("sku") == [("A",)]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"sku": "A", "nane": "a"}, "no column for 'nane'. Did you mean 'name'"),
        ({"brand__colour": "red"}, "no column for 'brand__colour'"),
        ({"brand": 1, "brand__code": "X"}, "both set"),
        (TableRow(sku="A"), "needs 'name', but no column"),
        (("A", "a"), "takes dicts or Product instances, not tuple"),
    ],
)
def test_a_mistake_that_hits_every_row_fails_at_once(item, message):
    with pytest.raises(OutputError, match=message):
        validate(ModelWriter(Product), [item])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_conflict": "replace"}, "on_conflict= takes"),
        ({"on_conflict": "update", "unique_fields": ["name"]}, "no unique constraint"),
        ({"on_conflict": "update", "unique_fields": "sku"}, "a list of names"),
        ({"unique_fields": ["sku"]}, "needs on_conflict="),
        ({"update_fields": ["colour"]}, "'colour', which is not one of its columns"),
        ({"update_fields": ["id"]}, "primary key"),
        ({"unique_fields": ["brand__code"]}, "Write 'brand' there"),
        ({"update_fields": ["brand__code"]}, "Write 'brand' there"),
        ({"unique_fields": ["sku__iexact"]}, "not one of its columns"),
        ({"natural_keys": {"name": "code"}}, "needs a foreign key"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ImproperlyConfigured, match=message):
        ModelWriter(Product, **options)


def test_instances_and_dicts_of_several_shapes_keep_their_order():
    items = [
        {"sku": "a", "name": "n"},
        Product(sku="b", name="n", stock=2),
        {"sku": "c", "name": "n", "stock": 3},
        {"sku": "bad", "name": "n", "stock": -1},
        {"sku": "d", "name": "n"},
    ]
    assert [*ModelWriter(Product).write_each(items, lambda error: True).refused] == [3]
    stored = Product.objects.order_by("pk").values_list("sku", "stock")
    assert [*stored] == [("a", 0), ("b", 2), ("c", 3), ("d", 0)]
