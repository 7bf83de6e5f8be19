"""Makes the processes that job code starts fit for use, as with `multiprocessing.Pool`.

A spawned one gets Django set up. A forked one gets rid of our signal handlers and connections.
Either ends when the worker does.
"""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.util import register_after_fork
from typing import Any

from django.apps import apps
from django.db import connections

from batchmeta.worker.startup import Startup

KEY = "batchmeta"
LOOK_SECONDS = 0.25

_forking = threading.local()


@contextmanager
def prepared(startup: Startup) -> Iterator[None]:
    """Prepare every process that is started while the block runs."""
    _inherited()[KEY] = set_up = _SetUp(startup)
    register_after_fork(set_up, _SetUp.follow_worker)
    try:
        yield
    finally:
        _inherited().pop(KEY, None)


class _SetUp:
    """Sets Django up in the process that unpickles it."""

    def __init__(self, startup: Startup) -> None:
        self._startup = startup
        self._worker = os.getpid()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.follow_worker()
        if not apps.ready:
            # A manage.py may end with sys.exit(main()).
            with suppress(SystemExit):
                self._startup.run(lambda: None)

    def follow_worker(self) -> None:
        """Exit once the worker has. A pool would go on beside the job's next attempt, for good."""
        # On Windows, signal 0 would end the worker.
        if os.name == "posix":
            threading.Thread(target=self._exit_after_worker, daemon=True).start()

    def _exit_after_worker(self) -> None:
        with suppress(OSError):
            while True:
                os.kill(self._worker, 0)
                time.sleep(LOOK_SECONDS)
        os._exit(1)


def _inherited() -> dict[str, Any]:
    """Return what multiprocessing sends to a new process, ahead of the function to run there.

    It has no public way to run code in every process that it starts.
    """
    process: Any = multiprocessing.current_process()
    return process._config  # type: ignore[no-any-return]


def _before_fork() -> None:
    # A pool may end a process that has only just begun, and our handler would swallow that signal.
    if KEY in _inherited():
        _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])


def _after_fork() -> None:
    if (mask := vars(_forking).pop("mask", None)) is not None:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _in_forked_process() -> None:
    if not hasattr(_forking, "mask"):
        return
    # The connections are still the worker's. To use, close or collect one here would break it.
    gc.freeze()
    for connection in connections.all(initialized_only=True):
        del connections[connection.alias]
    for database in connections.settings.values():
        database["OPTIONS"].pop("pool", None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Ctrl-C reaches the whole group, and the worker decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_forked_process
    )
