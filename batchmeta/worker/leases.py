"""Renews a process's leases, on a thread and a connection that job code never uses."""

import secrets
import socket
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from django.db import Error, connections, reset_queries

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import JobStatus
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.models.clock import from_now
from batchmeta.queue.claims import still_claimed, still_owned
from batchmeta.utils import text
from batchmeta.worker.connections.exhaustion import connection_waiters
from batchmeta.worker.connections.reconnecting import close_connections
from batchmeta.worker.runners import Runner, runner_for

TICK_SECONDS = 0.1
RETRY_SECONDS = 0.5
SYNC_SECONDS = 1.0
RENEW_AFTER = 1 / 3
"""How much of a lease passes before it is renewed."""


def new_worker_id() -> str:
    """Return a new id. A reused one would let a restarted container hide its dead jobs."""
    return f"{socket.gethostname()[:80]}:{secrets.token_hex(6)}"


@dataclass(slots=True)
class _Lease:
    """A running job, and when its lease is next to be renewed."""

    runner: Runner
    renew_at: float
    stored_progress: Any = None


class LeaseRenewer:
    """A context manager. While it is open, its thread renews the leases that it keeps."""

    def __init__(self) -> None:
        self.needs_connection = False
        """Set it to have the thread connect, or check its connection. The thread clears it."""
        self._leases: dict[Runner, _Lease] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="batchmeta-leases", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._thread.join(5)

    def keep(self, job: Job, **options: Any) -> Runner:
        """Return a newly claimed job's runner, and renew its lease until `release`."""
        runner = runner_for(job, before_commit=self._renew_before_commit, **options)
        self._leases[runner] = _Lease(runner, _next_renewal(runner))
        return runner

    def release(self, runner: Runner) -> None:
        """Stop renewing a job's lease."""
        self._leases.pop(runner, None)

    def renew(self) -> None:
        """Renew the leases that are due, and halt any job whose claim has been lost."""
        for seconds, leases in self._due().items():
            renew_at = _next_renewal(leases[0].runner)
            locked, lost = _extend([lease.runner.job for lease in leases], seconds)
            for lease in leases:
                if lease.runner.job in lost:
                    lease.runner.controls.halt()
                if lease.runner.job not in locked:
                    lease.renew_at = renew_at

    def exchange(self) -> None:
        """Pass cancel requests on to running jobs, and store the progress that they report."""
        leases = [lease for lease in list(self._leases.values()) if lease.runner.uses_controls]
        jobs = [lease.runner.job for lease in leases]
        running = set(still_claimed(jobs, JobStatus.RUNNING))
        for lease in leases:
            job, controls = lease.runner.job, lease.runner.controls
            if job not in running:
                controls.halt()
            progress = controls.progress
            is_new = progress != lease.stored_progress
            if is_new and dialect().update_unlocked(Job.objects.owned_by(job), progress=progress):
                lease.stored_progress = progress

    def store_log(self) -> None:
        """Store one running job's new lines. Only one, so that no renewal has long to wait."""
        logs = (lease.runner.log for lease in list(self._leases.values()))
        if due := [log for log in logs if log and log.is_due]:
            # The lines are kept for the next try, and a renewal reports any outage.
            with suppress(Error):
                min(due, key=lambda log: log.due_at).store()

    def _due(self) -> dict[float, list[_Lease]]:
        """Return the leases that are to be renewed now, by their length in seconds."""
        now, due = time.monotonic(), defaultdict(list)
        for lease in list(self._leases.values()):
            if lease.renew_at <= now:
                due[lease.runner.definition.lease_seconds].append(lease)
        return due

    def _renew_before_commit(self) -> None:
        # With one writer, the job's thread holds the lock that the renewing thread is waiting for.
        if dialect().single_writer:
            for seconds, leases in self._due().items():
                _extend([lease.runner.job for lease in leases], seconds)

    def _connect(self) -> None:
        connection = dialect().connection
        if connection.connection and not connection.is_usable():
            close_connections()
        connection.ensure_connection()
        self.needs_connection = False

    def _loop(self) -> None:
        sync_at, failing = time.monotonic() + SYNC_SECONDS, False
        while not self._closed.is_set():
            try:
                if self.needs_connection:
                    self._connect()
                self.store_log()
                self.renew()
                if time.monotonic() >= sync_at:
                    sync_at = time.monotonic() + SYNC_SECONDS
                    self.exchange()
                    reset_queries()
                    failing = False
            except Exception as error:
                if not failing:
                    logger.warning(
                        "Leases cannot be renewed now: %s",
                        text.summarise(error),
                        exc_info=not isinstance(error, Error),
                    )
                failing = True
                connection_waiters.note_worker_error(error)
                # A connection that is given up may go to somebody else.
                if not dialect().is_contention(error):
                    close_connections()
                    self.needs_connection = True
            self._closed.wait(RETRY_SECONDS if failing and not self._leases else TICK_SECONDS)
        connections.close_all()


def _extend(jobs: list[Job], seconds: float) -> tuple[set[Job], set[Job]]:
    """Extend leases. Return the jobs whose rows were locked, and those whose claims were lost.

    To wait for one locked row, as after `cancel()` in an open transaction, would cost every lease.
    """
    extend = partial(dialect().update_unlocked, lease_expires_at=from_now(seconds))
    if sum(map(extend, still_owned(jobs))) == len(jobs):
        return set(), set()
    locked = still_claimed(jobs, lease_expires_at__lt=from_now(seconds * (1 - RENEW_AFTER / 2)))
    return set(locked), set(jobs).difference(still_claimed(jobs))


def _next_renewal(runner: Runner) -> float:
    return time.monotonic() + runner.definition.lease_seconds * RENEW_AFTER
