import csv
from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest

from batchmeta import operations, testing
from batchmeta.exceptions import InputError, TooManyMissing
from tests.docs.models import Product
from tests.docs.pages import jobs, module


@pytest.fixture
def feed(db, settings, tmp_path):
    settings.REJECTS_DIR = tmp_path
    job, uploads = jobs("price-feed").import_prices, count()

    def run(day, *rows, end="\n", may_drop=1):
        path = tmp_path / f"upload-{next(uploads)}.csv"
        path.write_text("\n".join(["SKU,Name,Price", *rows]) + end)
        return testing.run(job, file=path, day=f"2026-01-0{day}", may_drop=may_drop)

    assert run(1, "a,Ale,1", "b,Bun,2", "c,Cod,3").exit_code == "COMPLETED"
    return run


def active():
    return dict(Product.objects.filter(active=True).values_list("sku", "price"))


@pytest.mark.once
def test_the_scheduled_job_loads_the_file_every_day(db, settings, tmp_path):
    settings.PRICES_PATH = tmp_path / "prices.csv"
    module("howto/price-feed", "def load_prices")
    for day in (1, 2):
        settings.PRICES_PATH.write_text(f"sku,name,price\na,Ale,{day}\nb,Bun,free\n")
        testing.tick(timedelta(days=day))
        testing.drain()
        assert active() == {"a": day}


@pytest.mark.once
def test_the_download_starts_an_import(db, settings, tmp_path):
    (path := tmp_path / "prices.csv").write_text("sku,name,price\na,Ale,1\n")
    settings.PRICES_URL = path.as_uri()
    jobs("price-feed").download_prices.enqueue()
    assert [job.status for job in testing.drain()] == ["COMPLETED", "COMPLETED"]
    assert active() == {"a": 1}


def test_through_a_crash(feed, tmp_path):
    rows = ["a,Ale,1.50", "b,Bun,free", "d,Dip,4", "e,,5"]
    with testing.crash_after(1):
        feed(2, *rows)

    execution = feed(2, *rows)
    assert (execution.status, execution.exit_code) == ("COMPLETED", "COMPLETED WITH REJECTS")
    assert active() == {"a": Decimal("1.50"), "b": 2, "d": 4}
    assert operations.outcomes(execution.id)[0].missing_count == 1
    with (tmp_path / "prices-2026-01-02.csv").open() as report:
        rejects = [(row["sku"], row["_line"]) for row in csv.DictReader(report)]
    assert rejects == [("b", "3"), ("e", "5")]


def test_a_product_that_returns_is_active_again(feed):
    feed(2, "a,Ale,1")
    feed(3, "b,Bun,2")
    assert active() == {"b": 2}


def test_a_damaged_list_deactivates_nothing(feed):
    feed(2, "a,Ale,1", "b,Bun,2,50")
    assert active() == {"a": 1, "b": 2, "c": 3}


def test_an_older_list_does_not_replace_a_newer(feed):
    feed(3, "a,Ale,5")
    with pytest.raises(InputError, match="newer than"):
        feed(2, "a,Ale,4")
    assert active() == {"a": 5}


@pytest.mark.parametrize(
    "ending", ["", "Price\n", "p2,Pie", "p2,Pie,1", "p2,Pie,12.50\n", "p49,Pie,12"]
)
def test_a_download_that_is_cut_off_does_no_harm(db, tmp_path, ending):
    job, path = jobs("price-feed").import_prices, tmp_path / "prices.csv"
    whole = "SKU,Name,Price\n" + "".join(f"p{n},Pie,12.50\n" for n in range(50))
    path.write_text(whole)
    testing.run(job, file=path, day="2026-01-01")
    before = active()

    path.write_text(whole[: whole.index(ending) + len(ending)])
    with pytest.raises((InputError, TooManyMissing), match=r"may be cut off|None was removed"):
        testing.run(job, file=path, day="2026-01-02")
    assert active() == before

    path.write_text(whole.replace("p7,Pie,12.50\n", "").replace("12.50", "13"))
    testing.run(job, file=path, day="2026-01-02")
    assert active() == dict.fromkeys(before.keys() - {"p7"}, 13)
