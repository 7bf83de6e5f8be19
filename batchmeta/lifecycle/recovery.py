"""Ends the attempts of workers that are gone. Any worker may; there is no leader."""

from datetime import timedelta
from functools import partial

from django.db import DatabaseError

from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.exceptions import JobInterrupted, LeaseLost
from batchmeta.lifecycle.endings import end_from_outside, end_locked, timeout
from batchmeta.logs import logger
from batchmeta.models import Job, Worker, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.finish import AttemptOutcome, Cause
from batchmeta.queue.partitions import lock_parent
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
    evict_superseded()
    recovered = 0
    for job in jobs.expired().only("type", "job_id", "parent")[:RECOVERIES_PER_SWEEP]:
        try:
            recovered += dialect().transact(partial(_recover, job), patience)
        except Exception as error:
            if dialect().is_outage(error):
                raise
            logger.warning("%s is left for the next sweep: %s", job, text.summarise(error))
    return recovered


def _recover(expired: Job) -> int:
    lock_parent(expired)
    # The lock checks the status and the expiry again, so a job that finished is not revived.
    jobs = list(Job.objects.filter(pk=expired.pk).lock_expired(1))
    for job in jobs:
        error = LeaseLost(f"Worker {job.worker_id} stopped renewing its lease.")
        end_locked(job, AttemptOutcome(Cause.LOST, error))
    return len(jobs)


def overdue(worker_id: str, margin: float = 0) -> list[Job]:
    """Return a worker's jobs that have run more than `margin` seconds past their timeout."""
    now = clock.now()
    return [
        job
        for job in Job.objects.leased().filter(worker_id=worker_id)
        if (limit := getattr(registry.runnable().get(job.type), "timeout", None))
        and job.execution_time
        and job.execution_time + timedelta(seconds=limit + margin) < now
    ]


def recover_process(worker_id: str, fate: str, *, killed_for_timeout: bool = False) -> int:
    """Recover the jobs of a process that is known to be dead, without waiting for their leases."""
    timed_out = {job.pk for job in overdue(worker_id)}
    jobs = list(Job.objects.leased().filter(worker_id=worker_id))
    for job in jobs:
        if job.pk in timed_out:
            ending = timeout(job, registry.runnable()[job.type])
        elif killed_for_timeout:
            error = JobInterrupted("Its process was killed because another job timed out.")
            ending = AttemptOutcome(Cause.POSTPONED, error)
        else:
            ending = AttemptOutcome(Cause.LOST, LeaseLost(f"Its worker process {fate}."))
        end_from_outside(job, ending)
    Worker.objects.filter(pk=worker_id).delete()
    return len(jobs)
