"""A backlog of due jobs holds up no job that is not part of it."""

import re

import pytest
from django.db import transaction

from batchmeta import Rate, Retry, job, operations, testing
from batchmeta.databases import lists
from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.queue import admission
from batchmeta.queue.limits import due, keys, turns
from batchmeta.queue.wake import insert_and_announce
from batchmeta.worker.maintenance import Maintenance
from tests.support.queue import claim, elsewhere, finished, numbers, run
from tests.testapp.jobs import count_delayed, record

pytestmark = pytest.mark.django_db
keyed = record.using(concurrency_key="k")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(due, "BATCH_SIZE", 6)


def many(definition, count=30):
    return [definition.enqueue(number=number) for number in range(count)]


def gates(*jobs):
    return [job.current().gate for job in jobs]


@pytest.mark.parametrize("priority", [0, 100])
def test_a_job_between_two_backlogs_is_promoted_first(small_batches, priority):
    many(keyed)
    other = record.using(concurrency_key="other", priority=priority).enqueue(number=1)
    second = many(record.using(concurrency_key="second"))
    admission.promote_behind_backlogs()
    assert gates(other, second[0], second[-1]) == ["OPEN", "OPEN", "DELAYED"]


def test_retries_and_delayed_jobs_pass_a_keys_backlog(small_batches):
    @job(retry=Retry(backoff=0.000001))
    def fails():
        raise OSError

    failing = fails.enqueue()
    [claimed] = claim()
    many(keyed)
    run(claimed)
    delayed = record.using(run_after=0.000001).enqueue(number=1)
    assert gates(failing, delayed) == ["DELAYED"] * 2
    admission.promote_behind_backlogs()
    assert gates(failing, delayed) == ["OPEN"] * 2


def test_priority_and_other_queues_pass_a_backlog_of_many_keys(small_batches):
    for number in range(30):
        record.using(concurrency_key=f"k{number}").enqueue(number=number)
    urgent = record.using(concurrency_key="urgent", priority=1).enqueue(number=1)
    apart = record.using(concurrency_key="apart", queue="other").enqueue(number=1)
    earlier, later = keyed.enqueue(number=1), keyed.using(queue="other").enqueue(number=2)
    admission.promote_behind_backlogs()
    assert gates(urgent, apart, earlier, later) == ["OPEN", "OPEN", "OPEN", "BLOCKED"]


def test_many_keys_are_promoted_in_the_statements_of_a_few(django_assert_max_num_queries):
    for number in range(40):
        record.using(concurrency_key=f"k{number // 2}").enqueue(number=number)
    with django_assert_max_num_queries(16):
        assert admission.promote_due() == 40
    assert [job.payload["number"] for job in claim(100)] == list(range(0, 40, 2))


@pytest.mark.parametrize("options", [{"concurrency_key": "k"}, {"rate": Rate(2, per=3600)}])
@pytest.mark.parametrize("earlier", [0, 1])
def test_jobs_that_go_straight_in_line_run_as_promoted_ones_do(monkeypatch, options, earlier):
    limited, orders, promoted = record.using(**options), [], []
    for long_line in (100, 3):
        monkeypatch.setattr(admission, "LONG_WAITING_LIST", long_line)
        many(limited, earlier)
        limited.using(run_after=60).enqueue_many([{"number": -1}] * 3)
        limited.enqueue_many({"number": n} for n in range(1, 6))
        promoted.append(admission.promote_due() - earlier)
        orders.append(numbers(testing.drain()))
    assert orders[0] == orders[1] == [*range(earlier), 1, 2, 3, 4, 5]
    assert promoted == [5, 5 if earlier and "concurrency_key" in options else 1]


@pytest.mark.parametrize("options", [{"concurrency_key": "k"}, {"rate": Rate(2, per=3600)}])
def test_a_line_is_served_if_its_last_job_is_cancelled_before_any_worker_looked(
    monkeypatch, options
):
    monkeypatch.setattr(admission, "LONG_WAITING_LIST", 3)
    *_, last = record.using(**options).enqueue_many({"number": n} for n in range(3))
    operations.cancel(last.job_id)
    assert numbers(testing.drain()) == [0, 1]


def test_the_first_of_each_line_is_found_across_pages(monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 3)
    sizes = {"a": 1, "b": 1, "c": 5, "d": 0, "e": 2, "f": 1}
    lines = {key: many(record.using(concurrency_key=key), size) for key, size in sizes.items()}
    Job.objects.update(gate=Gate.BLOCKED)
    found = turns.firsts(Gate.BLOCKED, sizes)
    assert {key: first.pk for key, first in found.items()} == {
        key: line[0].pk for key, line in lines.items() if line
    }
    assert [found[key].has_more for key in "abce"] == [False, False, True, True]


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_a_locked_holder_holds_up_only_its_own_key():
    keyed.enqueue(number=1)
    [holder] = claim()
    behind, other = keyed.enqueue(number=2), record.using(concurrency_key="o").enqueue(number=3)
    with transaction.atomic(), elsewhere() as start:
        Job.objects.lock_by_id(holder.pk)
        assert start(admission.promote_due).result() == 1
    assert gates(behind, other) == ["DELAYED", "OPEN"]


def test_a_key_whose_holder_was_deleted_is_given_out_again(monkeypatch):
    monkeypatch.setattr(admission, "WAITING_JOBS_PER_PASS", 2)
    lines = [many(record.using(concurrency_key=key), 4) for key in "ab"]
    admission.promote_due()
    Job.objects.at_gate(Gate.OPEN).delete()
    Maintenance([]).run_once()
    assert gates(lines[0][1], lines[1][1]) == ["OPEN", "BLOCKED"]
    assert (
        admission.serve_waiting_lists(
            Gate.BLOCKED, admission.serve_waiting_lists(Gate.BLOCKED, "a")
        )
        == ""
    )
    assert gates(*lines[1][1:]) == ["OPEN", "BLOCKED", "BLOCKED"]


@pytest.mark.db("sqlite")
def test_sqlite_reads_waiting_jobs_from_their_partial_indexes():
    delayed = Job.objects.at_gate(Gate.DELAYED).order_by("not_before")
    ready = Job.objects.at_gate(Gate.OPEN).filter(queue="default").in_claim_order()
    first_in_line = keys.waiting_for("k").in_turn_order()
    for jobs, index in [(delayed, "delayed"), (ready, "claim"), (first_in_line, "key_turns")]:
        assert f"batch_jobs_{index}" in jobs[:1].explain()
    assert re.search("key_slot|gate=", Job.objects.holding("k", "l").explain())


@pytest.mark.slow
def test_a_worker_runs_another_keys_job_before_it_has_promoted_a_backlog(processes):
    backlog = [
        Job.first_attempt(type="unknown", concurrency_key="k", gate="DELAYED", not_before=then)
        for then in [keyed.enqueue(number=0).not_before] * 5000
    ]
    insert_and_announce(backlog)
    other = count_delayed.using(concurrency_key="other", priority=100).enqueue()
    processes.worker()
    assert finished(other).result > 2000
