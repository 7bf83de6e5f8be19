"""Enters and leaves the `around` of each middleware."""

from contextlib import AbstractContextManager

from batchmeta import exceptions
from batchmeta.databases.transactions import Transactions
from batchmeta.definitions import middleware
from batchmeta.definitions.statuses import JobStatus
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.logs import logger
from batchmeta.models import Job


class MiddlewareStack:
    """The middleware that one job has entered.

    This is not a `with` block, because how the job ended is settled before any middleware is left.
    Nothing that a middleware does then can undo a completion or hide a failure.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._entered: list[AbstractContextManager[object]] = []

    def enter(self) -> None:
        """Enter each middleware, in the order of the setting. If one raises, the job fails."""
        transactions = Transactions()
        depth = transactions.depth()
        for around in middleware.methods("around"):
            manager = around(self._job)
            if not isinstance(manager, AbstractContextManager):
                raise TypeError(f"{around.__qualname__}() needs the decorator @contextmanager.")
            manager.__enter__()
            self._entered.append(manager)
            if transactions.depth() > depth:
                raise exceptions.InsideTransaction(
                    f"{around.__qualname__}() opens a transaction, in which the job could not "
                    "commit. Use @job(atomic=True)."
                )

    def leave(self, outcome: AttemptOutcome) -> None:
        """Leave each middleware that was entered, and show it the job's exception."""
        error = _own_exception(outcome)
        frames = error.__traceback__ if error else None
        while self._entered:
            try:
                self._entered.pop().__exit__(type(error) if error else None, error, frames)
            except BaseException as raised:
                if raised is not error:
                    logger.exception("A middleware failed after %s had run", self._job)
            if error:
                error.__traceback__ = frames


def _own_exception(outcome: AttemptOutcome) -> BaseException | None:
    """Return what failed or postponed the job. A stop, a wait or a lost lease gives None."""
    error = outcome.error
    if isinstance(error, exceptions.RetryLater):
        return error
    if error is None or outcome.status != JobStatus.FAILED or isinstance(error, exceptions.Unwind):
        return None
    return exceptions.StepFailed.unwrap(error)
