"""Contention is no item's fault, and a value that the database refuses is."""

import secrets
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from django.db import DatabaseError, DataError, OperationalError, connection, transaction

from batchmeta import Retry, Skip, batch_job, exceptions, operations, partition, testing
from batchmeta.engine import contention
from batchmeta.writers import JsonLinesWriter
from tests.engine.jobs import Boom, Counting, failing, latest, one_step, outcome, write, written
from tests.support.queue import elsewhere
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db
commits = pytest.mark.django_db(transaction=True)
policies = pytest.mark.parametrize("skip", [None, Skip(Exception, limit=None)])


def sql(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters or None)


def conflict():
    """Raise what a lost conflict does. SQLite has no statement for that."""
    if connection.vendor == "postgresql":
        sql("DO $$ BEGIN RAISE serialization_failure; END $$")
    if connection.vendor == "mysql":
        sql("SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1205")
    busy = connection.Database.OperationalError("database is locked")
    busy.sqlite_errorcode = connection.Database.SQLITE_BUSY
    raise OperationalError(*busy.args) from busy


def contended(function, *on_calls, error=conflict):
    """Wrap a function, so that it meets contention after its work in those of its calls."""

    def wrapper(*given):
        wrapper.calls += 1
        result = function(*given)
        if wrapper.calls in on_calls:
            error()
        return result

    wrapper.calls = 0
    return wrapper


def wrapped():
    try:
        with transaction.atomic():
            conflict()
    except DatabaseError:
        raise Boom("It cannot be saved.") from None


@contextmanager
def conflict_before_commit(number):
    """Fail the storing of a chunk's checkpoint once, which is after its files are written."""
    left = number

    def wrapper(execute, statement, *arguments):
        nonlocal left
        if "UPDATE" in statement and "write_count" in statement and (left := left - 1) == 0:
            conflict()
        return execute(statement, *arguments)

    with connection.execute_wrapper(wrapper):
        yield
    assert left < 0


@pytest.mark.db("postgresql", "mysql")
@commits
@policies
def test_two_jobs_that_deadlock_both_write_every_row(skip):
    Strict.objects.bulk_create(Strict(number=number) for number in (1, 2))
    both_hold_one, met = threading.Barrier(2, timeout=30), set()

    @batch_job
    def load(run, first: int):
        def writer(numbers):
            for number in numbers:
                Strict.objects.filter(number=number).update(amount=first)
                write([number])
                if first not in met:
                    met.add(first)
                    both_hold_one.wait()

        run.chunks("load", reader=[first, 3 - first], writer=writer, skip=skip)

    with elsewhere() as start:
        other = start(load.run, first=2)
        steps = [*load.run(first=1).steps, *other.result().steps]
    assert [(s.status, s.write_count, s.skip_count) for s in steps] == [("COMPLETED", 2, 0)] * 2
    assert (sum(s.rollback_count for s in steps), sorted(written())) == (1, [1, 1, 2, 2])


@policies
@pytest.mark.parametrize("error", [conflict, wrapped])
@pytest.mark.parametrize("where", ["processor", "writer"])
def test_the_chunk_is_tried_again(skip, where, error):
    parts = {"processor": int, "writer": write}
    parts[where] = contended(parts[where], 2, 3, error=error)
    [step] = testing.run(one_step(skip=skip, **parts)).steps
    assert (step.skip_count, step.rollback_count, written()) == (0, 2, [*range(10)])


def test_it_uses_up_neither_attempts_nor_skips():
    writer = contended(failing(write, 0), 4, 5)
    testing.run(one_step(writer=writer, skip=Skip(Boom, limit=1), retry=Retry(attempts=1)))
    assert ([skip.item for skip in outcome().skips], written()) == ([0], [*range(1, 10)])


def test_a_read_is_tried_again():
    with pytest.raises(DatabaseError) as caught, transaction.atomic():
        conflict()
    testing.run(one_step(reader=Counting(10, faults={4: [caught.value]})))
    assert written() == [*range(10)]


@pytest.mark.db("postgresql")
@commits
def test_a_commit_is_tried_again_but_not_for_a_callback_that_fails_after_it():
    def writer(numbers):
        write(numbers)
        if not failed:
            failed.append(numbers)
            sql(
                "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql "
                "AS 'BEGIN RAISE serialization_failure; END';"
                "CREATE CONSTRAINT TRIGGER lose AFTER INSERT ON testapp_parent "
                "INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION lose();"
                "INSERT INTO testapp_parent DEFAULT VALUES"
            )
        if 3 in numbers:
            transaction.on_commit(conflict)

    failed = []
    assert (one_step(writer=writer).run().status, written()) == ("FAILED", [*range(6)])


@pytest.mark.parametrize("chunk", [1, 2, 5])
def test_a_file_gets_the_chunk_once(tmp_path, chunk):
    path = tmp_path / "out.jsonl"
    with conflict_before_commit(chunk):
        testing.run(one_step(writer=[write, JsonLinesWriter(path)]))
    assert [*map(int, path.read_text().split())] == written() == [*range(10)]


@dataclass(slots=True)
class Slotted:
    number: int


@policies
@pytest.mark.parametrize("where", ["processor", "writer"])
@pytest.mark.parametrize("kind", ["nested", Row, Slotted])
def test_an_item_that_is_changed_in_place_is_changed_once(skip, where, kind):
    def add(item):
        if kind == "nested":
            item["numbers"][0] += 10
            return item["numbers"][0]
        item.number += 10
        return item.number

    items = [{"numbers": [n]} if kind == "nested" else kind(number=n) for n in range(3)]
    if where == "processor":
        parts = {"processor": contended(add, 2)}
    else:
        parts = {"writer": contended(lambda given: write(map(add, given)), 1)}
    testing.run(one_step(reader=items, skip=skip, **parts))
    assert written() == [10, 11, 12]


def test_an_instance_is_changed_once_while_a_bad_item_is_sought():
    def writer(rows):
        for row in rows:
            row.number += 10
            row.save()
            if row.tag:
                raise Boom

    rows = [Row(number=0), Row(number=1, tag="bad"), Row(number=2)]
    testing.run(one_step(reader=rows, writer=writer, skip=Skip(Boom)))
    assert written() == [10, 12]


@pytest.mark.parametrize(("queries", "calls"), [(False, 10), (True, 13)])
def test_a_processor_runs_again_only_if_it_has_used_the_database(queries, calls):
    processor = contended(lambda number: (queries and Row.objects.count(), number)[1])
    testing.run(one_step(processor=processor, writer=contended(write, 2)))
    assert (processor.calls, written()) == (calls, [*range(10)])


save = contended(write, 1, 2)


def two_steps(run):
    run.step("first", lambda step: write([9]))
    numbers = iter(range(3))
    run.step("save", lambda step: save(numbers), start_limit=1)


@pytest.mark.parametrize("inside_partition", [False, True])
def test_a_step_is_tried_again_with_all_of_its_input(inside_partition):
    save.calls, body = 0, partition(two_steps)
    in_partition = batch_job(lambda run: run.parallel("all", [body]))
    testing.run(in_partition if inside_partition else batch_job(name="job")(two_steps))
    assert [step.rollback_count for step in latest().steps if "save" in step.name] == [2]
    assert written() == [9, 0, 1, 2]


@pytest.mark.parametrize("chunked", [False, True])
def test_contention_that_never_ends_fails_the_step(chunked):
    always = contended(lambda given: None, *range(100))
    job = batch_job(lambda run: run.step("a", always))
    with pytest.raises(DatabaseError):
        testing.run(one_step(writer=always, skip=Skip(Exception)) if chunked else job)
    assert (always.calls, outcome().skip_count) == (contention.BACKOFF.attempts, 0)


def test_a_stop_ends_the_tries(listen):
    listen("before_chunk", lambda run, **kwargs: operations.stop(run.execution_id))
    writer = contended(write, *range(100))
    assert (testing.run(one_step(writer=writer)).status, writer.calls) == ("STOPPED", 1)


def test_a_job_may_answer_contention_by_postponing_itself():
    def postpone():
        try:
            conflict()
        except DatabaseError as error:
            raise exceptions.RetryLater(60) from error

    assert testing.run(one_step(writer=contended(write, 1, error=postpone))).status == "STOPPED"


def test_a_value_that_the_database_refuses_counts_as_a_data_error():
    def writer(numbers):
        write(numbers)
        if 4 not in numbers:
            return
        if connection.vendor == "postgresql":
            sql("CREATE TEMP TABLE wide (text text UNIQUE)")
            sql("INSERT INTO wide VALUES (%s)", secrets.token_hex(10_000))
        value = "many" if connection.vendor == "mysql" else 2**70
        sql("UPDATE testapp_row SET pid = %s", value)

    testing.run(one_step(writer=writer, skip=Skip(DataError)))
    assert ([skip.item for skip in outcome().skips], len(written())) == ([4], 9)


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("how", ["copy", "function"])
def test_a_skipped_item_leaves_no_write_behind_whatever_its_statement_looks_like(how):
    def processor(number):
        with connection.cursor() as cursor:
            if how == "function":
                cursor.execute("SELECT note(%s)", [number])
            else:
                with cursor.copy("COPY testapp_row (number, tag, pid) FROM STDIN") as copy:
                    copy.write_row([number, "", 0])
        return number

    if how == "copy" and connection.Database.__name__ == "psycopg2":
        pytest.skip("psycopg2 has other calls for COPY.")
    insert = "INSERT INTO testapp_row (number, tag, pid) VALUES ($1, '', 0)"
    sql(f"CREATE FUNCTION note(int) RETURNS void LANGUAGE sql AS $f$ {insert} $f$")
    testing.run(one_step(processor=failing(processor, 4), writer=[], skip=Skip(Boom)))
    assert written() == [0, 1, 2, 3, 5, 6, 7, 8, 9]


@policies
def test_a_processor_that_remembers_keys_does_not_drop_the_items_of_the_lost_try(skip):
    writer = contended(write, 2)

    @batch_job
    def load(run):
        seen = set()

        def new_only(number):
            if number in seen or Row.objects.filter(number=number).exists():
                return None
            seen.add(number)
            return number

        run.chunks(
            "load",
            reader=[*range(10), 9],
            processor=new_only,
            writer=writer,
            chunk_size=3,
            skip=skip,
        )

    [step] = testing.run(load).steps
    assert (written(), step.filter_count, step.status) == ([*range(10)], 1, "COMPLETED")
