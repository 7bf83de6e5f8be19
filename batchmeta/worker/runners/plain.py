"""The runners of `@job` functions."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from asgiref.sync import async_to_sync

from batchmeta.databases import dialect
from batchmeta.databases.transactions import Transactions
from batchmeta.definitions.definition import JobDefinition
from batchmeta.definitions.results import storable_result
from batchmeta.definitions.statuses import JobStatus
from batchmeta.engine.autocommit import like_autocommit
from batchmeta.exceptions import OwnershipLost, Stopped
from batchmeta.lifecycle.completions import complete_one
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import clock
from batchmeta.worker import job_processes
from batchmeta.worker.context import JobContext
from batchmeta.worker.runners.base import Runner


class PlainRunner(Runner):
    """Calls the function in autocommit, so its work is done at least once."""

    definition: JobDefinition

    @property
    def uses_controls(self) -> bool:  # type: ignore[override]
        return self.definition.takes_context

    def perform(self) -> AttemptOutcome:
        function, (contexts, values) = _blocking(self.definition, self._timeout), self._arguments()
        return self._completed(
            self._within_timeout(lambda: function(*contexts, **values)), contexts
        )

    def _arguments(self) -> tuple[list[JobContext], dict[str, Any]]:
        values = self.definition.signature.restore(self.job.parameters, self.job.defaulted)
        return [self._context()] if self.definition.takes_context else [], values

    def _completed(self, result: Any, contexts: list[JobContext]) -> AttemptOutcome:
        if contexts and contexts[0]._saw_cancel:
            raise Stopped
        return AttemptOutcome(JobStatus.COMPLETED, result=storable_result(result))

    def _context(self) -> JobContext:
        return JobContext(
            self.controls,
            job_id=self.job.job_id,
            root_job_id=self.job.root_job_id,
            attempt=self.job.attempt_number,
            fencing_token=self.job.fencing_token,
            scheduled_for=clock.in_utc(self.job.scheduled_for),
        )


class AtomicRunner(PlainRunner):
    """Commits the function's writes together with the job's completion, so exactly once."""

    def perform(self) -> AttemptOutcome:
        transactions, committed = self._transactions(), []
        try:
            with transactions.transaction():
                dialect().connection.on_commit(lambda: committed.append(True))
                outcome = replace(super().perform(), progress=self.controls.progress)
                transactions.require_intact()
                # These can be slow, and the lease cannot be renewed once the job's row is locked.
                transactions.check_business_constraints()
                # Any business database has to commit first.
                if not self._complete(outcome, is_last=len(transactions.aliases) == 1):
                    raise OwnershipLost
        except Exception:
            # An on_commit() callback has failed, which is logged. The job is complete all the same.
            if not committed:
                raise
        return outcome

    def record(self, outcome: AttemptOutcome, *, defer_completion: bool) -> None:
        # A completion is already stored.
        if self.raised:
            super().record(outcome, defer_completion=defer_completion)

    def _complete(self, outcome: AttemptOutcome, *, is_last: bool) -> bool:
        """Store the completion in the open transaction. Say whether the claim still held."""
        if self._is_simple(outcome):
            self.job.result = outcome.result
            return complete_one(self.job, is_last=is_last)
        return bool(end_owned(self.job, outcome))


class NestedRunner(PlainRunner):
    """Calls the function inside a test's transaction, which a database error must not break."""

    def perform(self) -> AttemptOutcome:
        with like_autocommit(Transactions()):
            return super().perform()


@lru_cache(1000)
def is_async(definition: JobDefinition) -> bool:
    return inspect.iscoroutinefunction(definition.function)


def _blocking(definition: JobDefinition, timeout: float | None) -> Callable[..., Any]:
    """Return the job's function as one that returns only once its work is done."""
    if not is_async(definition):
        return definition.function

    async def call(*args: Any, **kwargs: Any) -> Any:
        # The event loop has a thread of its own.
        with job_processes.current.get().borrowing_thread():
            async with asyncio.timeout(timeout):
                return await definition.function(*args, **kwargs)

    # The ORM's async calls come back to this thread, and so to its connection and transaction.
    return async_to_sync(call)
