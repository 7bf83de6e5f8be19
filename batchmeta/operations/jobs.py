"""The operations on a job. Each takes the `job_id` of any attempt, and acts on the latest."""

from typing import Any
from uuid import UUID

from batchmeta.databases import dialect
from batchmeta.definitions.tenants import unconfined
from batchmeta.lifecycle.cancel import cancel_lineage
from batchmeta.models import Job
from batchmeta.operations import permissions, rules
from batchmeta.queue import lineages
from batchmeta.reports.launches import Launch


def follow(job_id: UUID | str, user: Any = None) -> Launch:
    """Return how a job is going, with its counters, skipped items and files.

    Given a `user`, raise `NotFound` unless they launched the job or may view all such jobs.
    """
    job = lineages.find(job_id)
    if user is not None and not permissions.may_follow(user, job):
        raise lineages.no_such_job(job_id)
    return Launch(job.current())


def cancel(job_id: UUID | str) -> Job:
    """Cancel a waiting job at once, or ask a running one to stop. Return the latest attempt."""
    job = lineages.find(job_id)
    rules.JOB["cancel"].check(Job.objects.attempts(job.root_job_id).last() or job)
    with unconfined():
        return cancel_lineage(job)


def retry(job_id: UUID | str) -> Job:
    """Queue another attempt at a failed or cancelled job, and return that attempt."""
    job = lineages.find(job_id)

    def add_attempt() -> Job:
        latest = lineages.lock_latest(job)
        rules.JOB["retry"].check(latest)
        return lineages.start_again(latest)

    with unconfined():
        return dialect().transact(add_attempt)
