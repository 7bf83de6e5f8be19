"""Which instance a batch job's request goes on with, and whether a job has it now."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from batchmeta.definitions.definition import BatchDefinition
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import InstanceAlias, Job, clock
from batchmeta.repository import get_repository
from batchmeta.repository.identity import Identity, identify
from batchmeta.repository.instances import InstanceFinder, Location


def identity_of(job: Job, definition: BatchDefinition, values: Mapping[str, Any]) -> Identity:
    """Return the identity that a job has with these values."""
    tick = clock.in_utc(job.scheduled_for)
    return identify(
        *(definition, values),
        tenant=job.tenant,
        run_id=job.run_id,
        scheduled_for=tick,
        schedule=job.schedule,
    )


def live_job_of_instance(type: str, instance_key: str | None) -> Job | None:
    """Return the waiting or running job of a batch job's instance. There is at most one."""
    jobs = Job.objects.live().filter(type=type, instance_key=instance_key)
    return next(iter(jobs), None) if instance_key else None


def locate(definition: BatchDefinition, identity: Identity) -> Location:
    """Find an identity's instance in the queue or in history, under any of the job's names."""
    return InstanceFinder(get_repository(), definition.was, in_queue=True).find(identity)


def find_instance(definition: BatchDefinition, identity: Identity) -> tuple[str, str]:
    """Return the name and the key that an identity's instance has, or will get."""
    return locate(definition, identity)[:2]


def reserve_instance(definition: BatchDefinition, identity: Identity) -> tuple[str, str]:
    """Do `find_instance` for a new job. Equal uploads that arrive together get one instance."""
    name, key, identity = locate(definition, identity)
    has_uploads = identity.content_key != identity.key
    return name, add_alias(identity, name, key) if has_uploads else key


def add_alias(identity: Identity, name: str, key: str) -> str:
    """Point an identity's files at an instance, unless they have one. Return the key they have."""
    alias, _ = InstanceAlias.objects.get_or_create(
        content_key=identity.content_key, job_name=name, defaults={"instance_key": key}
    )
    return alias.instance_key


def values_in(definition: BatchDefinition, execution_id: int) -> dict[str, Any]:
    """Return the parameters of an earlier execution, or none if they cannot be had."""
    for job in Job.objects.filter(execution=execution_id):
        with suppress(InvalidParameters):
            return definition.signature.restore(job.parameters, job.defaulted)
    return {}
