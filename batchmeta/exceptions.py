"""Every exception that batchmeta raises on purpose."""

from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from batchmeta.results.outcome import StepOutcome


class BatchError(Exception):
    """The base of the errors here. Its message is one line, fit to show to a user."""

    execution_id: int | None = None
    """Of a refusal: the execution that stands in the way, if one does."""
    plan: Any = None
    """Of a refused import: how its file stands to an earlier one, and what may be chosen."""
    advises_new_instance = False
    """Whether the message advises a new instance. The step then adds how its job gets one."""


class NotFound(BatchError, LookupError):
    """No job, execution or step has that id."""


class UnknownJob(NotFound):
    """No definition has that name."""


class IllegalTransition(BatchError):
    """The job or execution is not in a state that allows the operation."""


class Unsupported(BatchError):
    """The configured repository cannot do this."""


class Refusal(BatchError):
    """A job was not accepted or not started. Trying again unchanged would not help."""


class InvalidParameters(Refusal, ValueError):
    """Parameters or options do not fit. `errors` maps each field to what is wrong with it."""

    def __init__(self, errors: Mapping[str, str]) -> None:
        super().__init__(errors)
        self.errors = dict(errors)

    def __str__(self) -> str:
        return "; ".join(f"{field}: {message}" for field, message in self.errors.items())


class ParametersTooLarge(InvalidParameters):
    """Parameters are past the limit on size or nesting."""


class JobAlreadyRunning(Refusal):
    """The instance has a running execution."""


class JobAlreadyComplete(Refusal):
    """The instance has completed."""


class JobAbandoned(JobAlreadyComplete):
    """The instance was abandoned, which closes it as completing does."""


class JobNotRestartable(Refusal):
    """The instance has run before, and its definition says `restartable=False`."""


class JobStateUnknown(Refusal):
    """An execution or step of the instance is UNKNOWN, so nobody knows what it committed."""


class StartLimitExceeded(Refusal):
    """A step has been started `start_limit` times."""


class CheckpointPassedBy(Refusal):
    """A restart would ignore an unfinished step's checkpoint, for example after a renaming."""


class CheckpointUnusable(Refusal):
    """Spring Batch's checkpoint does not tell for certain where a step is to go on."""


class IdempotencyConflict(Refusal):
    """The idempotency key belongs to a job with another name or other parameters."""


class ConcurrencyKeyActive(Refusal):
    """Another job has the concurrency key."""


class InsideTransaction(Refusal):
    """`.run()` or `.wait()` was called inside `atomic()`, where the job could not commit."""


class WaitTimeout(Refusal, TimeoutError):
    """No message was sent before the timeout of `run.wait_for`. A restart gets the same answer."""


class DuplicateStep(BatchError):
    """One execution used a step name twice."""


class StepFailed(BatchError):
    """A step failed. `__cause__` is the error, unless an earlier failure is being replayed."""

    def __init__(self, outcome: "StepOutcome", reason: str) -> None:
        super().__init__(f"Step {outcome.name!r} failed: {reason}")
        self.outcome = outcome

    @classmethod
    def unwrap(cls, error: BaseException) -> BaseException:
        """Return the error that failed a step, and any other error as it is."""
        return error.__cause__ or error if isinstance(error, cls) else error


class PartitionsFailed(BatchError):
    """Some of a step's partitions failed or were cancelled."""


class ChildJobsFailed(BatchError):
    """More of a step's child jobs failed or were cancelled than `max_failures` allows."""


class Deadlock(BatchError):
    """Jobs waited for each other in a cycle, and this one was failed so that the others go on."""


class ResultNotStored(BatchError):
    """The job completed, but what it returned was too large or was not JSON."""


class SkipLimitExceeded(BatchError):
    """One more item failed than `Skip.limit` allows. `__cause__` is its error."""


class BadItems(SkipLimitExceeded):
    """An atomic step has written nothing, as items failed. Its skipped items are all of those."""


class TooManyMissing(BatchError):
    """The input lacks more rows than `Missing.limit` allows, so none was removed."""


class TransactionBroken(BatchError):
    """Job code swallowed a database error, so its transaction cannot commit."""


class InvalidContext(BatchError, ValueError):
    """A context holds a value that cannot be stored, or its stored text cannot be decoded."""


class InputError(BatchError):
    """A reader cannot read its source, or cannot go on. `Skip` does not apply."""


class InputChanged(InputError):
    """The part of the source that is already committed is no longer what was read."""

    def __init__(self, *args: object, advises_new_instance: bool = True) -> None:
        super().__init__(*args)
        self.advises_new_instance = advises_new_instance


class CorrectionDiffers(InputChanged):
    """A corrected file differs in committed records. A restart may be told to go on regardless."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args, advises_new_instance=False)


class ReadError(BatchError, ValueError):
    """One record is bad and the reader has moved past it, so `Skip` can apply.

    `item` is the record as it was found. `rows` is the same in columns, as far as it fits them.
    """

    def __init__(self, message: str, *, item: Any = None, rows: list[Any] | None = None) -> None:
        super().__init__(message)
        self.item = item
        self.rows = rows


class OutputError(BatchError):
    """A writer cannot write any item, or cannot resume its file. `Skip` does not apply."""

    def __init__(self, *args: object, advises_new_instance: bool = False) -> None:
        super().__init__(*args)
        self.advises_new_instance = advises_new_instance


class JobTimeout(BatchError, TimeoutError):
    """The attempt ran past its `timeout`."""


class LeaseLost(BatchError):
    """The attempt's worker died, froze or lost its database connection."""


class JobCancelled(BatchError):
    """The attempt was cancelled or stopped."""


class JobInterrupted(BatchError):
    """The attempt's worker shut down before it finished."""


class WebhookFailed(BatchError):
    """An endpoint did not accept a webhook, which is tried again."""


class WebhookGone(Refusal):
    """An endpoint answered 410, so the webhook is not tried again."""


class RetryLater(Exception):
    """Raise in a job to run it again after a delay, at no cost in attempts."""

    def __init__(self, seconds: float | timedelta) -> None:
        self.delay = seconds if isinstance(seconds, timedelta) else timedelta(seconds=seconds)
        super().__init__(seconds)

    def __str__(self) -> str:
        return f"Postponed for {self.delay.total_seconds():g} s."


class Unwind(BaseException):
    """Leaves a job's function. Not an `Exception`, so that job code does not catch it."""


class Stopped(Unwind):
    """A stop, a cancel, a shutdown or `RetryLater` ends the execution at its checkpoint."""


class TimedOut(Unwind):
    """Thrown into a job that has run past its `timeout`."""


class OwnershipLost(Unwind):
    """The attempt was recovered or lost its connection, and may commit nothing more."""
