import threading

import pytest
from django.db import IntegrityError, transaction

from batchmeta import Retry, batch_job, job, operations
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import ConcurrencyKeyActive
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job, clock
from batchmeta.queue import admission
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, expire, run, someone_is_blocked
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db
keyed = record.using(concurrency_key="k")


def test_one_job_has_the_key_and_the_rest_follow_by_priority_then_age():
    first = keyed.enqueue(number=0)
    free = record.using(concurrency_key="K").enqueue(number=9)
    assert claim() == [first, free]
    late, urgent = keyed.enqueue(number=1), keyed.using(priority=1).enqueue(number=2)
    assert claim() == []

    for previous, following in [(first, urgent), (urgent, late)]:
        run(previous.current())
        assert claim() == [following]


def test_the_database_itself_refuses_a_second_holder():
    keyed.enqueue_many([{"number": 1}] * 2)
    claim()
    with pytest.raises(IntegrityError), transaction.atomic():
        Job.objects.update(gate="OPEN")


def test_a_job_that_is_not_due_does_not_hold_the_key():
    @job(retry=Retry(backoff=60), concurrency_key="k")
    def fails():
        raise OSError

    keyed.using(run_after=60, priority=9).enqueue(number=1)
    failing, behind = fails.enqueue(), keyed.enqueue(number=2)
    assert claim() == [failing]
    run(failing.current())
    assert failing.current().status == "RETRY_PENDING"
    assert claim() == [behind]


def test_a_dead_job_hands_the_key_to_its_successor_and_a_cancelled_one_to_the_next():
    first, second = keyed.enqueue_many([{"number": 1}] * 2)
    expire(*claim())
    recovery.sweep()
    assert Job.objects.holding("k").get() == first.current() != first

    operations.cancel(first.job_id)
    assert claim() == [second]


def test_reject_refuses_while_the_key_has_a_waiting_or_running_job():
    strict = keyed.using(if_active="reject")
    first = keyed.using(run_after=60).enqueue(number=1)
    with pytest.raises(ConcurrencyKeyActive, match="'k'"):
        strict.enqueue(number=2)
    operations.cancel(first.job_id)

    second = strict.enqueue(number=2)
    expire(*claim())
    recovery.sweep()
    assert run(*claim()).status == "COMPLETED", "its own next attempt is no twin"
    assert second.current().attempt_number == 2


@pytest.mark.django_db(transaction=True)
def test_run_honours_the_key():
    @batch_job(concurrency_key="k")
    def guarded(run, number: int):
        run.step("only", lambda step: None)

    holder = keyed.enqueue(number=1)
    admission.promote_due()
    assert guarded.run(number=1).status == "COMPLETED", "the holder had not started"
    assert claim() == [holder]
    with pytest.raises(ConcurrencyKeyActive, match=str(holder.job_id)):
        guarded.run(number=2)
    assert not Job.objects.filter(payload__number=2).exists()


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("first", ["promote", "finish"])
def test_no_wake_up_is_lost_when_a_holder_ends_as_a_job_joins_the_line(first):
    keyed.enqueue(number=1)
    [holder] = claim()
    waiting = keyed.enqueue(number=2)
    moves = {
        "promote": admission.promote_due,
        "finish": lambda: end_owned(holder, AttemptOutcome(JobStatus.COMPLETED)),
    }

    with elsewhere() as start:
        with transaction.atomic():
            moves.pop(first)()
            second = start(*moves.values())
            wait_until(lambda: someone_is_blocked() or second.done())
        second.result()
    if first == "finish":
        admission.promote_due()  # It does not wait for a holder that is locked.
    assert Job.objects.holding("k").get() == waiting


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_two_workers_that_promote_at_once_make_one_holder():
    later = keyed.using(priority=1, run_after=3600).enqueue(number=2)
    first = keyed.enqueue(number=1)
    promoted, commit = threading.Event(), threading.Event()

    @transaction.atomic
    def promote_slowly():
        admission.promote_due()
        promoted.set()
        commit.wait(30)

    with elsewhere() as one, elsewhere() as other:
        one(promote_slowly)
        promoted.wait(30)
        Job.objects.filter(pk=later.pk).update(not_before=first.not_before)
        racing = other(admission.promote_due)
        wait_until(lambda: someone_is_blocked() or racing.done())
        commit.set()
    assert claim() == [first]
    assert Job.objects.filter(gate="BLOCKED").count() == 1


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_none_overtakes_a_job_that_another_worker_is_promoting():
    first, _ = keyed.enqueue_many([{"number": 1}, {"number": 2}])
    with transaction.atomic(), elsewhere() as other:
        Job.objects.lock_by_id(first.pk)
        assert other(admission.promote_due).result() == 0
    assert admission.promote_due() == 2
    assert claim() == [first]


@pytest.mark.db("sqlite")
def test_a_job_is_due_in_the_millisecond_in_which_it_was_enqueued(monkeypatch):
    stopped = "'2026-01-31 12:00:00.123'"
    monkeypatch.setattr(clock, "_now", lambda: [clock.Now()])  # So that it is compiled afresh.
    monkeypatch.setattr(clock.Now, "as_sqlite", lambda *_, **__: (stopped, []))
    job = keyed.enqueue(number=1)
    assert Job.objects.filter(pk=job.pk).due().exists()
