"""`skip_unchanged`, and the counts of created, updated and unchanged rows."""

import io
import json
import threading
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID, uuid4

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import IntegrityError, OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext

from batchmeta import batch_job, operations, partition, testing
from batchmeta.models import StepExecution, StepExecutionContext
from batchmeta.reports import history
from batchmeta.repository import get_repository
from batchmeta.writers import ModelWriter
from batchmeta.writers.model.lookups import find
from tests.admin.pages import page, read
from tests.catalog.models import Product, Shelf, Specimen
from tests.engine.jobs import one_step, outcome
from tests.support.marks import not_on_contrary_site
from tests.support.processes import wait_until

pytestmark = pytest.mark.django_db

NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)
INDIA = timezone(timedelta(hours=5, minutes=30))


def upserter(**options):
    return ModelWriter(Product, on_conflict="update", unique_fields=["sku"], **options)


def counts(counters):
    return counters.created_count, counters.updated_count, counters.unchanged_count


def feed(prefix=""):
    """Store six products, and return a feed that keeps four, changes two and adds three."""
    Product.objects.bulk_create(Product(sku=f"{prefix}{n}", name="old") for n in range(6))
    return [{"sku": f"{prefix}{n}", "name": "old" if n % 3 else "new"} for n in range(9)]


@partition
def part(run, prefix: str):
    run.chunks("rows", reader=feed(prefix), writer=upserter(skip_unchanged=True))


@pytest.mark.usefixtures("either_path")
def test_an_unchanged_row_is_not_written_and_keeps_its_time():
    items = feed()
    Product.objects.update(modified=NOON)
    testing.run(one_step(reader=items, writer=upserter(skip_unchanged=True)))
    assert (outcome().write_count, counts(outcome())) == (9, (3, 2, 4))
    assert sorted(Product.objects.filter(modified=NOON).values_list("sku", flat=True)) == [*"1245"]

    with CaptureQueriesContext(connection) as queries:
        upserter(skip_unchanged=True)(items)
    assert [q["sql"].split()[0] for q in queries if "SAVEPOINT" not in q["sql"]] == ["SELECT"]


@not_on_contrary_site
@pytest.mark.parametrize(
    ("name", "stored", "same", "other"),
    [
        ("text", "a", "a", "A"),
        ("text", "a", "a", "a "),
        ("note", None, None, ""),
        ("big", 0, "0", None),
        ("amount", Decimal("1.5"), Decimal("1.500"), Decimal("1.501")),
        ("moment", NOON, NOON.astimezone(INDIA), NOON.replace(tzinfo=INDIA)),
        ("data", {"a": 1, "bb": [1]}, {"bb": (1,), "a": 1}, {"a": True, "bb": [1]}),
        ("blob", b"a", bytearray(b"a"), b"b"),
        ("token", token := UUID(int=0xABC), str(token), uuid4()),
        ("words", ["a", "b"], ["a", "b"], ["b", "a"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_are_compared_as_they_are_stored(name, stored, same, other):
    def write(value, **options):
        writer = ModelWriter(Specimen, unique_fields=["key"], update_fields=[name], **options)
        return counts(writer([Specimen(key=1, **{name: value})]).counters)

    Specimen.objects.create(key=1, **{name: stored})
    assert write(same, skip_unchanged=True) == (0, 0, 1)
    assert write(same) == (0, 1, 0)
    assert Specimen.objects.filter(moment=NOON).exists() == (name == "moment")
    assert write(other, skip_unchanged=True) == (0, 1, 0)


@pytest.mark.db("mysql")
def test_two_spellings_of_one_key_are_compared_in_turn():
    Product.objects.create(sku="a", name="old")
    upserter(skip_unchanged=True)([{"sku": "a", "name": "new"}, {"sku": "A", "name": "old"}])
    assert Product.objects.get().name == "old"


def test_a_key_of_two_columns_looks_up_no_other_combinations():
    Shelf.objects.bulk_create(
        Shelf(aisle=a, level=b, label="x") for a in range(30) for b in range(30)
    )
    keys = [(n, n) for n in range(31)]
    assert sorted(find(Shelf.objects.all(), Shelf._meta.pk_fields, keys)) == keys[:30]


@not_on_contrary_site
def test_a_key_may_have_columns_of_any_simple_type():
    fields = [Specimen._meta.get_field(n) for n in ("text", "amount", "day", "moment", "token")]
    keys = [
        (f'"{n}\\%s', Decimal(n) / 8, NOON.date(), NOON + timedelta(n), uuid4()) for n in range(6)
    ]
    for number, key in enumerate(keys[1:]):
        Specimen.objects.create(key=number, **{f.name: v for f, v in zip(fields, key, strict=True)})
    assert sorted(find(Specimen.objects.all(), fields, keys)) == keys[1:]
    assert len(find(Specimen.objects.all(), fields[:1], [key[:1] for key in keys])) == 5


def test_it_needs_a_writer_that_updates():
    with pytest.raises(ImproperlyConfigured, match="skip_unchanged= needs"):
        ModelWriter(Product, on_conflict="ignore", skip_unchanged=True)


def test_each_execution_counts_its_own_and_the_outcome_all():
    job = one_step(reader=feed(), writer=upserter(skip_unchanged=True), chunk_size=4)
    with testing.crash_after(1):
        first = testing.run(job)
    second = testing.run(job)
    assert [counts(each.totals) for each in (first, second)] == [(0, 2, 2), (3, 0, 2)]
    assert counts(outcome()) == (3, 2, 4)


def test_a_context_that_an_older_worker_copied_counts_nothing_twice():
    job = one_step(reader=feed(), writer=upserter(), chunk_size=9)
    with testing.crash_after(1):
        testing.run(job)
    second = testing.run(job)
    assert StepExecutionContext.objects.filter(short_context__contains="3 created").count() == 2
    assert counts(history.totals([second.id])[second.id]) == (0, 0, 0)
    assert counts(outcome()) == (3, 6, 0)


def test_partitions_are_summed_and_shown(admin_client):
    @batch_job
    def whole(run):
        run.partitions("load", part, [{"prefix": prefix} for prefix in "ab"])

    job = whole.enqueue()
    testing.drain()
    id = job.current().execution_id
    [loaded] = operations.outcomes(id)
    execution = get_repository().execution(id)
    assert list(map(counts, loaded.partitions.values())) == [(3, 2, 4)] * 2
    totals = [loaded, execution.totals, execution.steps[0], history.totals([id])[id]]
    assert list(map(counts, totals)) == [(6, 4, 8)] * 4

    assert "6 created, 4 updated, 8 unchanged" in read(admin_client, page(job.current()))
    step_page = f"stepexecution/{StepExecution.objects.earliest('pk').pk}/change/"
    assert "Created 6 Updated 4 Unchanged 8" in " ".join(read(admin_client, step_page).split())
    call_command("batch", "history", f"--execution={id}", "--json", stdout=(out := io.StringIO()))
    printed = json.loads(out.getvalue())
    assert (printed["unchanged"], printed["steps"][1]["updated_count"]) == (8, 2)


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("on_conflict", ["update", "ignore"])
@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_a_key_that_another_process_is_adding_is_no_duplicate(on_conflict, isolation):
    def write():
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
                writer = ModelWriter(Product, on_conflict=on_conflict, unique_fields=["sku"])
                results.append(counts(writer([{"sku": s, "name": "n"} for s in "AB"]).counters))
        except (IntegrityError, OperationalError) as error:
            results.append(type(error))
        finally:
            connection.close()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            return cursor.rowcount

    results, other = [], threading.Thread(target=write)
    with transaction.atomic():
        Product.objects.create(sku="B", name="first")
        other.start()
        wait_until(is_waiting)
    other.join()
    once = (1, 1, 0) if on_conflict == "update" else (1, 0, 1)
    assert results == [once if isolation == "READ COMMITTED" else OperationalError]
