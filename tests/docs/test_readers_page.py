"""The examples of readers and writers do what their pages say."""

from contextlib import nullcontext
from decimal import Decimal
from types import SimpleNamespace

import pytest

import batchmeta
from batchmeta import testing
from batchmeta.models import Job
from tests.catalog.models import Brand, Product
from tests.docs.examples import example, read_with
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_an_upsert_by_natural_key(tmp_path):
    (file := tmp_path / "in.csv").write_text("sku,name,price,brand\nA,a,1,x\nA,b,2,x\nB,c,3,y\n")
    brand = Brand.objects.create(code="x")

    @batchmeta.batch_job
    def load(run):
        example(
            "reference/readers-and-writers", "natural_keys", run=run, file=file, Product=Product
        )

    assert testing.run(load).totals.skip_count == 1
    assert list(Product.objects.values_list("price", "brand")) == [(Decimal(2), brand.pk)]


def test_a_paged_reader():
    pages = {None: {"items": [1, 2], "next": "b"}, "b": {"items": [3], "next": None}}

    def get(url, params, timeout):
        return SimpleNamespace(json=lambda: pages[params["after"]])

    page = example(
        "reference/readers-and-writers", "PagedReader", URL="", session=SimpleNamespace(get=get)
    )
    assert read_with(page.reader) == ([1, 2, 3], 0)


def test_a_reader_of_your_own():
    messages = [SimpleNamespace(id=n, damaged=n == 2, raw="?", fields=n) for n in (1, 2, 3)]
    inbox = SimpleNamespace(after=lambda position: messages[position:])
    page = example(
        "reference/readers-and-writers", "InboxReader", connect=lambda: nullcontext(inbox)
    )
    assert read_with(page.InboxReader()) == ([1, 3], 1)


def test_an_admin_site_of_your_own():
    assert module("reference/admin", "AdminSite").site.is_registered(Job)
