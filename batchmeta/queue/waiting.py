"""A job that waits, with no lease and no thread, and is queued again when its wait is over."""

from typing import Any

from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Job, clock
from batchmeta.queue import transitions
from batchmeta.queue.wake import announce


def wait(job: Job, progress: Any = None) -> None:
    """End a locked job's lease. It keeps its execution and its concurrency key."""
    no_lease = {"lease_expires_at": None, "worker_id": None}
    # Getting this far counts as progress.
    transitions.move(job, JobStatus.WAITING, recoveries=0, progress=progress, **no_lease)


def lock_waiting(pk: int) -> Job | None:
    """Lock and return an attempt, if it is still waiting."""
    return Job.objects.filter(status=JobStatus.WAITING).lock_by_id(pk)


def wake(*jobs: Job) -> None:
    """Queue locked jobs again. Their wait for a worker is measured from `execution_time`."""
    if jobs:
        old = {job.status for job in jobs}
        queued = transitions.change(old, JobStatus.QUEUED, execution_time=clock.now())
        Job.objects.filter(pk__in=[job.pk for job in jobs]).update(**queued)
        announce(*jobs)
