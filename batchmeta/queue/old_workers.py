"""Keeps a worker of release 0.1 from running a job that it would get wrong.

Such a job has one more entry among its `secrets`, which every later attempt inherits, whichever
release adds it. That worker takes the entry for an unknown parameter, and fails the job unstarted.
"""

from typing import Any

from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.models import Job
from batchmeta.models.job import NEEDS_NEW_WORKER
from batchmeta.queue.instances import identity_of


def secrets_for(job: Job, request: Request) -> dict[str, Any]:
    """Return what a job is to store as `secrets` when it has the parameters of `request`."""
    # It would take a child for a partition, and knows only the first slot of a concurrency key.
    if job.is_child or job.concurrency > 1 or _names_another_instance(job, request):
        return {**request.arguments.secrets, NEEDS_NEW_WORKER: None}
    return request.arguments.secrets


def keep_away(job: Job) -> None:
    """Mark a job that is not saved yet."""
    job.secrets = {**job.secrets, NEEDS_NEW_WORKER: None}


def _names_another_instance(job: Job, request: Request) -> bool:
    """Whether it would start from the first row, as it finds an instance by parameters alone."""
    definition, values = request.definition, request.arguments.values
    if not (job.instance_key and isinstance(definition, BatchDefinition)):
        return False
    return identity_of(job, definition, values).key != job.instance_key
