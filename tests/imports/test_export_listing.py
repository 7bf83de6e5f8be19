"""The request of an export reads no rows, if a worker can find them by the list's filters."""

from datetime import date

import pytest
from django.db.models import F, Q
from django.db.models.functions import Lower

from batchmeta import operations, testing
from batchmeta.admin.import_export import listing
from batchmeta.models import Job
from tests.imports.models import Brand, Product, Tag
from tests.imports.test_admin_code import of_shop, site  # noqa: F401


@pytest.fixture
def products(shops):
    brand, tag = Brand.objects.create(code="ac"), Tag.objects.create(name="red")
    for n in range(9):
        row = Product.objects.create(
            shop=shops[n % 2],
            sku=f"S{n}",
            name="ab"[n // 5],
            price=n,
            launched=date(2020 + n, 1, 1),
            brand=brand if n % 3 else None,
        )
        row.tags.set([tag] * (n > 4))
    return Product.objects.order_by("-price")


def test_a_description_gives_the_same_rows_or_there_is_none(products):
    described = [
        products,
        products.filter(brand__code="ac", price__gte="2.5").order_by("name", "-pk"),
        products.filter(Q(name__icontains="A") | Q(sku__in=["S7", "S8"]), brand=None),
        products.filter(launched__gte=date(2024, 1, 1)).select_related("brand"),
        products.exclude(name="a").prefetch_related("tags"),
    ]
    for rows in described:
        assert [*listing.rebuild(Product, listing.describe(rows))] == [*rows.values("pk")] != []
    others = [
        products.none(),
        products.filter(price=F("pk")),
        products.filter(tags__name="red").filter(tags__name="new"),
        products.filter(brand__in=Brand.objects.all()),
        products.order_by(Lower("name")),
        products.order_by("tags__name"),
        products.reverse(),
    ]
    assert [*map(listing.describe, others)] == [None] * len(others)


@pytest.mark.parametrize(
    ("ordering", "file"), [(["-sku"], "listing.json"), ([Lower("sku").desc()], "keys.jsonl")]
)
def test_an_export_has_the_lists_rows_in_its_order_after_a_crash(site, products, ordering, file):
    client = site(
        search_fields=["name"],
        ordering=ordering,
        get_queryset=lambda self, request: of_shop(Product.objects, request.session["shop"]),
    )
    client.post("/admin/imports/product/export/?q=a", {"format": "csv"})
    assert Job.objects.get().payload["ids"].endswith(file)
    with testing.crash_after(1):
        testing.drain()
    testing.drain()
    *_, output = operations.follow(Job.objects.latest("pk").job_id).files
    with output.open() as stream:
        assert [line[:2] for line in stream][1:] == [b"S4", b"S2", b"S0"]
