"""Starts an execution, and numbers the instances of repeatable jobs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any

from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.labels import TENANT_PARAMETER
from batchmeta.definitions.statuses import CLOSED
from batchmeta.exceptions import Refusal
from batchmeta.repository import JobRepository
from batchmeta.repository.identity import RUN_ID, Identity, identify, needs_run_id
from batchmeta.repository.instances import InstanceFinder, owner, tenant_of
from batchmeta.repository.records import Execution

LOOK_BACK = 100


def launch(
    definition: BatchDefinition,
    values: Mapping[str, Any],
    repository: JobRepository,
    *,
    tenant: str = "",
    run_id: int | None = None,
    scheduled_for: datetime | None = None,
    schedule: str = "",
    key: str | None = None,
    link: Callable[[Execution], None] | None = None,
) -> Execution:
    """Launch the instance that the arguments name or, for a repeatable job, a new one.

    A job that has its instance's `key` keeps it, though a deploy has added or removed a parameter.
    """
    identity = partial(
        identify, definition, values, tenant=tenant, scheduled_for=scheduled_for, schedule=schedule
    )
    if key or not needs_run_id(definition, run_id, scheduled_for):
        named = identity(run_id=run_id)
        if tenant and key == named.keyed(by_tenant=False).key:
            # Release 0.2 queued it. Until it has started, that key is not the tenant's to keep.
            history = repository.history(definition.name, key)
            key = key if tenant in map(tenant_of, history) else None
        named = named.under(key or stored_key(named, repository))
        return repository.launch(named, restartable=definition.restartable, link=link)
    for number in count(_last_run_id(definition.name, tenant, repository) + 1):
        numbered = identity(run_id=number)
        # With restartable=False, a run.id that another launch has taken is refused.
        with suppress(Refusal):
            return repository.launch(numbered, restartable=False, link=link)
    raise AssertionError("unreachable")


def _last_run_id(name: str, tenant: str, repository: JobRepository) -> int:
    """Each tenant numbers its own instances. The result is a hint: `launch` passes taken ones."""
    if tenant:
        found = repository.executions(name=name, parameters={TENANT_PARAMETER: tenant}, limit=1)
    else:
        last = repository.last_instance(name)
        found = repository.executions(instance_id=last.id, limit=1) if last else []
        if any(map(tenant_of, found)):
            found = repository.executions(name=name, limit=LOOK_BACK)
    return next((run_id_of(each) or 0 for each in found if tenant_of(each) == tenant), 0)


def stored_key(identity: Identity, repository: JobRepository) -> str:
    """Return the key that history has for an identity's instance, or else the key it will get."""
    return InstanceFinder(repository).find(identity).key


def unfinished_run_id(
    definition: BatchDefinition, values: Mapping[str, Any], repository: JobRepository, tenant: str
) -> int | None:
    """Return the `run.id` of the tenant's latest instance with these values, if it can go on."""
    if not definition.repeatable:
        return None
    wanted = {p.name: p.value for p in identify(definition, values).parameters if p.identifying}
    search = partial(repository.executions, name=definition.name, limit=LOOK_BACK)
    similar = (tenant and search(parameters=wanted | {TENANT_PARAMETER: tenant})) or search(
        parameters=wanted
    )
    # The sort is stable, so each instance's newest execution stays first.
    for execution in sorted(similar, key=lambda execution: -execution.instance.id):
        if not (run_id := run_id_of(execution)):
            continue
        named = identify(definition, values, tenant=tenant, run_id=run_id)
        keys = [named.keyed(by_tenant=by_tenant).key for by_tenant in (True, False)]
        if execution.instance.key not in keys:
            continue
        if owner(execution, tenant, repository) in (tenant, None):
            goes_on = execution.is_running or definition.restartable
            return run_id if goes_on and execution.status not in CLOSED else None
    return None


def as_last_named(request: Request, repository: JobRepository, tenant: str) -> Request:
    """Return a batch job's request under the former name, if any, that its instance has."""
    definition, values = request.definition, request.arguments.values
    if isinstance(definition, BatchDefinition):
        for former in map(definition.named, definition.was):
            run_id = unfinished_run_id(former, values, repository, tenant)
            identity = identify(former, values, tenant=tenant, run_id=run_id)
            if repository.history(former.name, stored_key(identity, repository)):
                return replace(request, definition=former)
    return request


def run_id_of(execution: Execution) -> int | None:
    """Return the `run.id` parameter, which numbers the instances of a repeatable job."""
    return next((int(p.value) for p in execution.parameters if p.name == RUN_ID), None)
