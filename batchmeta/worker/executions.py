"""Has the engine run a claimed batch job or partition."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from batchmeta.definitions.definition import BatchDefinition, Definition
from batchmeta.definitions.statuses import JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.launch import launch, run_id_of
from batchmeta.engine.session import Session
from batchmeta.exceptions import OwnershipLost, Stopped
from batchmeta.models import Job, clock
from batchmeta.queue.partitions import Partitions
from batchmeta.repository import JobRepository
from batchmeta.repository.records import Execution


def open_session(
    job: Job,
    definition: Definition,
    values: Mapping[str, Any],
    repository: JobRepository,
    controls: Controls,
) -> Session:
    """Launch the job's execution, or join the one that it or its parent has."""
    tick = scheduled_for(job)
    session = partial(Session, repository, controls=controls, values=values, scheduled_for=tick)
    if job.parent_id:
        parent = Job.objects.get(pk=job.parent_id)
        execution = _running(repository, parent.execution_id, job.partition)
        # Its execution runs on when it is superseded, so that is no fence for it.
        return session(execution, partition=job.partition, guard=partial(lock_claim, job))

    assert isinstance(definition, BatchDefinition)
    if job.execution_id is None:
        link = partial(_link, job)
        execution = launch(
            definition, values, repository, run_id=job.run_id, scheduled_for=tick, link=link
        )
        job.execution_id = execution.id
    else:
        execution = _running(repository, job.execution_id)
    return session(execution, dispatcher=Partitions(job, execution.instance.id))


def scheduled_for(job: Job) -> datetime | None:
    return job.scheduled_for and clock.aware(job.scheduled_for).astimezone(UTC)


def _running(repository: JobRepository, id: int | None, partition: str | None = None) -> Execution:
    for execution in () if id is None else repository.history_for(id, partition):
        if execution.id == id and execution.is_running:
            return execution
    raise OwnershipLost


def _link(job: Job, execution: Execution) -> None:
    link = {"run_id": run_id_of(execution), "instance_key": execution.instance.key}
    owned = Job.objects.owned_by(job)
    if not owned.filter(status=JobStatus.RUNNING).update(execution=execution.id, **link):
        raise Stopped if owned.exists() else OwnershipLost


def lock_claim(job: Job) -> None:
    if not list(Job.objects.owned_by(job).select_for_update().values_list("pk")):
        raise OwnershipLost
