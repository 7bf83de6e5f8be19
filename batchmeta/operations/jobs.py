"""The operations on a job. Each takes the `job_id` of any attempt, and acts on the latest."""

from collections.abc import Callable, Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import Q

from batchmeta.databases import dialect, long_write
from batchmeta.definitions.tenants import unconfined
from batchmeta.exceptions import BatchError
from batchmeta.lifecycle.cancel import cancel_lineage, cancel_together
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
    ours = Q(root_job_id=job.root_job_id) | Q(parent__root_job_id=job.root_job_id)
    with (
        unconfined(),
        long_write.asking_to_stop(lambda id: Job.objects.filter(ours, job_id=id).exists()),
    ):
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


def apply_to_many(verb: str, jobs: Collection[Job]) -> Iterator[tuple[Job, Job | BatchError]]:
    """Cancel or retry the lineages of these attempts, in a few statements for all without history.

    Yield the last given attempt of each lineage, with what the verb returned for it or its refusal.
    An attempt that is not its lineage's latest is refused.
    """
    alone, together = _ALONE_AND_TOGETHER[verb]
    given = {job.root_job_id: job for job in sorted(jobs, key=lambda job: job.attempt_number)}
    attempts = Job.objects.filter(root_job_id__in=given).order_by("attempt_number")
    latest = {job.root_job_id: job for job in attempts}
    current = [job for root, job in latest.items() if job == given[root]]
    with unconfined():
        done = {job.root_job_id: job for job in together(current)}
    yield from ((given.pop(root), job) for root, job in done.items())
    for root, job in given.items():
        result: Job | BatchError
        try:
            if (last := latest.get(root, job)) != job:
                raise rules.already_retried(last)
            with unconfined():
                rules.JOB[verb].check(last)
            result = alone(job.job_id)
        except BatchError as refusal:
            result = refusal
        yield job, result


def _retry_together(jobs: Collection[Job]) -> list[Job]:
    """Retry the attempts that nothing but their status could refuse. Return the new attempts."""
    rows = Job.objects.filter(pk__in=[job.pk for job in jobs], status__in=lineages.RETRIABLE)
    plain = rows.filter(instance_key=None, partition="").exclude(if_active="reject")
    locking = plain.order_by("pk").select_for_update()
    return dialect().transact(lambda: lineages.start_many_again(list(locking.all())))


_ALONE_AND_TOGETHER: dict[
    str, tuple[Callable[[UUID], Job], Callable[[Collection[Job]], list[Job]]]
] = {"cancel": (cancel, cancel_together), "retry": (retry, _retry_together)}
