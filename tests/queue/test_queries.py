from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.db import transaction

from batchmeta.models import Job
from batchmeta.models.clock import from_now, storable
from batchmeta.queue.poll import poll
from tests.support.queue import claim, elsewhere
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db, pytest.mark.django_db]
PAST, FUTURE = (storable(datetime(year, 1, 1, tzinfo=UTC)) for year in (2020, 2999))
DAY = timedelta(days=1)


def row(status="QUEUED", type="t", **fields):
    return Job.objects.create(status=status, type=type, **fields)


def test_lock_due():
    plain, older = row(), row("RETRY_PENDING", queued_at=PAST, not_before=PAST, gate="DELAYED")
    urgent = row(priority=1)
    row(not_before=FUTURE, priority=9), row("RUNNING"), row("WAITING"), row("FAILED")
    assert list(Job.objects.lock_due(9)) == [urgent, older, plain]
    assert list(Job.objects.filter(priority=0).lock_due(1)) == [older]


def test_lock_expired():
    late = row("RUNNING", lease_expires_at=PAST + DAY)
    early = row("CANCEL_REQUESTED", lease_expires_at=PAST)
    row("RUNNING", lease_expires_at=FUTURE), row("FAILED", lease_expires_at=PAST)
    assert list(Job.objects.lock_expired(9)) == [early, late]


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_locked_rows_are_passed_over():
    first, second = record.enqueue_many([{"number": 1}] * 2)
    row("RUNNING", lease_expires_at=PAST)
    with elsewhere() as start, transaction.atomic():
        assert list(Job.objects.lock_due(1)) == [first]
        assert len(Job.objects.lock_expired(1)) == 1
        assert start(claim).result() == [second]
        assert start(transaction.atomic(lambda: list(Job.objects.lock_expired(1)))).result() == []


@pytest.mark.parametrize(
    ("status", "worker", "token", "changed"),
    [
        ("RUNNING", "w", 2, 1),
        ("CANCEL_REQUESTED", "w", 2, 1),
        ("RUNNING", "other", 2, 0),
        ("RUNNING", "w", 1, 0),
        ("INTERRUPTED", "w", 2, 0),
    ],
)
def test_renew_lease(status, worker, token, changed):
    job = row(status, worker_id="w", fencing_token=2, lease_expires_at=PAST)
    assert Job.objects.renew_lease(job.pk, worker, token, FUTURE) == changed
    assert job.current().lease_expires_at == (FUTURE if changed else PAST)


def test_finding_jobs_and_lineages():
    first, alone = row("FAILED", idempotency_key="k"), row()
    second = row(root_job_id=first.job_id, attempt_number=2, idempotency_key="k")
    jobs = Job.objects

    assert jobs.by_job_id(str(first.job_id)) == jobs.lock_by_job_id(first.job_id) == first
    assert jobs.lock_by_id(second.pk) == jobs.by_idempotency_key("k") == first.current() == second
    assert jobs.by_job_id(uuid4()) is jobs.by_idempotency_key("K") is jobs.lock_by_id(0) is None
    assert list(jobs.attempts(first.job_id)) == [first, second]
    latest = jobs.latest_attempt_numbers([first.job_id, alone.job_id, uuid4()])
    assert latest == {first.job_id: 2, alone.job_id: 1}
    assert (first.finished, second.finished, row("FAILED").finished) == (False, False, True)


def test_existence_counts_and_aggregates():
    row(concurrency_key="k", queued_at=PAST + DAY), row("RETRY_PENDING", queued_at=PAST)
    old = row("COMPLETED", "u", execution_time=PAST, completion_time=PAST)
    row("COMPLETED", "u", execution_time=FUTURE, completion_time=FUTURE)
    jobs = Job.objects

    assert jobs.has_concurrency_key("k", ["QUEUED"])
    assert not jobs.has_concurrency_key("k", ["RUNNING"])
    assert jobs.has_type("u", ["COMPLETED"])
    assert not jobs.has_type("u", ["QUEUED"])
    assert jobs.count_in(["QUEUED", "COMPLETED"]) == 3
    assert jobs.oldest_queued_at(["QUEUED", "RETRY_PENDING"]) == PAST
    assert jobs.oldest_queued_at(["FAILED"]) is None
    assert jobs.latest_completion_time("COMPLETED", "u") == FUTURE
    assert jobs.latest_completion_time("COMPLETED", "t") is None
    assert list(jobs.completed_before(["COMPLETED"], PAST + DAY)) == [old]
    assert list(jobs.started_before(["COMPLETED"], from_now(0))) == [old]


def test_an_idle_workers_poll_is_one_query(django_assert_num_queries):
    with django_assert_num_queries(1):
        assert poll().ready_queues == set()
    for queue in "abc":
        row(queue=queue)
    row(queue="later", gate="DELAYED", not_before=FUTURE), row("RUNNING", lease_expires_at=PAST)

    found = poll()
    assert (found.ready_queues, found.next_due, found.has_expired) == (set("abc"), FUTURE, True)
    assert poll(["b", "later"]).ready_queues == {"b"}


@pytest.mark.db("postgresql", "mysql")
def test_the_clock_moves_inside_a_transaction():
    assert poll().now < poll().now
