"""Where a worker's jobs run."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Protocol

from django.db import connections

from batchmeta.logs import logger
from batchmeta.worker.connections.isolation import ThreadGuard
from batchmeta.worker.runners import Runner

POLL_SECONDS = 1.0


class Executor(Protocol):
    """Runs jobs, `size` at a time. Only the worker's main thread calls these methods."""

    size: int
    runners: set[Runner]
    """The runners that were submitted. The worker removes each one that has returned."""

    @property
    def has_unstarted(self) -> bool:
        """Whether any submitted job is still waiting for its turn."""

    @property
    def is_blocked(self) -> bool:
        """Whether a new job could not start, although there is a place for it."""

    def submit(self, runner: Runner) -> None:
        """Have the runner run, and report it to the worker when it returns."""

    def take_unstarted(self) -> list[Runner]:
        """Withdraw the jobs that have not started, and return them."""

    def abandon(self, runner: Runner) -> None:
        """Give up on a runner that is stuck, and make its place available again."""

    def close(self) -> bool:
        """Shut down, and say whether all job code has ended."""


class ThreadExecutor:
    """An `Executor` with a thread, and so a database connection, for each running job."""

    is_blocked = False

    def __init__(self, size: int, on_return: Callable[[Runner], None]) -> None:
        self.size = size
        self.runners: set[Runner] = set()
        self._on_return = on_return
        self._unstarted: SimpleQueue[Runner | None] = SimpleQueue()
        self._abandoned: set[Runner] = set()
        self._threads: list[threading.Thread] = []
        for _ in range(size):
            self._add_thread()

    @property
    def has_unstarted(self) -> bool:
        return not self._unstarted.empty()

    def submit(self, runner: Runner) -> None:
        self.runners.add(runner)
        self._unstarted.put(runner)

    def take_unstarted(self) -> list[Runner]:
        taken = []
        with suppress(Empty):
            while runner := self._unstarted.get_nowait():
                taken.append(runner)
        self.runners.difference_update(taken)
        return taken

    def abandon(self, runner: Runner) -> None:
        self._abandoned.add(runner)
        self._add_thread()

    def close(self) -> bool:
        for _ in self._threads:
            self._unstarted.put(None)
        if self.runners or self._abandoned:
            return False
        for thread in self._threads:
            thread.join()
        return True

    def _add_thread(self) -> None:
        name = f"batchmeta-job-{len(self._threads)}"
        self._threads.append(threading.Thread(target=self._work, name=name, daemon=True))
        self._threads[-1].start()

    def _work(self) -> None:
        guard = ThreadGuard()
        while runner := self._next(guard):
            try:
                guard.before_job()
                runner.run(defer_completion=True, guard=guard)
                guard.after_job()
            except BaseException:
                logger.exception("%s could not be ended, so its lease will expire", runner.job)
            self._on_return(runner)
            if runner in self._abandoned:
                break
        connections.close_all()

    def _next(self, guard: ThreadGuard) -> Runner | None:
        """Wait for a job, or for None, which ends the thread."""
        while True:
            guard.between_jobs()
            try:
                return self._unstarted.get(timeout=POLL_SECONDS)
            except Empty:
                continue
