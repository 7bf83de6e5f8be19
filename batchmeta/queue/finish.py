"""Ends attempts, and decides whether their lineage goes on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from functools import partial
from typing import Any

from django.db import transaction

from batchmeta import conf, signals
from batchmeta.databases import dialect
from batchmeta.definitions.options import MAX_DELAY
from batchmeta.definitions.statuses import Gate, JobStatus
from batchmeta.exceptions import LeaseLost, StepFailed
from batchmeta.models import Job, clock
from batchmeta.queue.claims import still_owned
from batchmeta.queue.gates import pass_key
from batchmeta.queue.wake import announce
from batchmeta.utils import text

INHERITED = (
    *("root_job_id", "type", "payload", "secrets", "queue", "priority", "fencing_token"),
    *("idempotency_key", "concurrency_key", "if_active", "scheduled_for", "run_id", "instance_key"),
    *("failures", "recoveries", "parent_id", "partition"),
)


class Cause(Enum):
    COMPLETED = auto()
    FAILED = auto()
    POSTPONED = auto()  # By a shutdown or RetryLater.
    LOST = auto()
    CANCELLED = auto()
    WAITING = auto()  # For its partitions. The attempt does not end, but its claim does.


@dataclass(frozen=True)
class AttemptOutcome:
    cause: Cause
    error: BaseException | None = None
    result: Any = None
    progress: Any = None
    again_in: timedelta | None = None
    """When the next attempt is due. After a failure, None means that there is none."""


def finish(job: Job, ending: AttemptOutcome) -> bool:
    """End a live attempt that the caller has locked. Say whether that ends its lineage."""
    status, error = JobStatus.INTERRUPTED, ending.error
    successor: dict[str, Any] | None = None
    cancelling = job.status == JobStatus.CANCEL_REQUESTED
    match ending.cause:
        case Cause.COMPLETED:
            status = JobStatus.COMPLETED
        case Cause.FAILED:
            status = JobStatus.FAILED
            if ending.again_in is not None and not cancelling:
                successor = {"failures": job.failures + 1}
        case cause if cause is Cause.CANCELLED or cancelling:
            status = JobStatus.CANCELLED
        case Cause.LOST if job.recoveries >= conf.get().MAX_RECOVERIES:
            status = JobStatus.FAILED
            error = LeaseLost(f"{error} It was recovered {job.recoveries} times without progress.")
        case _:
            # It keeps its place in the queue.
            recoveries = job.recoveries + (ending.cause is Cause.LOST)
            successor = {"recoveries": recoveries, "queued_at": job.queued_at}

    held_key = job.concurrency_key if job.gate == Gate.OPEN else None
    # A pause would let the next in line in, halfway through this job's work.
    delay = None if held_key and ending.cause is Cause.LOST else ending.again_in
    _record(job, status, error, ending)
    if successor is None:
        finished = partial(signals.lineage_finished.emit, job.type, job=job, error=error)
        transaction.on_commit(finished, conf.get().DATABASE)
    elif add_attempt(job, delay, has_key=bool(held_key), **successor).gate == Gate.OPEN:
        return False
    if held_key:
        pass_key(held_key)
    return successor is None


def add_attempt(job: Job, delay: timedelta | None, *, has_key: bool = False, **fields: Any) -> Job:
    """Add the attempt after `job`. If it is due at once, it takes over a key that `job` had."""
    delay = max(timedelta(), min(delay or timedelta(), MAX_DELAY))
    waits = delay or (job.concurrency_key and not has_key)
    successor = Job.objects.create(
        **{name: getattr(job, name) for name in INHERITED} | fields,
        attempt_number=job.attempt_number + 1,
        status=JobStatus.RETRY_PENDING.value,
        gate=(Gate.DELAYED if waits else Gate.OPEN).value,
        not_before=clock.now() + delay,
    )
    announce(successor)
    return successor


def completes_alone(job: Job, ending: AttemptOutcome) -> bool:
    """Whether ending changes nothing but the job's own row, so that `complete_many` can do it."""
    plain = ending.cause is Cause.COMPLETED and not (
        job.concurrency_key or job.execution_id or job.parent_id
    )
    return plain and ending.progress is None and not signals.lineage_finished.is_heard(job.type)


def complete_many(jobs: Sequence[Job]) -> None:
    """Complete jobs, each with the `result` that is set on it, in as few statements as can be."""
    results = {job.pk: job.result for job in jobs if job.result is not None}
    for owned in still_owned(jobs):
        owned.update(
            status=JobStatus.COMPLETED,
            completion_time=clock.Now(),
            lease_expires_at=None,
            result=dialect().json_by_id(results) if results else None,
        )


def _record(
    job: Job, status: JobStatus, error: BaseException | None, ending: AttemptOutcome
) -> None:
    culprit = type(error.__cause__ or error) if isinstance(error, StepFailed) else type(error)
    changes = {
        "status": status.value,
        "completion_time": clock.now(),
        "lease_expires_at": None,
        "result": ending.result,
        "progress": ending.progress or job.progress,
        "error": text.describe(error) if error else "",
        "error_type": text.clean(f"{culprit.__module__}.{culprit.__qualname__}", 255)
        if error
        else "",
    }
    Job.objects.filter(pk=job.pk).update(**changes)
    vars(job).update(changes)
