"""A message on one connection, and its job on another."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F

from batchmeta import WaitTimeout, batch_job, operations, testing
from batchmeta.databases import mysql
from batchmeta.databases.postgresql import dialect as postgresql
from batchmeta.models import Job, Message, Wait, clock
from batchmeta.operations.messages import send_once
from batchmeta.queue import alarms, messages
from batchmeta.queue.poll import poll
from batchmeta.reports import waits
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, run, someone_is_blocked, statuses
from tests.waits.test_waiting import started

# On SQLite no two transactions write at once.
pytestmark = [pytest.mark.db("postgresql", "mysql"), pytest.mark.django_db(transaction=True)]


@pytest.fixture
def there():
    """Calls a function on another connection, and returns its result."""
    with elsewhere() as submit:
        yield lambda *call: submit(*call).result(30)


@contextmanager
def sending(job, value="yes", *, commits=True):
    with transaction.atomic():
        yield operations.send(job.job_id, "approval", value)
        transaction.set_rollback(not commits)


def reach_deadline():
    now = clock.now()
    Wait.objects.update(deadline=now, check_at=now)


def drain():
    return testing.drain(raise_errors=False)


def test_a_message_that_commits_after_the_wait_has_begun(refund, there):
    queued = refund.enqueue()
    with sending(queued):
        assert (there(drain), statuses(queued)) == ([], ["WAITING"])
    assert [each.result for each in drain()] == ["yes"]


def test_a_message_that_is_checked_while_the_wait_is_being_stored(refund, there, monkeypatch):
    queued, set_for = refund.enqueue(), alarms.set_for

    def overtaken(*arguments):
        set_for(*arguments)
        there(operations.send, queued.job_id, "approval", "yes")
        assert there(alarms.wake_due)

    monkeypatch.setattr(alarms, "set_for", overtaken)
    assert run(*claim()).status == "WAITING"
    assert Message.objects.get().check_at is None
    assert [each.result for each in drain()] == ["yes"]


def test_a_message_for_a_locked_job_is_checked_again_and_holds_up_no_other(refund, there):
    first, second = started(refund, order=1), started(refund, order=2)
    for each in (first, second):
        operations.send(each.job_id, "approval")
    with transaction.atomic():
        Job.objects.lock_by_id(first.pk)
        assert [each.pk for each in there(drain)] == [second.pk]
    assert [each.pk for each in drain()] == [first.pk]


@pytest.mark.parametrize("commits", [True, False])
@pytest.mark.parametrize("sent_first", [True, False])
def test_the_deadline_waits_for_a_sender_that_was_in_time(refund, there, commits, sent_first):
    queued = refund.enqueue() if sent_first else started(refund)
    with sending(queued, commits=commits):
        there(drain)
        there(reach_deadline)
        there(alarms.wake_due)
        assert there(lambda: run(*claim())).status == "WAITING"
    wait_until(drain)
    ended = queued.current()
    assert ended.result == "yes" if commits else ended.reason.startswith("WaitTimeout")
    assert ended.attempt_number == 1


def test_a_sender_that_commits_while_the_deadline_waits_for_it(refund, there):
    waiting = started(refund)
    with sending(waiting):
        there(reach_deadline)
        assert there(drain) == []
    assert [each.result for each in drain()] == ["yes"]


@pytest.mark.parametrize("commits", [True, False])
def test_jobs_are_not_run_again_while_their_sender_is_open(there, commits):
    calls = []

    @batch_job
    def counted(run, order: int):
        calls.append(order)
        return run.wait_for("approval", timeout=60)

    def look_again():
        Wait.objects.update(check_at=F("deadline") + timedelta(milliseconds=1))
        return wait_until(alarms.wake_due) and drain()

    jobs = [started(counted, order=order) for order in range(8)]
    with transaction.atomic():
        for each in jobs:
            operations.send(each.job_id, "approval", "yes")
        there(reach_deadline)
        assert there(drain) == []
        calls.clear()
        assert (there(look_again), calls) == ([], [])
        assert "is still open" in there(lambda: waits.describe(Wait.objects.active().last()))
        assert there(Wait.objects.active().count) == 8
        transaction.set_rollback(not commits)
    assert [each.status for each in look_again()] == ["COMPLETED" if commits else "FAILED"] * 8


def test_looking_for_a_sender_does_not_wait_for_it(refund, there, monkeypatch):
    # With these, a look that waited for the lock would outlast `there`.
    monkeypatch.setattr(postgresql, "LOCK_TIMEOUT", "SET LOCAL lock_timeout = '40s'")
    monkeypatch.setattr(mysql, "BOOKKEEPING", mysql.BOOKKEEPING.replace("= 1,", "= 40,"))
    with sending(waiting := started(refund)):
        assert there(messages.is_on_its_way, waiting.root_job_id, "approval")
        assert not there(messages.is_on_its_way, waiting.root_job_id, "other")
    assert not messages.is_on_its_way(waiting.root_job_id, "approval")


def test_a_sender_behind_a_late_message_holds_up_no_timeout(refund, there):
    testing.expire(waiting := started(refund))
    operations.send(waiting.job_id, "approval", "late")
    with sending(waiting, "later"):
        assert [each.status for each in there(drain)] == ["FAILED"]


def test_a_message_that_comes_while_the_timeout_is_stored_changes_no_answer(there, monkeypatch):
    is_on_its_way = messages.is_on_its_way

    @batch_job
    def twice(run):
        try:
            return ["in time", run.wait_for("approval", timeout=60)]
        except WaitTimeout:
            return ["late", run.wait_for("approval")]

    def overtaken(*arguments):
        found = is_on_its_way(*arguments)
        there(operations.send, waiting.job_id, "approval", 1)
        return found

    testing.expire(waiting := started(twice))
    monkeypatch.setattr(messages, "is_on_its_way", overtaken)
    assert [each.result for each in drain()] == [["late", 1]]


def test_an_open_sender_holds_up_no_stop_and_the_restart_gets_its_message(refund, there):
    waiting = started(refund)
    with sending(waiting):
        assert there(operations.cancel, waiting.job_id).status == "CANCELLED"
        there(operations.retry, waiting.job_id)
        assert there(drain) == []
    assert [each.result for each in drain()] == ["yes"]


def test_an_open_stop_holds_up_no_sender(refund, there):
    waiting = started(refund)
    with transaction.atomic():
        operations.cancel(waiting.job_id)
        there(operations.send, waiting.job_id, "approval", "yes")
        assert there(drain) == []
    assert (drain(), poll().next_alarm) == ([], None)
    operations.retry(waiting.job_id)
    assert [each.result for each in drain()] == ["yes"]


def test_an_open_sender_holds_up_no_job_s_end(refund, there):
    waiting = started(refund)
    operations.send(waiting.job_id, "approval", "first")
    with sending(waiting, "second"):
        assert [each.result for each in there(drain)] == ["first"]
    assert (drain(), poll().next_alarm) == ([], None)


@pytest.mark.parametrize("commits", [True, False])
def test_two_senders_take_turns(refund, commits):
    waiting = started(refund)
    with elsewhere() as submit:
        with sending(waiting, "first", commits=commits):
            second = submit(operations.send, waiting.job_id, "approval", "second")
            wait_until(someone_is_blocked)
        assert second.result(30).is_awaited is not commits
    assert [each.result for each in drain()] == ["first" if commits else "second"]
    assert Message.objects.count() == 1 + commits


def test_a_repeat_that_overtakes_its_request_sends_nothing(refund):
    call = ("k", started(refund).job_id, "approval", "yes")
    with elsewhere() as submit:
        with transaction.atomic():
            first = send_once(*call)
            repeat = submit(send_once, *call)
            wait_until(someone_is_blocked)
        assert repeat.result(30) == first == Message.objects.get()


@pytest.mark.db("postgresql")
def test_a_sender_with_an_old_snapshot_comes_after_what_it_cannot_see(refund, there):
    waiting = started(refund)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        assert not Message.objects.exists()
        there(operations.send, waiting.job_id, "approval", "first")
        assert operations.send(waiting.job_id, "approval", "second").number == 2
    assert [each.result for each in drain()] == ["first"]
