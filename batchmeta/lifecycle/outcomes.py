"""How an attempt ended. A runner, a cancel or a recovery makes one, and `finish` stores it."""

from dataclasses import dataclass
from datetime import timedelta
from types import TracebackType
from typing import Any, Self

from batchmeta import exceptions
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.engine.execute import ExecutionOutcome
from batchmeta.models import Job

_EXECUTION_STATUS = {
    JobStatus.COMPLETED: BatchStatus.COMPLETED,
    JobStatus.FAILED: BatchStatus.FAILED,
    JobStatus.INTERRUPTED: BatchStatus.STOPPED,
    JobStatus.CANCELLED: BatchStatus.STOPPED,
}


@dataclass(frozen=True, slots=True)
class AttemptOutcome:
    """The status that an attempt is to get, and why. With WAITING, only its claim ends."""

    status: JobStatus
    error: BaseException | None = None
    result: Any = None
    progress: Any = None
    again_in: timedelta | None = None
    """When the next attempt is due. After a failure, None means that there is none."""
    lease_lost: bool = False
    """Whether the interruption counts towards MAX_RECOVERIES."""
    execution: ExecutionOutcome | None = None
    """What the engine reported, if the job's function returned or raised."""
    is_routine: bool = False
    """Whether a cancel is no cause for a warning."""

    @classmethod
    def failed(cls, job: Job, definition: Definition, error: BaseException) -> Self:
        """The job raised. Another attempt follows if its `Retry` allows."""
        cause = exceptions.StepFailed.unwrap(error)
        retry, failures = definition.retry, job.failures + 1
        refused = isinstance(cause, exceptions.Refusal)
        if retry and not refused and any(retry.allows(each, failures) for each in (cause, error)):
            return cls(JobStatus.FAILED, error, again_in=timedelta(seconds=retry.pause(failures)))
        return cls(JobStatus.FAILED, error)

    @classmethod
    def timed_out(
        cls,
        job: Job,
        definition: Definition,
        where: TracebackType | None = None,
        allowed: float | None = None,
    ) -> Self:
        """The job ran past its timeout, or the fewer seconds that its worker `allowed`.

        The traceback is taken from `where`.
        """
        error = exceptions.JobTimeout(
            f"It ran for {allowed:.1f} s, and was about to pass its worker's time limit."
            if allowed
            else f"It ran past its timeout of {definition.timeout:g} s."
        )
        error.__traceback__ = where
        return cls.failed(job, definition, error)

    @classmethod
    def interrupted(cls, reason: str) -> Self:
        """The worker gave the job up. Another attempt follows, at no cost to the job."""
        return cls(JobStatus.INTERRUPTED, exceptions.JobInterrupted(reason))

    @classmethod
    def lost(cls, reason: str, again_in: timedelta | None = None) -> Self:
        """The worker died, froze or lost its connection. MAX_RECOVERIES limits the retries."""
        error = exceptions.LeaseLost(reason)
        return cls(JobStatus.INTERRUPTED, error, again_in=again_in, lease_lost=True)

    @classmethod
    def cancelled(cls, reason: str = "It stopped on request.") -> Self:
        """An operator cancelled or stopped the job. No attempt follows."""
        return cls(JobStatus.CANCELLED, exceptions.JobCancelled(reason))

    def for_execution(self) -> ExecutionOutcome:
        """Return how the attempt's execution ends, or a partition's open step."""
        status = BatchStatus.FAILED if self.lease_lost else _EXECUTION_STATUS[self.status]
        return self.execution or ExecutionOutcome(status, self.error)
