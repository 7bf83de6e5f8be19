"""`Skip(IntegrityError)` with a `ModelWriter`, which finds its duplicates by one lookup."""

import random
from contextlib import suppress

import pytest
from django.db import DataError, IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from batchmeta import Skip, batch_job, operations, testing
from batchmeta.writers import ModelWriter
from batchmeta.writers.model import bulk_write, ways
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


def test_each_counts_as_one_rollback_and_has_the_databases_own_error():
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


@pytest.mark.parametrize("seed", range(4))
def test_refusing_them_together_gives_what_the_plain_way_does(seed, monkeypatch):
    rng = random.Random(seed)
    items = [
        Product(
            sku=str(rng.randrange(40)),
            barCode=rng.choice([None, str(rng.randrange(30))]),
            # The database finds this fault before it looks at the keys.
            name=None if seed % 2 and rng.random() < 0.05 else str(n),
        )
        for n in range(80)
    ]

    def result():
        with transaction.atomic():
            report = ModelWriter(Product).write_each(items, lambda error: True)
            table = stored()
            transaction.set_rollback(True)
        skus, _, codes = map(set, zip(*table, strict=True))
        # Either key may be named if both are taken in the end.
        both = [item.sku in skus and item.barCode in codes - {None} for item in items]
        return table, {at: both[at] or repr(error) for at, error in report.refused.items()}

    quick = result()
    monkeypatch.setattr(ways, "by_table", lambda target: "plain")
    assert quick == result()


@pytest.mark.db("postgresql", "sqlite")
def test_many_take_no_more_statements_than_a_few():
    def statements(count):
        items = [{"sku": str(count), "name": "n"}] * count
        with CaptureQueriesContext(connection) as queries:
            report = ModelWriter(Product).write_each(items, lambda error: True)
        assert len(report.refused) == count - 1
        return len(queries)

    assert statements(30) == statements(4)
