from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.forms import modelform_factory

from batchmeta.writers import ModelWriter
from tests.catalog.models import Brand, Category, Product
from tests.writers.validating import validate

pytestmark = pytest.mark.django_db


@pytest.fixture
def acme():
    Brand.objects.create(code="ACME-US", name="Acme", country="US")
    return Brand.objects.create(code="ACME", name="Acme", country="GB")


def product(**keys):
    return {"sku": "A", "name": "a", **keys}


def parents():
    return dict(Category.objects.values_list("code", "parent__code"))


@pytest.mark.parametrize(
    "keys",
    [
        lambda brand: {"brand": brand},
        lambda brand: {"brand": str(brand.pk)},
        lambda brand: {"brand_id": brand.pk},
        lambda brand: {"brand__code": "ACME"},
        lambda brand: {"brand__name": "Acme", "brand__country": "GB"},
    ],
)
def test_ways_to_name_a_related_row(acme, keys):
    ModelWriter(Product)([product(**keys(acme))])
    assert Product.objects.get().brand == acme


def test_natural_keys_take_one_query_for_the_chunk(acme, django_assert_num_queries):
    writer = ModelWriter(Product, natural_keys={"brand": "code"})
    codes = ["ACME", "ACME-US", "", "NONE"] * 500
    items = [product(sku=str(n), brand=code) for n, code in enumerate(codes)]
    # Where case is ignored, the keys that were not found are looked for in other spellings.
    with django_assert_num_queries(2 if connection.vendor == "mysql" else 1):
        results = validate(writer, items)
    assert results[3].message_dict == {"brand": ["No brand has code “NONE”."]}
    writer(items[:3])
    brands = Product.objects.order_by("sku").values_list("brand__code", flat=True)
    assert list(brands) == ["ACME", "ACME-US", None]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (product(brand__name="Acme"), "More than one brand has name “Acme”."),
        (product(brand=0), "No brand has id “0”."),
        (product(brand=10**30), "No brand has id"),
        (product(brand="ACME"), "not a number"),
        (product(brand=Brand(code="NEW")), "not a saved Brand"),
        (Product(sku="A", brand_id=0), "No brand has id “0”."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_key_must_match_one_row(acme, item, message):
    [error] = validate(ModelWriter(Product), [item])
    assert message in error.message_dict["brand"][0]


def test_parents_may_be_in_the_same_chunk_and_survive_a_rollback():
    writer = ModelWriter(Category, natural_keys={"parent": "code"})
    tree = {"leaf": "twig", "root": None, "twig": "root"}
    rows = [{"code": code, "parent": parent} for code, parent in tree.items()]
    with suppress(ZeroDivisionError), transaction.atomic():
        writer(rows)
        raise ZeroDivisionError
    Category.objects.create(code="other")
    writer(rows)
    assert parents() == tree | {"other": None}


def test_a_parent_by_id_may_be_in_the_same_chunk():
    ModelWriter(Category)([{"id": 8, "code": "b", "parent": 9}, Category(id=9, code="a")])
    assert parents() == {"a": None, "b": "a"}


def test_a_rejected_parent_takes_its_descendants_along():
    tree = {"c": "b", "b": "a", "a": "missing", "fine": ""}
    items = [{"code": code, "parent__code": parent} for code, parent in tree.items()]
    refused = ModelWriter(Category).write_each(items, lambda error: True).refused
    assert {at: type(error) for at, error in refused.items()} == dict.fromkeys(
        range(3), ValidationError
    )
    assert parents() == {"fine": None}


@pytest.mark.parametrize("way", ["bulk", "save", "form"])
def test_a_key_may_name_a_related_row_by_its_own_key(acme, way, monkeypatch):
    if way == "save":
        monkeypatch.setattr(Product, "save", lambda self, **kw: super(Product, self).save(**kw))
    form = modelform_factory(Product, fields=["sku", "name", "brand"]) if way == "form" else None
    by_key = {"on_conflict": "update", "unique_fields": ["brand", "name"]}
    writer = ModelWriter(Product, form=form, queryset=Product.objects.all(), **by_key)
    Product.objects.create(sku="old", name="a", brand=acme)
    writer([product(brand__code="ACME"), product(sku="B", brand__code="ACME-US")])
    assert dict(Product.objects.values_list("brand__code", "sku")) == {"ACME": "A", "ACME-US": "B"}
    with pytest.raises(ValidationError, match="No brand has code “NONE”"):
        writer([product(sku="C", brand__code="NONE")])


def test_a_key_may_name_a_parent_that_the_same_chunk_adds():
    by_key = {"on_conflict": "update", "unique_fields": ["parent", "code"]}
    writer = ModelWriter(Category, queryset=Category.objects.all(), **by_key)
    root = Category.objects.create(code="root")
    items = [{"code": "b", "parent__code": "a"}, {"code": "a", "parent__code": "root"}]
    writer(items)
    writer(items)
    assert parents() == {root.code: None, "a": "root", "b": "a"}
