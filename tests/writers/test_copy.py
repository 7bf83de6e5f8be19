"""The writer stores what `bulk_create` does. On PostgreSQL it does so by COPY."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from operator import itemgetter
from unittest import mock

import pytest
from django.db import connection, transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from batchmeta import Skip, batch_job
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.writers import ModelWriter
from batchmeta.writers.model import postgresql
from batchmeta.writers.model.bulk_saver import BulkSaver
from tests.catalog.models import Article, Product, Specimen

pytestmark = pytest.mark.django_db

NOW = datetime(2024, 1, 31, tzinfo=UTC)
AWKWARD = st.sampled_from(["", "\\N", "\\.", "NULL", "\t\r\n", "'\"\\%s", " "])
TEXT = AWKWARD | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=9)
FLOATS = st.floats(allow_nan=False, allow_infinity=False).filter(bool)
ZONES = st.sampled_from([UTC, timezone(timedelta(hours=5, minutes=30))])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | FLOATS | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
NULLABLE = {
    "note": TEXT,
    "big": st.integers(-(2**63), 2**63 - 1),
    "ratio": FLOATS,
    "amount": st.integers(-(10**11), 10**11).map(lambda n: Decimal(n).scaleb(-3)),
    "flag": st.booleans(),
    "day": st.dates(),
    "moment": st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1), timezones=ZONES),
    "time": st.times(),
    "address": st.ip_addresses().map(str),
    "data": JSON,
    "blob": st.binary(max_size=5),
    "words": st.lists(st.sampled_from(["a", "\\b"]), max_size=2),
}
VALUES = {name: st.none() | values for name, values in NULLABLE.items()} | {
    "text": TEXT,
    "span": st.timedeltas(timedelta(days=-999), timedelta(days=999)),
    "token": st.uuids(version=4),
}
# Rows that differ in using a `db_default` cannot be copied, so only some examples give `rank`.
ITEMS = st.one_of(
    st.lists(
        st.fixed_dictionaries({"key": st.integers(0, 5)}, optional=values),
        min_size=1,
        max_size=4,
        unique_by=lambda item: item["key"],
    )
    for values in (VALUES, VALUES | {"rank": st.integers(0, 9)})
)
COLUMNS = ["key", *VALUES, "rank", "lowered", "touched"]


def table_after(write):
    """Every column as the database prints it, in order of id."""
    columns = ["blob", *(Cast(name, TextField()) for name in COLUMNS if name != "blob")]
    with transaction.atomic(), mock.patch("django.utils.timezone.now", return_value=NOW):
        write()
        table = list(Specimen.objects.order_by("id").values_list(*columns))
        transaction.set_rollback(True)
    return table


@pytest.mark.once
@seed(1)
@settings(max_examples=80, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(ITEMS, st.sampled_from([dict, Specimen]), st.booleans())
def test_an_insert_stores_what_bulk_create_does(items, make, bulk):
    expected = table_after(lambda: Specimen.objects.bulk_create(Specimen(**i) for i in items))
    writer = ModelWriter(Specimen, bulk=bulk)
    assert table_after(lambda: writer([make(**i) for i in items])) == expected


@seed(1)
@settings(max_examples=50, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    ITEMS, ITEMS, st.lists(st.sampled_from([*VALUES, "rank", "touched"]), min_size=1, unique=True)
)
def test_an_upsert_stores_what_bulk_create_does(old, new, update_fields):
    options = {"unique_fields": ["key"], "update_fields": update_fields}

    def after(upsert):
        def write():
            Specimen.objects.bulk_create(Specimen(**item) for item in old)
            upsert([Specimen(**item) for item in new])

        return table_after(write)

    theirs = {"update_fields": update_fields} if connection.vendor == "mysql" else options
    expected = after(
        lambda rows: Specimen.objects.bulk_create(rows, update_conflicts=True, **theirs)
    )
    with mock.patch.object(postgresql, "MIN_STAGED_ROWS", 1):
        for bulk in (True, False):
            writer = ModelWriter(Specimen, on_conflict="update", bulk=bulk, **options)
            assert after(writer) == expected


PLAIN = {
    "name": TEXT,
    "barCode": st.none() | TEXT,
    "price": st.none() | st.decimals(-9999, 9999, places=2),
    "weight": NULLABLE["ratio"] | st.sampled_from([None, float("inf")]),
    "launched": VALUES["day"],
    "checked": VALUES["moment"],
    "active": st.booleans(),
}


@pytest.mark.db("postgresql")
@seed(1)
@settings(max_examples=80, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.fixed_dictionaries(PLAIN), min_size=1, max_size=2, unique_by=itemgetter("barCode"))
)
def test_plain_columns_which_bypass_the_drivers_dumpers_are_stored_alike(items):
    def after(write):
        with transaction.atomic():
            write([Product(sku=str(n), **item) for n, item in enumerate(items)])
            table = list(Product.objects.order_by("id").values_list(*PLAIN))
            transaction.set_rollback(True)
        return table

    assert after(ModelWriter(Product)) == after(Product.objects.bulk_create)


NUMBERS = [
    "0",
    "-0",
    "007",
    "-12",
    "+3",
    "1.",
    ".5",
    "-.50",
    "0.000",
    "1.25",
    "1e2",
    "1_0",
    "٣",
    "\uff11",
    "1,5",
    "1-",
    "-",
    ".",
    "1.2.3",
]


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("name", ["big", "amount"])
def test_numbers_that_are_sent_as_they_came_are_stored_alike(name):
    def after(cell, *, is_text):
        items = ItemColumns(("key", name), [["1", "2"], ["4", cell]], is_text=is_text)
        return table_after(lambda: ModelWriter(Specimen, bulk=True).write_each(items, bool))

    for cell in [*NUMBERS, ""]:
        assert after(cell, is_text=True) == after(cell, is_text=False), cell


NEARLY_ALIKE = {
    "text": ["", "a", "A", "a ", "NULL", '"', "\\", '\\"', "{,}", "%s"],
    "note": [None, "", "NULL", "None", "\\N", "a\tb", "a\\tb"],
    "big": [None, 0, "-0", "007", 7, 2**62, 2**62 + 1],
    "ratio": [None, 0.3, 0.1 + 0.2, "1e-7"],
    "amount": [None, "1.5", "1.500", "1.501", "1.5001"],
    "flag": [None, True, "no"],
    "day": [None, "2024-01-02", "2024-02-01"],
    "moment": [None, NOW, NOW.astimezone(timezone(timedelta(hours=1))), NOW.replace(microsecond=1)],
}


@pytest.mark.db("postgresql")
@seed(1)
@settings(max_examples=60, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data(), st.lists(st.sampled_from([*NEARLY_ALIKE]), min_size=1, max_size=3, unique=True))
def test_the_rows_that_the_server_finds_unchanged_are_those_of_the_plain_way(data, names):
    cells = {name: st.sampled_from(NEARLY_ALIKE[name]) for name in names}
    item = st.fixed_dictionaries({"key": st.integers(0, 4), **cells})
    old = data.draw(st.lists(item, min_size=2, max_size=6))
    new = data.draw(st.lists(item | st.sampled_from(old), min_size=2, max_size=8))
    options = {"on_conflict": "update", "unique_fields": ["key"], "skip_unchanged": True}

    def result():
        def write():
            for items in (old, new):
                report = ModelWriter(Specimen, bulk=True, **options).write_each(items, bool)
                reports.append((replace(report.counters, rollback_count=0), [*report.refused]))

        reports = []
        table = sorted(table_after(write), key=itemgetter(1))
        return [row[: COLUMNS.index("token") + 1] for row in table], reports

    with mock.patch.object(BulkSaver, "why_plain", return_value="the test says so"):
        plain = result()
    with mock.patch.object(postgresql, "MIN_STAGED_ROWS", 1):
        assert result() == plain


@pytest.mark.db("postgresql")
def test_unchanged_rows_are_not_fetched_unless_most_have_been_changing():
    pytest.importorskip("psycopg")
    writer = ModelWriter(Product, on_conflict="update", unique_fields=["sku"], skip_unchanged=True)

    def selects(name):
        with CaptureQueriesContext(connection) as queries:
            writer([{"sku": str(n), "name": name} for n in range(20)])
        found = (query["sql"] for query in queries if query["sql"].startswith("SELECT"))
        return ["compare" if "unnest" in sql else "fetch" for sql in found if "product" in sql]

    assert [*map(selects, "aaaab")] == [
        ["compare", "fetch"],
        ["fetch"],
        ["compare"],
        ["compare"],
        ["compare", "fetch"],
    ]


@pytest.mark.db("postgresql")
def test_an_empty_key_finds_no_row_although_an_equal_one_is_stored(monkeypatch):
    monkeypatch.setattr(postgresql, "MIN_STAGED_ROWS", 1)
    monkeypatch.setattr(Product._meta.get_field("sku"), "blank", True)
    Product.objects.create(sku="", name="a")
    writer = ModelWriter(Product, on_conflict="update", unique_fields=["sku"], skip_unchanged=True)
    assert [*writer.write_each([{"sku": "", "name": "a"}], bool).refused] == [0]


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("model", "options", "item"),
    [
        (Specimen, {}, lambda n: {"key": n}),
        (Specimen, {"on_conflict": "ignore"}, lambda n: Specimen(key=n)),
        (Specimen, {"on_conflict": "update", "unique_fields": ["key"]}, lambda n: {"key": n}),
        (Article, {}, lambda n: {"title": n}),
        (Product, {"update_fields": ["stock"]}, lambda n: Product(pk=n)),
    ],
)
def test_postgresql_copies_and_leaves_nothing_on_the_connection(model, options, item):
    pytest.importorskip("psycopg")
    items = [item(n) for n in range(1, 51)]
    Product.objects.bulk_create(Product(pk=n, sku=str(n)) for n in range(1, 51))
    with CaptureQueriesContext(connection) as queries, transaction.atomic():
        ModelWriter(model, bulk=True, **options)(items)
    assert sum(query["sql"].startswith("COPY") for query in queries) == 1
    with connection.cursor() as cursor:
        cursor.execute("SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()")
        assert cursor.fetchall() == []


@pytest.mark.db("postgresql")
def test_copy_can_be_turned_off():
    with CaptureQueriesContext(connection) as queries:
        ModelWriter(Specimen, copy=False, bulk=True)([{"key": 1}])
    assert [q["sql"].split()[0] for q in queries if "SAVEPOINT" not in q["sql"]] == ["INSERT"]


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
def test_a_chunk_without_failures_takes_few_statements():
    pytest.importorskip("psycopg")

    def statements(chunks):
        Product.objects.all().delete()
        items = [{"sku": str(n), "name": "n"} for n in range(2 * chunks)]
        options = {"writer": ModelWriter(Product), "chunk_size": 2, "skip": Skip(ValueError)}

        @batch_job(name=f"of_{chunks}")
        def job(run):
            run.chunks("load", reader=items, **options)

        with CaptureQueriesContext(connection) as queries:
            job.run()
        return Counter(query["sql"].split()[0] for query in queries)

    statements(1)
    once_more = statements(3) - statements(2)
    # The transaction's name goes with its BEGIN.
    assert once_more == {"BEGIN": 1, "SET": 1, "COPY": 1, "WITH": 1, "COMMIT": 1, "SELECT": 1}
