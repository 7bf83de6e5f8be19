"""The admin's mixin reads cells as any writer does, in bulk and through the admin's form."""

from datetime import date
from decimal import Decimal

import pytest

from batchmeta import testing
from tests.admin.pages import words
from tests.imports.admin import ProductAdmin
from tests.imports.files import content
from tests.imports.models import Product
from tests.imports.test_mixin import clerk, preview  # noqa: F401

pytestmark = pytest.mark.once


@pytest.fixture(params=["in bulk", "through the form"])
def client(request, clerk, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.delattr(Product, "clean")
    return clerk("add", "change")


def test_a_price_list_as_people_save_it(client, shops):
    Product.objects.create(shop=shops[0], sku="K", name="Kept", price=7)
    rows = [
        "A;Axe;0,99 €;1. März 2026",
        "K;Known;;",
        "N;New;;",
        "U;Dollars;$19.00;",
        "V;Vice;12,- €;",
        "A;Axe;1.234,56 €;1 Mar 2026 23:59:00",
        'B;"Big pipe;2;',
        'D;Hose 5";4;',
    ]
    url = preview(client, content(rows, "sku;name;price;launched")).url
    page = words(client.get(url))
    assert "Lines 2 and 7 have the same sku “A”" in page
    assert "Lines 8 to 9 are read as one cell" in page
    assert "mixes currencies" in page
    client.post(f"{url}do/confirm/")
    testing.drain()
    assert [*Product.objects.order_by("sku").values_list("sku", "price", "launched")] == [
        ("A", Decimal("1234.56"), date(2026, 3, 1)),
        ("K", 7, None),
        ("N", 0, None),
        ("V", 12, None),
    ]


def test_no_page_names_an_id_that_a_row_lacks(client, monkeypatch):
    monkeypatch.setattr(ProductAdmin, "import_fields", ["id", "sku", "name"])
    monkeypatch.setattr(ProductAdmin, "import_key", ["id"])
    page = words(client.get(preview(client, content([",A,Axe", ",A,Awl"], "id,sku,name")).url))
    assert "already exists" in page
    assert ("None" in page, "IntegrityError" in page) == (False, False)
