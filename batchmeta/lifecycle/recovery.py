"""Ends the attempts of workers that are gone. Any worker may; there is no leader."""

from functools import partial

from django.db import DatabaseError

from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import LEASED, BatchStatus
from batchmeta.engine.execute import ExecutionOutcome
from batchmeta.exceptions import LeaseLost
from batchmeta.lifecycle.finish import end_from_outside, end_locked
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.lifecycle.processes import end_orphans
from batchmeta.logs import logger
from batchmeta.models import Job, Worker, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import bookmarks
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution
from batchmeta.utils import text

RECOVERIES_PER_SWEEP = 100


def evict_superseded() -> None:
    """End the transactions of frozen owners, whose locks would hold up their successors."""
    try:
        dialect().evict(Job._meta.db_table)
    except DatabaseError as error:
        if dialect().is_outage(error):
            raise
        logger.error("A frozen worker's transaction cannot be ended: %s", text.summarise(error))


def sweep(jobs: JobQuerySet | None = None, *, patience: float = 0) -> int:
    """Recover attempts whose lease has expired, each in its own transaction. Return how many."""
    jobs = Job.objects.all() if jobs is None else jobs
    expired = _expired(jobs)
    # After the listing, so that no listed job's own transaction is left to block its recovery.
    evict_superseded()
    for worker_id in {job.worker_id for job in expired}:
        end_orphans(worker_id or "")
    recovered = 0
    for job in expired:
        try:
            if job is expired[0]:
                dialect().let_renewals_in()
            recovered += dialect().transact(partial(_recover, job), patience)
        except Exception as error:
            if dialect().is_outage(error):
                raise
            logger.warning("%s is left for the next sweep: %s", job, text.summarise(error))
    return recovered


def _expired(jobs: JobQuerySet) -> list[Job]:
    expired = jobs.expired()
    if marks := bookmarks.current():
        found = marks.first(bookmarks.EXPIRED, expired.values_list("pk"), RECOVERIES_PER_SWEEP)
        expired = Job.objects.filter(pk__in=[pk for (pk,) in found]).order_by("lease_expires_at")
    return list(expired.only("type", "job_id", "worker_id")[:RECOVERIES_PER_SWEEP])


def _recover(expired: Job) -> int:
    # The lock checks the status and the expiry again, so a job that finished is not revived.
    still = Job.objects.filter(pk=expired.pk, lease_expires_at__lt=clock.Now()).having(LEASED)
    jobs = list(still.select_for_update(skip_locked=True))
    for job in jobs:
        end_locked(job, AttemptOutcome.lost(f"Worker {job.worker_id} stopped renewing its lease."))
    return len(jobs)


def recover_execution(execution: Execution, attempt: Job | None) -> None:
    """End a running execution at an operator's request, with its leased attempt if it has one."""
    reason = "An operator recovered it."
    if attempt:
        end_from_outside(attempt, AttemptOutcome.lost(reason))
    else:
        stopping = execution.status == BatchStatus.STOPPING
        status = BatchStatus.STOPPED if stopping else BatchStatus.FAILED
        ExecutionOutcome(status, LeaseLost(reason)).record(get_repository(), execution.id)


def overdue(worker_id: str, margin: float = 0) -> list[Job]:
    """Return a worker's jobs that have run more than `margin` seconds past their timeout."""
    own, late = Job.objects.filter(worker_id=worker_id), list[Job]()
    for name in set(own.leased().values_list("type", flat=True)):
        if timeout := getattr(registry.runnable().get(name), "timeout", None):
            late += own.filter(type=name).started_before(LEASED, clock.from_now(-timeout - margin))
    return late


def holds_lease(worker_id: str) -> bool:
    """Whether any lease of a worker's has yet to expire."""
    own = Job.objects.leased().filter(worker_id=worker_id)
    return own.filter(lease_expires_at__gte=clock.Now()).exists()


def recover_process(worker_id: str, fate: str, *, killed_for_timeout: bool = False) -> int:
    """Recover the jobs of a process that is known to be dead, without waiting for their leases."""
    timed_out = overdue(worker_id)
    jobs = list(Job.objects.leased().filter(worker_id=worker_id))
    for job in jobs:
        if job in timed_out:
            outcome = AttemptOutcome.timed_out(job, registry.runnable()[job.type])
        elif killed_for_timeout:
            reason = "Its process was killed because another job timed out."
            outcome = AttemptOutcome.interrupted(reason)
        else:
            outcome = AttemptOutcome.lost(f"Its worker process {fate}.")
        end_from_outside(job, outcome)
    Worker.objects.filter(pk=worker_id).delete()
    return len(jobs)
