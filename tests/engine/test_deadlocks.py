"""Parents that wait for each other."""

import pytest
from django.db import connection

from batchmeta import Retry, batch_job, operations, testing
from batchmeta.exceptions import Deadlock
from batchmeta.lifecycle import parents
from batchmeta.models import Job
from batchmeta.queue import admission
from tests.support.queue import claim, elsewhere, run, statuses
from tests.testapp.jobs import load_part, record

pytestmark = pytest.mark.django_db


def keyed(definition, key, concurrency=1):
    return definition.using(concurrency_key=key, concurrency=concurrency)


def parent(name, child, parameters=({"number": 1},), *, retry=None, **options):
    def function(run):
        run.jobs("children", child, parameters, **options)

    return batch_job(name=name, retry=retry)(function)


def start(*definitions):
    """Have all take their keys and queue their children, before any child asks for a key."""
    jobs = [definition.enqueue() for definition in definitions]
    for claimed in claim():
        run(claimed)
    return jobs


def ring(keys, **options):
    needs = zip(keys, keys[1:] + keys[:1], strict=True)
    return [keyed(parent(f"has_{a}", keyed(record, b), **options), a) for a, b in needs]


def drain(*jobs):
    testing.drain(raise_errors=False)
    return [each.current().status for each in jobs]


@pytest.mark.parametrize("keys", ["ab", "abcd"])
def test_the_newest_parent_of_a_ring_fails_and_can_be_restarted(keys):
    *others, newest = start(*ring(keys, parameters=[{"number": 1}] * 3, max_parallel=1))
    assert drain(*others, newest) == ["COMPLETED"] * len(others) + ["FAILED"]
    failed = newest.current()
    assert (failed.error_type, failed.execution.status) == (
        "batchmeta.exceptions.Deadlock",
        "FAILED",
    )
    assert all(f"key '{key}', which is held by has_{key} " in failed.reason for key in keys)
    assert not Job.objects.live().exists()
    operations.retry(newest.job_id)
    assert drain(newest) == ["COMPLETED"]


def test_with_a_retry_both_complete():
    jobs = start(*ring("ab", retry=Retry(attempts=2, backoff=0)))
    drain()
    assert list(map(statuses, jobs)) == [["COMPLETED"], ["FAILED", "COMPLETED"]]


def test_a_cycle_through_grandchildren_costs_a_holder_and_no_bystander():
    jobs = start(
        keyed(parent("has_a", parent("middle_a", keyed(record, "b")), [{}]), "a"),
        keyed(parent("has_b", parent("middle_b", keyed(record, "a")), [{}]), "b"),
        keyed(parent("bystander", keyed(record, "a")), "c"),
    )
    assert drain(*jobs) == ["COMPLETED", "FAILED", "COMPLETED"]


@pytest.mark.parametrize("holders", [1, 2, 3])
def test_parents_are_stuck_only_once_they_fill_every_slot(holders):
    child = keyed(record, "k", 3)
    jobs = start(*(keyed(parent(f"p{n}", child), "k", 3) for n in range(holders)))
    assert drain(*jobs) == ["COMPLETED", "COMPLETED", "FAILED"][:holders]


def test_a_child_behind_a_job_that_needs_the_key_to_itself():
    holder = keyed(parent("holder", keyed(record, "k", 2)), "k", 2).enqueue()
    [claimed] = claim()
    alone = keyed(record, "k").enqueue(number=2)
    run(claimed)
    assert drain(holder, alone) == ["FAILED", "COMPLETED"]


def test_a_child_that_somebody_else_queued_is_not_cancelled():
    child = keyed(record, "a").using(idempotency_key="once")
    first, second = (
        keyed(parent("has_a", keyed(record, "b")), "a"),
        keyed(parent("has_b", child), "b"),
    )
    jobs = [first.enqueue(), second.enqueue()]
    claimed = claim()
    existing = child.enqueue(number=1)
    for each in claimed:
        run(each)
    assert drain(*jobs, existing) == ["COMPLETED", "FAILED", "COMPLETED"]


def test_a_shared_child_that_waits_for_a_turn_of_another_parent():
    @batch_job(concurrency_key="{key}")
    def child(run, key: str):
        pass

    limited = parent("limited", child, [{"key": "a"}, {"key": "free"}], max_parallel=1)
    jobs = start(limited, keyed(parent("has_a", child, [{"key": "free"}]), "a"))
    assert drain(*jobs) == ["COMPLETED", "FAILED"]


def test_parents_that_are_each_others_children():
    @batch_job
    def circle(run, n: int):
        run.jobs("other", circle, [{"n": 1 - n}], max_failures=1)

    jobs = [circle.enqueue(n=n) for n in range(2)]
    assert drain(*jobs) == ["COMPLETED", "FAILED"]
    assert "each other's children" in jobs[1].current().reason


def test_a_slot_that_a_running_job_will_free_is_no_deadlock():
    keyed(record, "b", 2).enqueue(number=0)
    [running] = claim()
    jobs = start(
        keyed(parent("has_a", keyed(record, "b", 2)), "a"),
        keyed(parent("has_b", keyed(record, "a")), "b", 2),
    )
    assert drain(*jobs) == ["WAITING", "WAITING"]
    run(running)
    assert drain(*jobs) == ["COMPLETED", "COMPLETED"]


def test_a_holder_that_waits_for_partitions_or_a_paused_queue_is_no_deadlock(tmp_path):
    @batch_job(queue="slow", concurrency_key="a")
    def partitioned(run):
        run.partitions("all", load_part, [{"directory": str(tmp_path), "first": 0, "rows": 1}])

    jobs = start(
        partitioned,
        keyed(parent("has_b", record.using(queue="slow")), "b"),
        keyed(parent("needs_a", keyed(record, "a")), "c"),
        keyed(parent("needs_b", keyed(record, "b")), "d"),
    )
    operations.pause("slow")
    assert drain(*jobs) == ["WAITING"] * 4
    operations.resume("slow")
    assert drain(*jobs) == ["COMPLETED"] * 4


def test_a_parent_that_has_ended_or_a_child_that_has_is_no_reason_to_refuse():
    done = keyed(record, "a").using(idempotency_key="once")
    done.enqueue(number=1)
    drain()
    assert testing.run(keyed(parent("has_a", done), "a")).status == "COMPLETED"

    [top] = start(keyed(parent("top", parent("middle", keyed(record, "a")), [{}]), "a"))
    middle = Job.objects.get(type="middle")
    assert drain(top, middle) == ["FAILED", "FAILED"]
    operations.retry(middle.job_id)
    assert drain(middle) == ["COMPLETED"]


def test_a_run_in_the_callers_thread_raises_it():
    ring("ab")[0].enqueue()

    @batch_job(concurrency_key="b")
    def has_b(run):
        run.step("let the other start", lambda step: start(), atomic=False)
        run.jobs("children", keyed(record, "a"), [{"number": 1}])

    with pytest.raises(Deadlock, match="key 'a'"):
        testing.run(has_b)


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_two_workers_that_see_one_cycle_fail_one_parent():
    jobs = start(*ring("ab"))
    admission.promote_due()
    raced = []

    def let_another_go_first(execute, sql, *arguments):
        if "FOR UPDATE" in sql and not raced:
            raced.append(other(parents.sweep).result())
        return execute(sql, *arguments)

    with elsewhere() as other, connection.execute_wrapper(let_another_go_first):
        assert (parents.sweep(), raced) == (False, [True])
    assert drain(*jobs) == ["COMPLETED", "FAILED"]
