"""Keeps some worker processes going, and recovers the jobs of one that dies."""

import math
import multiprocessing
import multiprocessing.connection
import os
import signal
import time
from collections.abc import Callable
from typing import TypeVar

from batchmeta import conf
from batchmeta.exceptions import BatchError
from batchmeta.lifecycle import processes, recovery
from batchmeta.logs import logger
from batchmeta.worker.connections.reconnecting import close_connections, log_failure
from batchmeta.worker.health import HealthFile, SharedState
from batchmeta.worker.leases import new_worker_id
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.supervisor import entry_point

T = TypeVar("T")

TICK_SECONDS = 0.25
# How long a process may run no Python before its jobs' timeouts are checked from outside.
SILENT_SECONDS = 2
# How long before a silent process counts as hung, unless the lease of one of its jobs allows more.
HUNG_SECONDS = 60
# How long a main loop may stand still before the health file is no longer touched.
STALLED_SECONDS = 10
QUERY_SECONDS = 1
KILL_MARGIN_SECONDS = 5
RESTART_SECONDS = 2

# Not fork: a child must inherit no connection, pool or lock.
_spawn = multiprocessing.get_context("spawn")


class _Counter:
    """Follows a number that a process keeps raising."""

    def __init__(self, read: Callable[[], int]) -> None:
        self._read = read
        self._value = 0
        self._changed_at = time.monotonic()

    def unchanged_for(self) -> float:
        """Return the seconds since the number was last seen to change."""
        if (value := self._read()) != self._value:
            self._value, self._changed_at = value, time.monotonic()
        return time.monotonic() - self._changed_at


class SupervisedProcess:
    """A worker process, as its supervisor sees it. Making one starts it."""

    def __init__(self, options: WorkerOptions) -> None:
        self.id = new_worker_id()
        self.state = _spawn.RawValue(SharedState)
        self.process = _spawn.Process(target=entry_point.main, args=(options, self.id, self.state))
        with options.startup.spawning():
            self.process.start()
        self.kill_at = math.inf
        self.killed_for_timeout = False
        self.query_at = 0.0
        self._ticks = _Counter(lambda: self.state.ticks)
        self._passes = _Counter(lambda: self.state.passes)

    def silent_seconds(self) -> float:
        """Return for how many seconds the process has run no Python."""
        return self._ticks.unchanged_for()

    def is_stalled(self) -> bool:
        """Whether the main loop stands still while the rest of the process runs."""
        return self._passes.unchanged_for() - self.silent_seconds() > STALLED_SECONDS

    def send(self, number: int) -> None:
        """Send a signal, unless the process has exited."""
        if self.process.is_alive() and self.process.pid:
            os.kill(self.process.pid, number)

    @property
    def exit_reason(self) -> str:
        """How the process ended, as the rest of a sentence."""
        code = self.process.exitcode or 0
        return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"


class Supervisor:
    """Starts worker processes, replaces those that exit, and kills those that hang."""

    def __init__(self, options: WorkerOptions) -> None:
        self._options = options
        self._children: list[SupervisedProcess] = []
        self._dead: list[SupervisedProcess] = []
        self._wanted = options.processes
        self._start_at = 0.0
        self._grace: float | None = None
        self._health = HealthFile(options.health_file)

    def stop(self, grace: float) -> None:
        """Have every process stop, at once if `grace` is 0. Safe in a signal handler."""
        self._grace = grace

    def run(self) -> None:
        """Supervise until stopped or, with `--burst`, until the queue is empty."""
        grace_sent = None
        try:
            while self._children or self._wanted:
                if self._grace != grace_sent:
                    grace_sent = self._grace
                    self._stop_children(hurry=not grace_sent)
                self._start_children()
                sentinels = [child.process.sentinel for child in self._children]
                multiprocessing.connection.wait(sentinels, TICK_SECONDS)
                for child in list(self._children):
                    self._check(child)
                self._dead = [child for child in self._dead if not self._recover_jobs(child)]
                self._report_health()
        finally:
            for child in self._children:
                child.send(signal.SIGKILL)
                child.process.join(KILL_MARGIN_SECONDS)
                processes.end_orphans(child.id)

    def _start_children(self) -> None:
        serving = sum(not child.state.retiring for child in self._children)
        # Long jobs would otherwise let retiring processes pile up without limit.
        lingering = sum(child.state.running for child in self._children if child.state.retiring)
        options = self._options
        has_room = lingering < options.processes * (options.threads + options.async_jobs)
        if has_room and time.monotonic() >= self._start_at:
            self._children += [SupervisedProcess(options) for _ in range(self._wanted - serving)]

    def _stop_children(self, *, hurry: bool) -> None:
        self._wanted = 0
        for child in self._children:
            child.send(signal.SIGUSR1 if hurry else signal.SIGTERM)
            self._kill_after(child, 0 if hurry else self._options.grace)

    def _kill_after(self, child: SupervisedProcess, grace: float) -> None:
        child.kill_at = min(child.kill_at, time.monotonic() + grace + KILL_MARGIN_SECONDS)

    def _check(self, child: SupervisedProcess) -> None:
        if not child.process.is_alive():
            self._on_exit(child)
            return
        if child.state.leaving:
            self._kill_after(child, self._options.grace)
        if child.silent_seconds() > SILENT_SECONDS and time.monotonic() >= child.query_at:
            child.query_at = time.monotonic() + QUERY_SECONDS
            _try_query(lambda: self._check_silent(child))
        if time.monotonic() >= child.kill_at:
            child.send(signal.SIGKILL)

    def _check_silent(self, child: SupervisedProcess) -> None:
        # Code in C can keep every thread of its process from running, the timeout's too.
        child.killed_for_timeout |= bool(recovery.overdue(child.id, SILENT_SECONDS))
        too_long = child.silent_seconds() > max(HUNG_SECONDS, 2 * conf.get().LEASE_SECONDS)
        if child.killed_for_timeout or (too_long and not recovery.holds_lease(child.id)):
            child.kill_at = 0

    def _report_health(self) -> None:
        stalled = [child.is_stalled() for child in self._children if child.state.passes]
        if stalled and not any(stalled):
            self._health.touch()

    def _on_exit(self, child: SupervisedProcess) -> None:
        self._children.remove(child)
        self._dead.append(child)
        if not child.state.finished:
            processes.end_orphans(child.id)
        if self._grace is not None:
            return
        if not child.state.working:
            if self._options.burst:
                raise BatchError(
                    f"A worker process {child.exit_reason} before it could start working."
                )
            self._start_at = time.monotonic() + RESTART_SECONDS
        if child.process.exitcode:
            logger.error("Worker %s %s, and is replaced", child.id, child.exit_reason)

    def _recover_jobs(self, child: SupervisedProcess) -> bool:
        """Recover a dead process's jobs. If the database is away, say so by returning False."""
        how = {"killed_for_timeout": child.killed_for_timeout}
        recovered = _try_query(lambda: recovery.recover_process(child.id, child.exit_reason, **how))
        drained = recovered == 0 and child.process.exitcode == 0 and not child.state.retiring
        if self._options.burst and drained:
            self._wanted = max(self._wanted - 1, 0)
        return recovered is not None


def _try_query(query: Callable[[], T]) -> T | None:
    try:
        return query()
    except Exception as error:
        log_failure(error, "The supervisor could not check on a process's jobs")
        return None
    finally:
        # The supervisor rarely queries, so it need not occupy a connection.
        close_connections()
