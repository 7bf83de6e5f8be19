import csv
import io

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import IntegrityError, transaction

from batchmeta import Retry, Skip, batch_job, exceptions, testing
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from tests.engine.jobs import (
    Boom,
    Counting,
    failing,
    latest,
    one_step,
    outcome,
    same,
    write,
    written,
)
from tests.testapp.models import Parent, Row, Strict

pytestmark = pytest.mark.django_db
commits = pytest.mark.django_db(transaction=True)

BREAKS = {
    "unique": {"number": 0},
    "check": {"amount": -1},
    "not null": {"number": None},
    "foreign key": {"parent_id": 404},
}


def skips():
    return [(skip.phase, skip.line, skip.item) for skip in outcome().skips]


def thousand(broken):
    return [{"number": n} | (BREAKS[broken] if n == 617 else {}) for n in range(1000)]


@commits
@pytest.mark.parametrize("broken", BREAKS)
def test_one_bad_row_in_a_thousand_costs_about_twenty_writes(broken):
    writes = []

    def insert(rows):
        writes.append(len(rows))
        Strict.objects.bulk_create(Strict(**row) for row in rows)

    rows = thousand(broken)
    one_step(reader=rows, writer=insert, chunk_size=1000, skip=Skip(IntegrityError)).run()
    assert len(writes) <= 21
    assert skips() == [("write", 618, rows[617])]
    assert Strict.objects.count() == outcome().write_count == 999
    assert (outcome().commit_count, outcome().rollback_count) == (1, len(writes) // 2 + 1)


@pytest.mark.parametrize("broken", BREAKS)
def test_the_model_writer_finds_it_too(broken):
    rows, skip = thousand(broken), Skip(IntegrityError, ValidationError)
    testing.run(one_step(reader=rows, writer=ModelWriter(Strict), chunk_size=1000, skip=skip))
    assert (skips(), Strict.objects.count()) == ([("write", 618, rows[617])], 999)


@commits
def test_without_skip_a_deferred_constraint_fails_the_chunk_at_its_commit():
    def insert(numbers):
        Strict.objects.bulk_create(
            Strict(number=n, parent_id=404 if n == 4 else None) for n in numbers
        )

    assert "IntegrityError" in one_step(writer=insert).run().reason
    assert Strict.objects.count() == outcome().write_count == 3


def test_every_phase_skips_filters_and_counts():
    job = one_step(
        reader=Counting(10, bad={0, 5}),
        processor=failing(lambda n: None if n == 8 else n * 10, 2),
        writer=failing(write, 70),
        skip=Skip(Boom),
    )
    testing.run(job)
    assert written() == [10, 30, 40, 60, 90]
    assert skips() == [("read", 1, None), ("process", 3, 2), ("read", 6, None), ("write", 8, 7)]
    assert outcome().counts() == {
        "read_count": 8,
        "write_count": 5,
        "filter_count": 1,
        "read_skip_count": 2,
        "process_skip_count": 1,
        "write_skip_count": 1,
        "commit_count": 4,
        "rollback_count": 2,
    }
    found = outcome().skips
    assert (len(found), found[-1].error, found[1:3]) == (4, "Boom: bad item", list(found)[1:3])


def test_items_are_processed_once_if_the_processor_only_reads():
    calls = []

    def processor(number):
        calls.append(number + Parent.objects.count())
        return number

    testing.run(
        one_step(processor=failing(processor, 1), writer=failing(write, 4), skip=Skip(Boom))
    )
    assert calls == [*range(10)]


@commits
def test_a_skipped_item_leaves_nothing_that_its_processor_did():
    committed = []

    def processor(number):
        Strict.objects.create(number=number, parent_id=404 if number == 7 else None)
        transaction.on_commit(lambda: committed.append(number))
        return {"number": "five" if number == 5 else number}

    skip = Skip(Boom, IntegrityError, ValidationError)
    one_step(
        processor=failing(processor, 1), writer=ModelWriter(Row), skip=skip, chunk_size=9
    ).run()
    assert skips() == [("process", 2, 1), ("write", 6, 5), ("process", 8, 7)]
    stricts = sorted(Strict.objects.values_list("number", flat=True))
    assert written() == stricts == committed == [0, 2, 3, 4, 6, 8, 9]


def test_a_skipped_or_retried_item_leaves_nothing_in_a_context():
    @batch_job
    def job(run):
        def processor(number):
            run.context.setdefault("seen", []).append(number)
            return number

        run.chunks(
            "load",
            reader=range(6),
            processor=failing(failing(processor, 0, times=1, error=TimeoutError), 1),
            writer=failing(write, 4),
            skip=Skip(Boom),
            retry=Retry(TimeoutError),
        )

    assert testing.run(job).context["seen"] == written() == [0, 2, 3, 5]


def test_many_invalid_items_do_not_each_cost_processing_the_chunk_again():
    calls = []

    def processor(number):
        calls.append(transaction.on_commit(list))
        return {"number": number if number % 4 else "bad"}

    skip = Skip(ValidationError, limit=None)
    job = one_step(
        reader=range(256), processor=processor, writer=ModelWriter(Row), skip=skip, chunk_size=256
    )
    testing.run(job)
    assert outcome().write_count == 192
    assert len(calls) < 256 * 8


def test_an_item_is_retried_and_stored_as_it_was_read():
    def processor(row):
        row["tags"].append("touched")
        raise Boom(row["tags"])

    job = one_step(reader=[{"tags": []}], processor=processor, skip=Skip(Boom), retry=Retry(Boom))
    testing.run(job)
    assert [(s.item, s.error) for s in outcome().skips] == [({"tags": []}, "Boom: ['touched']")]


def test_a_flat_row_is_stored_as_it_was_read():
    def processor(row):
        raise Boom(row.pop("number"))

    testing.run(one_step(reader=[{"number": 1}], processor=processor, skip=Skip(Boom)))
    assert skips() == [("process", 1, {"number": 1})]


def test_the_limit_is_ten_unless_given():
    with pytest.raises(exceptions.SkipLimitExceeded, match="More than 10") as caught:
        testing.run(one_step(reader=Counting(20, bad=range(20)), skip=Skip(Boom), chunk_size=1))
    assert (type(caught.value.__cause__), outcome().skip_count) == (Boom, 10)


def test_the_limit_spans_phases_and_executions():
    def job(limit):
        skip = Skip(Boom, limit=limit)
        return one_step(reader=Counting(10, bad={1}), writer=failing(write, 4, 7), skip=skip)

    with testing.crash_after(2):
        testing.run(job(2))
    with pytest.raises(exceptions.SkipLimitExceeded):
        testing.run(job(2))
    assert (written(), outcome().skip_count) == ([0, 2, 3, 5], 2)
    testing.run(job(3))
    assert [line for _, line, _ in skips()] == [2, 5, 8]


def test_an_error_that_is_not_listed_fails_the_step_and_says_where():
    processor = failing(failing(same, 3), 4, error=KeyError)
    with pytest.raises(KeyError):
        testing.run(one_step(processor=processor, skip=Skip(Boom), retry=Retry(Boom)))
    assert latest().steps[0].reason == "KeyError: 'bad item' (at record 5)"
    assert (written(), skips()) == ([0, 1, 2], [])


@pytest.mark.parametrize("error", [exceptions.OutputError, ImproperlyConfigured])
def test_what_says_nothing_about_an_item_is_never_skipped(error):
    with pytest.raises(error):
        testing.run(one_step(writer=failing(write, 0, error=error), skip=Skip(Exception)))


@pytest.mark.parametrize("phase", ["reader", "processor", "writer"])
@pytest.mark.parametrize("failures", [2, 3])
def test_retry_counts_total_attempts(phase, failures):
    part = {
        "reader": Counting(10, faults={4: [Boom()] * failures}),
        "processor": failing(same, 4, times=failures),
        "writer": failing(write, 4, times=failures),
    }[phase]
    job = one_step(**{phase: part}, retry=Retry(Boom, attempts=3))
    if failures == 3:
        with pytest.raises(Boom):
            testing.run(job)
        assert written() == [0, 1, 2]
    testing.run(job)
    assert (written(), outcome().read_count) == ([*range(10)], 10)


def test_skipping_follows_exhausted_retries():
    calls = []
    processor = failing(lambda number: calls.append(number) or number, 1)
    job = one_step(reader=range(3), processor=processor, skip=Skip(Boom), retry=Retry(attempts=2))
    testing.run(job)
    assert (calls, written()) == ([0, 1, 1, 2], [0, 2])


def test_a_reader_that_cannot_pass_a_bad_record_has_no_read_skips():
    with pytest.raises(Boom):
        testing.run(one_step(reader=Counting(10, faults={4: [Boom()]}), skip=Skip(Boom)))
    assert outcome().skip_count == 0


def test_skips_are_exported_corrected_and_imported_again(tmp_path):
    @batch_job
    def load(run, file: str):
        skip = Skip(exceptions.ReadError, ValidationError)
        run.chunks("load", reader=CsvReader(file), writer=ModelWriter(Row), skip=skip, chunk_size=2)

    source, rejects = tmp_path / "rows.csv", tmp_path / "rejects.csv"
    source.write_text('Number,Tag\n1,a\ntwo,"=b,\nc"\n3,c,extra\n4,d\n')
    with testing.crash_after(1):
        testing.run(load, file=str(source))
    testing.run(load, file=str(source))
    outcome().skips.write_csv(rejects)

    with rejects.open(newline="") as file:
        invalid, ragged = rows = list(csv.DictReader(file))
    assert (invalid["tag"], invalid["_line"], invalid["_phase"]) == ("'=b,\nc", "3", "write")
    assert invalid["_error"].startswith("ValidationError: number: ")
    assert (ragged["_item"], ragged["_line"], ragged["_phase"]) == ("3,c,extra", "5", "read")

    invalid["number"], ragged["number"] = "2", "still wrong"
    with rejects.open("w", newline="") as file:
        csv.writer(file).writerows([invalid, *(row.values() for row in rows)])
    testing.run(load, file=str(rejects))
    assert set(Row.objects.values_list("number", "tag")) == {(1, "a"), (2, "=b,\nc"), (4, "d")}

    outcome().skips.write_csv(again := io.StringIO())
    assert again.getvalue().splitlines()[0] == ",".join(invalid)
