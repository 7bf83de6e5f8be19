"""The runner of an `async def` job that shares an event loop with others."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from typing import Any, TypeVar

from asgiref.sync import ThreadSensitiveContext

from batchmeta import conf, exceptions
from batchmeta.definitions import middleware
from batchmeta.definitions.definition import Definition, JobDefinition
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.worker.connections.isolation import ThreadGuard
from batchmeta.worker.runners.base import LEFT_OPEN
from batchmeta.worker.runners.plain import PlainRunner, is_async
from batchmeta.worker.runners.shared_threads import JobCalls, SharedThreads
from batchmeta.worker.runners.timeout import ThreadTimeout, clean_up_after

T = TypeVar("T")

SHARED_CONNECTION = (
    "A middleware has changed the database connection, which this job shares with others. "
    "Run its queue on a worker without --async-jobs."
)


def fits_loop(definition: Definition) -> bool:
    """Whether a job can share a loop. An atomic one needs a connection to itself."""
    return isinstance(definition, JobDefinition) and not definition.atomic and is_async(definition)


class LoopRunner(PlainRunner):
    """Awaits the function on the loop. Whatever may block goes to a shared thread."""

    task: asyncio.Task[Any] | None = None
    """The task in which the function runs, until it returns."""
    ends_at = math.inf
    """The monotonic time at which the timeout passes, while the function runs."""
    _timed_out = False

    async def run_on_loop(self, threads: SharedThreads) -> None:
        """Do what `run` does. A completion may be left `unrecorded`."""
        # The job's task and the threads take turns in this one context, so that a middleware can
        # reset the variables that it has set.
        context = copy_context()
        context.run(self._begin)
        with threads.calls(self._call) as calls:
            outcome = None
            if conf.get().MIDDLEWARE:
                await calls.run(lambda guard: context.run(self._enter_in_thread, guard))
            if not self.raised:
                self.task = asyncio.create_task(self._perform(calls), context=context)
                outcome, self.task = await self.task, None
            self.processes.finish()
            if self._timed_out:
                await self._end_processes()
            extras = self._middleware or self.log or self.controls.progress
            if outcome and not extras and self._is_simple(outcome):
                self.outcome = outcome
                self.record(outcome, defer_completion=True)
            else:
                await calls.run(lambda guard: context.run(self._end_in_thread, outcome, guard))

    def outcome_of(self, error: BaseException) -> AttemptOutcome:
        if self._timed_out:
            # The cancellation's traceback shows what the job was waiting for. In Python
            # 3.11.2 it is only the context of the TimeoutError, and not its cause.
            where = (error.__cause__ or error.__context__ or error).__traceback__
            return AttemptOutcome.timed_out(self.job, self.definition, where)
        return super().outcome_of(error)

    async def _perform(self, calls: JobCalls) -> AttemptOutcome | None:
        """Return the outcome if the job completes, and otherwise set `raised`."""
        try:
            contexts, values = self._arguments()
            self.started_at = time.monotonic()
            self.ends_at = self.started_at + (self.definition.timeout or math.inf)
            try:
                async with (
                    ThreadSensitiveContext(executor=calls),
                    asyncio.timeout(self.definition.timeout),
                ):
                    result = await self.definition.function(*contexts, **values)
            finally:
                self._timed_out, self.ends_at = time.monotonic() >= self.ends_at, math.inf
            if self._timed_out:
                raise exceptions.TimedOut
            return self._completed(result, contexts)
        except BaseException as error:
            self.raised = error
            return None

    async def _end_processes(self) -> None:
        # This may wait for other jobs, so it takes none of the threads that they need.
        waiter = ThreadPoolExecutor(1)
        await asyncio.wrap_future(waiter.submit(self.processes.end))
        waiter.shutdown(wait=False)

    def _call(self, work: Callable[[], T], guard: ThreadGuard, on_stuck: Callable[[], None]) -> T:
        """Make one of the job's `sync_to_async` calls, which cancelling its task does not end."""
        if self._middleware:
            work = middleware.inside("_around_call", self.job)(work)
        if self.ends_at == math.inf:
            result = work()
        else:
            stuck = partial(self._give_up_call, threading.get_ident(), on_stuck)
            left = self.ends_at - time.monotonic()
            self._thread_timeout = timeout = ThreadTimeout(
                left, threading.RLock(), stuck, self.processes.ending
            )
            try:
                with timeout:
                    result = work()
            except BaseException as error:
                if timeout.leave():
                    clean_up_after(error)
                raise
        if guard.in_transaction():
            raise exceptions.TransactionBroken(LEFT_OPEN)
        return result

    def _give_up_call(self, thread: int, replace_thread: Callable[[], None]) -> None:
        # If it has to wait for other jobs, they cannot wait for this thread.
        self.processes.before_waiting = replace_thread = cache(replace_thread)
        try:
            self.give_up(thread)
        finally:
            replace_thread()

    def _enter_in_thread(self, guard: ThreadGuard) -> None:
        try:
            self._enter_middleware()
            if guard.is_changed():
                raise exceptions.Unsupported(SHARED_CONNECTION)
        except BaseException as error:
            self.raised = error

    def _end_in_thread(self, outcome: AttemptOutcome | None, guard: ThreadGuard) -> None:
        if outcome is None:
            assert self.raised
            outcome = self.outcome_of(self.raised)
        self._end(outcome, True, guard)
