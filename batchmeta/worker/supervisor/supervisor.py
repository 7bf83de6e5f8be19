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
from batchmeta.worker.leases import new_worker_id
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.supervisor import entry_point
from batchmeta.worker.vitals import HealthFile, Vitals

T = TypeVar("T")

TICK_SECONDS = 0.25
# How long a process may run no Python before its jobs' timeouts are looked at from outside.
SILENT_SECONDS = 2
# How long before it counts as hung, unless the lease of one of its jobs allows more.
HUNG_SECONDS = 60
# How long its main loop may stand still before the health file is left to age.
STALLED_SECONDS = 10
ASK_SECONDS = 1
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


class Child:
    """A worker process, as its supervisor sees it. Making one starts it."""

    def __init__(self, options: WorkerOptions) -> None:
        self.id = new_worker_id()
        self.vitals = _spawn.RawValue(Vitals)
        self.process = _spawn.Process(target=entry_point.main, args=(options, self.id, self.vitals))
        with options.startup.spawning():
            self.process.start()
        self.kill_at = math.inf
        self.killed_for_timeout = False
        self.ask_at = 0.0
        self._pulse = _Counter(lambda: self.vitals.pulse)
        self._passes = _Counter(lambda: self.vitals.passes)

    def silence(self) -> float:
        """Return for how many seconds the process has run no Python."""
        return self._pulse.unchanged_for()

    def is_stalled(self) -> bool:
        """Whether the main loop stands still while the rest of the process runs."""
        return self._passes.unchanged_for() - self.silence() > STALLED_SECONDS

    def send(self, number: int) -> None:
        """Send a signal, unless the process has exited."""
        if self.process.is_alive() and self.process.pid:
            os.kill(self.process.pid, number)

    @property
    def fate(self) -> str:
        """How the process ended, as the rest of a sentence."""
        code = self.process.exitcode or 0
        return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"


class Supervisor:
    """Starts worker processes, replaces those that exit, and kills those that hang."""

    def __init__(self, options: WorkerOptions) -> None:
        self._options = options
        self._children: list[Child] = []
        self._dead: list[Child] = []
        self._wanted = options.processes
        self._start_at = 0.0
        self._grace: float | None = None
        self._health = HealthFile(options.health_file)

    def stop(self, grace: float) -> None:
        """Have every process stop, at once if `grace` is 0. Safe in a signal handler."""
        self._grace = grace

    def run(self) -> None:
        """Supervise until stopped or, with `--burst`, until the queue is empty."""
        passed_on = None
        try:
            while self._children or self._wanted:
                if self._grace != passed_on:
                    passed_on = self._grace
                    self._stop_children(hurry=not passed_on)
                self._start_children()
                sentinels = [each.process.sentinel for each in self._children]
                multiprocessing.connection.wait(sentinels, TICK_SECONDS)
                for each in list(self._children):
                    self._check(each)
                self._dead = [each for each in self._dead if not self._recover_jobs(each)]
                self._report_health()
        finally:
            for each in self._children:
                each.send(signal.SIGKILL)
                each.process.join(KILL_MARGIN_SECONDS)
                processes.end_orphans(each.id)

    def _start_children(self) -> None:
        serving = sum(not each.vitals.retiring for each in self._children)
        # Long jobs would otherwise let retiring processes pile up without limit.
        lingering = sum(each.vitals.running for each in self._children if each.vitals.retiring)
        options = self._options
        has_room = lingering < options.processes * (options.threads + options.async_jobs)
        if has_room and time.monotonic() >= self._start_at:
            self._children += [Child(options) for _ in range(self._wanted - serving)]

    def _stop_children(self, *, hurry: bool) -> None:
        self._wanted = 0
        for each in self._children:
            each.send(signal.SIGUSR1 if hurry else signal.SIGTERM)
            self._kill_after(each, 0 if hurry else self._options.grace)

    def _kill_after(self, each: Child, grace: float) -> None:
        each.kill_at = min(each.kill_at, time.monotonic() + grace + KILL_MARGIN_SECONDS)

    def _check(self, each: Child) -> None:
        if not each.process.is_alive():
            self._on_exit(each)
            return
        if each.vitals.leaving:
            self._kill_after(each, self._options.grace)
        if each.silence() > SILENT_SECONDS and time.monotonic() >= each.ask_at:
            each.ask_at = time.monotonic() + ASK_SECONDS
            _try_query(lambda: self._check_silent(each))
        if time.monotonic() >= each.kill_at:
            each.send(signal.SIGKILL)

    def _check_silent(self, each: Child) -> None:
        # Code in C can keep every thread of its process from running, the timeout's too.
        each.killed_for_timeout |= bool(recovery.overdue(each.id, SILENT_SECONDS))
        too_long = each.silence() > max(HUNG_SECONDS, 2 * conf.get().LEASE_SECONDS)
        if each.killed_for_timeout or (too_long and not recovery.holds_lease(each.id)):
            each.kill_at = 0

    def _report_health(self) -> None:
        stalled = [each.is_stalled() for each in self._children if each.vitals.passes]
        if stalled and not any(stalled):
            self._health.touch()

    def _on_exit(self, each: Child) -> None:
        self._children.remove(each)
        self._dead.append(each)
        if not each.vitals.finished:
            processes.end_orphans(each.id)
        if self._grace is not None:
            return
        if not each.vitals.working:
            if self._options.burst:
                raise BatchError(f"A worker process {each.fate} before it could start working.")
            self._start_at = time.monotonic() + RESTART_SECONDS
        if each.process.exitcode:
            logger.error("Worker %s %s, and is replaced", each.id, each.fate)

    def _recover_jobs(self, each: Child) -> bool:
        """Recover a dead process's jobs. If the database is away, say so by returning False."""
        how = {"killed_for_timeout": each.killed_for_timeout}
        recovered = _try_query(lambda: recovery.recover_process(each.id, each.fate, **how))
        drained = recovered == 0 and each.process.exitcode == 0 and not each.vitals.retiring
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
