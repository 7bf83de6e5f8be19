"""Ends an attempt together with its execution, in one transaction.

Locks are taken in one order: the attempt, the execution, the step.
"""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions import middleware
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.engine.dispatcher import Waiting
from batchmeta.engine.execute import ExecutionOutcome, announce_end
from batchmeta.engine.history import made_progress
from batchmeta.exceptions import LeaseLost
from batchmeta.lifecycle import fanout
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.queue import admission, alarms, claims
from batchmeta.queue.endings import NextAttempt, end_attempt
from batchmeta.repository import get_repository

STOPPING = (BatchStatus.STOPPING, BatchStatus.STOPPED)


def end_owned(claimed: Job, outcome: AttemptOutcome, *, patience: float = 15) -> Job | None:
    """End an attempt and return it, or return None if the claim has been lost."""

    def end() -> Job | None:
        if job := claims.lock_owned(claimed):
            end_locked(job, outcome)
        return job

    return dialect().transact(end, patience)


def end_from_outside(claimed: Job, outcome: AttemptOutcome) -> None:
    """End an attempt whose thread is dead or stuck, and may still hold locks."""
    dialect().evict(Job._meta.db_table, claimed.owner)
    end_owned(claimed, outcome, patience=2)


def end_locked(job: Job, outcome: AttemptOutcome) -> None:
    """End an attempt that the caller has locked, or have it wait."""
    parent = Job.objects.get(pk=job.parent_id) if job.parent_id and job.partition else None
    execution_id = (parent or job).execution_id
    stopping = execution_id is not None and get_repository().status(execution_id) in STOPPING
    if stopping and outcome.status in (JobStatus.INTERRUPTED, JobStatus.WAITING):
        # A stop was requested, so the job is cancelled and does not retry or wait.
        error = (outcome if outcome.lease_lost else AttemptOutcome.cancelled()).error
        outcome = AttemptOutcome(JobStatus.CANCELLED, error, progress=outcome.progress)
    if isinstance(outcome.error, Waiting) and outcome.status == JobStatus.WAITING:
        if outcome.error.wait_id:
            alarms.set_for(job, outcome.error.wait_id)
        else:
            fanout.wait_for_children(job, outcome.error)
        return

    end_history = _end_partition if parent else _end_execution
    if execution_id is not None and end_history(job, execution_id, outcome.for_execution()):
        job.recoveries = 0
    outcome, following = _what_follows(job, outcome)
    columns = {"result": outcome.result, "progress": outcome.progress or job.progress}
    if outcome.status == JobStatus.FAILED and conf.get().MIDDLEWARE:
        failed = partial(middleware.notify, "_after_failure", job, outcome.error)
        dialect().connection.on_commit(failed)
    end_attempt(job, outcome.status, outcome.error, following, **columns)
    dialect().connection.on_commit(lambda: log_end(job, outcome.error, outcome.is_routine))
    if not following:
        fanout.tell_parents([job])


def _what_follows(job: Job, outcome: AttemptOutcome) -> tuple[AttemptOutcome, NextAttempt | None]:
    """Apply a cancel request and MAX_RECOVERIES to an outcome, and plan the next attempt."""
    cancelling = job.status == JobStatus.CANCEL_REQUESTED
    if outcome.status == JobStatus.FAILED and outcome.again_in is not None and not cancelling:
        return outcome, NextAttempt(outcome.again_in, {"failures": job.failures + 1})
    if outcome.status != JobStatus.INTERRUPTED:
        return outcome, None
    if cancelling:
        return replace(outcome, status=JobStatus.CANCELLED), None
    if outcome.lease_lost and job.recoveries >= conf.get().MAX_RECOVERIES:
        reason = f"{outcome.error} It was recovered {job.recoveries} times without progress."
        return replace(outcome, status=JobStatus.FAILED, error=LeaseLost(reason)), None
    # A delay would free the key, and let the next job in while this one's work is half done.
    delay = None if outcome.lease_lost and admission.held_key(job) else outcome.again_in
    # The job keeps its place in the queue. At an equal time its new id would put it behind the
    # jobs that were queued with it.
    place = job.queued_at - timedelta.resolution
    columns = {"recoveries": job.recoveries + outcome.lease_lost, "queued_at": place}
    return outcome, NextAttempt(delay, columns)


def _end_execution(job: Job, execution_id: int, outcome: ExecutionOutcome) -> bool:
    """End a job's execution. Say whether it made progress, which resets the job's recoveries."""
    repository = get_repository()
    if outcome.record(repository, execution_id):
        dialect().connection.on_commit(lambda: announce_end(repository, execution_id, job))
    key = job.instance_key or ""
    return bool(job.recoveries) and made_progress(repository.history(job.type, key))


def _end_partition(job: Job, execution_id: int, outcome: ExecutionOutcome) -> bool:
    """End the step that a partition left open. Say whether that step made progress."""
    repository, progressed = get_repository(), False
    if outcome.status == BatchStatus.COMPLETED:
        return False
    for step in getattr(repository.execution(execution_id), "steps", ()):
        if step.is_running and step.partition == job.partition:
            repository.end_step(step.id, outcome.status.value, outcome.exit_message)
            progressed |= step.commit_count > 0
    return progressed


def log_end(job: Job, error: BaseException | None = None, is_routine: bool = False) -> None:
    """Log how an attempt has ended."""
    fields = {"job": job.type, "job_id": job.job_id, "execution": job.execution_id}
    fields["job_status"] = job.status
    summary = f"Attempt {job.attempt_number} of {job} is {job.status}"
    if job.status == JobStatus.COMPLETED:
        (logger.info if job.execution_id else logger.debug)("%s", summary, extra=fields)
    elif job.status == JobStatus.FAILED:
        raised = error if error and error.__traceback__ else None
        logger.error("%s: %s", summary, job.reason, exc_info=raised, extra=fields)
    else:
        (logger.info if is_routine else logger.warning)("%s: %s", summary, job.reason, extra=fields)
