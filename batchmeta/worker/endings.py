"""Ends an attempt together with its execution, in one transaction."""

from dataclasses import replace
from datetime import timedelta

from batchmeta import exceptions
from batchmeta.databases import dialect
from batchmeta.definitions.definition import Definition
from batchmeta.engine.execute import Verdict, announce_end
from batchmeta.engine.history import made_progress
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.queue.finish import Cause, Ending, finish
from batchmeta.repository import get_repository
from batchmeta.statuses import BatchStatus, JobStatus

EXECUTION_STATUS = {
    Cause.COMPLETED: BatchStatus.COMPLETED,
    Cause.FAILED: BatchStatus.FAILED,
    Cause.POSTPONED: BatchStatus.STOPPED,
    Cause.LOST: BatchStatus.FAILED,
    Cause.CANCELLED: BatchStatus.STOPPED,
}


def end_owned(
    claimed: Job, ending: Ending, verdict: Verdict | None = None, *, patience: float = 15
) -> Job | None:
    """End an attempt if the claim still holds, and return it as it ended."""

    def end() -> Job | None:
        owned = Job.objects.owned([claimed.pk], claimed.worker_id, claimed.fencing_token)
        if job := owned.select_for_update().first():
            end_locked(job, ending, verdict)
        return job

    return dialect().transact(end, patience)


def end_from_outside(claimed: Job, ending: Ending) -> None:
    """End an attempt whose thread is dead or will not come back, and may still hold locks."""
    dialect().evict(Job._meta.db_table, claimed.owner)
    end_owned(claimed, ending, patience=2)


def end_locked(job: Job, ending: Ending, verdict: Verdict | None = None) -> None:
    if (execution_id := job.execution_id) is not None:
        repository = get_repository()
        stopping = repository.status(execution_id) in (BatchStatus.STOPPING, BatchStatus.STOPPED)
        if stopping and ending.cause in (Cause.LOST, Cause.POSTPONED):
            ending = replace(ending, cause=Cause.CANCELLED)
        verdict = verdict or Verdict(EXECUTION_STATUS[ending.cause], ending.error)
        if verdict.record(repository, execution_id):
            dialect().connection.on_commit(lambda: announce_end(repository, execution_id))
        if job.recoveries and made_progress(repository.history(job.type, job.instance_key or "")):
            job.recoveries = 0
    finish(job, ending)
    dialect().connection.on_commit(lambda: _log(job, ending))


def failure(job: Job, definition: Definition, error: BaseException) -> Ending:
    """Say how an attempt ends after an error, with a next one if its `Retry` allows."""
    culprit = error.__cause__ or error if isinstance(error, exceptions.StepFailed) else error
    retry, failures = definition.retry, job.failures + 1
    refused = isinstance(culprit, exceptions.Refusal)
    if retry and not refused and any(retry.allows(each, failures) for each in (culprit, error)):
        return Ending(Cause.FAILED, error, again_in=timedelta(seconds=retry.pause(failures)))
    return Ending(Cause.FAILED, error)


def timeout(job: Job, definition: Definition, where: BaseException | None = None) -> Ending:
    error = exceptions.JobTimeout(f"It ran past its timeout of {definition.timeout:g} s.")
    return failure(job, definition, error.with_traceback(where.__traceback__ if where else None))


def _log(job: Job, ending: Ending) -> None:
    fields = {"job": job.type, "job_id": job.job_id, "execution": job.execution_id}
    summary = f"Attempt {job.attempt_number} of {job} is {job.status}"
    if job.status == JobStatus.COMPLETED:
        (logger.info if job.execution_id else logger.debug)("%s", summary, extra=fields)
    elif job.status == JobStatus.FAILED:
        raised = ending.error if ending.error and ending.error.__traceback__ else None
        logger.error("%s: %s", summary, job.reason, exc_info=raised, extra=fields)
    else:
        logger.warning("%s: %s", summary, job.reason, extra=fields)
