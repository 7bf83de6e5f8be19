"""Where a supervised process begins. It imports no model before Django is set up."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from typing import Any

from django.db import connections

from batchmeta import logs
from batchmeta.databases import network_timeouts
from batchmeta.definitions import middleware
from batchmeta.lifecycle import processes
from batchmeta.worker import job_processes, subprocesses
from batchmeta.worker.health import SharedState
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.reloader import watch_source

TICK_SECONDS = 0.25
YOUNG_OBJECTS = 20_000


def main(options: WorkerOptions, worker_id: str, state: SharedState) -> None:
    """Set Django up and run a worker, until a signal stops it or the supervisor dies."""
    # Ctrl-C reaches the whole group, and the supervisor decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_supervisor, args=[state], daemon=True).start()
    # Being spawned has set it, and a manage.py that sets it again would fail.
    multiprocessing.set_start_method(None, force=True)
    options.startup.run(lambda: _work(options, worker_id, state))


def _work(options: WorkerOptions, worker_id: str, state: SharedState) -> None:
    logs.show(options.log_level)
    _leave_pools()
    if not multiprocessing.get_start_method(allow_none=True):
        # A fork copies the locks that the other jobs' threads hold.
        multiprocessing.set_start_method("spawn")

    from batchmeta.worker.process import WorkerProcess

    def reload() -> None:
        worker.retire("its source has changed (--reload)")
        worker.stop()

    worker = WorkerProcess(options, worker_id, state)
    if options.reload:
        watch_source(reload)
    signal.signal(signal.SIGTERM, lambda *_: worker.stop())
    signal.signal(signal.SIGUSR1, lambda *_: worker.stop(grace=0))
    # What is loaded by now stays, and the collector would walk it every few thousand objects.
    gc.freeze()
    # A chunk's items live until it commits, so to collect within one only promotes them.
    gc.set_threshold(YOUNG_OBJECTS)
    # For good, as a thread that is left behind may start processes until the very exit.
    processes.mark(worker_id)
    state.working = True
    try:
        with network_timeouts(), subprocesses.prepared(options.startup):
            state.finished = worker.run()
            if state.finished:
                return
        status = 0
    except Exception:
        logs.logger.exception("Worker %s cannot continue", worker_id)
        # The supervisor then pauses before it starts a replacement, which may fail the same way.
        state.working, status = False, 1
    finally:
        state.leaving = True
        middleware.notify("_before_exit")
    # An orderly exit would wait for threads that job code has left behind.
    sys.stdout.flush()
    os._exit(status)


def _follow_supervisor(state: SharedState) -> None:
    """Show that Python still runs here, and die with the supervisor."""
    supervisor = multiprocessing.parent_process()
    while supervisor and supervisor.is_alive():
        state.ticks += 1
        supervisor.join(TICK_SECONDS)
    try:
        # Without waiting, so that no job goes on from the failure of its process.
        processes.kill(job_processes.suspend_all())
    finally:
        os._exit(1)


def _leave_pools() -> None:
    """Each thread keeps its connection, so a pool could only starve the one that renews leases."""
    connection: Any
    for connection in connections.all():
        if connection.settings_dict["OPTIONS"].get("pool"):
            connection.close()
            connection.close_pool()
            del connection.settings_dict["OPTIONS"]["pool"]
