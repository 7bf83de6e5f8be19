"""Renews a process's leases, on a thread and a connection that job code never uses."""

import secrets
import socket
import threading
import time
from dataclasses import dataclass
from typing import Any, Self

from django.db import connections, reset_queries

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import JobStatus
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.models.clock import from_now
from batchmeta.utils import text
from batchmeta.worker.attempt import Attempt
from batchmeta.worker.connections import close_connections

TICK_SECONDS = 0.1
EXCHANGE_SECONDS = 1.0


def new_worker_id() -> str:
    """Never used twice, so that a restarted container does not hide its former self's jobs."""
    return f"{socket.gethostname()[:80]}:{secrets.token_hex(6)}"


@dataclass(slots=True)
class _Lease:
    attempt: Attempt
    renew_at: float
    stored_progress: Any = None

    def renew(self) -> bool:
        job, until = self.attempt.job, from_now(self.attempt.definition.lease_seconds)
        return bool(Job.objects.renew_lease(job.pk, job.worker_id, job.fencing_token, until))


class LeaseRenewer:
    def __init__(self) -> None:
        self._leases: dict[Attempt, _Lease] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="batchmeta-keeper", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._thread.join(5)

    def keep(self, job: Job, **options: Any) -> Attempt:
        """Return the attempt for a job that was just claimed, and keep it until `release`."""
        attempt = Attempt(job, before_commit=self._renew_in_passing, **options)
        self._leases[attempt] = _Lease(attempt, _next_renewal(attempt))
        return attempt

    def release(self, attempt: Attempt) -> None:
        self._leases.pop(attempt, None)

    def renew(self) -> None:
        for lease in self._due():
            renew_at = _next_renewal(lease.attempt)
            if not lease.renew():
                lease.attempt.controls.halt()
            lease.renew_at = renew_at

    def exchange(self) -> None:
        """Pass cancel requests in and progress out."""
        for lease in list(self._leases.values()):
            attempt, job = lease.attempt, lease.attempt.job
            if not attempt.listens:
                continue
            owned = Job.objects.owned_by(job)
            if not owned.filter(status=JobStatus.RUNNING).exists():
                attempt.controls.halt()
            if (progress := attempt.controls.progress) != lease.stored_progress:
                owned.update(progress=progress)
                lease.stored_progress = progress

    def _due(self) -> list[_Lease]:
        now = time.monotonic()
        return [lease for lease in list(self._leases.values()) if lease.renew_at <= now]

    def _renew_in_passing(self) -> None:
        # Where there is one writer, this thread has the lock for which the keeper is waiting.
        if dialect().single_writer:
            for lease in self._due():
                lease.renew()

    def _loop(self) -> None:
        exchange_at, failing = time.monotonic() + EXCHANGE_SECONDS, False
        while not self._closed.wait(TICK_SECONDS):
            try:
                self.renew()
                if time.monotonic() >= exchange_at:
                    exchange_at = time.monotonic() + EXCHANGE_SECONDS
                    self.exchange()
                    reset_queries()
                    failing = False
            except Exception as error:
                if not failing:
                    logger.warning("Leases cannot be renewed now: %s", text.summarise(error))
                failing = True
                close_connections()
        connections.close_all()


def _next_renewal(attempt: Attempt) -> float:
    return time.monotonic() + attempt.definition.lease_seconds / 3
