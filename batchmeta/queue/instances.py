"""Which instance a batch job's request goes on with, and whether a job has it now."""

from collections.abc import Mapping
from typing import Any

from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.tenants import unconfined
from batchmeta.models import InstanceAlias, Job, clock
from batchmeta.repository import get_repository
from batchmeta.repository.identity import Identity, identify
from batchmeta.repository.ownership import Stored, own_identity
from batchmeta.tables.table import file_in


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


def resolve(definition: BatchDefinition, identity: Identity) -> Identity:
    """Return the identity under which the tenant has this instance. See `own_identity`."""

    def look_up(named: Identity) -> Stored:
        instance = _locate(definition, named)
        live = live_job_of_instance(*instance)
        return Stored(repository.history(*instance), [live.tenant] if live else [])

    return own_identity(identity, look_up, repository := get_repository())


def find_instance(definition: BatchDefinition, identity: Identity) -> tuple[str, str]:
    """Return the name and the key that an identity's instance has, or is to get.

    An instance keeps those that it began with, so that it is still done once.
    """
    with (
        unconfined()
    ):  # Aliases name no tenant, and another tenant's instance must be seen as such.
        return _locate(definition, resolve(definition, identity))


def _locate(definition: BatchDefinition, identity: Identity) -> tuple[str, str]:
    names, keys = (*definition.was, definition.name), [identity.key]
    if any(map(file_in, identity.identifying.values())):
        aliases = InstanceAlias.objects.filter(content_key=identity.content_key, job_name__in=names)
        for name, key in aliases.values_list("job_name", "instance_key"):
            return name, key
        keys[:0] = identity.keys_by_upload_name()
    *earlier, present = [(name, key) for name in names for key in keys]
    return next((each for each in earlier if _exists(*each)), present)


def reserve_instance(definition: BatchDefinition, identity: Identity) -> tuple[str, str]:
    """Do `find_instance` for a new job. Equal uploads that arrive together get one instance."""
    name, key = _locate(definition, identity := resolve(definition, identity))
    has_uploads = identity.content_key != identity.key
    return name, add_alias(identity, name, key) if has_uploads else key


def add_alias(identity: Identity, name: str, key: str) -> str:
    """Have an identity's files name an instance, unless they name one. Return that one's key."""
    alias, _ = InstanceAlias.objects.get_or_create(
        content_key=identity.content_key, job_name=name, defaults={"instance_key": key}
    )
    return alias.instance_key


def _exists(name: str, key: str) -> bool:
    return bool(live_job_of_instance(name, key) or get_repository().history(name, key))
