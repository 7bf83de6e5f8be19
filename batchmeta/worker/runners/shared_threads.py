"""The few threads, and so connections, on which an event loop's jobs call blocking code."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Self

from django.db import connections

from batchmeta.worker import job_processes
from batchmeta.worker.connections.isolation import ThreadGuard

POLL_SECONDS = 1.0

Work = Callable[[ThreadGuard], Any]
Wrapper = Callable[[Callable[[], Any], ThreadGuard, Callable[[], None]], Any]
"""Makes a job's call. It is also given the thread's guard, and a way to replace the thread."""


class SharedThread:
    """Makes calls one at a time, and leaves its connections clean after each."""

    def __init__(self, name: str) -> None:
        self.jobs: set[JobCalls] = set()
        self._name = name
        self._calls: SimpleQueue[tuple[Work, Future[Any]] | None] = SimpleQueue()
        self._is_busy = False
        self.start()

    @property
    def load(self) -> tuple[int, int]:
        """How many calls are ahead of a new one, and how many jobs may add more."""
        return self._calls.qsize() + self._is_busy, len(self.jobs)

    def submit(self, work: Work) -> Future[Any]:
        """Queue a call."""
        future: Future[Any] = Future()
        self._calls.put((work, future))
        return future

    def start(self) -> None:
        """Start a thread. It takes over from any earlier one, which is stuck in a call."""
        self._thread = threading.Thread(target=self._work, name=self._name, daemon=True)
        self._thread.start()

    def close(self) -> threading.Thread:
        """Have the thread end after the calls that are queued, and return it."""
        self._calls.put(None)
        return self._thread

    def _work(self) -> None:
        guard = ThreadGuard()
        while self._thread is threading.current_thread():
            # A job may be half way through a cursor, so its connection is not closed for its age.
            if not self.jobs:
                guard.between_jobs()
            try:
                call = self._calls.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if call is None:
                break
            if call[1].set_running_or_notify_cancel():
                self._make(*call, guard)
        connections.close_all()

    def _make(self, work: Work, future: Future[Any], guard: ThreadGuard) -> None:
        self._is_busy = True
        try:
            guard.before_job(keep_old=True)
            try:
                result = work(guard)
            finally:
                self._is_busy = False
                guard.after_job()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)


class SharedThreads:
    """A fixed number of `SharedThread`s."""

    def __init__(self, count: int) -> None:
        self._threads = [SharedThread(f"batchmeta-calls-{number}") for number in range(count)]

    def calls(self, wrapper: Wrapper) -> "JobCalls":
        """Return what takes one job's calls."""
        return JobCalls(self._threads, wrapper)

    def close(self) -> list[threading.Thread]:
        """Have the threads end, and return them."""
        return [thread.close() for thread in self._threads]


class JobCalls(Executor):
    """Sends all of one job's calls to one thread, as Django needs: the least busy at the first."""

    def __init__(self, threads: list[SharedThread], wrapper: Wrapper) -> None:
        self._threads = threads
        self._wrapper = wrapper
        self._chosen: SharedThread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._chosen:
            self._chosen.jobs.discard(self)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Queue a call of the job's own. `sync_to_async` uses this."""
        thread, work = self._thread(), partial(function, *args, **kwargs)
        job = job_processes.current.get()

        def call(guard: ThreadGuard) -> Any:
            with job.borrowing_thread():
                return self._wrapper(work, guard, thread.start)

        return thread.submit(call)

    async def run(self, work: Work) -> None:
        """Make a call of the worker's, on the job's behalf."""
        await asyncio.wrap_future(self._thread().submit(work))

    def _thread(self) -> SharedThread:
        if not self._chosen:
            self._chosen = min(self._threads, key=lambda thread: thread.load)
            self._chosen.jobs.add(self)
        return self._chosen
