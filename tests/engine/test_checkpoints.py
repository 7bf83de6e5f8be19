from contextlib import suppress

import pytest
from django.db import DatabaseError, connection

from batchmeta import Skip, batch_job, exceptions, testing
from batchmeta.readers import PagedReader, QuerySetReader
from batchmeta.writers import CsvWriter, JsonLinesWriter, ModelWriter
from tests.engine.jobs import (
    Boom,
    Counting,
    boom,
    failing,
    latest,
    one_step,
    outcome,
    write,
    written,
)
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db
commits = pytest.mark.django_db(transaction=True)


def crash(job, chunk=1):
    with testing.crash_after(chunk):
        testing.run(job)


@pytest.mark.parametrize(("items", "chunks"), [(0, 0), (6, 2), (7, 3)])
def test_there_is_no_empty_commit(items, chunks):
    (step,) = testing.run(one_step(reader=range(items))).steps
    assert (step.status, step.commit_count, step.write_count) == ("COMPLETED", chunks, items)


@commits
def test_the_position_is_that_of_the_last_committed_item_and_not_of_read_ahead():
    def fetch(cursor):
        return range(cursor, cursor + 7), None if cursor else 7

    writer = failing(write, 4, times=1)
    assert one_step(reader=PagedReader(fetch, start=0), writer=writer).run().status == "FAILED"
    assert written() == [0, 1, 2]
    one_step(reader=PagedReader(fetch, start=0), writer=writer).run()
    assert written() == [*range(14)]


def test_paging_survives_ties_and_a_job_that_empties_its_own_filter():
    Row.objects.bulk_create(Row(number=n, pid=n % 2) for n in range(11))
    seen = []

    def tag(rows):
        seen.extend(row.number for row in rows)
        Row.objects.filter(pk__in=[row.pk for row in rows]).update(tag="done")

    @batch_job
    def job(run):
        reader = QuerySetReader(Row.objects.filter(tag="").order_by("-pid"), page_size=4)
        run.chunks("tag", reader=reader, writer=tag, chunk_size=3)

    crash(job)
    crash(job)
    testing.run(job)
    assert (sorted(seen[:5]), sorted(seen[5:])) == ([1, 3, 5, 7, 9], [0, 2, 4, 6, 8, 10])


def test_a_bare_queryset_is_paged_by_key():
    Strict.objects.bulk_create(Strict(number=n) for n in range(6))
    job = one_step(reader=Strict.objects.values_list("number", flat=True))
    crash(job)
    Strict.objects.filter(number__lt=2).delete()
    testing.run(job)
    assert written() == [*range(6)]


def test_the_chunk_size_may_change_between_executions():
    crash(one_step(chunk_size=4))
    crash(one_step(chunk_size=1))
    testing.run(one_step(chunk_size=3))
    assert written() == [*range(10)]


def die(items):
    raise exceptions.OwnershipLost


@pytest.mark.parametrize("writer", [boom, die])
def test_a_restart_that_commits_nothing_keeps_the_progress(writer):
    crash(one_step())
    with suppress(Boom):
        testing.run(one_step(writer=writer))
    assert (latest().status, latest().steps[0].commit_count) == ("FAILED", 0)
    testing.run(one_step())
    assert written() == [*range(10)]


def test_rows_count_their_execution_and_an_outcome_counts_the_instance():
    job = one_step(writer=failing(write, 1, 7), skip=Skip(Boom))
    crash(job)
    (row,) = testing.run(job).steps
    assert (row.read_count, row.write_count, row.write_skip_count) == (7, 6, 1)
    total = outcome()
    assert (total.read_count, total.write_count, total.write_skip_count) == (10, 8, 2)


def swallow_through_the_orm():
    with suppress(DatabaseError):
        Row.objects.create(number=None)


def swallow_through_a_cursor():
    with suppress(DatabaseError), connection.cursor() as cursor:
        cursor.execute("SELECT 1 / 0")


@commits
@pytest.mark.parametrize(
    "swallow",
    [
        swallow_through_the_orm,
        pytest.param(swallow_through_a_cursor, marks=pytest.mark.db("postgresql")),
    ],
)
def test_a_swallowed_database_error_fails_the_chunk(swallow):
    def spoil(given):
        if given in (4, [3, 4, 5]):
            swallow()
        return given

    for options in (
        {"writer": [write, spoil]},
        {"writer": [write, spoil], "skip": Skip(Exception)},
        {"processor": spoil, "skip": Skip(Exception)},
    ):
        assert "TransactionBroken" in one_step(**options).run().reason
        assert (written(), outcome().write_count) == ([0, 1, 2], 3)


def test_an_iterator_that_raised_is_not_taken_for_finished():
    def numbers():
        yield from range(4)
        boom()

    with pytest.raises(Boom):
        testing.run(one_step(reader=numbers(), skip=Skip(Boom)))
    assert (outcome().status, written()) == ("FAILED", [0, 1, 2])


class DownAtOnce(Counting):
    def read(self, position):
        boom()


class DownLazily(Counting):
    def read(self, position):
        yield boom()


@pytest.mark.parametrize("reader", [DownAtOnce, DownLazily])
def test_a_reader_that_cannot_open_does_not_move_the_checkpoint(reader):
    crash(one_step(reader=Counting(10)))
    with pytest.raises(Boom):
        testing.run(one_step(reader=reader(10), skip=Skip(Boom), chunk_size=1))
    testing.run(one_step(reader=Counting(10)))
    assert (written(), outcome().skip_count) == ([*range(10)], 0)


def export(directory):
    @batch_job
    def job(run):
        run.chunks(
            "export",
            reader=({"number": n, "amount": -1 if n == 4 else n} for n in range(10)),
            writer=[
                CsvWriter(directory / "rows.csv"),
                ModelWriter(Strict),
                JsonLinesWriter(directory / "rows.jsonl"),
            ],
            chunk_size=3,
            skip=Skip(DatabaseError),
        )

    return job


def files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@commits
@pytest.mark.parametrize("method", ["position", "publish"])
def test_several_writers_end_as_after_a_clean_run(tmp_path, monkeypatch, method):
    export(tmp_path / "clean").run()
    clean, numbers = files(tmp_path / "clean"), [0, 1, 2, 3, 5, 6, 7, 8, 9]
    assert clean["rows.csv"].split() == [b"number,amount", *(b"%d,%d" % (n, n) for n in numbers)]
    Strict.objects.all().delete()

    job = export(tmp_path / "crashed")
    crash(job)
    assert not files(tmp_path / "crashed").keys() & clean.keys()
    with monkeypatch.context() as patch:
        # The files have by then got more than the database has committed.
        original = getattr(JsonLinesWriter, method)
        patch.setattr(JsonLinesWriter, method, lambda self: die(original(self)))
        assert job.run().status == "FAILED"
    assert job.run().status == "COMPLETED"
    assert files(tmp_path / "crashed") == clean
    assert sorted(Strict.objects.values_list("number", flat=True)) == numbers


def test_a_file_writer_cannot_join_a_step_halfway(tmp_path):
    crash(one_step())
    with pytest.raises(exceptions.OutputError, match="0 output files"):
        testing.run(one_step(writer=[write, JsonLinesWriter(tmp_path / "late.jsonl")]))


def test_each_writer_gets_the_items_whole():
    def take_apart(rows):
        write([row.pop("number") for row in rows])

    testing.run(one_step(reader=[{"number": 1}], writer=[take_apart, take_apart]))
    assert written() == [1, 1]
