"""Cancels an attempt, and with it its execution and its partitions."""

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import LIVE, RUNNING, UNCLAIMED, BatchStatus, Gate, JobStatus
from batchmeta.exceptions import IllegalTransition, JobCancelled
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.endings import end_locked
from batchmeta.models import Job
from batchmeta.queue import lineages
from batchmeta.queue.finish import AttemptOutcome, Cause
from batchmeta.queue.partitions import lock_parent
from batchmeta.repository import get_repository


def cancel_lineage(job: Job) -> Job:
    """Cancel the latest attempt of a job's lineage, and return it."""
    # What has no live worker is cancelled at once, and not asked to.
    recovery.sweep(Job.objects.attempts(job.root_job_id))
    recovery.sweep(Job.objects.filter(parent__root_job_id=job.root_job_id))

    def cancel() -> Job:
        lock_parent(job)
        return cancel_locked(lineages.lock_latest(job))

    return dialect().transact(cancel)


def cancel_locked(job: Job) -> Job:
    if job.status not in LIVE:
        raise IllegalTransition(f"Job {job.job_id} is {job.status}, and has nothing to cancel.")
    if job.status in UNCLAIMED:
        end_locked(
            job, AttemptOutcome(Cause.CANCELLED, JobCancelled("It was cancelled while waiting."))
        )
    elif job.status == JobStatus.WAITING:
        # Those that are held go first, so that none of them gets a turn.
        live = Job.objects.live().filter(parent=job.pk).select_for_update()
        children = list(live)
        _ask_execution_to_stop(job)
        for child in sorted(children, key=lambda child: child.gate != Gate.HELD):
            cancel_locked(child)
        job.refresh_from_db()
    else:
        job.status = JobStatus.CANCEL_REQUESTED.value
        job.save(update_fields=["status"])
        _ask_execution_to_stop(job)
    return job


def _ask_execution_to_stop(job: Job) -> None:
    if job.execution_id is not None:
        get_repository().change_status(job.execution_id, RUNNING, BatchStatus.STOPPING)
