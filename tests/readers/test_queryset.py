import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import islice
from uuid import UUID

import pytest
from django.db import connection
from django.db.models import Count, F, FilteredRelation, Q, Window
from django.db.models.functions import Lower, RowNumber
from django.test.utils import CaptureQueriesContext

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers import QuerySetReader, as_reader
from batchmeta.readers.queryset import key_list
from batchmeta.tables.item_columns import ItemColumns
from tests.catalog.models import Brand, Product, Shelf, Specimen
from tests.readers.test_blocks import chunks, feed_of

pytestmark = pytest.mark.django_db

products = Product.objects


@pytest.fixture(autouse=True)
def rows():
    brands = [None, *(Brand.objects.create(code=name, name=name) for name in "bac")]
    products.bulk_create(
        Product(
            sku=f"P{n}",
            name="aB"[n % 2],
            stock=n % 3,
            price=[None, Decimal("0.10"), Decimal("7.35")][n * 7 % 5 % 3],
            checked=datetime(2024, 1, 1, tzinfo=UTC) + timedelta(microseconds=n % 5),
            brand=brands[n % 4],
        )
        for n in range(11)
    )


def read_with_restarts(queryset):
    """Start a new reader after every third item, which is the middle of its second page."""
    items, position = [], None
    while True:
        reader = QuerySetReader(queryset, page_size=2)
        if not (some := list(islice(reader.read(position), 3))):
            return items
        items += some
        position = reader.position()


@pytest.mark.parametrize(
    "ordering",
    [
        (),
        ("-pk",),
        ("stock",),
        ("price",),
        ("-price", "name"),
        ("checked",),
        ("brand",),
        ("-brand", "-stock"),
        ("brand_id",),
        ("brand__code", "-price"),
        (F("price").asc(nulls_first=True),),
        (F("price").asc(nulls_last=True),),
        (F("price").desc(nulls_first=True), F("brand__name").desc(nulls_last=True)),
        (Lower("name").desc(), F("stock") * 2),
    ],
    ids=str,
)
def test_paging_neither_loses_nor_repeats_rows(ordering):
    expected = list(products.order_by(*ordering, "pk"))
    assert read_with_restarts(products.order_by(*ordering)) == expected
    assert read_with_restarts(products.order_by(*ordering).reverse()) == expected[::-1]


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows.values(),
        lambda rows: rows.values("sku", "brand__code"),
        lambda rows: rows.values_list(),
        lambda rows: rows.values_list("sku", Lower("name")),
        lambda rows: rows.values_list("sku", flat=True),
        lambda rows: rows.values_list("sku", "price", named=True),
        lambda rows: rows.only("sku").prefetch_related("brand"),
        lambda rows: rows.select_related("brand").distinct(),
    ],
)
def test_items_are_what_the_queryset_gives(shape):
    expected = list(shape(products.order_by("-price", "pk")))
    items = read_with_restarts(shape(products.order_by("-price")))
    assert items == expected
    assert dir(items[0]) == dir(expected[0])


def test_default_ordering_aggregates_and_managers():
    assert [brand.code for brand in as_reader(Brand.objects).read(None)] == ["c", "b", "a"]
    counted = Brand.objects.annotate(n=Count("product")).order_by("n")
    assert [(b.code, b.n) for b in read_with_restarts(counted)] == [("c", 2), ("b", 3), ("a", 3)]
    assert read_with_restarts(counted.values_list("n", flat=True)) == [2, 3, 3]


def test_composite_primary_key():
    Shelf.objects.bulk_create(Shelf(aisle=n % 2, level=n) for n in range(5))
    assert read_with_restarts(Shelf.objects.values_list("level", flat=True)) == [0, 2, 4, 1, 3]


def test_a_custom_field_in_the_order():
    Specimen.objects.bulk_create(Specimen(key=n, words=[str(9 - n), "x"]) for n in range(5))
    ordered = Specimen.objects.order_by("words").values_list("key", flat=True)
    assert read_with_restarts(ordered) == [4, 3, 2, 1, 0]


def test_a_row_that_a_join_repeats_is_read_once():
    brands = Brand.objects.filter(product__stock__gte=0)
    assert [brand.code for brand in read_with_restarts(brands)] == ["c", "b", "a"]


@pytest.mark.parametrize("ordering", ["pk", "code"])
def test_a_filtered_relation_may_match_only_once(ordering):
    def skus(**condition):
        relation = FilteredRelation("product", condition=Q(**condition))
        return Brand.objects.annotate(one=relation).order_by(ordering).values("one__sku")

    assert read_with_restarts(skus(product__sku="P1")) == list(skus(product__sku="P1"))
    with pytest.raises(InputError, match="many rows"):
        read_with_restarts(skus(product__stock__gte=0))


def test_the_job_may_change_the_filtered_column_and_the_instance():
    seen = []
    for product in QuerySetReader(products.filter(active=True).order_by("sku"), page_size=2).read(
        None
    ):
        seen.append(product.sku)
        products.filter(pk=product.pk).update(active=False)
        product.sku, product.pk = "zzz", None
    assert seen == sorted(f"P{n}" for n in range(11))


def test_pages_use_no_offset_and_nothing_is_queried_before_reading():
    with CaptureQueriesContext(connection) as queries:
        reader = QuerySetReader(products.defer("details"), page_size=4)
        assert len(queries) == 0
        assert len(list(reader.read(None))) == 11
    assert len(queries) == 1 + 3  # The highest id, and the pages.
    assert not any("OFFSET" in query["sql"] for query in queries)


def test_progress_spans_a_restart():
    first, second = QuerySetReader(products), QuerySetReader(products)
    list(islice(first.read(None), 4))
    next(second.read(first.position()))
    assert second.progress() == 5 / 11


def test_another_ordering_refuses_to_resume():
    reader = QuerySetReader(products.order_by("stock"))
    next(reader.read(None))
    with pytest.raises(InputChanged, match="ordered by -stock,id"):
        next(QuerySetReader(products.order_by("-stock")).read(reader.position()))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: products.all()[:5], "sliced"),
        (lambda: products.order_by("?"), "random"),
        (lambda: products.union(products.all()), "union"),
        (lambda: products.select_for_update(skip_locked=True), "skip_locked"),
        (lambda: products.order_by("details__size"), "JSON"),
        (lambda: products.annotate(n=Window(RowNumber())), "window"),
        (lambda: products.values("name").distinct(), "distinct values"),
        (lambda: products.values("name").annotate(n=Count("pk")), "grouped"),
        (lambda: Brand.objects.order_by("product__sku"), "many rows"),
        (lambda: Brand.objects.values("code", "product__sku"), "many rows"),
    ],
)
def test_what_cannot_be_paged_is_refused(make, reason):
    with pytest.raises(InputError, match=f"Cannot page .*{reason}"):
        QuerySetReader(make())


@pytest.mark.parametrize("size", [2, 3, 50])
@pytest.mark.parametrize(
    "queryset",
    [
        products.values().order_by("-price", "name"),
        products.values("sku", lower=Lower("brand__name")).order_by("brand"),
        Brand.objects.filter(product__stock__gte=0).values("code"),
    ],
    ids=["all", "joined", "repeated"],
)
def test_blocks_give_the_same_items_and_positions(queryset, size, monkeypatch):
    class InTurn(QuerySetReader):
        pass

    in_blocks, in_turn = (kind(queryset, page_size=4) for kind in (QuerySetReader, InTurn))
    monkeypatch.setattr(key_list, "uuid4", lambda: UUID(int=0))
    assert chunks(in_blocks, size) == chunks(in_turn, size)
    assert isinstance(feed_of(QuerySetReader(queryset)).take(size).items, ItemColumns)


@pytest.mark.parametrize(
    ("columns", "options", "pages"),
    [
        (["stock"], {}, [2500]),
        (["stock"], {"page_size": 900}, [900, 900, 900]),
        (["stock", "sku", "name", "price"], {}, [1000, 1000, 1000]),
    ],
    ids=["narrow", "given", "wide"],
)
def test_pages_of_values_grow_with_the_chunk_if_memory_allows(columns, options, pages, monkeypatch):
    monkeypatch.setattr("batchmeta.readers.queryset.reader.MAX_BLOCK_BYTES", 500_000)
    products.bulk_create(Product(sku=f"Q{n}", stock=n) for n in range(2500))
    queryset = products.order_by("pk").values(*columns)
    with CaptureQueriesContext(connection) as queries:
        items = feed_of(QuerySetReader(queryset, **options)).take(2500).items
    limits = [re.search(r"LIMIT (\d+)$", query["sql"]) for query in queries]
    assert [int(limit[1]) for limit in limits if limit] == pages
    assert list(items) == list(queryset[:2500])
