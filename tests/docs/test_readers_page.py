"""The examples of readers and writers do what their pages say."""

from contextlib import nullcontext
from decimal import Decimal
from types import SimpleNamespace

import pytest

from batchmeta import testing
from batchmeta.models import Job
from tests.catalog.models import Brand, Product
from tests.docs.app_jobs import jobs_in
from tests.docs.examples import read_with
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_a_csv_file(tmp_path):
    (file := tmp_path / "in.csv").write_text("sku,name\nA,Crème\nB,b,b\nC,\n", "cp1252")
    job = jobs_in("tests.catalog", "reference/readers").load_products
    assert testing.run(job, file=file).totals.skip_count == 2
    assert Product.objects.get().name == "Crème"


def test_an_upsert_by_natural_key(tmp_path):
    (file := tmp_path / "in.csv").write_text("sku,name,price,brand\nA,a,1,x\nA,b,2,x\nB,c,3,y\n")
    brand = Brand.objects.create(code="x")
    job = jobs_in("tests.catalog", "reference/writers").update_products
    assert testing.run(job, table=file).totals.skip_count == 1
    assert list(Product.objects.values_list("price", "brand")) == [(Decimal(2), brand.pk)]


def test_a_paged_reader():
    pages = {None: {"items": [1, 2], "next": "b"}, "b": {"items": [3], "next": None}}

    def get(url, params, timeout):
        return SimpleNamespace(json=lambda: pages[params["after"]])

    page = module("reference/readers", "PagedReader", URL="", session=SimpleNamespace(get=get))
    assert read_with(page.reader) == ([1, 2, 3], 0)


def test_a_reader_of_your_own():
    messages = [SimpleNamespace(id=n, damaged=n == 2, raw="?", fields=n) for n in (1, 2, 3)]
    inbox = SimpleNamespace(after=lambda position: messages[position:])
    page = module("reference/readers", "InboxReader", connect=lambda: nullcontext(inbox))
    assert read_with(page.InboxReader()) == ([1, 3], 1)


def test_an_admin_site_of_your_own():
    assert module("reference/admin", "AdminSite").site.is_registered(Job)
