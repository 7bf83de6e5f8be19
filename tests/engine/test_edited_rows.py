"""A queryset's rows are each read once, in its order, whoever edits them meanwhile."""

import random
import re
from datetime import timedelta
from itertools import count

import pytest
from django.core.exceptions import ValidationError
from django.db import OperationalError, connection, transaction
from django.db.models import F
from django.db.models.functions import Lower
from django.test.utils import CaptureQueriesContext

from batchmeta import Skip, batch_job, operations, partition, testing
from batchmeta.conf import DATABASE_STORAGE
from batchmeta.exceptions import InputChanged, InputError
from batchmeta.files import KEY_LISTS, File
from batchmeta.readers import GroupedReader, QuerySetReader
from batchmeta.writers import CsvWriter, ModelWriter
from tests.catalog.models import Article, Brand, Product
from tests.engine.jobs import Boom, boom, latest, nothing, one_step, outcome, write, written
from tests.engine.test_checkpoints import crash
from tests.engine.test_contention import contended
from tests.imports.files import finish
from tests.support.queue import elsewhere
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db
commits = pytest.mark.django_db(transaction=True)
products = Product.objects


def lists():
    return File(KEY_LISTS, DATABASE_STORAGE).listing()[0]


@pytest.fixture
def stock():
    brands = [None, *(Brand.objects.create(code=name, name=name) for name in "bac")]
    products.bulk_create(
        Product(sku=f"P{n:02}", name="aB"[n % 2], stock=n, price=n % 3 or None, brand=brands[n % 4])
        for n in range(20)
    )


@pytest.mark.parametrize(
    "ordering", ["-modified", "modified", "-price", "brand", Lower("name")], ids=str
)
def test_under_edits_and_a_crash(stock, ordering):
    dice, rows = random.Random(0), products.order_by(ordering).values_list("stock", flat=True)
    expected = list(rows.order_by(ordering, "pk"))

    def edit():
        assert len(written()) <= len(expected)
        for product in dice.sample(list(products.order_by("pk")), 6):
            product.name, product.price = dice.choice("aBz"), dice.choice([None, 0, 9])
            product.save()
        Brand.objects.filter(code=dice.choice("abc")).update(name=dice.choice("az"))

    job = one_step(reader=QuerySetReader(rows, page_size=4), throttle=edit)
    crash(job, 2)
    edit()
    assert len(latest().steps[0].stored_context) < 800
    testing.run(job)
    assert (written(), lists()) == (expected, [])


def test_a_default_ordering_that_the_job_itself_changes():
    Brand.objects.bulk_create(Brand(code=n, name=f"m{n}") for n in range(7))

    def rename(brands):
        write(int(brand.code) for brand in brands)
        Brand.objects.filter(pk__in=[each.pk for each in brands]).update(name="a")

    testing.run(one_step(reader=QuerySetReader(Brand.objects, page_size=2), writer=rename))
    assert written() == [6, 5, 4, 3, 2, 1, 0]


def test_rows_that_leave_are_passed_over_and_the_rest_have_their_current_values(stock):
    job = one_step(
        reader=products.filter(active=True).order_by("sku").values_list("stock", flat=True)
    )
    crash(job)
    products.filter(stock__range=(3, 15)).update(active=False)
    products.filter(stock=16).delete()
    products.filter(stock=19).update(stock=99)
    testing.run(job)
    assert written() == [0, 1, 2, 17, 18, 99]


@pytest.mark.parametrize(
    ("model", "ordering", "field"),
    [(Brand, "pk", "code"), (Brand, "code", "code"), (Article, "pk", "title")],
)
def test_rows_that_the_job_adds_are_not_read(model, ordering, field):
    model.objects.bulk_create(model(**{field: str(n)}) for n in range(8))
    seen, numbers = [], count(900)

    def copy(rows):
        seen.extend(int(getattr(row, field)) for row in rows)
        assert len(seen) <= 8
        model.objects.bulk_create(model(**{field: str(next(numbers))}) for _ in range(20))

    job = one_step(reader=model.objects.order_by(ordering), writer=copy)
    crash(job)
    testing.run(job)
    assert sorted(seen) == [*range(8)]


@pytest.mark.parametrize("ordering", [("-price",), ("brand", "stock"), ("pk",), ("pk", "name")])
def test_a_position_of_release_0_2(stock, ordering):
    rows = products.order_by(*ordering)
    expected = list(rows.order_by(*ordering, "pk"))
    order, columns = {
        ("-price",): ("-price,id", ["price", "id"]),
        ("brand", "stock"): ("-brand__name,stock,id", ["brand__name", "stock", "id"]),
        ("pk",): ("id", ["id"]),
        ("pk", "name"): ("id,name", ["id", "name"]),
    }[ordering]
    for done in (2, 9, 20):
        key = list(rows.values_list(*columns).get(pk=expected[done - 1].pk))
        position = {"order": order, "key": key, "count": done}
        assert list(QuerySetReader(rows).read(position)) == expected[done:]


def test_a_list_that_is_gone_refuses_to_resume(stock):
    job = one_step(reader=products.order_by("sku"), writer=nothing)
    crash(job)
    [file] = lists()[0].walk()
    file.backend.delete(file.name)
    with pytest.raises(InputChanged, match="has been deleted"):
        testing.run(job)


def test_pruning_keeps_only_a_list_that_a_restart_needs(stock):
    rows = products.order_by("sku").values_list("stock", flat=True)
    with pytest.raises(Boom):
        testing.run(one_step(reader=rows, writer=boom))
    crash(one_step(reader=rows))
    assert len(lists()) == 2
    operations.prune(timedelta(0))
    assert len(lists()) == 1
    testing.run(one_step(reader=rows))
    assert (written(), lists()) == ([*range(20)], [])


@partition
def by_name(run, name: str):
    rows = products.filter(name=name).order_by("-stock").values("name", "stock")
    groups = GroupedReader(rows, by="stock", into="rows")
    run.chunks("load", reader=groups, processor=lambda group: group["stock"], writer=write)


@commits
def test_in_a_preview_and_in_partitions(stock, tmp_path):
    @batch_job
    def job(run):
        rows = products.order_by("-sku").values("sku")
        run.chunks("export", reader=rows, writer=CsvWriter(tmp_path / "out.csv"), chunk_size=7)
        run.partitions("names", by_name, [{"name": "a"}, {"name": "B"}])

    report = finish(job.using(preview=True).enqueue()).result
    assert (report["export"]["read"], report["names"]["read"], lists()) == (20, 20, [])
    testing.run(job)
    assert (written(), lists()) == ([*range(18, -1, -2), *range(19, 0, -2)], [])
    assert (tmp_path / "out.csv").read_text().split()[1:] == [f"P{n:02}" for n in range(19, -1, -1)]


def add_ten(row):
    row.amount += 10
    return row


def amounts():
    return list(Strict.objects.order_by("number").values_list("amount", flat=True))


@pytest.fixture
def rows():
    Strict.objects.bulk_create(Strict(number=n) for n in range(5))
    return Strict.objects.filter(amount__lt=100).order_by("pk")


def edit_rows(**arguments):
    Strict.objects.filter(number=1).update(amount=F("amount") + 1)
    Strict.objects.filter(number=2).update(amount=100)
    Strict.objects.filter(number=3).delete()


@pytest.mark.parametrize("skip", [None, Skip(ValidationError)])
@pytest.mark.parametrize("shape", ["instances", "dicts", "for update"])
def test_a_row_is_not_written_back_over_an_edit(rows, listen, shape, skip):
    options = {
        "reader": rows,
        "processor": add_ten,
        "writer": ModelWriter(Strict, on_conflict="update"),
    }
    if shape == "dicts":
        options["reader"] = rows.values("id", "number", "amount")
        options["processor"] = lambda row: row | {"amount": row["amount"] + 10}
    if shape == "for update":
        options["reader"] = rows.select_for_update()
        options["writer"] = lambda rows: [row.save() for row in rows]
    listen("before_chunk", edit_rows)
    testing.run(one_step(**options, chunk_size=9, skip=skip))
    assert amounts() == [10, 11, 100, 10]
    assert (outcome().write_count, outcome().filter_count) == (3, 2)


def test_what_a_processor_wrote_for_a_stale_row_is_rolled_back(rows, listen):
    def note(row):
        write([row.amount])
        return add_ten(row)

    listen("before_chunk", edit_rows)
    writer = ModelWriter(Strict, update_fields=["amount"])
    testing.run(one_step(reader=rows, processor=note, writer=writer, chunk_size=9))
    assert (amounts(), written()) == ([10, 11, 100, 10], [0, 1, 0])


def test_rows_are_locked_anew_after_contention(rows):
    writers = [ModelWriter(Strict, update_fields=["amount"]), contended(nothing, 1)]
    testing.run(one_step(reader=rows, processor=add_ten, writer=writers))
    assert amounts() == [10] * 5


def test_an_instance_is_not_read_before_its_chunk(rows):
    def save(rows):
        for row in rows:
            add_ten(row).save()

    def edit():
        Strict.objects.filter(number=4).update(amount=1)

    testing.run(one_step(reader=rows, writer=save, throttle=edit))
    assert amounts() == [10, 10, 10, 10, 11]


@commits
@pytest.mark.db("postgresql", "mysql")
def test_rows_are_locked_while_they_are_written_but_not_while_they_are_processed(rows):
    calls = []

    def edit():
        with transaction.atomic():
            row = Strict.objects.select_for_update(nowait=True).get(number=0)
            Strict.objects.filter(pk=row.pk).update(amount=5)

    def slow(row):
        calls.append(row.number)
        if len(calls) == 2:
            submit(edit).result(30)
        return add_ten(row)

    def before_writing(rows):
        assert isinstance(submit(edit).exception(30), OperationalError)

    writers = [before_writing, ModelWriter(Strict, update_fields=["amount"])]
    with elsewhere() as submit:
        testing.run(one_step(reader=rows, processor=slow, writer=writers, chunk_size=9))
    assert (amounts(), calls) == ([15, 10, 10, 10, 10], [0, 1, 2, 3, 4, 0])


def test_a_large_chunk_locks_only_its_own_rows():
    Strict.objects.bulk_create(Strict(number=n) for n in range(1001))
    writer = ModelWriter(Strict, update_fields=["amount"])
    with CaptureQueriesContext(connection) as queries:
        testing.run(
            one_step(reader=Strict.objects, processor=add_ten, writer=writer, chunk_size=2000)
        )
    reads = [
        each["sql"] for each in queries if re.match("SELECT .* FROM .testapp_strict", each["sql"])
    ]
    assert [sql for sql in reads if "WHERE" not in sql and "MAX" not in sql] == []
    assert amounts() == [10] * 1001


def test_a_wrapped_queryset_cannot_lock():
    reader = GroupedReader(Row.objects.select_for_update().values(), by="tag", into="rows")
    with pytest.raises(InputError, match="cannot lock"):
        testing.run(one_step(reader=reader))


@commits
@pytest.mark.db("postgresql")
def test_no_cursor_is_left_on_the_connection(stock):
    reader = QuerySetReader(products.order_by("sku"), page_size=2)
    next(reader.read(None))
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_cursors")
        assert (cursor.fetchone(), connection.in_atomic_block) == ((0,), False)
    reader.close()
