"""Which instance a batch job's request goes on with, and whether a job has it now."""

from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.tables import file_in
from batchmeta.models import Correction, Job
from batchmeta.repository import get_repository
from batchmeta.repository.identity import Identity


def live_job_of_instance(type: str, instance_key: str | None) -> Job | None:
    """Return the waiting or running job of a batch job's instance. There is at most one."""
    jobs = Job.objects.live().filter(type=type, instance_key=instance_key)
    return next(iter(jobs), None) if instance_key else None


def find_instance(definition: BatchDefinition, identity: Identity) -> tuple[str, str]:
    """Return the name and the key that an identity's instance has, or is to get.

    An instance keeps those that it began with, so that it is still done once.
    """
    names, keys = (*definition.was, definition.name), [identity.key]
    if any(map(file_in, identity.identifying.values())):
        corrected = Correction.objects.filter(key=identity.key, instance__job_name__in=names)
        for name, key in corrected.values_list("instance__job_name", "instance__job_key"):
            return name, key
        keys[:0] = identity.keys_by_upload_name()
    *earlier, present = [(name, key) for name in names for key in keys]
    return next((each for each in earlier if _exists(*each)), present)


def _exists(name: str, key: str) -> bool:
    return bool(live_job_of_instance(name, key) or get_repository().history(name, key))
