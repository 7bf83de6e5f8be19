"""Enforces a job's `timeout` on its thread."""

import ctypes
import gc
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from django.db import connections

from batchmeta.databases import dialect
from batchmeta.databases.base import Dialect
from batchmeta.exceptions import TimedOut
from batchmeta.worker.connections.reconnecting import close_connections

CHECKPOINT_SECONDS = 1.0
UNWIND_SECONDS = 1.0


class ThreadTimeout:
    """Throws `TimedOut` into the thread that enters it, and calls `on_stuck` if that stays inside.

    The exception arrives with the thread's next line of Python. So a thread that is stuck in a
    system call only unwinds when the call returns, and does no more of its job.

    While the thread holds `checkpoint_lock`, the exception waits up to CHECKPOINT_SECONDS. It is
    thrown within the block of `interrupting`.
    """

    def __init__(
        self,
        seconds: float,
        checkpoint_lock: "threading.RLock",
        on_stuck: Callable[[], None],
        interrupting: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._interrupting = interrupting
        self._seconds = seconds
        self._checkpoint_lock = checkpoint_lock
        self._on_stuck = on_stuck
        self._end = float("inf")
        self._left = threading.Event()
        self._lock = threading.RLock()
        self._expired = False
        self._databases: list[Dialect] = []

    def __enter__(self) -> None:
        self._end = time.monotonic() + self._seconds
        self._databases = [dialect(alias) for alias in connections]
        threading.Thread(target=self._watch, args=[threading.get_ident()], daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.leave()

    def leave(self) -> bool:
        """Stop watching, and say whether the time had run out by then.

        Call it again after catching `TimedOut`, which may have interrupted the first call.
        """
        # `TimedOut` arrives just as the lock is taken. On Python 3.14 `with` would then keep it.
        try:
            self._lock.acquire()
            if not self._left.is_set():
                self._expired = time.monotonic() >= self._end
            self._left.set()
        finally:
            with suppress(RuntimeError):  # It was not taken yet, which only an RLock can tell.
                self._lock.release()
        return self._expired

    def hang_up(self) -> bool:
        """From another thread, end the stuck one's transactions. Say whether none is left."""
        with self._lock, suppress(Exception):
            if self._left.is_set():
                return True
            ended = [database.hang_up() for database in self._databases]
            return all(ended)
        return False

    def _watch(self, thread: int) -> None:
        if self._left.wait(self._seconds):
            return
        # A commit that is blocked, or a slow on_commit() callback, must not defeat the timeout.
        locked = self._checkpoint_lock.acquire(timeout=CHECKPOINT_SECONDS)
        try:
            self._interrupt(thread)
        finally:
            if locked:
                self._checkpoint_lock.release()
        if not self._left.wait(UNWIND_SECONDS):
            self._on_stuck()

    def _interrupt(self, thread: int) -> None:
        with self._lock:
            if self._left.is_set():
                return
            # The server would go on with a query, and keep its locks, after we had hung up.
            for database in self._databases:
                with suppress(Exception):
                    database.cancel_statement()
            with self._interrupting():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(TimedOut)
                )


def clean_up_after(error: BaseException) -> None:
    """Make a thread fit for other work after a timeout, which can strike on any line.

    If it struck on the way into or out of a `with` block, that block is still open, and only the
    traceback refers to it. Left to the garbage collector, an open `atomic()` would later roll back
    whichever transaction was running by then.
    """
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        seen.append(link)
        traceback.clear_frames(link.__traceback__)
        for frame, _ in traceback.walk_tb(link.__traceback__):
            # Before Python 3.13 a frame keeps a copy of its variables until that is read again.
            frame.f_locals  # noqa: B018
        link = link.__context__
    gc.collect()
    # The timeout may also have struck inside the driver.
    close_connections()
