"""Whose an instance is. Release 0.2 left the tenant out of keys, so a key alone does not tell."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from batchmeta.definitions import labels, middleware
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.exceptions import JobAlreadyComplete, JobStateUnknown
from batchmeta.repository.base import JobRepository
from batchmeta.repository.identity import Identity
from batchmeta.repository.records import Execution


class Stored(NamedTuple):
    """What is stored of one instance."""

    history: Sequence[Execution]
    queued_for: Collection[str] = ()
    """The tenant of its live job, if it has one."""


def own_identity(
    identity: Identity, look_up: Callable[[Identity], Stored], repository: JobRepository
) -> Identity:
    """Return the identity under whose key the tenant has its instance, or is to get it.

    Raise a refusal if an instance may be this tenant's and may be another's. A new one could do
    its work twice, and going on with that one could mix two tenants' data.
    """
    if not (identity.tenant or middleware.may_give_tenant()):
        return identity
    with_tenant, without = identity.keyed(by_tenant=True), identity.keyed(by_tenant=False)
    if any(look_up(with_tenant)):
        return with_tenant
    history, queued_for = look_up(without)
    owners = {*queued_for, *(owner(each, identity.tenant, repository) for each in history)}
    if not owners:
        return identity
    if owners == {identity.tenant}:
        return without
    if owners.isdisjoint({identity.tenant, None}):
        return with_tenant
    unclear = "but its history does not show that it belongs to this tenant alone"
    if any(execution.status == BatchStatus.COMPLETED for execution in history):
        raise JobAlreadyComplete(f"{identity.name} is complete with these parameters, {unclear}.")
    raise JobStateUnknown(f"{identity.name} has been started with these parameters, {unclear}.")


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
