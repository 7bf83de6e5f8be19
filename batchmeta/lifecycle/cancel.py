"""Cancels an attempt, and with it its execution and its partitions."""

from collections.abc import Collection

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import LIVE, RUNNING, UNCLAIMED, BatchStatus, Gate, JobStatus
from batchmeta.exceptions import IllegalTransition
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.finish import end_locked, end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job
from batchmeta.queue import claims, lineages, transitions
from batchmeta.queue.children import lock_parent
from batchmeta.repository import get_repository


def cancel_lineage(job: Job) -> Job:
    """Cancel the latest attempt of a job's lineage, and return it."""
    # Recover first: a dead worker would never answer a request to stop.
    recovery.sweep(Job.objects.attempts(job.root_job_id))
    recovery.sweep(Job.objects.filter(parent__root_job_id=job.root_job_id))

    def cancel() -> Job:
        lock_parent(job)
        return cancel_locked(lineages.lock_latest(job))

    return dialect().transact(cancel)


def check_cancel(job: Job) -> None:
    """Raise `IllegalTransition` if the attempt has already ended."""
    if job.status not in LIVE:
        raise IllegalTransition(f"Job {job.job_id} is {job.status}, and has nothing to cancel.")


def cancel_locked(job: Job) -> Job:
    """End a locked attempt that no worker has, or else ask its worker or partitions to stop."""
    check_cancel(job)
    if job.status in UNCLAIMED:
        end_locked(job, AttemptOutcome.cancelled("It was cancelled while waiting."))
    elif job.status == JobStatus.WAITING:
        children = list(Job.objects.live().filter(parent=job.pk).select_for_update())
        _ask_execution_to_stop(job)
        # Held partitions go first, so that cancelling another gives none of them a turn.
        for child in sorted(children, key=lambda child: child.gate != Gate.HELD):
            cancel_locked(child)
        job.refresh_from_db()
    else:
        if job.status == JobStatus.RUNNING:
            transitions.move(job, JobStatus.CANCEL_REQUESTED)
        _ask_execution_to_stop(job)
    return job


def release_unstarted(jobs: Collection[Job]) -> list[Job]:
    """Put claimed jobs that never started back in the queue, or end them if they were cancelled.

    Return those that have to wait, because another transaction has locked their rows.
    """
    claims.hand_back(jobs)
    for owned in claims.still_owned(jobs):
        for job in owned.filter(status=JobStatus.CANCEL_REQUESTED):
            end_owned(job, AttemptOutcome.cancelled("It had not started."))
    return claims.still_claimed(jobs)


def _ask_execution_to_stop(job: Job) -> None:
    if job.execution_id is not None:
        get_repository().change_status(job.execution_id, RUNNING, BatchStatus.STOPPING)
