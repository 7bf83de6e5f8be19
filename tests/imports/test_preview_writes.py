"""Whatever a job's function sends to a database, a preview and a dry run keep none of it."""

import io
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, close_old_connections, connection, connections, transaction

from batchmeta import Skip, batch_job, job
from batchmeta.models import Job
from batchmeta.writers import ModelWriter
from tests.engine.jobs import write, written
from tests.imports.files import finish
from tests.schema.scratch import Scratch
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db(transaction=True)
REFUSED = "A preview can undo only what a step writes"
FIVE = [{"number": number} for number in range(5)]


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def preview(function):
    return finish(batch_job(name="job")(function).using(preview=True).enqueue())


def in_atomic():
    with transaction.atomic():
        Row.objects.count()
    with transaction.atomic():
        write([2])


def after_an_error():
    with suppress(DatabaseError):
        sql("SELECT * FROM nowhere")
    write([2])


def after_reconnecting():
    connection.close()
    write([2])


def through_a_function():
    sql("SELECT empty_rows()")


def postgresql(function):
    return pytest.param(function, marks=pytest.mark.db("postgresql"))


WRITES = [
    lambda: ModelWriter(Row)(FIVE),
    lambda: sql("/* tidy up */ DELETE FROM testapp_row"),
    lambda: connection.cursor().cursor.execute("DELETE FROM testapp_row"),
    lambda: sql("DROP TABLE testapp_row"),
    lambda: transaction.on_commit(lambda: write([2])),
    lambda: job(name="other")(lambda: None).enqueue(),
    in_atomic,
    after_an_error,
    after_reconnecting,
    postgresql(lambda: sql("WITH gone AS (DELETE FROM testapp_row) SELECT 1")),
    postgresql(through_a_function),
]


@pytest.mark.parametrize("careless", WRITES)
@pytest.mark.parametrize("where", ["between steps", "reader"])
def test_the_database_refuses_a_write_outside_a_step(careless, where):
    def items():
        yield 1
        careless()

    def function(run):
        run.chunks("load", reader=items() if where == "reader" else [1], writer=write, chunk_size=1)
        careless()

    if careless is through_a_function:
        sql(
            "CREATE OR REPLACE FUNCTION empty_rows() RETURNS void LANGUAGE sql "
            "AS 'DELETE FROM testapp_row'"
        )
    write([7])
    ended = preview(function)
    assert (written(), Job.objects.count(), ended.status) == ([7], 1, "FAILED")
    assert REFUSED in ended.reason
    write([8])


def test_reading_goes_on_as_in_autocommit():
    def function(run):
        with suppress(DatabaseError):
            sql("SELECT * FROM nowhere")
        close_old_connections()
        with transaction.atomic(durable=True):
            Row.objects.count()
        numbers = (row.number for row in Row.objects.iterator(chunk_size=1))
        run.chunks("load", reader=numbers, writer=lambda items: None, chunk_size=2)

    write(range(5))
    ended = preview(function)
    assert (ended.error, ended.result.get("load", {}).get("read")) == ("", 5)


@pytest.mark.django_db
def test_it_is_the_same_inside_a_test_case():
    ended = preview(lambda run: [run.step("a", lambda step: write([1])), write([2])])
    assert (REFUSED in ended.reason, written()) == (True, [])


@pytest.fixture
def other(transactional_db, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("scratch", tmp_path) as database:
        with connections[database.alias].schema_editor() as editor:
            editor.create_model(Row)
        connections[database.alias].close()
        yield database.alias


def dry_run(function):
    batch_job(name="job")(function)
    with suppress(CommandError):
        call_command("batch", "run", "job", "--dry-run", stdout=io.StringIO())


def test_another_database_is_not_written_to(other):
    def function(run):
        run.chunks("load", reader=FIVE, writer=ModelWriter(Row, using=other), skip=Skip(Exception))

    ended = preview(function)
    assert REFUSED in ended.result["load"]["failure"]
    call_command("batch", "run", "job", "--dry-run", stdout=io.StringIO())
    assert not Row.objects.using(other).exists()


@pytest.mark.parametrize("rehearse", [preview, dry_run])
def test_a_step_cannot_commit_what_it_has_written(rehearse):
    def commit(step):
        calls.append(write([1]))
        if connection.vendor == "sqlite":
            connection.cursor().executescript("DELETE FROM testapp_row WHERE number = 7")
        else:
            sql("TRUNCATE testapp_row" if connection.vendor == "mysql" else "COMMIT")

    calls = []
    write([7])
    rehearse(lambda run: run.step("a", commit))
    assert (len(calls), written()) == (1, [7])
