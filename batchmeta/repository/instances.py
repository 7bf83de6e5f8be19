"""The one look-up of an instance: the name and the key under which an identity is stored.

An instance keeps the name and the key that it began with, so that it is still done only once after
its job is renamed, its file is corrected, or the same upload arrives under another name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from batchmeta.definitions import labels, middleware
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.definitions.tenants import unconfined
from batchmeta.exceptions import JobAlreadyComplete, JobStateUnknown
from batchmeta.models import InstanceAlias, Job
from batchmeta.repository.base import JobRepository
from batchmeta.repository.identity import Identity
from batchmeta.repository.records import Execution
from batchmeta.tables.table import file_in


class Location(NamedTuple):
    """Where an instance is stored, or will be."""

    name: str
    key: str
    identity: Identity
    """The identity that found it, with or without the tenant in its key."""


@dataclass(frozen=True)
class InstanceFinder:
    """Finds instances in history and, with `in_queue`, among aliases and live jobs too."""

    repository: JobRepository
    former_names: Sequence[str] = ()
    in_queue: bool = False

    def find(self, identity: Identity) -> Location:
        """Return the location of the tenant's instance, whether or not it exists yet.

        Raise a refusal if a stored instance may be this tenant's and may be another's. A new one
        could do its work twice, and going on with the stored one could mix two tenants' data.
        """
        # Aliases name no tenant, and another tenant's instance must be recognised as such.
        with unconfined():
            if identity.tenant or middleware.may_give_tenant():
                return self._locate_for_tenant(identity)
            return self._locate(identity)

    def _locate_for_tenant(self, identity: Identity) -> Location:
        """Release 0.2 left the tenant out of keys, so look under both kinds of key."""
        with_tenant = self._locate(identity.keyed(by_tenant=True))
        if self._exists(with_tenant):
            return with_tenant
        without = self._locate(identity.keyed(by_tenant=False))
        history = self.repository.history(without.name, without.key)
        owners = {owner(each, identity.tenant, self.repository) for each in history}
        if live := self._live_job(without):
            owners.add(live.tenant)
        if not owners:
            return with_tenant if identity.tenant else without
        if owners == {identity.tenant}:
            return without
        if owners.isdisjoint({identity.tenant, None}):
            return with_tenant
        name, unclear = (
            identity.name,
            "its history does not show that it belongs to this tenant alone",
        )
        if any(execution.status == BatchStatus.COMPLETED for execution in history):
            raise JobAlreadyComplete(f"{name} is complete with these parameters, but {unclear}.")
        raise JobStateUnknown(f"{name} has been started with these parameters, but {unclear}.")

    def _locate(self, identity: Identity) -> Location:
        """Try an alias, then each former name and each name of an upload, then the present ones."""
        names = (*self.former_names, identity.name)
        if self.in_queue and any(map(file_in, identity.identifying.values())):
            aliases = InstanceAlias.objects.filter(content_key=identity.content_key)
            for alias in aliases.filter(job_name__in=names):
                return Location(alias.job_name, alias.instance_key, identity)
        keys = [*identity.keys_by_upload_name(), identity.key]
        *earlier, present = [Location(name, key, identity) for name in names for key in keys]
        return next(filter(self._exists, earlier), present)

    def _exists(self, location: Location) -> bool:
        name, key, _ = location
        return bool(self._live_job(location) or self.repository.history(name, key))

    def _live_job(self, location: Location) -> Job | None:
        jobs = Job.objects.live().filter(type=location.name, instance_key=location.key)
        return next(iter(jobs), None) if self.in_queue else None


def owner(execution: Execution, asking: str, repository: JobRepository) -> str | None:
    """Return an execution's tenant, or None if it may be the one that is `asking`, or another."""
    tenant = tenant_of(execution)
    if tenant or not asking or repository.knows_tenant(execution.id):
        return tenant
    # Release 0.2 had a batch job take its tenant as a parameter.
    given = {parameter.name: parameter.value for parameter in execution.parameters}
    return asking if given.get(labels.TENANT) == asking else None


def tenant_of(execution: Execution) -> str:
    """Return the `run.tenant` parameter, or "" if there is none."""
    return next((p.value for p in execution.parameters if p.name == labels.TENANT_PARAMETER), "")
