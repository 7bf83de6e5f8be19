"""`run.sleep` and `run.wait_for`, in one thread."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from batchmeta import Retry, Secret, WaitTimeout, batch_job, job, operations, partition, testing
from batchmeta.definitions import messages, registry
from batchmeta.exceptions import (
    CheckpointPassedBy,
    CheckpointUnusable,
    IllegalTransition,
    InsideTransaction,
    InvalidParameters,
    NotFound,
    ParametersTooLarge,
    Unsupported,
)
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.upkeep import Upkeep
from batchmeta.logs import logger
from batchmeta.models import Job, LogLine, Message, StepExecution, Wait, clock
from batchmeta.queue import alarms
from batchmeta.queue.poll import poll
from batchmeta.reports import overview
from batchmeta.reports.statuses import of as shown_status
from batchmeta.worker import inline
from tests.support.marks import not_on_contrary_site
from tests.support.queue import claim, expire, run, statuses
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db


def started(definition, **parameters):
    queued = definition.enqueue(**parameters)
    assert testing.drain() == []
    assert statuses(queued) == ["WAITING"]
    return queued.current()


def answered(queued, value=None, name="approval"):
    operations.send(queued.job_id, name, value)
    testing.drain(raise_errors=False)
    return queued.current()


def steps():
    return list(StepExecution.objects.order_by("pk").values_list("step_name", "exit_code"))


def redefine(function, name):
    registry.definitions.pop(name, None)
    return batch_job(name=name)(function)


def test_a_job_waits_with_no_lease_and_goes_on_in_the_same_attempt(refund):
    waiting = started(refund)
    assert (waiting.worker_id, waiting.lease_expires_at, Row.objects.count()) == (None, None, 0)
    assert operations.send(waiting.job_id, "approval", {"by": "finance"}).is_awaited
    [ended] = testing.drain()
    assert (ended.pk, ended.status, ended.result) == (waiting.pk, "COMPLETED", {"by": "finance"})
    assert steps() == [("approval", "COMPLETED"), ("pay", "COMPLETED")]
    assert not Wait.objects.active().exists()


def test_a_message_that_comes_before_the_wait_is_kept(refund):
    queued = refund.enqueue()
    assert not operations.send(queued.job_id, "approval", "early").is_awaited
    assert [each.result for each in testing.drain()] == ["early"]


def test_a_message_rolls_back_with_its_transaction(refund):
    waiting = started(refund)
    with transaction.atomic():
        operations.send(waiting.job_id, "approval", "regretted")
        transaction.set_rollback(True)
    assert testing.drain() == []
    assert answered(waiting, "meant").result == "meant"


def test_a_message_is_for_its_own_job_only(refund):
    first, second = started(refund, order=1), started(refund, order=2)
    answered(second)
    assert (statuses(first), statuses(second)) == (["WAITING"], ["COMPLETED"])


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_later_attempt_gets_the_first_message(refund, broken, place):
    queued = refund.enqueue()
    broken.add(place)
    operations.send(queued.job_id, "approval", "first")
    testing.drain(raise_errors=False)
    broken.clear()
    operations.retry(queued.job_id)
    assert answered(queued, "second").result == "first"
    assert statuses(queued) == ["FAILED", "COMPLETED"]


@pytest.mark.parametrize("repeatable", [False, True])
def test_a_retry_that_is_pending_takes_messages(repeatable):
    failures = [OSError()]

    @batch_job(retry=Retry(attempts=2, backoff=60), repeatable=repeatable)
    def flaky(run):
        if failures:
            raise failures.pop()
        return run.wait_for("approval")

    queued = flaky.enqueue()
    run(*claim())
    assert statuses(queued) == ["FAILED", "RETRY_PENDING"]
    assert answered(queued, 5).result == 5


def test_a_new_launch_of_the_instance_has_the_messages_and_the_deadline(refund):
    first = started(refund)
    operations.cancel(first.job_id)
    second = started(refund)
    assert second.root_job_id != first.root_job_id
    assert Wait.objects.get().waiter_id == second.pk
    operations.send(second.job_id, "approval", "kept")
    operations.cancel(second.job_id)
    assert testing.drain() == []
    refund.enqueue()
    assert [each.result for each in testing.drain()] == ["kept"]


def test_each_instance_of_a_repeatable_job_has_its_own_messages():
    @batch_job
    def nightly(run):
        return run.wait_for("approval")

    first = started(nightly)
    operations.send(first.job_id, "approval", 1)
    assert answered(first, 2).result == 1
    assert answered(started(nightly), 3).result == 3


def test_a_worker_that_dies_after_the_wake_loses_no_message(refund):
    waiting = started(refund)
    operations.send(waiting.job_id, "approval", "yes")
    alarms.wake_due()
    expire(*claim())
    recovery.sweep()
    testing.drain()
    assert (statuses(waiting), waiting.current().result) == (["INTERRUPTED", "COMPLETED"], "yes")


# Time


def test_a_sleep_lasts_until_its_stored_deadline(nap):
    before = clock.now()
    sleeping = started(nap)
    deadline = Wait.objects.get().deadline
    assert before <= deadline - timedelta(hours=1) <= clock.now()
    assert poll().next_alarm == deadline
    assert answered(sleeping, name="cooling off").status == "WAITING"

    operations.stop(sleeping.execution_id)
    operations.restart(sleeping.execution_id)
    assert testing.drain() == []
    assert Wait.objects.get().deadline == deadline
    assert [each.result for each in testing.drain(include_delayed=True)] == ["awake"]


@not_on_contrary_site
def test_a_sleep_until_a_time():
    @batch_job
    def until(run, year: int):
        run.sleep("night", datetime(year, 1, 1, tzinfo=UTC))

    assert testing.run(until, year=2000).status == "COMPLETED"
    started(until, year=2999)
    assert Wait.objects.active().get().deadline == datetime(2999, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("until", "error"),
    [
        *((value, TypeError) for value in (None, True, "1h", date(2999, 1, 1))),
        *((value, InvalidParameters) for value in (float("nan"), 1e30, timedelta.max)),
    ],
    ids=repr,
)
def test_what_is_no_time_is_refused(until, error):
    with pytest.raises(error, match="until"):
        testing.run(batch_job(name="odd")(lambda run: run.sleep("pause", until)))


def test_a_timeout_fails_the_job_once_and_a_restart_gets_the_same_answer():
    @batch_job(retry=Retry(attempts=3, backoff=0))
    def strict(run):
        run.wait_for("approval", timeout=60)

    waiting = started(strict)
    assert not operations.send(waiting.job_id, "aproval").is_awaited
    testing.expire(waiting)
    with pytest.raises(WaitTimeout, match=r"No message 'approval' was sent by .* taken: 'aproval'"):
        testing.drain()
    assert (statuses(waiting), steps()) == (["FAILED"], [("approval", "TIMED_OUT")])
    operations.retry(waiting.job_id)
    assert answered(waiting).reason.startswith("WaitTimeout")


def test_a_late_message_goes_to_the_next_wait_though_no_worker_saw_the_deadline(broken):
    @batch_job
    def patient(run):
        try:
            return "in time", run.wait_for("approval", timeout=60)
        except WaitTimeout:
            late = run.wait_for("approval", timeout=60)
        if broken:
            raise OSError
        return "late", late

    waiting = started(patient)
    testing.expire(waiting)
    broken.add("after")
    assert not operations.send(waiting.job_id, "approval", 1).is_awaited
    testing.drain(raise_errors=False)
    broken.clear()
    operations.retry(waiting.job_id)
    assert answered(waiting, 2).result == ["late", 1]


def test_a_message_sent_in_time_counts_though_no_worker_ran_until_the_deadline(refund):
    waiting = started(refund)
    sent = operations.send(waiting.job_id, "approval", "yes")
    Wait.objects.update(deadline=sent.sent_at)
    assert [each.result for each in testing.drain()] == ["yes"]


# Loops


def test_each_wait_of_a_name_takes_the_next_message():
    @batch_job
    def votes(run):
        return [run.wait_for("vote") for _ in range(3)]

    waiting = started(votes)
    assert [operations.send(waiting.job_id, "vote", n).is_awaited for n in "ab"] == [True, False]
    assert testing.drain() == []
    assert answered(waiting, "c", "vote").result == ["a", "b", "c"]
    assert [name for name, _ in steps()] == ["vote", "vote #2", "vote #3"]


def test_a_loop_may_end_by_what_has_happened_meanwhile():
    @batch_job
    def dunning(run):
        for reminder in range(5):
            run.wait_for("payment")
            if Row.objects.exists():
                break
            run.step(f"remind {reminder}", lambda step: None)
            run.sleep("grace", 0)
        run.step("ship", lambda step: None)

    waiting = started(dunning)
    assert answered(waiting, name="payment").status == "WAITING"
    Row.objects.create(number=1)
    assert answered(waiting, name="payment").status == "COMPLETED"


def test_a_loop_whose_items_change_gives_no_item_another_s_answer():
    @batch_job
    def review(run):
        for number in [n for n in (1, 2, 3) if not Row.objects.filter(number=n).exists()]:
            if run.wait_for("approval"):
                run.step(f"pay {number}", lambda step, n=number: Row.objects.create(number=n))

    waiting = started(review)
    answered(waiting, True)
    operations.send(waiting.job_id, "approval", False)
    with pytest.raises(CheckpointPassedBy, match="was for step 'pay 1', but would now go to step"):
        testing.drain()
    assert Row.objects.get().number == 1


# Deploys


def test_a_renamed_wait_keeps_its_deadline_and_its_answer():
    def old(run):
        return [run.wait_for("ok", timeout=60), run.wait_for("ok", timeout=60)]

    def careless(run):
        return [run.wait_for("approval"), run.wait_for("approval")]

    def new(run):
        return [run.wait_for("approval", was="ok"), run.wait_for("approval", was="ok")]

    waiting = started(redefine(old, "renamed"))
    answered(waiting, 1, "ok")
    redefine(careless, "renamed")
    assert "was='ok'" in answered(waiting, 2, "ok").reason
    redefine(new, "renamed")
    operations.retry(waiting.job_id)
    assert [each.result for each in testing.drain()] == [[1, 2]]


def test_a_step_that_has_become_a_wait_has_no_answer():
    def old(run):
        run.step("approval", lambda step: None)
        run.sleep("pause", 60)

    started(redefine(old, "changed"))
    redefine(lambda run: run.wait_for("approval"), "changed")
    with pytest.raises(CheckpointUnusable, match="another kind of step"):
        testing.drain(include_delayed=True)


def test_a_wait_may_be_put_before_an_unfinished_step():
    def old(run):
        run.chunks("load", reader=range(4), writer=len, chunk_size=2)

    def new(run):
        run.wait_for("approval")
        run.chunks("load", reader=range(4), writer=len, chunk_size=2)

    queued = redefine(old, "grown").enqueue()
    with testing.crash_after(1):
        run(*claim())
    redefine(new, "grown")
    assert testing.drain() == []
    assert answered(queued).status == "COMPLETED"


# Stopping


@pytest.mark.parametrize("verb", ["stop", "cancel"])
def test_a_stop_ends_a_waiting_job_at_once(refund, verb):
    waiting = started(refund)
    getattr(operations, verb)(waiting.execution_id if verb == "stop" else waiting.job_id)
    assert (statuses(waiting), waiting.execution.status) == (["CANCELLED"], "STOPPED")
    assert poll().next_alarm is None
    with pytest.raises(IllegalTransition, match=r"is STOPPED\. Restart it, and then send"):
        operations.send(waiting.job_id, "approval")


def test_a_stop_just_before_the_wait_ends_the_job():
    @batch_job
    def stopped(run):
        try:
            run.wait_for("approval")
        finally:
            operations.stop(run.execution_id)

    stopped.enqueue()
    assert [each.status for each in testing.drain()] == ["CANCELLED"]
    assert not Wait.objects.active().exists()


@pytest.mark.parametrize("woken", [False, True])
def test_a_stop_after_the_message_keeps_it_for_the_restart(refund, woken):
    waiting = started(refund)
    operations.send(waiting.job_id, "approval", "yes")
    if woken:
        alarms.wake_due()
    operations.stop(waiting.execution_id)
    assert testing.drain() == []
    operations.restart(waiting.execution_id)
    assert [each.result for each in testing.drain()] == ["yes"]


def test_child_jobs_wait_and_are_stopped_with_their_parent(refund):
    @batch_job
    def refunds(run):
        run.jobs("each", refund, [{"order": 1}, {"order": 2}])

    parent = started(refunds)
    first, second = Job.objects.filter(type="refund").order_by("pk")
    answered(first)
    operations.cancel(parent.job_id)
    assert statuses(first) + statuses(second) == ["COMPLETED", "CANCELLED"]
    assert statuses(parent) == ["CANCELLED"]


# Beside the rest of the queue


def test_a_waiting_job_keeps_its_key_and_is_no_problem(refund):
    keyed = refund.using(concurrency_key="till")
    first, second = started(keyed, order=1), keyed.enqueue(order=2)
    assert (testing.drain(), statuses(second)) == ([], ["QUEUED"])
    assert list(overview.problems(overview.queue_states(), 1, timedelta(microseconds=1))) == []
    assert (recovery.sweep(), shown_status(first.current())) == (0, "WAITING")
    with pytest.raises(IllegalTransition, match="no worker to lose"):
        operations.recover(first.execution_id, force=True)
    answered(first)
    assert statuses(second) == ["WAITING"]


def test_waiting_jobs_cost_an_idle_worker_only_its_poll(refund, nap):
    started(refund), started(nap)
    with CaptureQueriesContext(connection) as sent:
        assert not Upkeep().upkeep(poll(), idle=True)
    assert len(sent) == 1


def test_a_wait_whose_job_was_deleted_is_checked_only_once(nap):
    testing.expire(started(nap))
    Job.objects.all().delete()
    assert alarms.wake_due()
    assert poll().next_alarm is None


def test_pruning_takes_waits_and_messages_only_with_their_instance(refund, broken):
    done, failed, waiting = (started(refund, order=order) for order in range(3))
    answered(done)
    broken.add("after")
    answered(failed, "kept")
    broken.clear()
    operations.prune(timedelta(seconds=-1))
    assert (Wait.objects.count(), Message.objects.count()) == (2, 1)
    operations.retry(failed.job_id)
    assert (answered(waiting, 1).result, failed.current().result) == (1, "kept")


# Where a job cannot wait


def sleeper(run):
    run.sleep("pause", 1)


def test_a_wait_inside_a_step_a_transaction_or_a_partition_is_refused(monkeypatch):
    monkeypatch.setattr(registry, "partitions", dict(registry.partitions))
    share = partition(sleeper)

    @batch_job
    def misplaced(run, where: str):
        if where == "step":
            run.step("outer", lambda step: run.wait_for("approval"))
        elif where == "partition":
            run.partitions("shares", share, [{}])
        with transaction.atomic():
            run.sleep("pause", 1)

    with pytest.raises(RuntimeError, match="'approval' cannot start inside step 'outer'"):
        testing.run(misplaced, where="step")
    with pytest.raises(RuntimeError, match="cannot have sleeps"):
        testing.run(misplaced, where="partition")
    with pytest.raises(InsideTransaction):
        testing.run(misplaced, where="atomic")
    assert not Wait.objects.exists()


def test_a_preview_passes_a_sleep_and_refuses_a_wait(nap, refund):
    assert inline.dry_run(nap.request({}))[0].status == "COMPLETED"
    assert "Leave the wait out when run.dry_run" in inline.dry_run(refund.request({}))[0].reason
    preview = refund.using(preview=True).enqueue()
    with pytest.raises(IllegalTransition, match="Only a batch job"):
        operations.send(preview.job_id, "approval")
    with pytest.raises(Unsupported, match="cannot wait for the message 'approval'"):
        testing.drain()
    assert not Wait.objects.exists()


def test_a_dry_run_gets_the_answer_that_the_instance_has(refund, broken):
    broken.add("after")
    answered(started(refund))
    broken.clear()
    assert inline.dry_run(refund.request({}))[0].status == "COMPLETED"


def test_only_a_batch_job_that_has_not_finished_takes_messages(refund):
    with pytest.raises(IllegalTransition, match="is COMPLETED"):
        operations.send(answered(started(refund)).job_id, "approval")
    with pytest.raises(IllegalTransition, match="Only a batch job"):
        operations.send(job(name="plain")(lambda: None).enqueue().job_id, "approval")
    with pytest.raises(NotFound):
        operations.send(uuid4(), "approval")


# Values

TEXT = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))
SCALARS = st.none() | st.booleans() | st.integers() | TEXT
SCALARS |= st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.once
@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner)))
def test_a_value_arrives_exactly(value):
    assert repr(messages.decode(messages.encode(value))[0]) == repr(value)


def test_the_database_changes_no_value():
    value, seen = {"z": 1e22, "a": [2**70, -0.0, "Zoë 🙂", {}], "": None}, []
    answered(
        started(batch_job(name="echo")(lambda run: seen.append(run.wait_for("x")))), value, "x"
    )
    assert repr(seen) == repr([value])


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("name", "value", "error", "reason"),
    [
        ("a", {"sum": [Decimal(1)]}, InvalidParameters, "value.sum.0: JSON cannot hold a Decimal"),
        ("a", {1}, InvalidParameters, "JSON cannot hold a set"),
        ("a", {1: 2}, InvalidParameters, "keys of a dict must be text"),
        ("a", float("inf"), InvalidParameters, "infinite"),
        ("a", "\0", InvalidParameters, "NUL"),
        ("a", "x" * 1_000_001, ParametersTooLarge, "A message may take 1,000,000 bytes"),
        ("a", circular(), ParametersTooLarge, "nested"),
        *((name, 1, InvalidParameters, "1 to 90 characters") for name in ("", "n" * 91, "\0", 5)),
    ],
    ids=map(str, range(11)),
)
def test_what_cannot_be_stored_is_refused(refund, name, value, error, reason):
    with pytest.raises(error, match=reason):
        operations.send(refund.enqueue().job_id, name, value)
    assert not Message.objects.exists()


def test_a_secret_arrives_as_one_and_is_masked():
    seen = []

    @batch_job
    def sign(run):
        seen.append(code := run.wait_for("approval")["codes"][0].get_secret_value())
        logger.getChild("test").warning("Trying %s", code)
        raise OSError(f"{code} was refused")

    failed = answered(started(sign), {"codes": [Secret("hunter2")]})
    assert (seen, failed.reason) == (["hunter2"], "OSError: ********** was refused")
    assert "Trying **********" in LogLine.objects.values_list("message", flat=True)
    assert "hunter2" not in failed.error + failed.execution.exit_message


# batchmeta.testing


def test_run_passes_sleeps_also_of_children_and_does_not_hang_at_a_wait(nap, refund):
    @batch_job
    def naps(run):
        run.jobs("each", nap, [{"seconds": 60}, {"seconds": 120}])
        run.sleep("rest", timedelta(days=1))

    assert testing.run(naps).status == "COMPLETED"
    with pytest.raises(AssertionError, match="refund waits for a message"):
        testing.run(refund)
    operations.send(Job.objects.get(type="refund").job_id, "approval")
    assert testing.run(refund).status == "COMPLETED"


def test_include_delayed_stops_at_a_wait_for_a_message(refund):
    started(refund)
    assert testing.drain(include_delayed=True) == []


def test_drain_gives_up_on_a_job_that_sleeps_for_ever():
    @batch_job
    def restless(run):
        while True:
            run.sleep("poll", 60)

    restless.enqueue()
    with pytest.raises(AssertionError, match="after 3 sleeps and waits"):
        testing.drain(include_delayed=True, limit=3)


def test_expire_needs_a_time_that_can_run_out(refund):
    with pytest.raises(AssertionError, match=r"is QUEUED.*Call drain"):
        testing.expire(refund.enqueue())
