"""Which status may follow which. Every change of a job's status is checked here."""

from collections.abc import Iterable, Mapping
from typing import Any

from batchmeta.definitions.statuses import UNCLAIMED, JobStatus
from batchmeta.exceptions import IllegalTransition
from batchmeta.models import Job
from batchmeta.models.clock import TransactionId
from batchmeta.models.compiled import Compiled

_FROM_UNCLAIMED = {
    JobStatus.RUNNING,  # A worker claimed it.
    JobStatus.CANCELLED,
}
_ENDED = {JobStatus.COMPLETED, JobStatus.FAILED, JobStatus.CANCELLED}

# An attempt that has ended never changes again: a retry is a new row.
TRANSITIONS: Mapping[str, set[JobStatus]] = {
    JobStatus.QUEUED: _FROM_UNCLAIMED,
    JobStatus.RETRY_PENDING: _FROM_UNCLAIMED,
    JobStatus.RUNNING: {
        *_ENDED,
        JobStatus.INTERRUPTED,  # It lost its lease or was postponed, and a new attempt follows.
        JobStatus.CANCEL_REQUESTED,
        JobStatus.WAITING,  # It waits for partitions, child jobs, a time or a message.
        JobStatus.QUEUED,  # Its worker handed it back without starting it.
        JobStatus.RETRY_PENDING,  # The same, for a later attempt.
    },
    # A job that does not notice the request may still complete or fail.
    JobStatus.CANCEL_REQUESTED: _ENDED,
    JobStatus.WAITING: {
        JobStatus.QUEUED,  # Its wait is over.
        JobStatus.CANCELLED,
        JobStatus.FAILED,  # It was in a deadlock.
    },
}


def unclaimed_status(attempt_number: int) -> JobStatus:
    """Return the status in which an attempt waits for a worker."""
    return JobStatus.QUEUED if attempt_number == 1 else JobStatus.RETRY_PENDING


def change(old: Iterable[str], new: JobStatus, **columns: Any) -> dict[str, Any]:
    """Return the values for an UPDATE of rows that the caller has filtered to the `old` statuses.

    Raise `IllegalTransition` unless `new` may follow each of them.
    """
    for status in old:
        if new not in TRANSITIONS.get(status, ()):
            raise IllegalTransition(f"A job that is {status} cannot become {new}.")
    placed_by = TransactionId() if new in UNCLAIMED else None
    return {"status": new.value, "placed_by": placed_by, **columns}


def move(job: Job, new: JobStatus, **columns: Any) -> None:
    """Change the status and other columns of a locked job, in its row and in memory."""
    values = change([job.status], new, **columns)
    # A compiled statement takes no expression, which the change to an unclaimed status has.
    row = Job.objects.filter(pk=job.pk) if new in UNCLAIMED else Compiled(Job, pk=job.pk)
    row.update(**values)
    vars(job).update(values)
