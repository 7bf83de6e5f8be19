"""Prepares the processes that job code starts, as with `multiprocessing.Pool`.

A spawned process gets Django set up. A forked one drops the worker's signal handlers and
connections. Both exit when the worker does.
"""

import gc
import importlib.util
import json
import os
import runpy
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import connections

from batchmeta.worker.startup import Startup

VARIABLE = "BATCHMETA_WORKER"
SPAWNED_MAIN = "batchmeta.worker.spawned_main"
POLL_SECONDS = 0.25

_worker_pids: list[int] = []
"""Holds the worker's process id while it prepares processes, and in those processes."""
_forking = threading.local()


@contextmanager
def prepared(startup: Startup) -> Iterator[None]:
    """Prepare every process that is started while the block runs.

    A spawned process imports the module that `__main__.__spec__` names, before it unpickles the
    function to run. So that name is changed to `spawned_main`, and the environment has the rest.
    """
    if _worker_pids:
        yield
        return
    main = sys.modules["__main__"]
    path = getattr(main, "__file__", None)
    with ExitStack() as stack:
        state = {
            "pid": os.getpid(),
            "startup": stack.enter_context(startup.as_json()),
            "main_module": main.__spec__ and main.__spec__.name,
            "main_path": path and str(Path(path).absolute()),
        }
        _worker_pids.append(os.getpid())
        stack.callback(_worker_pids.pop)
        os.environ[VARIABLE] = json.dumps(state)
        stack.callback(os.environ.pop, VARIABLE, None)
        stack.callback(setattr, main, "__spec__", main.__spec__)
        main.__spec__ = importlib.util.find_spec(SPAWNED_MAIN)
        yield


def set_up_spawned_process() -> dict[str, Any]:
    """Import the real main module and set Django up. Return what that module defines."""
    state = json.loads(os.environ[VARIABLE])
    _worker_pids.append(state["pid"])
    _exit_with_worker()
    defined = _import_main(state["main_module"], state["main_path"])
    if not apps.ready:
        # A manage.py may end with sys.exit(main()).
        with suppress(SystemExit):
            Startup.from_json(state["startup"]).run(lambda: None)
    return {name: value for name, value in defined.items() if name != "__spec__"}


def _import_main(module: str | None, path: str | None) -> dict[str, Any]:
    """Import the worker's main module as multiprocessing would have."""
    if not module:
        return runpy.run_path(path, run_name="__mp_main__") if path else {}
    # A package's __main__.py seldom has an `if __name__` guard.
    if module.rpartition(".")[2] == "__main__":
        return {}
    return runpy.run_module(module, run_name="__mp_main__", alter_sys=True)


def _exit_with_worker() -> None:
    """Exit once the worker has, or a pool would keep working beside the job's next attempt."""

    def watch(pid: int) -> None:
        with suppress(ProcessLookupError):
            while True:
                with suppress(PermissionError):  # This process has changed its user.
                    os.kill(pid, 0)
                time.sleep(POLL_SECONDS)
        os._exit(1)

    # On Windows, signal 0 would end the worker.
    if os.name == "posix":
        threading.Thread(target=watch, args=[_worker_pids[-1]], daemon=True).start()


def _before_fork() -> None:
    # A pool may terminate a process that has only just begun, and our handler would swallow that.
    if _worker_pids:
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
    _exit_with_worker()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_forked_process
    )
