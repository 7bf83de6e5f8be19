"""`run.jobs`, in one thread. Real workers are in `tests/worker/test_child_jobs.py`."""

import io
import time
from collections import Counter
from datetime import timedelta
from itertools import pairwise, permutations

import pytest
from django.core.management import CommandError, call_command

from batchmeta import (
    Rate,
    Retry,
    Secret,
    StepFailed,
    batch_job,
    job,
    operations,
    partition,
    signals,
    testing,
)
from batchmeta.exceptions import (
    ChildJobsFailed,
    ConcurrencyKeyActive,
    InvalidParameters,
    JobAbandoned,
    JobAlreadyRunning,
    OwnershipLost,
    Unsupported,
)
from batchmeta.lifecycle import cancel, parents, recovery
from batchmeta.lifecycle.completions import complete_many
from batchmeta.models import Child, FanOut, Job, JobExecution, JobInstance, LogLine
from batchmeta.queue import admission
from batchmeta.worker.runners import runner_for
from tests.support.queue import claim, expire, run, statuses
from tests.testapp.jobs import record, record_once, write
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db
calls, broken, seen = [], set(), []


@pytest.fixture(autouse=True)
def _fresh():
    calls.clear(), broken.clear(), seen.clear()


@pytest.fixture
def step(django_capture_on_commit_callbacks):
    """Run the next job alone, with what would follow its commit."""

    def run_next():
        [claimed] = claim(1)
        with django_capture_on_commit_callbacks(execute=True):
            return run(claimed)

    return run_next


@pytest.fixture
def square():
    @job
    def square(n: int):
        calls.append(n)
        if n in broken:
            raise ValueError(f"{n} is broken")
        return n * n

    return square


@pytest.fixture
def load():
    @batch_job
    def load(run, n: int):
        def work(step):
            calls.append(n)
            if n in broken:
                raise ValueError(f"{n} is broken")

        run.step("load", work)

    return load


def each(numbers):
    return [{"n": n} for n in numbers]


def parent_of(child, parameters, name="parent", defaults=None, **options):
    @batch_job(name=name, repeatable=False, **defaults or {})
    def parent(run):
        try:
            outcome = run.jobs("each", child, parameters, **options)
        except StepFailed as failure:
            seen.append(failure.outcome)
            raise
        run.step("after", lambda step: seen.append(outcome))

    return parent


def children(**filters):
    return Job.objects.filter(parent__isnull=False, **filters).order_by("pk")


def test_results_come_in_the_order_given_and_the_parent_goes_on_once(square, monkeypatch):
    monkeypatch.setattr("batchmeta.queue.fanout.child_jobs.PAGE", 3)
    monkeypatch.setattr("batchmeta.queue.fanout.results.PAGE", 2)
    first = parent_of(square, each(range(7))).enqueue()
    run(claim()[0])
    assert (first.current().status, first.current().worker_id) == ("WAITING", None)
    for child in reversed(claim()):
        run(child)
    testing.drain()

    [outcome] = seen
    assert calls == [6, 5, 4, 3, 2, 1, 0]
    assert list(outcome.results()) == [0, 1, 4, 9, 16, 25, 36]
    assert (outcome.completed_count, outcome.failed_count, [*outcome.failures()]) == (7, 0, [])
    assert (statuses(first), JobExecution.objects.count()) == (["COMPLETED"], 1)


@pytest.mark.parametrize("child", [record, record_once])
def test_the_last_child_wakes_the_parent_with_no_sweep(child, step):
    first = parent_of(child, [{"number": 1}, {"number": 2}]).enqueue()
    assert [(step(), first.current().status)[1] for _ in range(3)] == ["WAITING"] * 2 + ["QUEUED"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_whichever_child_ends_last_wakes_the_parent(
    order, square, step, django_capture_on_commit_callbacks
):
    first = parent_of(square, each(range(3))).enqueue()
    step()
    claimed = claim()
    for position in order:
        assert not parents.sweep()
        assert first.current().status == "WAITING"
        with django_capture_on_commit_callbacks(execute=True):
            run(claimed[position])
    assert first.current().status == "QUEUED"


def test_a_sweep_makes_up_for_a_process_that_died_after_ending_the_last_child(square):
    first = parent_of(square, each([1])).enqueue()
    run(claim()[0])
    assert not parents.sweep()
    run(claim()[0])
    assert first.current().status == "WAITING"
    assert parents.sweep()
    assert first.current().status == "QUEUED"


def test_plain_children_complete_in_bulk(
    square, step, django_assert_max_num_queries, django_capture_on_commit_callbacks
):
    first = parent_of(square, each(range(30))).enqueue()
    step()
    runners = [runner_for(claimed) for claimed in claim(30)]
    for runner in runners:
        runner.run(defer_completion=True)
    assert all(runner.unrecorded for runner in runners)
    with django_assert_max_num_queries(5) as sent, django_capture_on_commit_callbacks(execute=True):
        complete_many([runner.job for runner in runners[1:]])
    assert sum("fan_outs" in query["sql"] for query in sent) == 1
    with django_capture_on_commit_callbacks(execute=True):
        complete_many([runners[0].job])
    assert first.current().status == "QUEUED"


def test_no_children(square):
    assert testing.run(parent_of(square, [])).status == "COMPLETED"
    assert (seen[0].completed_count, list(seen[0].results())) == (0, [])


def test_children_have_their_own_options_and_inherit_labels():
    @job(queue="mail", retry=Retry(attempts=2), labels={"kind": "mail"}, concurrency_key="k{n}")
    def send(n: int, token: Secret[str]):
        calls.append(token.get_secret_value())
        if len(calls) == 1:
            raise ValueError

    parent = parent_of(send.using(priority=3), [{"n": 1, "token": "hush"}])
    parent.using(labels={"tenant": "acme", "kind": "month"}, priority=9).enqueue()
    Job.objects.update(labels={"tenant": "acme", "kind": "month", "user": "7"})
    testing.drain()

    assert calls == ["hush", "hush"]
    failed, child = children().labelled(tenant="acme")
    assert (failed.status, child.queue, child.priority) == ("FAILED", "mail", 3)
    assert child.labels == {"tenant": "acme", "kind": "mail", "user": "7"}
    assert (child.concurrency_key, "hush" in str(child.payload)) == ("k1", False)
    assert (seen[0].completed_count, seen[0].failed_count) == (1, 0)


@pytest.mark.parametrize("kind", ["square", "load"])
@pytest.mark.parametrize("max_parallel", [None, 1])
def test_a_restart_runs_only_what_did_not_complete_whatever_it_is_given(
    kind, max_parallel, request
):
    numbers = [1, 2, 3, 4]
    child = request.getfixturevalue(kind)
    parent = parent_of(child, lambda: each(numbers), max_parallel=max_parallel)
    broken.update([2, 4])
    with pytest.raises(ValueError, match="4 is broken"):
        testing.run(parent)
    assert "2 of 4 child jobs failed. child 1: " in JobExecution.objects.first().exit_message
    failures = [(f.position, f.parameters, f.status, f.error_type) for f in seen[0].failures()]
    assert failures == [(n - 1, {"n": n}, "FAILED", "builtins.ValueError") for n in (2, 4)]

    broken.clear(), calls.clear()
    numbers[:] = [9, 1]
    assert testing.run(parent).status == "COMPLETED"
    assert (calls, seen[1].completed_count) == ([2, 4], 4)
    assert list(seen[1].results()) == ([1, 4, 9, 16] if kind == "square" else [None] * 4)


@pytest.mark.parametrize(
    ("allowed", "status"), [(1, "FAILED"), (2, "COMPLETED"), (None, "COMPLETED")]
)
def test_max_failures(square, allowed, status):
    broken.update([1, 3])
    first = parent_of(square, each([1, 2, 3]), max_failures=allowed).enqueue()
    testing.drain(raise_errors=status == "COMPLETED")
    assert (first.current().status, calls) == (status, [1, 2, 3])
    assert (seen[0].completed_count, seen[0].failed_count, [*seen[0].results()]) == (1, 2, [4])


def test_drain_raises_the_error_of_a_child_that_fails_its_parent(square):
    broken.add(1)
    first = parent_of(square, each([1, 2])).enqueue()
    with pytest.raises(ValueError, match="1 is broken"):
        testing.drain()
    assert first.current().error_type.endswith(ChildJobsFailed.__name__)


def test_a_caught_failure_is_replayed_with_its_children(square):
    @batch_job
    def parent(run):
        try:
            run.jobs("first", square, each([1, 2]))
        except StepFailed as failure:
            seen.append([each.reason for each in failure.outcome.failures()])
        run.jobs("second", square, each([3]))

    broken.add(1)
    assert testing.run(parent).status == "COMPLETED"
    assert (calls, seen) == ([1, 2, 3], [["ValueError: 1 is broken"]] * 2)


def test_a_crash_in_the_fan_out_leaves_no_child(square, monkeypatch):
    monkeypatch.setattr("batchmeta.queue.fanout.child_jobs.PAGE", 2)

    def numbers():
        yield from each([1, 2, 3])
        if not seen:
            seen.append(children().count())
            raise OwnershipLost
        yield {"n": 4}

    first = parent_of(square, numbers).enqueue()
    testing.drain()
    assert (seen[0], calls, statuses(first)) == (2, [1, 2, 3, 4], ["INTERRUPTED", "COMPLETED"])


def crash_before_waiting(parent):
    """Have a parent queue its children, and lose its lease before it can wait for them."""
    first = parent.enqueue()
    [claimed] = claim()
    runner = runner_for(claimed)
    runner.record = lambda *args, **kwargs: None
    runner.run()
    expire(first)
    return first


def test_a_crash_after_the_fan_out_queues_and_retries_nothing(square):
    broken.add(1)
    first = crash_before_waiting(parent_of(square, each([1, 2, 3]), max_failures=1))
    run(claim(1)[0])
    recovery.sweep()
    testing.drain()
    assert (calls, statuses(first)) == ([1, 2, 3], ["INTERRUPTED", "COMPLETED"])
    assert (len(seen), seen[0].failed_count) == (1, 1)


def test_a_parent_that_is_cancelled_before_it_waits_takes_its_children_along(square):
    first = crash_before_waiting(parent_of(square, each([1, 2])))
    operations.cancel(first.job_id)
    assert [child.status for child in children()] == ["CANCELLED"] * 2
    assert not FanOut.objects.active()


def test_a_restart_that_overtakes_the_stop_still_retries_every_child(square):
    first = crash_before_waiting(parent_of(square, each([1, 2])))
    [running] = claim(1)
    operations.cancel(first.job_id)
    operations.retry(first.job_id)
    assert run(claim(1)[0]).status == "WAITING"
    cancel.release_unstarted([running])
    testing.drain()
    assert (first.current().status, sorted(calls)) == ("COMPLETED", [1, 2])


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ([{"n": 1}, {"n": "x"}], InvalidParameters, "n of child 1: "),
        ([{"n": 1}, 2], TypeError, "child 1 must be a dict, not int"),
        ({"n": 1}, TypeError, "one dict of parameters for each child"),
        (None, TypeError, "one dict of parameters for each child"),
    ],
)
def test_bad_parameters_queue_nothing(square, parameters, error, message, monkeypatch):
    monkeypatch.setattr("batchmeta.queue.fanout.child_jobs.PAGE", 1)
    with pytest.raises(error, match=message):
        testing.run(parent_of(square, parameters))
    assert (children().count(), Child.objects.count(), FanOut.objects.count()) == (0, 0, 0)


@pytest.mark.parametrize(
    "option", [{"max_parallel": 0}, {"max_parallel": 1.5}, {"max_failures": -1}]
)
def test_bad_options(square, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        testing.run(parent_of(square, [], **option))


@partition
def part_with_children(run):
    run.jobs("each", record, [])


def test_partitions_are_no_children_and_have_none():
    with pytest.raises(TypeError, match="marked @job or @batch_job"):
        testing.run(parent_of(part_with_children, [{}]))
    with pytest.raises(RuntimeError, match="cannot have child jobs"):
        testing.run(batch_job(lambda run: run.partitions("p", part_with_children, [{}])))


def test_max_parallel_holds_through_retries_and_cancels(step):
    @job(retry=Retry(attempts=2, backoff=0))
    def flaky(n: int):
        calls.append(n)
        if calls == [0]:
            raise ValueError

    first = parent_of(flaky, each(range(6)), max_parallel=2, max_failures=2).enqueue()
    step()
    for child in children()[2:4]:
        operations.cancel(child.job_id)
    under_way = []
    while first.current().status == "WAITING":
        under_way.append(children().live().exclude(gate="HELD").count())
        step()
    assert (under_way, sorted(calls)) == ([2, 2, 2, 2, 1], [0, 0, 1, 4, 5])


def test_a_turn_does_not_override_a_key_or_a_delay(square, step):
    parent_of(square.using(concurrency_key="k"), each([1, 2]), max_parallel=2).enqueue()
    parent_of(square.using(run_after=60), each([3]), "later", max_parallel=2).enqueue()
    step(), step()
    assert [claimed.payload for claimed in claim()] == [{"n": 1}]


@pytest.mark.parametrize("max_parallel", [None, 5])
@pytest.mark.parametrize(
    "limit", [{"concurrency_key": "k", "concurrency": 2}, {"rate": Rate(2, per=600)}]
)
@pytest.mark.slow
def test_children_keep_their_limits_through_a_restart(square, step, limit, max_parallel):
    child = square.using(fair_key="acme", **limit)
    first = parent_of(child, each(range(6)), max_parallel=max_parallel).enqueue()
    step()
    admission.promote_due()
    assert operations.cancel(first.job_id).status == "CANCELLED"
    operations.retry(first.job_id)
    step()
    admission.promote_due()
    admission.serve_waiting_lists("THROTTLED")
    assert children().live().filter(gate="FAIR").count() == 2
    testing.drain()
    assert sorted(calls) == list(range(6))


# Children that are there already


def test_a_complete_instance_counts_and_a_live_one_is_waited_for(load, step):
    testing.run(load, n=1), testing.run(load, n=2)
    Job.objects.filter(payload={"n": 2}).delete()
    live = load.using(run_after=60).enqueue(n=3)
    first = parent_of(load, each([1, 2, 3, 4, 4])).enqueue()
    testing.drain()
    assert (calls, first.current().status) == ([1, 2, 4], "WAITING")
    assert "2 of the 5 child jobs" in LogLine.objects.get(root_job_id=first.job_id).message

    testing.drain(include_delayed=True)
    assert (calls, live.current().parent_id) == ([1, 2, 4, 3], None)
    assert (seen[0].completed_count, list(seen[0].results())) == (5, [None] * 5)


def test_an_idempotency_key_names_a_job_that_is_shared_and_not_cancelled():
    @job(idempotency_key="once:{n}")
    def once(n: int):
        return n

    shared = once.using(run_after=60).enqueue(n=1)
    first = parent_of(once, each([1, 2])).enqueue()
    run(claim()[0])
    assert operations.cancel(first.job_id).status == "CANCELLED"
    assert shared.current().status == "QUEUED"
    operations.retry(first.job_id)
    testing.drain(include_delayed=True)
    assert list(seen[0].results()) == [1, 2]


@pytest.mark.parametrize("finished", [True, False])
def test_a_restart_follows_a_child_instance_that_somebody_else_took_up(load, finished):
    broken.add(1)
    first = parent_of(load, each([1])).enqueue()
    testing.drain(raise_errors=False)
    broken.clear()
    load.using(run_after=60).enqueue(n=1)
    testing.drain(include_delayed=finished)
    operations.retry(first.job_id)
    testing.drain()
    testing.drain(include_delayed=True)
    assert (first.current().status, calls) == ("COMPLETED", [1, 1])


def test_an_abandoned_instance_is_refused(load):
    broken.add(1)
    load.enqueue(n=1)
    operations.abandon(testing.drain(raise_errors=False)[0].execution_id)
    with pytest.raises(JobAbandoned):
        testing.run(parent_of(load, each([2, 1])))
    assert not children()


def test_a_child_that_would_wait_for_ever_is_refused(square):
    @batch_job
    def circle(run, n: int):
        run.jobs("next", circle, each([(n + 1) % 2]))

    with pytest.raises(JobAlreadyRunning, match="would wait for itself"):
        testing.run(circle, n=0)
    keyed = {"concurrency_key": "k"}
    with pytest.raises(ConcurrencyKeyActive, match="holds while it waits"):
        testing.run(parent_of(square.using(**keyed), each([1]), defaults=keyed))


# Operators


def test_an_operator_retries_one_child(square, step):
    broken.update([1, 2])
    first = parent_of(square, each([1, 2]), max_failures=1).enqueue()
    _, one, two = step(), step(), step()
    assert first.current().status == "QUEUED"
    broken.clear()
    operations.retry(one.job_id)
    assert step().status == "WAITING"
    testing.drain()
    assert (first.current().status, calls) == ("COMPLETED", [1, 2, 1])

    operations.retry(two.job_id)
    testing.drain()
    assert calls == [1, 2, 1, 2]
    assert ([*seen[0].results()], [f.position for f in seen[0].failures()]) == ([1], [1])


@partition
def leaf_part(run, number: int):
    run.step("write", lambda step: write([number]))


@pytest.fixture
def tree():
    @batch_job
    def branch(run, n: int):
        run.jobs("leaves", record, ({"number": 10 * n + i} for i in range(2)))
        run.partitions("parts", leaf_part, [{"number": 10 * n + 2}])

    return parent_of(branch, each([1, 2]))


def numbers():
    return sorted(Row.objects.values_list("number", flat=True))


@pytest.mark.parametrize("steps", [1, 2, 4, 8, 10, 13])
@pytest.mark.slow
def test_a_stop_at_any_moment_reaches_the_whole_tree_and_a_restart_finishes_it(tree, step, steps):
    first = tree.enqueue()
    for _ in range(steps):
        step()
    assert operations.stop(first.current().execution_id).status == "STOPPED"
    assert not Job.objects.live()
    assert set(JobExecution.objects.values_list("status", flat=True)) <= {"STOPPED", "COMPLETED"}

    operations.restart(first.current().execution_id)
    testing.drain()
    assert (numbers(), len(seen)) == ([10, 11, 12, 20, 21, 22], 1)


def test_a_cancel_waits_for_running_children_and_passes_keys_on(square, step, monkeypatch):
    monkeypatch.setattr(cancel, "CANCELS_IN_BULK", 2)
    first = parent_of(square.using(concurrency_key="k"), each(range(7)), max_parallel=4).enqueue()
    step()
    [running] = claim()
    outsider = square.using(concurrency_key="k").enqueue(n=99)
    assert operations.cancel(first.job_id).status == "WAITING"
    assert Counter(child.status for child in children()) == {"CANCELLED": 6, "CANCEL_REQUESTED": 1}
    assert children().last().reason.endswith("Its parent was stopped.")
    run(running)
    testing.drain()
    assert (first.current().status, outsider.current().status) == ("CANCELLED", "COMPLETED")


def test_cancelled_children_send_their_signal(square, step, django_capture_on_commit_callbacks):
    def note(job, **kwargs):
        seen.append(job.type)

    first = parent_of(square, each([1, 2])).enqueue()
    step()
    signals.lineage_finished.connect(note)
    try:
        with django_capture_on_commit_callbacks(execute=True):
            operations.cancel(first.job_id)
    finally:
        signals.lineage_finished.disconnect(note)
    assert seen == ["square", "square", "parent"]


@pytest.mark.parametrize("kind", ["square", "load"])
def test_pruning_keeps_children_until_their_parent_goes(kind, request, step):
    def prune():
        operations.prune(older_than=timedelta())

    child = request.getfixturevalue(kind)
    broken.add(2)
    first = parent_of(child, each([1, 2])).enqueue()
    step(), step()
    prune()
    testing.drain(raise_errors=False)
    prune()
    broken.clear()
    operations.retry(first.job_id)
    testing.drain()
    assert (calls, seen[-1].completed_count) == ([1, 2, 2], 2)

    Job.objects.update(completion_time=first.queued_at - timedelta(days=1))
    JobExecution.objects.update(end_time=first.queued_at - timedelta(days=1))
    foreseen = operations.prune(older_than=timedelta(), dry_run=True)
    assert (foreseen, foreseen.lineages) == (operations.prune(older_than=timedelta()), 3)
    assert [model.objects.count() for model in (Job, JobInstance, Child, FanOut)] == [0] * 4


# In the calling thread


@pytest.mark.django_db(transaction=True)
def test_run_works_through_the_whole_tree_and_no_other_job(tree):
    other = record.enqueue(number=99)
    assert tree.run().status == "COMPLETED"
    assert (numbers(), other.current().status) == ([10, 11, 12, 20, 21, 22], "QUEUED")


@pytest.mark.django_db(transaction=True)
def test_batch_run_takes_keyed_held_and_shared_children(load):
    load.enqueue(n=2)
    parent_of(load.using(concurrency_key="k"), each([1, 2, 3]), max_parallel=2)
    call_command("batch", "run", "parent", stdout=io.StringIO())
    assert (sorted(calls), seen[0].completed_count) == ([1, 2, 3], 3)


@pytest.mark.django_db(transaction=True)
def test_run_keeps_the_rate_of_children():
    @job(rate=Rate(1, per=0.3))
    def ping(n: int):
        calls.append(time.monotonic())

    assert parent_of(ping, each([1, 2, 3])).run().status == "COMPLETED"
    assert min(later - earlier for earlier, later in pairwise(calls)) > 0.25


def test_a_dry_run_checks_the_parameters_and_runs_no_child(square):
    given = each([1])
    parent_of(square, given)
    call_command("batch", "run", "parent", "--dry-run", stdout=io.StringIO())
    assert (calls, seen[0].exit_code, [*seen[0].results()]) == ([], "NOOP", [])
    assert not Job.objects.exists()

    given.append({"n": "x"})
    with pytest.raises(CommandError, match="n of child 1"):
        call_command("batch", "run", "parent", "--dry-run", stdout=io.StringIO())


def test_without_the_queue_child_jobs_are_refused(square, settings, monkeypatch):
    from batchmeta.repository.memory import MemoryRepository, Store

    monkeypatch.setattr(MemoryRepository, "shared", Store())
    settings.BATCHMETA = {"REPOSITORY": "batchmeta.repository.memory.MemoryRepository"}
    with pytest.raises(Unsupported, match="Child jobs need the queue"):
        testing.run(parent_of(square, each([1])))
