"""Which imports can be undone, by which job, and which have been."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import count

from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Job
from batchmeta.queue.instances import find_instance, live_job_of_instance
from batchmeta.reports import contexts
from batchmeta.repository import get_repository
from batchmeta.repository.identity import identify
from batchmeta.repository.records import Execution, Instance, StepRecord
from batchmeta.results.notes import UNDOABLE, WRITER_NOTES

PREFIX = "undo:"
"""Begins the name of each job that undoes another. A model admin has one of its own."""
ANY = f"{PREFIX}import"
PARAMETER = "instance_id"
NUMBER = "number"


def definition_for(name: str) -> BatchDefinition:
    """Return the job that undoes the imports of this name."""
    definition = registry.unlisted.get(PREFIX + name) or registry.unlisted[ANY]
    assert isinstance(definition, BatchDefinition)
    return definition


def undone_instance(job: Job) -> int | None:
    """If a job is an undo or its preview, return the id of the instance that it undoes."""
    definition = registry.previewed(job.type) or registry.unlisted.get(job.type)
    return job.payload[PARAMETER] if definition and definition.name.startswith(PREFIX) else None


def undo_job(instance: Instance, tenant: str) -> Job | None:
    """Return the latest attempt to undo an instance, if there has been one."""
    definition = definition_for(instance.name)
    latest = None
    for number in count(1):
        identity = identify(definition, {PARAMETER: instance.id, NUMBER: number}, tenant=tenant)
        name, key = find_instance(definition, identity)
        job = live_job_of_instance(name, key) or latest_job(get_repository().history(name, key))
        if not (job and kept_everything(job)):
            return job or latest
        latest = job
    raise AssertionError("unreachable")


def kept_everything(undo: Job) -> bool:
    """Whether an undo has completed without taking anything back, and so may be tried again."""
    result = undo.result if undo.status == JobStatus.COMPLETED else None
    return bool(result and result["kept"] and not (result["removed"] or result["restored"]))


def undone_job(undo: Job) -> Job | None:
    """Return the latest attempt of the import that a job undoes, unless that has been pruned."""
    return latest_job(get_repository().executions(instance_id=undo.payload[PARAMETER], limit=1))


def latest_job(history: Sequence[Execution]) -> Job | None:
    """Return the latest attempt in the lineage that made an instance's newest execution."""
    attempt = Job.objects.filter(execution=history[0].id).first() if history else None
    return attempt and attempt.current()


def undoable_steps(history: Sequence[Execution]) -> list[StepRecord]:
    """Return the rows of the steps whose journal has all that they have written."""
    steps = (step for execution in history for step in execution.steps)
    return [s for s in steps if contexts.checkpoint(s).get(WRITER_NOTES, {}).get(UNDOABLE)]


def is_undone(instance: Instance) -> bool:
    """Whether an undo of the instance has completed."""
    return instance.key == key_once_undone(instance)


def key_once_undone(instance: Instance) -> str:
    """Return a key that no parameters have. It frees those of the import to make a new instance."""
    return sha256(f"undone {instance.id}".encode()).hexdigest()[:32]
