"""Runs many `async def` jobs on one event loop, for `--async-jobs`."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import cast

from django.db import connections

from batchmeta.lifecycle.finish import end_from_outside
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.logs import logger
from batchmeta.worker import job_processes
from batchmeta.worker.connections.reconnecting import retry_through_outages
from batchmeta.worker.runners import Runner, log_capture
from batchmeta.worker.runners.loop import LoopRunner
from batchmeta.worker.runners.shared_threads import SharedThreads

WATCH_SECONDS = 0.25
BLOCKED_SECONDS = 1.0
# Longer than a job's call in a shared thread has to unwind, which has a timeout of its own.
UNWIND_SECONDS = 2.0


class LoopExecutor:
    """An `Executor` whose jobs share an event loop, and a few threads for their queries."""

    def __init__(self, size: int, threads: int, on_return: Callable[[Runner], None]) -> None:
        self.size = size
        self.runners: set[Runner] = set()
        self._on_return = on_return
        self._unstarted: deque[LoopRunner] = deque()
        self._threads = SharedThreads(threads)
        self._loop = self._new_loop()
        self._has_stuck_job = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="batchmeta-loop-watch", daemon=True).start()

    @property
    def has_unstarted(self) -> bool:
        return bool(self._unstarted)

    @property
    def is_blocked(self) -> bool:
        return time.monotonic() - self._loop.answered_at > BLOCKED_SECONDS

    def submit(self, runner: Runner) -> None:
        self.runners.add(runner)
        self._unstarted.append(cast(LoopRunner, runner))
        self._loop.wake()

    def take_unstarted(self) -> list[Runner]:
        taken: list[Runner] = []
        with suppress(IndexError):
            while True:
                taken.append(self._unstarted.popleft())
        self.runners.difference_update(taken)
        return taken

    def abandon(self, runner: Runner) -> None:
        self._has_stuck_job = True
        self._loop.forget(runner)

    def close(self) -> bool:
        self._closed.set()
        threads = [self._loop.close(), *self._threads.close()]
        if self.runners or self._has_stuck_job:
            return False
        for thread in threads:
            thread.join()
        return True

    def _new_loop(self) -> "_Loop":
        return _Loop(self.size, self._unstarted, self._threads, self._on_return)

    def _watch(self) -> None:
        """From outside the loop, look for jobs that block it or that ignore their timeout."""
        warned_at = None
        while not self._closed.wait(WATCH_SECONDS):
            loop, now = self._loop, time.monotonic()
            blocker = loop.current() if self.is_blocked else None
            if blocker and warned_at != loop.answered_at:
                warned_at = loop.answered_at
                logger.warning("%s blocks the event loop, and so its other jobs", blocker.job)
            loop.wake()
            try:
                self._end_overdue(loop, blocker, now)
            except Exception:
                logger.exception("A job that ignores its timeout could not be ended")

    def _end_overdue(self, loop: "_Loop", blocker: LoopRunner | None, now: float) -> None:
        overdue = [runner for runner in loop.running() if now > runner.ends_at + UNWIND_SECONDS]
        if blocker in overdue:
            # Nothing can end the blocking call, so the other jobs would wait for it for ever.
            loop.close()
            blocker.processes.add_thread(loop.thread)
            for runner in loop.running():
                runner.processes.finish()
        for runner in overdue:
            loop.forget(runner)
            runner.give_up(loop.thread.ident if runner is blocker else None)
        if blocker in overdue:
            self._loop = self._new_loop()
            outcome = AttemptOutcome.interrupted("Another job blocked its event loop.")
            for runner in loop.running():
                runner.processes.end(is_stuck=True)
                retry_through_outages(partial(end_from_outside, runner.job, outcome))
                self._on_return(runner)
            connections.close_all()


class _Loop:
    """An event loop on its own thread, which starts waiting jobs while it has room."""

    def __init__(
        self,
        size: int,
        unstarted: deque[LoopRunner],
        threads: SharedThreads,
        on_return: Callable[[Runner], None],
    ) -> None:
        self.answered_at = time.monotonic()
        """When the loop last reacted to `wake`."""
        self._size = size
        self._unstarted = unstarted
        self._threads = threads
        self._on_return = on_return
        self._tasks: dict[Runner, asyncio.Task[None]] = {}
        self._is_woken = self._is_closed = False
        self._loop = job_processes.new_event_loop()
        self.thread = threading.Thread(target=self._run, name="batchmeta-loop", daemon=True)
        self.thread.start()

    def wake(self) -> None:
        """Have the loop look for jobs to start."""
        if not self._is_woken:
            self._is_woken = True
            with suppress(RuntimeError):  # It has been closed.
                self._loop.call_soon_threadsafe(self._answer)

    def running(self) -> list[LoopRunner]:
        """Return the jobs that have started and not returned."""
        return cast(list[LoopRunner], list(self._tasks))

    def current(self) -> LoopRunner | None:
        """Return the job whose code the loop is running at this moment."""
        task = asyncio.current_task(self._loop)
        return next((runner for runner in self.running() if task and runner.task is task), None)

    def forget(self, runner: Runner) -> None:
        """Free the place of a job that may never return."""
        self._tasks.pop(runner, None)

    def close(self) -> threading.Thread:
        """Have the loop stop where it is, and return its thread."""
        self._is_closed = True
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._loop.stop)
        return self.thread

    def _run(self) -> None:
        while not self._is_closed:
            # A job's stop(), or an exit() in one of its own tasks, must not end the other jobs.
            with suppress(SystemExit, KeyboardInterrupt):
                self._loop.run_forever()
        self._loop.close()

    def _answer(self) -> None:
        self._is_woken, self.answered_at = False, time.monotonic()
        self._start_more()

    def _start_more(self) -> None:
        with suppress(IndexError):
            while len(self._tasks) < self._size and not self._is_closed:
                runner = self._unstarted.popleft()
                self._tasks[runner] = self._loop.create_task(self._work(runner), context=Context())

    async def _work(self, runner: LoopRunner) -> None:
        try:
            with log_capture.capture:
                await runner.run_on_loop(self._threads)
        except BaseException as error:
            if isinstance(error, GeneratorExit):
                raise
            logger.exception("%s could not be ended, so its lease will expire", runner.job)
        self.forget(runner)
        self._on_return(runner)
        self._start_more()
