"""The threads that run job code."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from django.db import connections

from batchmeta.logs import logger
from batchmeta.worker.attempt import Attempt
from batchmeta.worker.connections import ConnectionGuard


class Pool:
    """Only the worker's main thread calls these methods."""

    def __init__(self, size: int, on_return: Callable[[Attempt], None]) -> None:
        self.size = size
        self.attempts: set[Attempt] = set()
        """Submitted, and not yet collected."""
        self._on_return = on_return
        self._line: SimpleQueue[Attempt | None] = SimpleQueue()
        self._written_off: set[Attempt] = set()
        self._threads: list[threading.Thread] = []
        for _ in range(size):
            self._add_thread()

    @property
    def has_unstarted(self) -> bool:
        return not self._line.empty()

    def submit(self, attempt: Attempt) -> None:
        self.attempts.add(attempt)
        self._line.put(attempt)

    def take_unstarted(self) -> list[Attempt]:
        taken = []
        with suppress(Empty):
            while attempt := self._line.get_nowait():
                taken.append(attempt)
        self.attempts.difference_update(taken)
        return taken

    def write_off(self, attempt: Attempt) -> None:
        """Stop counting on the thread in which an attempt is stuck."""
        self._written_off.add(attempt)
        self._add_thread()

    def close(self) -> bool:
        """End the threads, and say whether that was possible."""
        for _ in self._threads:
            self._line.put(None)
        if self.attempts or self._written_off:
            return False
        for thread in self._threads:
            thread.join()
        return True

    def _add_thread(self) -> None:
        name = f"batchmeta-job-{len(self._threads)}"
        self._threads.append(threading.Thread(target=self._work, name=name, daemon=True))
        self._threads[-1].start()

    def _work(self) -> None:
        caretaker = ConnectionGuard()
        while attempt := self._line.get():
            try:
                caretaker.before_job()
                attempt.run(defer_completion=True)
                caretaker.after_job()
            except BaseException:
                logger.exception("%s could not be ended, so its lease will expire", attempt.job)
            self._on_return(attempt)
            if attempt in self._written_off:
                break
        connections.close_all()
