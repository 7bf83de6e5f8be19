"""Inputs on which a bulk write is apt to lose or change rows, each with its right result."""

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import IntegrityError, connection, transaction
from django.db.models import F, Max, Subquery

from batchmeta import Skip, testing
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from tests.catalog.models import Product
from tests.engine.jobs import one_step, outcome
from tests.oracle.models import Book, Employee, Node, Offer, Person, Price, Stock

pytestmark = pytest.mark.usefixtures("either_path")


def load(items, writer, **options):
    skip = Skip(IntegrityError, ValidationError, limit=None)
    testing.run(one_step(reader=items, writer=writer, chunk_size=1000, skip=skip, **options))
    return [(skip.line, skip.error.partition(":")[0]) for skip in outcome().skips]


def stored(model, *names):
    return list(model.objects.order_by("pk").values_list(*names, flat=len(names) == 1))


@pytest.mark.parametrize("on_conflict", [None, "ignore", "update"])
def test_empty_text_is_null_in_a_unique_field_only(tmp_path, on_conflict):
    (path := tmp_path / "people.csv").write_text("name,email,note\nAda,,\nBen,,\n")
    key = ["email"] if on_conflict else None
    assert not load(
        CsvReader(path), ModelWriter(Person, on_conflict=on_conflict, unique_fields=key)
    )
    assert stored(Person, "name", "email", "note") == [("Ada", None, ""), ("Ben", None, "")]


def test_null_values_apply_to_nullable_fields():
    writer = ModelWriter(Person, null_values=["", "n/a"])
    writer([{"name": "n/a", "email": "n/a", "note": "", "desk": "n/a"}])
    assert stored(Person, "name", "email", "note", "desk") == [("n/a", None, None, None)]
    ModelWriter(Employee, null_values=["-"])([{"code": "a", "manager__code": "-"}])
    assert stored(Employee, "manager") == [None]
    with pytest.raises(ImproperlyConfigured, match="a list of texts"):
        ModelWriter(Person, null_values="n/a")


@pytest.mark.parametrize("options", [{"on_conflict": "update"}, {"update_fields": ["stock"]}])
def test_each_expression_sees_the_one_before(options):
    Stock.objects.bulk_create(Stock(pk=n, sku=str(n), stock=100) for n in range(1, 6))
    items = [Stock(pk=n, sku=str(n), stock=F("stock") - 1) for n in [*range(1, 6)] * 20]
    ModelWriter(Stock, **options)(items)
    assert stored(Stock, "stock") == [80] * 5


@pytest.mark.skipif(connection.vendor == "mysql", reason="MySQL cannot read the table it writes.")
def test_a_subquery_sees_the_rows_before_it():
    Stock.objects.create(sku="0", stock=1)
    largest = Subquery(Stock.objects.order_by("-stock").values("stock")[:1])
    ModelWriter(Stock)([Stock(sku=sku, stock=largest + 1) for sku in "abc"])
    assert Stock.objects.aggregate(n=Max("stock")) == {"n": 4}


def test_a_check_is_made_on_the_row_as_it_will_be():
    Stock.objects.bulk_create(Stock(pk=n, sku=str(n), stock=100) for n in range(1, 21))
    items = [{"id": n, "sku": str(n), "reserved": 5} for n in range(1, 21)]
    ModelWriter(Stock, on_conflict="update")(items)
    assert stored(Stock, "stock", "reserved") == [(100, 5)] * 20


def test_a_deferred_field_does_not_undo_an_earlier_item():
    Stock.objects.create(sku="a")
    first, second = Stock.objects.get(), Stock.objects.only("reserved").get()
    first.stock, second.reserved = 9, 2
    ModelWriter(Stock, on_conflict="update")([first, second])
    assert stored(Stock, "stock", "reserved") == [(9, 2)]


def test_ignore_hides_no_error_but_a_conflict():
    items = [Stock(sku="a"), Stock(sku="a"), Stock(sku="b", reserved=1), Stock(sku=None)]
    skips = load(items, ModelWriter(Stock, on_conflict="ignore"))
    assert (skips, stored(Stock, "sku")) == ([(3, "IntegrityError"), (4, "IntegrityError")], ["a"])


def test_a_bad_parent_skips_only_its_own_children():
    children = [{"code": f"c{n}", "manager__code": f"p{n}"} for n in range(50)]
    parents = [{"code": f"p{n}", "grade": -1 if n == 7 else 0} for n in range(50)]
    skips = load(children + parents, ModelWriter(Employee))
    assert skips == [(8, "ValidationError"), (58, "IntegrityError")]
    assert Employee.objects.count() == 98


@pytest.mark.parametrize(("model", "name"), [(Employee, "manager"), (Node, "parent")])
def test_rows_may_name_themselves_and_each_other(model, name):
    parents = {"boss": "boss", "ann": "boss", "left": "right", "right": "left"}
    items = [{"code": code, name: parent} for code, parent in parents.items()]
    ModelWriter(model, natural_keys={name: "code"})(items)
    assert dict(stored(model, "code", f"{name}__code")) == parents


def test_a_derived_field_follows_the_stored_row():
    Book.objects.create(code="a", title="Oak", pages=1)
    ModelWriter(Book, on_conflict="update", unique_fields=["code"])([{"code": "A", "title": "Elm"}])
    assert stored(Book, "label", "first_title") == [("Elm:1", "Oak")]
    writer = ModelWriter(Book, unique_fields=["code"], update_fields=["pages", "label"])
    writer([{"code": "a", "pages": "2"}])
    assert stored(Book, "label") == ["Elm:2"]


def test_null_is_one_key_where_the_constraint_says_so():
    writer = ModelWriter(Price, on_conflict="update", unique_fields=["sku", "region"])
    writer([{"sku": "a", "region": "", "amount": amount} for amount in (1, 2)])
    writer([{"sku": "a", "region": None, "amount": 3}])
    assert stored(Price, "region", "amount") == [(None, 3)]


@pytest.mark.parametrize("region", [None, ""])
def test_an_empty_part_of_a_natural_key_finds_null_or_empty_text(region):
    Price.objects.create(sku="a", region="eu", amount=1)
    Price.objects.create(sku="a", region=region, amount=2)
    ModelWriter(Offer)([{"price__sku": "a", "price__region": ""}])
    assert stored(Offer, "price__amount") == [2]


@pytest.mark.db("mysql")
def test_keys_are_equal_where_the_database_says_so():
    Product.objects.bulk_create(Product(sku=sku, name="old") for sku in "ab")
    writer = ModelWriter(Product, unique_fields=["sku"], update_fields=["name"])
    writer([{"sku": "a", "name": "1"}, {"sku": "A", "name": "2"}, {"sku": "B", "name": "3"}])
    assert stored(Product, "name") == ["2", "3"]


def test_a_subclass_is_called_with_the_items():
    seen = []

    class Noting(ModelWriter):
        def __call__(self, items):
            super().__call__(items)
            seen.extend(item["sku"] for item in items)

    assert load([{"sku": "a"}, {"sku": ""}], Noting(Stock)) == [(2, "ValidationError")]
    assert seen == stored(Stock, "sku") == ["a"]


@pytest.mark.db("postgresql")
def test_many_chunks_in_one_transaction_hold_no_more_locks_than_a_few():
    def locks_after(chunks):
        for chunk in range(chunks):
            with transaction.atomic():
                writer([{"sku": str(n), "stock": chunk} for n in range(20)])
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()")
            return cursor.fetchone()

    writer = ModelWriter(Stock, on_conflict="update", unique_fields=["sku"])
    assert locks_after(3) == locks_after(10)
    assert stored(Stock, "stock") == [9] * 20
