"""`concurrency=N`: a key with several slots."""

import pytest
from django.db import IntegrityError, transaction

from batchmeta import batch_job, job, operations
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import ConcurrencyKeyActive, InvalidParameters
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.completions import complete_many
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job
from batchmeta.queue import admission
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, expire, numbers, run, someone_is_blocked
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db, pytest.mark.django_db]
three = record.using(concurrency_key="k", concurrency=3)


def complete(*jobs):
    for each in jobs:
        each.result = None
    complete_many(jobs)


def test_three_run_and_each_that_ends_lets_one_more_in():
    three.enqueue_many({"number": n} for n in range(7))
    first, second, third = claim()
    assert numbers([first, second, third]) == [0, 1, 2]
    assert claim() == []
    run(second)
    assert numbers(claim()) == [3]
    complete(first, third)
    assert numbers(claim()) == [4, 5]
    assert sorted(Job.objects.holding("k").values_list("slot", flat=True)) == [0, 1, 2]


@pytest.mark.parametrize("gate", ["OPEN", "FAIR", "THROTTLED"])
def test_the_database_itself_refuses_a_second_holder_of_a_slot(gate):
    *_, last = three.enqueue_many([{"number": 1}] * 4)
    claim()
    for slot in range(3):
        with pytest.raises(IntegrityError), transaction.atomic():
            Job.objects.filter(pk=last.pk).update(gate=gate, slot=slot)


def test_a_dead_workers_slot_goes_to_the_next_attempt_and_then_to_the_line():
    three.enqueue_many({"number": n} for n in range(4))
    _, dead, _ = claim()
    expire(dead)
    recovery.sweep()
    assert dead.current().slot == 1
    operations.cancel(dead.job_id)
    assert numbers(claim()) == [3]


def test_the_lowest_limit_applies_to_a_key_whose_jobs_disagree():
    three.enqueue_many({"number": n} for n in range(2))
    three.using(concurrency=1).enqueue(number=2)
    three.enqueue_many({"number": n} for n in (3, 4))
    first, second = claim()
    run(first)
    assert claim() == []
    run(second)
    [alone] = claim()
    assert claim() == []
    run(alone)
    assert numbers(claim()) == [3, 4]


def test_without_a_key_it_limits_the_job_by_its_name():
    @job(concurrency=2)
    def export():
        pass

    assert {each.concurrency_key for each in export.enqueue_many([{}] * 3)} == {"export"}
    assert len(claim()) == 2


@pytest.mark.parametrize(
    "options",
    [
        *({"concurrency": value} for value in (0, -1, 10_001, 1.5, True, "2")),
        {"concurrency": 2, "if_active": "reject"},
    ],
)
def test_a_bad_concurrency_is_refused(options):
    with pytest.raises(InvalidParameters, match="concurrency"):
        record.using(**options)


def test_bulk_completion_passes_on_many_keys_in_a_few_statements(django_assert_max_num_queries):
    for number in range(40):
        record.using(concurrency_key=f"k{number % 20}").enqueue(number=number)
    firsts = claim(100)
    with django_assert_max_num_queries(14):
        complete(*firsts)
    assert numbers(claim(100)) == list(range(20, 40))


@pytest.mark.django_db(transaction=True)
def test_run_takes_a_free_slot_and_is_refused_without_one():
    @batch_job(concurrency_key="k", concurrency=3)
    def guarded(run, number: int):
        run.step("only", lambda step: None)

    three.enqueue_many([{"number": 1}] * 2)
    claim()
    assert guarded.run(number=1).status == "COMPLETED"
    three.enqueue(number=3)
    claim()
    with pytest.raises(ConcurrencyKeyActive):
        guarded.run(number=2)


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("limit", "expected"), [(3, [3, 4]), (2, [3])])
def test_two_holders_that_end_together_fill_the_room_that_they_leave(limit, expected):
    three.enqueue_many({"number": n} for n in range(3))
    three.using(concurrency=limit).enqueue_many({"number": n} for n in range(3, 6))
    first, second, _ = claim()
    done = AttemptOutcome(JobStatus.COMPLETED)
    with elsewhere() as start:
        with transaction.atomic():
            end_owned(first, done)
            other = start(end_owned, second, done)
            wait_until(lambda: someone_is_blocked() or other.done())
        other.result()
    assert numbers(claim()) == expected


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_a_locked_line_does_not_keep_a_completion_from_being_stored(monkeypatch):
    monkeypatch.setattr("batchmeta.lifecycle.completions.KEY_PATIENCE", 0)
    _, waiting = record.using(concurrency_key="k").enqueue_many([{"number": 1}] * 2)
    [holder] = claim()
    with transaction.atomic(), elsewhere() as start:
        Job.objects.lock_by_id(waiting.pk)
        start(complete, holder).result()
    assert holder.current().status == "COMPLETED"
    admission.serve_waiting_lists("BLOCKED")
    assert claim() == [waiting]
