"""Renews a process's leases, on a thread and a connection that job code never uses."""

import secrets
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from django.db import Error, connections, reset_queries

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import JobStatus
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.models.clock import from_now
from batchmeta.utils import text
from batchmeta.worker.connections import close_connections
from batchmeta.worker.runners import Runner, runner_for

TICK_SECONDS = 0.1
EXCHANGE_SECONDS = 1.0


def new_worker_id() -> str:
    """Return a new id. A reused one would let a restarted container hide its dead jobs."""
    return f"{socket.gethostname()[:80]}:{secrets.token_hex(6)}"


@dataclass(slots=True)
class _Lease:
    """A running job, and when its lease is next to be renewed."""

    runner: Runner
    renew_at: float
    stored_progress: Any = None

    def renew(self) -> bool:
        """Extend the lease, and say whether the claim still held."""
        job, until = self.runner.job, from_now(self.runner.definition.lease_seconds)
        return bool(Job.objects.renew_lease(job.pk, job.worker_id, job.fencing_token, until))


class LeaseRenewer:
    """A context manager. While it is open, its thread renews the leases that it keeps."""

    def __init__(self) -> None:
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
        for lease in self._due():
            renew_at = _next_renewal(lease.runner)
            if not lease.renew():
                lease.runner.controls.halt()
            lease.renew_at = renew_at

    def exchange(self) -> None:
        """Pass cancel requests on to running jobs, and store the progress that they report."""
        for lease in list(self._leases.values()):
            runner, job = lease.runner, lease.runner.job
            if not runner.uses_controls:
                continue
            owned = Job.objects.owned_by(job)
            if not owned.filter(status=JobStatus.RUNNING).exists():
                runner.controls.halt()
            if (progress := runner.controls.progress) != lease.stored_progress:
                owned.update(progress=progress)
                lease.stored_progress = progress

    def store_log(self) -> None:
        """Store one running job's new lines. Only one, so that no renewal has long to wait."""
        logs = (lease.runner.log for lease in list(self._leases.values()))
        if due := [log for log in logs if log and log.is_due]:
            # The lines are kept for the next try, and a renewal reports any outage.
            with suppress(Error):
                min(due, key=lambda log: log.due_at).store()

    def _due(self) -> list[_Lease]:
        now = time.monotonic()
        return [lease for lease in list(self._leases.values()) if lease.renew_at <= now]

    def _renew_before_commit(self) -> None:
        # With one writer, the job's thread holds the lock that the renewing thread is waiting for.
        if dialect().single_writer:
            for lease in self._due():
                lease.renew()

    def _loop(self) -> None:
        exchange_at, failing = time.monotonic() + EXCHANGE_SECONDS, False
        while not self._closed.wait(TICK_SECONDS):
            try:
                self.store_log()
                self.renew()
                if time.monotonic() >= exchange_at:
                    exchange_at = time.monotonic() + EXCHANGE_SECONDS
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
                close_connections()
        connections.close_all()


def _next_renewal(runner: Runner) -> float:
    return time.monotonic() + runner.definition.lease_seconds / 3
