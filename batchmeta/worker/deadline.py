"""Holds a thread to a job's `timeout`."""

import ctypes
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import connections

from batchmeta.databases import dialect
from batchmeta.databases.base import Dialect
from batchmeta.exceptions import TimedOut

UNWIND_SECONDS = 1.0


class Deadline:
    """Throws `TimedOut` into the thread that enters it, and calls `on_stuck` if that stays.

    The exception arrives with the thread's next line of Python. So a thread that is stuck in a
    system call does nothing more of its job when the call returns, bar unwinding.
    """

    def __init__(self, seconds: float, on_stuck: Callable[[], None]) -> None:
        self.seconds = seconds
        self._on_stuck = on_stuck
        self._end = float("inf")
        self._left = threading.Event()
        self._lock = threading.Lock()
        self.passed = False

    def __enter__(self) -> None:
        self._end = time.monotonic() + self.seconds
        watched = threading.get_ident(), [dialect(alias) for alias in connections]
        threading.Thread(target=self._watch, args=watched, daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.leave()

    def leave(self) -> None:
        """Call it again after catching `TimedOut`, which may have interrupted the first call."""
        with self._lock:
            if not self._left.is_set():
                self.passed = time.monotonic() >= self._end
            self._left.set()

    def _watch(self, thread: int, databases: list[Dialect]) -> None:
        self._left.wait(self.seconds)
        with self._lock:
            if self._left.is_set():
                return
            # The server would go on with a query, and keep its locks, after we had hung up.
            for database in databases:
                with suppress(Exception):
                    database.cancel_statement()
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(TimedOut)
            )
        if not self._left.wait(UNWIND_SECONDS):
            self._on_stuck()
