"""`Skip(IntegrityError)` with a `ModelWriter`, which finds its duplicates by one lookup."""

from contextlib import suppress

import pytest
from django.db import DataError, IntegrityError, transaction

from batchmeta import Skip, batch_job, operations, testing
from batchmeta.writers import ModelWriter
from batchmeta.writers.model import bulk_write
from tests.catalog.models import Product

pytestmark = pytest.mark.django_db


def load(items):
    @batch_job
    def products(run):
        skip = Skip(IntegrityError, DataError, ValueError, limit=None)
        run.chunks("load", reader=items, writer=ModelWriter(Product), skip=skip)

    [outcome] = operations.outcomes(testing.run(products).id)
    return outcome


def stored():
    return list(Product.objects.order_by("pk").values_list("sku", "name", "barCode"))


def test_each_costs_one_write_and_has_the_databases_own_error():
    Product.objects.create(sku="7", name="stored")
    items = [{"sku": str(n - 1 if n % 100 == 99 else n), "name": str(n)} for n in range(1000)]
    outcome = load(items)

    assert [skip.line for skip in outcome.skips] == [8, *range(100, 1001, 100)]
    assert all(skip.error.startswith("IntegrityError") for skip in outcome.skips)
    assert (outcome.write_count, outcome.rollback_count) == (989, 1 + 11)
    assert Product.objects.get(sku="98").name == "98"


def test_two_keys_leave_what_a_plain_loop_does():
    items = [
        {"sku": str(n * 7 % 23), "name": str(n), "barCode": str(n * 5 % 17) if n % 4 else None}
        for n in range(60)
    ]
    load(items)
    loaded = stored()

    Product.objects.all().delete()
    for item in items:
        with suppress(IntegrityError), transaction.atomic():
            Product.objects.create(**item)
    assert loaded == stored()


def test_a_duplicate_of_a_refused_item_is_written():
    refused = Product(sku="A", name=None)
    outcome = load([refused, Product(sku="B", name="b"), Product(sku="A", name="a")])
    assert [skip.line for skip in outcome.skips] == [1]
    assert stored() == [("B", "b", None), ("A", "a", None)]


def test_a_key_that_cannot_be_looked_up_is_found_by_halving(monkeypatch):
    monkeypatch.setattr(bulk_write, "duplicates", lambda target, rows: int("no key"))
    outcome = load([{"sku": sku, "name": "n"} for sku in "ABAC"])
    assert ([skip.line for skip in outcome.skips], outcome.write_count) == ([3], 3)
