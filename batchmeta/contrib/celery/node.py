"""batchmeta's part in the main process of a Celery worker, which Celery calls a node."""

import json
import os
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, Self

from celery import signals
from django.core.exceptions import ImproperlyConfigured

from batchmeta import conf
from batchmeta.contrib.celery import prefetch
from batchmeta.contrib.celery.messages import WORK, Routes
from batchmeta.databases import dialect, network_timeouts
from batchmeta.models import clock
from batchmeta.worker.connections.reconnecting import close_connections, log_failure
from batchmeta.worker.heartbeat import HEARTBEAT_SECONDS, Heartbeat
from batchmeta.worker.leases import new_worker_id

VARIABLE = "BATCHMETA_CELERY_NODE"
RETRY_SECONDS = 2.0
WAIT_SECONDS = 1.0


@dataclass(frozen=True)
class NodeConfig:
    """What a node tells its pool. The environment reaches a forked and a spawned process alike."""

    hand_back_after: float
    time_limit: float | None
    worker_id: str = field(default_factory=new_worker_id)
    started_at: float = field(default_factory=time.time)

    @classmethod
    def inherited(cls) -> Self:
        """Return the configuration of the node that this process belongs to."""
        if VARIABLE not in os.environ:
            raise ImproperlyConfigured(
                "batchmeta's tasks run only in a `celery worker`. "
                "In a test, use batchmeta.testing.drain()."
            )
        return cls(**json.loads(os.environ[VARIABLE]))


class Node:
    """Keeps a Celery worker on the list of live workers, from a thread of its own.

    Its row is also how the pool learns of a shutdown, whose signal reaches only this process.
    """

    def __init__(self, worker: Any, routes: Routes, hand_back_after: float) -> None:
        self._app, self._routes = worker.app, routes
        if self._queues() is not None:
            conf.require_queue()
            _require_real_threads(worker)
            use_network_timeouts()
        config = NodeConfig(
            min(hand_back_after, prefetch.time_allowed(self._app) / 2), _time_limit(worker)
        )
        os.environ[VARIABLE] = json.dumps(asdict(config))
        self._worker = worker
        self._heartbeat = Heartbeat(config.worker_id, (), threads=1)
        self._has_ended: SimpleQueue[bool] = SimpleQueue()  # Its put() is safe in a signal handler.
        self._thread = threading.Thread(target=self._loop, name="batchmeta-node", daemon=True)
        self._query_lock = threading.RLock()

    def start(self) -> None:
        """Called by Celery as the worker starts."""
        # The solo pool closes no step while it has a task, so only the signal is in time there.
        signals.worker_shutting_down.connect(self.note_stopping)
        signals.worker_shutdown.connect(self._sign_off)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._hold_thread, after_in_parent=self._release_thread)
        self._thread.start()

    def stop(self) -> None:
        """Called by Celery, perhaps before the pool has stopped. So the row stays for now."""

    terminate = stop

    def note_stopping(self, **kwargs: Any) -> None:
        """Have the pool hand its batch jobs back, and take no more."""
        self._heartbeat.stopping = True
        self._has_ended.put(False)

    def _sign_off(self, **kwargs: Any) -> None:
        self._has_ended.put(True)
        self._thread.join(WAIT_SECONDS)

    def _queues(self) -> tuple[str, ...] | None:
        return self._routes.served_by(self._app.amqp.queues.consume_from)

    def _loop(self) -> None:
        # A pool of connections that was opened here would be copied into each forked process.
        connection = dialect().connection
        options = {k: v for k, v in connection.settings_dict["OPTIONS"].items() if k != "pool"}
        connection.settings_dict = {**connection.settings_dict, "OPTIONS": options}
        has_ended = False
        while not has_ended:
            wait = HEARTBEAT_SECONDS if self._write_heartbeat(self._queues()) else RETRY_SECONDS
            with suppress(Empty):
                has_ended = self._has_ended.get(timeout=wait)
        self._write_heartbeat(None)

    def _write_heartbeat(self, queues: tuple[str, ...] | None) -> bool:
        """Write the row, or remove it if no queue is served. Say whether that worked."""
        with self._query_lock:
            try:
                if queues is not None:
                    self._heartbeat.queues, self._heartbeat.threads = (
                        queues,
                        _slots(self._worker),
                    )
                    self._heartbeat.renew(clock.now())
                elif self._heartbeat.started_at:
                    self._heartbeat.remove()
                return True
            except Exception as error:
                log_failure(error, "The Celery worker cannot be listed")
                return False
            finally:
                close_connections()

    def _hold_thread(self) -> None:
        """A process that was forked in the middle of a query would inherit the driver's locks."""
        self._query_lock.acquire(timeout=WAIT_SECONDS)

    def _release_thread(self) -> None:
        with suppress(RuntimeError):
            self._query_lock.release()


@cache
def use_network_timeouts() -> ExitStack:
    """Have the process's connections notice a silent network from now on, like our worker's."""
    stack = ExitStack()
    stack.enter_context(network_timeouts())
    return stack


def _pool(worker: Any) -> str:
    return str(worker.pool_cls.__module__.rpartition(".")[2])


def _slots(worker: Any) -> int:
    return (
        1
        if _pool(worker) == "solo"
        else getattr(worker, "max_concurrency", 0) or worker.concurrency
    )


def _time_limit(worker: Any) -> float | None:
    """Return the first limit that the task would meet. Only the prefork pool enforces any."""
    task = worker.app.tasks[WORK]
    limits = [task.soft_time_limit or worker.soft_time_limit, task.time_limit or worker.time_limit]
    return (
        min(map(float, filter(None, limits)), default=None) if _pool(worker) == "prefork" else None
    )


def _require_real_threads(worker: Any) -> None:
    if worker.pool_cls.is_green:
        raise ImproperlyConfigured(
            f"batchmeta cannot run jobs in Celery's {_pool(worker)} pool, where a busy job would "
            "keep its own lease from being renewed. Use install(app, queues=...) to send them to a "
            "Celery queue that only prefork, threads or solo workers consume."
        )
