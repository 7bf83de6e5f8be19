"""`run.chunks(atomic=True)`, and a `chunk_size` that memory cannot hold."""

import gc
import time
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.db import connection

from batchmeta import Skip, batch_job, exceptions, operations, partition, testing
from batchmeta.engine.chunks import atomic, memory
from batchmeta.engine.chunks.piece import Piece
from batchmeta.readers import CsvReader
from batchmeta.reports import statuses as shown
from batchmeta.reports import steps
from batchmeta.repository import get_repository
from batchmeta.writers import CsvWriter, ModelWriter
from tests.engine.jobs import Boom, failing, latest, one_step, outcome, same, write, written
from tests.engine.test_contention import contended
from tests.schema.scratch import Scratch
from tests.support.processes import wait_until
from tests.support.queue import elsewhere, finished, statuses
from tests.testapp import jobs
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db
commits = pytest.mark.django_db(transaction=True)


@pytest.fixture
def file(tmp_path):
    def of(*lines):
        (path := tmp_path / "in.csv").write_text("\n".join(map(str, ["number", *lines])))
        return path

    return of


def importing(path, **options):
    @batch_job
    def job(run):
        given = {"writer": ModelWriter(Strict), "chunk_size": 3, **options}
        run.chunks("load", reader=CsvReader(path), atomic=True, **given)

    return job


@partition
def atomic_share(run, path: str):
    run.chunks("rows", reader=CsvReader(path), writer=ModelWriter(Strict), atomic=True)


def failure(job):
    with pytest.raises((exceptions.BatchError, Boom)) as failed:
        testing.run(job)
    return failed.value


def stored():
    return list(Strict.objects.order_by("pk").values_list("number", flat=True))


@commits
def test_nobody_sees_a_row_before_all_have_committed():
    seen = []
    with elsewhere() as call:

        def write_and_look(numbers):
            write(numbers)
            seen.append(call(Row.objects.count).result())

        execution = one_step(writer=write_and_look, atomic=True).run()
    assert (seen, written()) == ([0, 0, 0, 0], [*range(10)])
    assert (execution.totals.commit_count, execution.totals.write_count) == (1, 10)


def test_every_bad_row_is_listed_and_none_is_written(file):
    job = importing(file(1, "x", 3, 4, "5,5", 6, 1, 8, "y"))
    error = failure(job)
    assert isinstance(error, exceptions.BadItems)
    assert str(error).startswith("Nothing was written, because 4 of 9 rows failed. ")
    assert "at line 3 of" in str(error)
    assert (stored(), [skip.line for skip in outcome().skips]) == ([], [3, 6, 8, 10])
    counted = {name: count for name, count in outcome().counts().items() if count}
    assert counted == {
        "read_count": 3,
        "write_skip_count": 3,
        "read_skip_count": 1,
        "rollback_count": 1,
    }
    assert outcome().created_count == 0


def test_a_restart_begins_at_the_top_and_forgets_the_bad_rows(file):
    job = importing(file(1, "x", 3, "y"), skip=Skip(ValidationError, limit=1))
    assert "2 of 4 rows failed, of which 1 may be skipped" in str(failure(job))
    file(1, 2, "z", "y", 5)
    failure(job)
    assert (stored(), [skip.line for skip in outcome().skips]) == ([], [4, 5])
    file(1, 2, 3, "y", 5)
    testing.run(job)
    assert (stored(), [skip.line for skip in outcome().skips]) == ([1, 2, 3, 5], [5])
    assert (outcome().read_count, outcome().write_count, outcome().commit_count) == (5, 4, 1)


def test_a_partition_that_starts_again_forgets_its_bad_rows(file):
    path = str(file(1, "x"))

    @batch_job
    def job(run):
        run.partitions("load", atomic_share, [{"path": path}])

    failure(job)
    assert outcome().skip_count == 1
    file(1, 2)
    testing.run(job)
    assert (stored(), outcome().skip_count, outcome().read_count) == ([1, 2], 0, 2)


def test_more_bad_rows_than_one_statement_takes_are_all_kept(file):
    failure(importing(file(*["x"] * 2000), chunk_size=None))
    assert [skip.line for skip in outcome().skips] == [*range(2, 2002)]


@commits
def test_another_error_rolls_back_at_once_with_the_context_and_the_file(tmp_path):
    read, path = [], tmp_path / "out.csv"
    breaks = failing(same, 7, times=1)

    @batch_job
    def job(run):
        def process(number):
            read.append(number)
            run.context["sum"] = run.context.get("sum", 0) + number
            return {"number": breaks(number)}

        writers = [ModelWriter(Row), CsvWriter(path)]
        run.chunks(
            "load", reader=range(20), processor=process, writer=writers, chunk_size=3, atomic=True
        )

    assert "Boom: bad item (at record 8)" in job.run().exit_message
    assert (written(), max(read), latest().context, path.exists()) == ([], 7, {}, False)
    assert job.run().context == {"sum": 190}
    assert path.read_text().split() == ["number", *map(str, written())]
    assert written() == [*range(20)]


@commits
def test_contention_starts_it_again_unless_the_reader_cannot():
    execution = one_step(writer=contended(write, 3), atomic=True).run()
    assert (written(), execution.totals.rollback_count) == ([*range(10)], 1)
    Row.objects.all().delete()
    job = batch_job(name="once")(
        one_step(reader=iter(range(10)), writer=contended(write, 3), atomic=True).function
    )
    assert (job.run().status, written()) == ("FAILED", [])


@pytest.mark.db("postgresql", "mysql")
@commits
def test_a_superseded_owner_commits_nothing():
    with elsewhere() as call:

        def write_and_lose(numbers):
            write(numbers)
            if 9 in numbers:
                step = latest().steps[0]
                call(get_repository().end_step, step.id, "FAILED").result()

        one_step(writer=write_and_lose, atomic=True).run()
    assert written() == []


@pytest.mark.once
def test_written_pieces_are_let_go():
    held = []

    def count_pieces(numbers):
        if numbers[0] in (6, 57):
            gc.collect()
            held.append(sum(type(each) is Piece for each in gc.get_objects()))

    testing.run(one_step(reader=range(60), writer=count_pieces, atomic=True))
    assert held[1] <= held[0]


@pytest.mark.once
@pytest.mark.parametrize("kind", ["file", "list", "queryset", "generator"])
def test_too_many_records_are_refused_as_early_as_can_be(kind, file, monkeypatch):
    monkeypatch.setattr(atomic, "MAX_RECORDS", 2000)
    Strict.objects.bulk_create(Strict(number=n) for n in range(2100) if kind == "queryset")
    reader = {
        "file": CsvReader(file(*range(2100))),
        "list": range(2100),
        "queryset": Strict.objects.values("number"),
        "generator": iter(range(2100)),
    }[kind]
    calls = []
    error = failure(one_step(reader=reader, writer=calls.append, chunk_size=100, atomic=True))
    assert "more than 2,000 rows" in str(error)
    assert len(calls) == (20 if kind == "generator" else 0)


@pytest.mark.once
def test_a_file_that_only_looks_too_long_is_loaded(file, monkeypatch):
    monkeypatch.setattr(atomic, "MAX_RECORDS", 2000)
    testing.run(importing(file(*range(100), *range(10**8, 10**8 + 1900)), chunk_size=100))
    assert Strict.objects.count() == 2000


@pytest.mark.once
def test_a_throttle_is_refused():
    with pytest.raises(ValueError, match="throttle= cannot go with atomic=True"):
        testing.run(one_step(throttle=1, atomic=True))


@pytest.mark.db("mysql")
@commits
def test_a_statement_that_commits_is_refused():
    def write_and_truncate(numbers):
        write(numbers)
        with connection.cursor() as cursor:
            cursor.execute(f"TRUNCATE {Strict._meta.db_table}")

    assert (
        "cannot commit on the way" in one_step(writer=write_and_truncate, atomic=True).run().reason
    )
    assert written() == []


@commits
@pytest.mark.parametrize("is_business", [False, True])
def test_another_database_may_be_read_and_not_written(is_business, tmp_path, settings):
    with Scratch("other", tmp_path) as other:
        # A test case refuses to open an alias that it does not know.
        other.connection.ensure_connection = lambda: (
            other.connection.connection or other.connection.connect()
        )
        other.sql("CREATE TABLE notes (number integer)")
        settings.BATCHMETA = {"BUSINESS_DATABASES": ["default", *["other"] * is_business]}

        def write_both(numbers):
            write(numbers)
            other.sql("INSERT INTO notes VALUES (1)" if 9 in numbers else "SELECT * FROM notes")

        assert (
            "writes only to the database" in one_step(writer=write_both, atomic=True).run().reason
        )
        assert (written(), other.sql("SELECT * FROM notes")) == ([], [])
        elsewhere = one_step(writer=ModelWriter(Row, using="other"), atomic=True)
        assert "Row is in 'other'" in batch_job(name="other")(elsewhere.function).run().reason


def test_a_huge_chunk_size_is_kept_past_the_memory_bound(monkeypatch):
    monkeypatch.setattr(memory, "MAX_CHUNK_BYTES", 10_000)
    sizes = []

    def write_piece(numbers):
        sizes.append(len(numbers))
        write(numbers)

    job = one_step(reader=range(4000), writer=failing(write_piece, 2900, times=1), chunk_size=1500)
    assert isinstance(failure(job), Boom)
    assert written() == [*range(1500)]
    testing.run(job)
    assert (written(), outcome().commit_count) == ([*range(4000)], 3)
    assert max(sizes) < 400


@pytest.mark.db
@pytest.mark.slow
def test_another_process_follows_it_past_its_lease_and_stops_it(processes, points, settings):
    settings.BATCHMETA = {"LEASE_SECONDS": 1}
    points.order("go-on", "hold")
    job = jobs.load_atomically.enqueue(directory=points.directory)
    processes.worker(LEASE_SECONDS=1)
    processes.worker(LEASE_SECONDS=1)

    # At 5 ms a record, that is over two leases.
    wait_until(lambda: (job.current().progress or {}).get("done", 0) > 500)
    [step] = steps.of_execution(execution := latest(), [])
    assert step.progress.rate
    assert (written(), shown.of(job.current())) == ([], "RUNNING")
    operations.stop(execution.id)
    assert (finished(job).status, latest().status, written()) == ("CANCELLED", "STOPPED", [])

    Path(points.directory, "piece-550").unlink(missing_ok=True)
    operations.restart(execution.id)
    points.reached("piece-550")
    points.release("go-on")
    assert finished(job).status == "COMPLETED"
    assert statuses(job) == ["CANCELLED", "COMPLETED"]
    assert written() == [*range(outcome().write_count)]


@pytest.mark.db
@pytest.mark.slow
def test_a_crash_starts_it_again(processes, points):
    points.order("piece-50", "SIGKILL")
    job = jobs.load_atomically.enqueue(directory=points.directory)
    processes.worker(LEASE_SECONDS=1).finish()
    assert written() == []
    processes.worker(LEASE_SECONDS=1)
    assert finished(job).status == "COMPLETED"
    assert (written(), outcome().commit_count) == ([*range(100)], 1)


@commits
def test_a_timeout_rolls_it_back():
    def write_and_hang(numbers):
        write(numbers)
        while 9 in numbers:
            time.sleep(0.01)

    job = batch_job(name="timed", timeout=0.3)(
        one_step(writer=write_and_hang, atomic=True).function
    )
    assert "JobTimeout" in job.run().exit_message
    assert written() == []
