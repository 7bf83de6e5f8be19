"""Runs one claimed job, and works out how it ended."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from asgiref.sync import async_to_sync
from django.db import connections

from batchmeta import exceptions, logs
from batchmeta.databases.transactions import Transactions
from batchmeta.definitions import registry
from batchmeta.definitions.definition import JobDefinition
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.execute import ExecutionOutcome, execute
from batchmeta.engine.split import Waiting
from batchmeta.lifecycle import endings
from batchmeta.models import Job
from batchmeta.queue.finish import AttemptOutcome, Cause, completes_alone
from batchmeta.repository import get_repository
from batchmeta.utils import text
from batchmeta.utils.jsonable import jsonable
from batchmeta.worker.connections import close_connections, persistently
from batchmeta.worker.context import JobContext
from batchmeta.worker.deadline import Deadline
from batchmeta.worker.executions import lock_claim, open_session, scheduled_for

T = TypeVar("T")

OUTAGE_PAUSE = timedelta(seconds=1)


class Attempt:
    def __init__(
        self,
        job: Job,
        *,
        controls: Controls | None = None,
        before_commit: Callable[[], None] = lambda: None,
        on_stuck: Callable[["Attempt"], None] = lambda attempt: None,
    ) -> None:
        self.job = job
        self.definition = definition = registry.runnable()[job.type]
        self.controls = controls or Controls()
        self.ending: AttemptOutcome | None = None
        self.raised: BaseException | None = None
        self.unrecorded = False
        """It completed, and left it to the caller to say so along with others."""
        self._before_commit = before_commit
        self._on_stuck = on_stuck
        self._deadline = Deadline(definition.timeout, self._give_up) if definition.timeout else None
        self._verdict: ExecutionOutcome | None = None
        self._suspended = False

    @property
    def listens(self) -> bool:
        """Whether it reports progress and heeds a halt."""
        return not isinstance(self.definition, JobDefinition) or self.definition.takes_context

    @property
    def error(self) -> BaseException | None:
        return self.ending.error if self.ending else None

    def suspend(self) -> None:
        """Have a batch job stop at its checkpoint, for the next attempt to go on from."""
        has_steps = not isinstance(self.definition, JobDefinition)
        if has_steps and getattr(self.definition, "restartable", True):
            self._suspended = True
            self.controls.halt()

    def run(self, *, defer_completion: bool = False) -> None:
        job = self.job
        with logs.tagged(job=job.type, job_id=job.job_id), text.masking(job.secrets):
            try:
                self.ending = self._perform()
            except BaseException as error:
                self.raised = error
                self.ending, self._verdict = self._ending_after(error), None
            else:
                if getattr(self.definition, "atomic", False):
                    return
            if self.controls.progress:
                self.ending = replace(self.ending, progress=self.controls.progress)
            if defer_completion and completes_alone(job, self.ending):
                job.result, self.unrecorded = self.ending.result, True
            else:
                persistently(partial(endings.end_owned, job, self.ending, self._verdict))

    def _perform(self) -> AttemptOutcome:
        values = self.definition.signature.load(self.job.parameters)
        if not isinstance(self.definition, JobDefinition):
            return self._execute(values)
        if not self.definition.atomic:
            return self._call(self.definition, values)
        transactions = self._transactions()
        with transactions.transaction():
            ending = replace(self._call(self.definition, values), progress=self.controls.progress)
            transactions.require_intact()
            if not endings.end_owned(self.job, ending):
                raise exceptions.OwnershipLost
        return ending

    def _call(self, definition: JobDefinition, values: dict[str, Any]) -> AttemptOutcome:
        function = definition.function
        if inspect.iscoroutinefunction(function):
            function = _blocking(function, definition.timeout)
        contexts = [self._context()] if definition.takes_context else []
        result = self._timed(lambda: function(*contexts, **values))
        if contexts and contexts[0]._saw_cancel:
            raise exceptions.Stopped
        return AttemptOutcome(Cause.COMPLETED, result=jsonable(result))

    def _execute(self, values: dict[str, Any]) -> AttemptOutcome:
        repository = get_repository(self._transactions())
        session = open_session(self.job, self.definition, values, repository, self.controls)
        verdict = self._timed(lambda: execute(self.definition, session))
        if verdict.status == BatchStatus.COMPLETED:
            self._verdict = verdict
            return AttemptOutcome(Cause.COMPLETED)
        ending = self._ending_after(verdict.error or exceptions.Stopped())
        if ending.cause is not Cause.LOST:
            self._verdict = replace(verdict, error=ending.error)
        return ending

    def _timed(self, work: Callable[[], T]) -> T:
        if not self._deadline:
            return work()
        with self._deadline:
            result = work()
        if self._deadline.passed:
            raise exceptions.TimedOut
        return result

    def _ending_after(self, error: BaseException) -> AttemptOutcome:
        if self._deadline:
            self._deadline.leave()
            if self._deadline.passed:
                # It may have struck inside the driver.
                close_connections()
                return endings.timeout(self.job, self.definition, error)
        match error:
            case Waiting():
                return AttemptOutcome(Cause.WAITING, error)
            case exceptions.RetryLater():
                return AttemptOutcome(Cause.POSTPONED, error, again_in=error.delay)
            case exceptions.Stopped() if self._suspended:
                return AttemptOutcome(
                    Cause.POSTPONED, exceptions.JobInterrupted("Its worker made way.")
                )
            case exceptions.Stopped() | KeyboardInterrupt():
                return AttemptOutcome(Cause.CANCELLED, exceptions.JobCancelled(endings.STOPPED))
            case exceptions.OwnershipLost():
                return _lost(error.__cause__)
            case _ if self._transactions().is_outage(error):
                return _lost(error)
        return endings.failure(self.job, self.definition, error)

    def _give_up(self) -> None:
        """End the attempt from outside, since its thread does not come back."""
        self._on_stuck(self)
        ending = endings.timeout(self.job, self.definition)
        try:
            persistently(lambda: endings.end_from_outside(self.job, ending))
        finally:
            connections.close_all()

    def _transactions(self) -> Transactions:
        return Transactions(
            owner=self.job.owner,
            before_commit=self._before_commit,
            lock_claim=partial(lock_claim, self.job),
        )

    def _context(self) -> JobContext:
        return JobContext(
            self.controls,
            job_id=self.job.job_id,
            root_job_id=self.job.root_job_id,
            attempt=self.job.attempt_number,
            fencing_token=self.job.fencing_token,
            scheduled_for=scheduled_for(self.job),
        )


def _lost(outage: BaseException | None) -> AttemptOutcome:
    if outage is None:
        return AttemptOutcome(Cause.LOST, exceptions.LeaseLost("Its execution was taken from it."))
    error = exceptions.LeaseLost(f"It lost its database connection. {text.summarise(outage)}")
    return AttemptOutcome(Cause.LOST, error, again_in=OUTAGE_PAUSE)


def _blocking(function: Callable[..., Any], timeout: float | None) -> Callable[..., Any]:
    async def call(*args: Any, **kwargs: Any) -> Any:
        async with asyncio.timeout(timeout):
            return await function(*args, **kwargs)

    # The ORM's async calls come back to this thread, and so to its connection and transaction.
    return async_to_sync(call)
