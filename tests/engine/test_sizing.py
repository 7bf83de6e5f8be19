"""Chunks that size themselves. Only the items move the clock."""

from itertools import pairwise
from statistics import median
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.db import OperationalError

from batchmeta import Skip, batch_job, operations
from batchmeta.databases.transactions import Transactions
from batchmeta.engine.chunks import feed, memory, reader
from batchmeta.engine.chunks.sizing import ChunkSizer
from batchmeta.exceptions import ReadError
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter, ModelWriter
from tests.engine.jobs import Boom, Counting, nothing, outcome, written
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr(feed, "time", clock)
    monkeypatch.setattr(reader, "time", clock)
    return clock


@pytest.fixture
def sizes(listen):
    """Gives the records of each chunk that has committed."""
    done = [0]
    listen("after_chunk", lambda step, **rest: done.append(step.outcome.record_count))
    return lambda: [after - before for before, after in pairwise(done)]


@pytest.fixture(params=["a file", "an iterable"])
def source(request, tmp_path):
    def of(numbers):
        if request.param == "an iterable":
            return [{"number": str(number)} for number in numbers]
        (path := tmp_path / "in.csv").write_text("\n".join(map(str, ["number", *numbers])))
        return CsvReader(path)

    return of


def loading(**options):
    @batch_job
    def job(run):
        run.chunks("load", **{"writer": ModelWriter(Row), **options})

    return job


def settle(sizer, seconds_for, chunks=12):
    """Run some chunks, and return the usual size of the last few."""
    sizes = []
    for _ in range(chunks):
        sizer.note(sizer.size, seconds_for(sizer.size))
        sizes.append(sizer.size)
    return median(sizes[-5:])


@pytest.mark.once
@pytest.mark.parametrize(
    ("fixed", "each", "size"),
    [
        (0, 1e-7, 100_000),
        (0.005, 1e-5, 24_000),
        (0, 0.0004, 1000),
        (0, 0.01, 25),
        (0, 3, 1),
        (0.3, 1e-6, 1000),
        (2, 1e-4, 1000),
    ],
)
def test_the_size_settles_whatever_came_before(fixed, each, size):
    for before in (None, lambda n: 10, lambda n: n * 1e-6, lambda n: n * 0.1):
        sizer = ChunkSizer()
        if before:
            settle(sizer, before, chunks=3)
        assert settle(sizer, lambda n: fixed + n * each, 30) == pytest.approx(size, rel=0.05)


@pytest.mark.once
def test_a_slow_chunk_shrinks_the_next_at_once():
    settle(sizer := ChunkSizer(), lambda n: n * 1e-5)
    assert settle(sizer, lambda n: n / 256, chunks=1) == 64


def test_quick_chunks_grow(source, sizes):
    execution = loading(reader=source(range(22_000))).run()
    assert sizes() == [1000, 4000, 16_000, 1000]
    assert (execution.totals.commit_count, execution.totals.created_count) == (4, 22_000)
    assert written() == [*range(22_000)]


@pytest.mark.once
@pytest.mark.parametrize(
    "options",
    [{"writer": nothing}, {"throttle": nothing}, {"chunk_size": 1000}],
    ids=min,
)
def test_some_steps_stay_at_a_thousand(options, source, sizes):
    loading(reader=source(range(3500)), **options).run()
    assert sizes() == [1000, 1000, 1000, 500]


def test_rows_that_are_written_back_stay_at_a_thousand(sizes):
    Row.objects.bulk_create(Row(number=n) for n in range(2500))
    writer = ModelWriter(Row, update_fields=["number"])
    loading(reader=Row.objects.values("id", "number"), writer=writer).run()
    assert sizes() == [1000, 1000, 500]


@pytest.mark.once
def test_a_growing_chunk_keeps_to_the_memory_bound(source, sizes, monkeypatch):
    monkeypatch.setattr(memory, "MAX_CHUNK_BYTES", 200_000)
    loading(reader=source(range(12_000))).run()
    assert sum(sizes()) == 12_000
    assert max(sizes()) < 5000


def test_a_large_chunk_ends_early_when_its_items_turn_slow(source, sizes, clock):
    seen = []

    def process(item):
        seen.append(number := int(item["number"]))
        clock.now += 1 / 256 if 7000 <= number < 8200 else 0
        return item

    loading(reader=source(range(12_000)), processor=process).run()
    assert sizes()[:3] == [1000, 4000, 3000]
    assert sizes()[3] <= 1000
    assert seen == written() == [*range(12_000)]


def test_a_restart_begins_with_what_was_read_and_left(source, clock, listen):
    def process(item):
        clock.now += item["number"] == "2500"
        if item["number"] == "1x":
            raise ValidationError("no")
        return item

    def stop(run, step, **rest):
        if step.outcome.commit_count == 2:
            operations.stop(run.execution_id)

    listen("after_chunk", stop)
    numbers = [*range(3500), "1x", *range(3500, 6000)]
    job = loading(reader=source(numbers), processor=process, skip=Skip(ValidationError, limit=1))
    assert (job.run().status, written()) == ("STOPPED", [*range(3000)])
    assert (job.run().status, written()) == ("COMPLETED", [*range(6000)])
    assert outcome().skip_count == 1


@pytest.mark.once
def test_a_slow_reader_ends_a_large_chunk_of_an_export(tmp_path, sizes, clock):
    def numbers():
        for number in range(9000):
            clock.now += number == 6500
            yield {"number": number}

    loading(reader=numbers(), writer=CsvWriter(path := tmp_path / "out.csv")).run()
    assert sizes()[:3] == [1000, 4000, 1501]
    assert path.read_text().split() == ["number", *map(str, range(9000))]


@pytest.mark.once
def test_a_context_that_the_reader_keeps_is_never_ahead_of_the_position(clock, listen):
    noted = []
    listen("after_chunk", lambda step, **rest: noted.append(step.outcome))

    def slow(item):
        clock.now += item["number"] == 1500
        return item

    @batch_job
    def job(run):
        def numbers():
            for number in range(7000):
                if number >= 1000:
                    run.current_step.context["read"] = number + 1
                yield {"number": number}

        run.chunks("load", reader=numbers(), processor=slow, writer=ModelWriter(Row))

    job.run()
    assert [each.context["read"] for each in noted[1:]] == [each.read_count for each in noted[1:]]
    assert len(noted) > 3


def test_bad_rows_in_later_pieces_cost_no_other_row(tmp_path):
    bad = {1200: "x", 2500: "1,2", 4999: "y", 11_000: "z"}
    lines = [bad.get(number, number) for number in range(12_000)]
    (path := tmp_path / "in.csv").write_text("\n".join(map(str, ["number", *lines])))
    loading(reader=CsvReader(path), skip=Skip(ValidationError, ReadError, limit=4)).run()
    assert written() == [number for number in range(12_000) if number not in bad]
    assert [skip.line - 2 for skip in outcome().skips] == [*bad]


def test_contention_in_a_later_piece_repeats_the_chunk(source, tmp_path, monkeypatch):
    monkeypatch.setattr(Transactions, "is_contention", lambda _, e: isinstance(e, OperationalError))
    errors = [OperationalError("deadlock")]

    def process(item):
        if item["number"] == "1500":
            raise Boom
        if item["number"] == "3500" and errors:
            raise errors.pop()
        return item

    writers = [ModelWriter(Row), CsvWriter(path := tmp_path / "out.csv")]
    skip = Skip(Boom, limit=1)
    loading(reader=source(range(6000)), processor=process, writer=writers, skip=skip).run()
    expected = [number for number in range(6000) if number != 1500]
    assert (written(), errors, outcome().skip_count) == (expected, [], 1)
    assert path.read_text().split() == ["number", *map(str, expected)]


def test_contention_in_a_later_read_loses_no_record(monkeypatch):
    monkeypatch.setattr(Transactions, "is_contention", lambda _, e: isinstance(e, OperationalError))
    numbers = Counting(6000, bad=[3100], faults={3500: [OperationalError("deadlock")]})
    loading(reader=numbers, processor=lambda n: {"number": n}, skip=Skip(Boom, limit=1)).run()
    assert written() == [number for number in range(6000) if number != 3100]
