"""Makes the queue run its queries, so that the server can log their plans."""

from datetime import timedelta
from functools import partial

import django
from django.db import connection, transaction
from django.utils import timezone

from batchmeta.definitions.statuses import FINISHED, LEASED, LIVE, UNCLAIMED
from batchmeta.exceptions import ConcurrencyKeyActive
from benchmarks import seed as seeding

django.setup()

from batchmeta.models import Job  # noqa: E402
from benchmarks.shop.jobs import fail, noop  # noqa: E402

seed = seeding.seed


def delayed():
    noop.using(run_after=timedelta(seconds=0.2)).enqueue(number=0)


def in_line():
    noop.using(concurrency_key="line").enqueue_many({"number": n} for n in range(3))


def failing():
    fail.enqueue()


def keyed():
    for _ in range(2):
        noop.using(idempotency_key="once").enqueue(number=0)
    alone = noop.using(concurrency_key="alone", if_active="reject")
    alone.enqueue(number=0)
    try:
        alone.enqueue(number=1)
    except ConcurrencyKeyActive:
        return
    raise AssertionError("The second job with the key was accepted.")


def public():
    """Call each method of `Job.objects` as a site would, with its name as a comment in the SQL."""
    jobs, now = Job.objects, timezone.now()
    job = jobs.earliest("pk")
    calls = {
        "lock_due": lambda: list(jobs.lock_due(100)),
        "lock_expired": lambda: list(jobs.lock_expired(100)),
        "renew_lease": lambda: jobs.renew_lease(job.pk, "worker-0", 1, now),
        "by_job_id": lambda: jobs.by_job_id(job.job_id),
        "lock_by_id": lambda: jobs.lock_by_id(job.pk),
        "lock_by_job_id": lambda: jobs.lock_by_job_id(job.job_id),
        "by_idempotency_key": lambda: jobs.by_idempotency_key("order-2"),
        "attempts": lambda: list(jobs.attempts(job.job_id)),
        "latest_attempt_numbers": lambda: jobs.latest_attempt_numbers([job.job_id]),
        "has_concurrency_key": lambda: jobs.has_concurrency_key("customer-3", LIVE),
        "has_type": lambda: jobs.has_type("send_receipt", LIVE),
        "count_in": lambda: jobs.count_in(UNCLAIMED),
        "oldest_queued_at": lambda: jobs.oldest_queued_at(UNCLAIMED),
        "latest_completion_time": lambda: jobs.latest_completion_time("COMPLETED", "send_receipt"),
        "completed_before": lambda: list(jobs.completed_before(FINISHED, now - timedelta(29.9))),
        "started_before": lambda: list(jobs.started_before(LEASED, now - timedelta(hours=1))),
    }
    for name, call in calls.items():
        with transaction.atomic(), connection.execute_wrapper(partial(_comment, name)):
            call()
    return list(calls)


def _comment(name, execute, sql, *arguments):
    return execute(f"/* {name} */ {sql}", *arguments)
