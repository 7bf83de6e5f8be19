import csv
from decimal import Decimal
from itertools import count

import pytest

from batchmeta import operations, testing
from tests.docs.models import Product
from tests.docs.pages import jobs


@pytest.fixture
def feed(db, settings, tmp_path):
    settings.REJECTS_DIR = tmp_path
    job, uploads = jobs("price-feed").import_prices, count()

    def run(day, *rows):
        path = tmp_path / f"upload-{next(uploads)}.csv"
        path.write_text("\n".join(["SKU,Name,Price", *rows]))
        return testing.run(job, file=path, day=f"2026-01-0{day}", chunk_size=2)

    assert run(1, "a,Ale,1", "b,Bun,2", "c,Cod,3").exit_code == "COMPLETED"
    return run


def active():
    return dict(Product.objects.filter(active=True).values_list("sku", "price"))


@pytest.mark.parametrize("chunk", [1, 2])
def test_through_a_crash(feed, tmp_path, chunk):
    rows = ["a,Ale,1.50", "b,Bun,free", "d,Dip,4", "e,,5"]
    with testing.crash_after(chunk):
        feed(2, *rows)
    assert "c" in active()

    execution = feed(2, *rows)
    assert (execution.status, execution.exit_code) == ("COMPLETED", "COMPLETED WITH REJECTS")
    assert active() == {"a": Decimal("1.50"), "b": 2, "d": 4}
    assert operations.outcomes(execution.id)[1].context == {"deactivated": 1}
    with (tmp_path / "prices-2026-01-02.csv").open() as report:
        rejects = [(row["sku"], row["_line"]) for row in csv.DictReader(report)]
    assert rejects == [("b", "3"), ("e", "5")]


def test_a_product_that_returns_is_active_again(feed):
    feed(2, "a,Ale,1")
    feed(3, "b,Bun,2")
    assert active() == {"b": 2}


@pytest.mark.parametrize("rows", [[], ["a,Ale,1", "b,Bun,2,50"]])
def test_an_empty_or_damaged_list_deactivates_nothing(feed, rows):
    feed(2, *rows)
    assert active() == {"a": 1, "b": 2, "c": 3}
