"""Ends an attempt together with its execution, in one transaction."""

from dataclasses import replace
from datetime import timedelta

from batchmeta import exceptions
from batchmeta.databases import dialect
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.engine.execute import ExecutionOutcome, announce_end
from batchmeta.engine.history import made_progress
from batchmeta.engine.partitions import store_totals
from batchmeta.engine.split import Waiting
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.queue import partitions
from batchmeta.queue.finish import AttemptOutcome, Cause, finish
from batchmeta.repository import get_repository
from batchmeta.utils import text

STOPPED = "It stopped on request."
STOPPING = (BatchStatus.STOPPING, BatchStatus.STOPPED)
EXECUTION_STATUS = {
    Cause.COMPLETED: BatchStatus.COMPLETED,
    Cause.FAILED: BatchStatus.FAILED,
    Cause.POSTPONED: BatchStatus.STOPPED,
    Cause.LOST: BatchStatus.FAILED,
    Cause.CANCELLED: BatchStatus.STOPPED,
}


def end_owned(
    claimed: Job,
    ending: AttemptOutcome,
    verdict: ExecutionOutcome | None = None,
    *,
    patience: float = 15,
) -> Job | None:
    """End an attempt if the claim still holds, and return it as it ended."""

    def end() -> Job | None:
        partitions.lock_parent(claimed)
        if job := Job.objects.owned_by(claimed).select_for_update().first():
            end_locked(job, ending, verdict)
        return job

    return dialect().transact(end, patience)


def end_from_outside(claimed: Job, ending: AttemptOutcome) -> None:
    """End an attempt whose thread is dead or will not come back, and may still hold locks."""
    dialect().evict(Job._meta.db_table, claimed.owner)
    end_owned(claimed, ending, patience=2)


def end_locked(job: Job, ending: AttemptOutcome, verdict: ExecutionOutcome | None = None) -> None:
    """End an attempt that the caller has locked, after its parent if it is a partition."""
    parent = Job.objects.get(pk=job.parent_id) if job.parent_id else None
    execution_id = (parent or job).execution_id
    repository = get_repository()
    stopping = execution_id is not None and repository.status(execution_id) in STOPPING
    if stopping and ending.cause in (Cause.LOST, Cause.POSTPONED, Cause.WAITING):
        error = ending.error if ending.cause is Cause.LOST else exceptions.JobCancelled(STOPPED)
        ending, verdict = replace(ending, cause=Cause.CANCELLED, error=error), None
    if ending.cause is Cause.WAITING:
        _park(job, ending)
        return

    if execution_id is not None:
        verdict = verdict or ExecutionOutcome(EXECUTION_STATUS[ending.cause], ending.error)
        if (_end_partition if parent else _end_execution)(job, execution_id, verdict):
            job.recoveries = 0
    lineage_ended = finish(job, ending)
    dialect().connection.on_commit(lambda: _log(job, ending))

    if parent and execution_id is not None and lineage_ended:
        if not partitions.count_finished(parent, job):
            return
        store_totals(repository, execution_id)
        if stopping:
            end_locked(parent, AttemptOutcome(Cause.CANCELLED, exceptions.JobCancelled(STOPPED)))
        else:
            partitions.wake_parent(parent)


def _end_execution(job: Job, execution_id: int, verdict: ExecutionOutcome) -> bool:
    """End a job's execution, and say whether progress has earned it new recoveries."""
    repository = get_repository()
    if verdict.record(repository, execution_id):
        dialect().connection.on_commit(lambda: announce_end(repository, execution_id))
    key = job.instance_key or ""
    return bool(job.recoveries) and made_progress(repository.history(job.type, key))


def _end_partition(job: Job, execution_id: int, verdict: ExecutionOutcome) -> bool:
    """Fence off the step that a partition left open, and say whether that had made progress."""
    repository, progressed = get_repository(), False
    if verdict.status == BatchStatus.COMPLETED:
        return False
    for step in getattr(repository.execution(execution_id), "steps", ()):
        if step.is_running and step.partition == job.partition:
            repository.end_step(step.id, verdict.status.value, verdict.exit_message)
            progressed |= step.commit_count > 0
    return progressed


def _park(job: Job, ending: AttemptOutcome) -> None:
    waiting = ending.error
    assert isinstance(waiting, Waiting)
    children = [
        {
            "type": part.body,
            "partition": part.name,
            "payload": part.payload,
            "secrets": {k: v for k, v in job.secrets.items() if part.payload.get(k) == text.MASK},
        }
        for part in waiting.parts
    ]
    partitions.park(job, children, waiting.max_parallel)


def failure(job: Job, definition: Definition, error: BaseException) -> AttemptOutcome:
    """Say how an attempt ends after an error, with a next one if its `Retry` allows."""
    culprit = error.__cause__ or error if isinstance(error, exceptions.StepFailed) else error
    retry, failures = definition.retry, job.failures + 1
    refused = isinstance(culprit, exceptions.Refusal)
    if retry and not refused and any(retry.allows(each, failures) for each in (culprit, error)):
        return AttemptOutcome(
            Cause.FAILED, error, again_in=timedelta(seconds=retry.pause(failures))
        )
    return AttemptOutcome(Cause.FAILED, error)


def timeout(job: Job, definition: Definition, where: BaseException | None = None) -> AttemptOutcome:
    error = exceptions.JobTimeout(f"It ran past its timeout of {definition.timeout:g} s.")
    return failure(job, definition, error.with_traceback(where.__traceback__ if where else None))


def _log(job: Job, ending: AttemptOutcome) -> None:
    fields = {"job": job.type, "job_id": job.job_id, "execution": job.execution_id}
    summary = f"Attempt {job.attempt_number} of {job} is {job.status}"
    if job.status == JobStatus.COMPLETED:
        (logger.info if job.execution_id else logger.debug)("%s", summary, extra=fields)
    elif job.status == JobStatus.FAILED:
        raised = ending.error if ending.error and ending.error.__traceback__ else None
        logger.error("%s: %s", summary, job.reason, exc_info=raised, extra=fields)
    else:
        logger.warning("%s: %s", summary, job.reason, extra=fields)
