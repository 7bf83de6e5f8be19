"""What every kind of job shares: its log, its middleware, its timeout, and storing its outcome."""

import decimal
import logging
import math
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import replace
from datetime import timedelta
from functools import partial
from types import TracebackType
from typing import TypeVar

from django.db import connections

from batchmeta import conf, exceptions, logs
from batchmeta.databases import dialect
from batchmeta.databases.transactions import Transactions, close_failed_connection
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.statuses import JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.dispatcher import Waiting
from batchmeta.lifecycle.completions import can_complete_in_bulk
from batchmeta.lifecycle.finish import end_from_outside, end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job
from batchmeta.queue.claims import lock_claim
from batchmeta.utils import masked, text
from batchmeta.worker.connections.isolation import CallerGuard, Guard
from batchmeta.worker.connections.reconnecting import failovers, retry_through_outages
from batchmeta.worker.job_processes import JobProcesses
from batchmeta.worker.runners import log_capture
from batchmeta.worker.runners.job_log import JobLog
from batchmeta.worker.runners.middleware_stack import MiddlewareStack
from batchmeta.worker.runners.timeout import ThreadTimeout, clean_up_after

T = TypeVar("T")

OUTAGE_PAUSE = timedelta(seconds=1)
SHORTEST_TIMEOUT = 0.1
LEFT_OPEN = "Job code left a transaction open, so what it wrote there was rolled back."
LEFT_IDLE = (
    "The server ended a transaction of the job's own with an idle-in-transaction timeout. "
    "Do slow work outside atomic(), or use @job(atomic=True), to which that limit does not apply."
)


class Runner:
    """Runs one claimed job. Each kind of job has a subclass, which implements `perform`."""

    uses_controls = True
    """Whether the job can report progress and notice a request to stop."""
    outcome: AttemptOutcome | None = None
    raised: BaseException | None = None
    """What `perform` raised, if anything."""
    unrecorded = False
    """The job completed, and the caller is to store that with `complete_many`."""
    log: JobLog | None = None
    """What the job has logged, if anything."""
    started_at: float | None = None
    """The monotonic time at which the job's function was called."""
    _thread_timeout: ThreadTimeout | None = None
    _middleware: MiddlewareStack | None = None

    def __init__(
        self,
        job: Job,
        definition: Definition,
        *,
        controls: Controls | None = None,
        before_commit: Callable[[], None] = lambda: None,
        on_stuck: Callable[["Runner", bool], None] = lambda runner, holds_locks: None,
        end_by: float = math.inf,
    ) -> None:
        self.job = job
        self.definition = definition
        self.controls = controls or Controls()
        self._before_commit = before_commit
        self._on_stuck = on_stuck
        self._timeout = definition.timeout
        if (left := end_by - time.monotonic()) < (self._timeout or math.inf):
            self._timeout = max(left, SHORTEST_TIMEOUT)
        self.processes = JobProcesses(may_time_out=bool(self._timeout))

    @property
    def error(self) -> BaseException | None:
        """The error with which the attempt ended."""
        return self.outcome.error if self.outcome else None

    def run(self, *, defer_completion: bool = False, guard: Guard | None = None) -> None:
        """Run the job and store its outcome. With `defer_completion`, see `unrecorded`.

        The job sees the caller's context variables, and its changes to them end with it.
        """
        with log_capture.capture:
            copy_context().run(self._run, defer_completion, guard or CallerGuard())

    def _run(self, defer_completion: bool, guard: Guard) -> None:
        self._begin()
        self.processes.add_thread(threading.current_thread())
        try:
            self._enter_middleware()
            outcome = self.perform()
            if guard.in_transaction():
                raise exceptions.TransactionBroken(LEFT_OPEN)
        except BaseException as error:
            self.raised = error
            outcome = self.outcome_of(error)
        finally:
            self.processes.finish()
        self._end(outcome, defer_completion, guard)

    def perform(self) -> AttemptOutcome:
        """Call the job's code. Return the outcome if it completes, and otherwise raise."""
        raise NotImplementedError

    def outcome_of(self, error: BaseException) -> AttemptOutcome:
        """Say how the attempt ends after `perform` has raised."""
        if self._thread_timeout and self._thread_timeout.leave():
            clean_up_after(error)
            self.processes.end()
            return self._timeout_outcome(error.__traceback__)
        match error:
            case Waiting():
                return AttemptOutcome(JobStatus.WAITING, error)
            case exceptions.RetryLater():
                return AttemptOutcome(JobStatus.INTERRUPTED, error, again_in=error.delay)
            case exceptions.Stopped():
                return AttemptOutcome.cancelled()
            case KeyboardInterrupt():
                return AttemptOutcome(JobStatus.CANCELLED, error)
            case exceptions.OwnershipLost(__cause__=None):
                return AttemptOutcome.lost("Its execution was taken from it.")
            case exceptions.OwnershipLost(__cause__=BaseException() as outage):
                return self._disconnected(outage)
            case _ if self._transactions().is_outage(error):
                return self._disconnected(error)
        close_failed_connection(error)
        return AttemptOutcome.failed(self.job, self.definition, error)

    def record(self, outcome: AttemptOutcome, *, defer_completion: bool) -> None:
        """Store the outcome, however long the database is away."""
        if defer_completion and self._is_simple(outcome):
            self.job.result, self.unrecorded = outcome.result, True
        else:
            retry_through_outages(partial(end_owned, self.job, outcome))

    def suspend(self) -> None:
        """Ask the job to stop at its next checkpoint, if another attempt can resume from there."""

    def suspend_after_next_checkpoint(self) -> None:
        """Wait for one more commit first, so that the job makes progress on every worker."""

    def _is_simple(self, outcome: AttemptOutcome) -> bool:
        """Whether `complete_many` can store the outcome."""
        completed = outcome.status is JobStatus.COMPLETED and outcome.progress is None
        return completed and can_complete_in_bulk(self.job)

    def _begin(self) -> None:
        """Make the current context this job's. Nothing is reset, as the context ends with it."""
        # The copy of the variables would still share this one object.
        decimal.setcontext(decimal.getcontext().copy())
        logs.tag(job=self.job.type, job_id=self.job.job_id)
        text.hide(self.job.secrets)
        self.processes.begin()
        self._capturing = log_capture.receiver.set(self._keep_record)

    def _enter_middleware(self) -> None:
        if conf.get().MIDDLEWARE:
            self._middleware = MiddlewareStack(self.job)
            self._middleware.enter()

    def _end(self, outcome: AttemptOutcome, defer_completion: bool, guard: Guard) -> None:
        if self._middleware:
            self._middleware.leave(outcome)
        log_capture.receiver.reset(self._capturing)
        guard.restore()
        if self.log:
            self.log.store_rest()
        if progress := self.controls.progress:
            outcome = replace(outcome, progress=progress)
        self.outcome = outcome
        self.record(outcome, defer_completion=defer_completion)

    def _keep_record(self, record: logging.LogRecord) -> None:
        if self.job.pk:
            self.log = self.log or JobLog(self.job)
            self.log.add(record)

    def _within_timeout(self, work: Callable[[], T]) -> T:
        self.started_at = time.monotonic()
        if not (seconds := self._timeout):
            return work()
        give_up = partial(self.give_up, threading.get_ident())
        self._thread_timeout = ThreadTimeout(
            seconds, self.controls.checkpoint_lock, give_up, self.processes.ending
        )
        with self._thread_timeout:
            result = work()
        if self._thread_timeout.leave():
            raise exceptions.TimedOut
        return result

    def give_up(self, thread: int | None) -> None:
        """End a timed-out attempt from another thread, since its own thread is stuck."""
        where = masked.traceback_of(thread) if thread else None
        outcome = self._timeout_outcome(where)
        holds_locks = bool(self._thread_timeout and not self._thread_timeout.hang_up())
        # A process that is told may exit at once, so the end is stored first if it can be.
        if holds_locks:
            self._on_stuck(self, True)
        try:
            self.processes.end(is_stuck=True)
            retry_through_outages(partial(end_from_outside, self.job, outcome))
        finally:
            connections.close_all()
            if not holds_locks:
                self._on_stuck(self, False)

    def _disconnected(self, outage: BaseException) -> AttemptOutcome:
        if dialect().is_idle_timeout(outage):
            # Every attempt would meet the same limit, so this is a failure like any other.
            close_failed_connection(outage)
            error = exceptions.TransactionBroken(LEFT_IDLE)
            error.__cause__ = outage
            return AttemptOutcome.failed(self.job, self.definition, error)
        failovers.note(outage)
        reason = f"It lost its database connection. {text.summarise(outage)}"
        return AttemptOutcome.lost(reason, again_in=OUTAGE_PAUSE)

    def _timeout_outcome(self, where: TracebackType | None) -> AttemptOutcome:
        allowed = None if self._timeout == self.definition.timeout else self._timeout
        return AttemptOutcome.timed_out(self.job, self.definition, where, allowed)

    def _transactions(self) -> Transactions:
        return Transactions(
            owner=self.job.owner,
            before_commit=self._before_commit,
            lock_claim=partial(lock_claim, self.job),
        )
