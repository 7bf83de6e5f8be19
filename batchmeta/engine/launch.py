"""Starts an execution, and numbers the instances of repeatable jobs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any

from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.statuses import CLOSED
from batchmeta.exceptions import Refusal
from batchmeta.repository import JobRepository
from batchmeta.repository.identity import RUN_ID, Identity, identify, needs_run_id
from batchmeta.repository.records import Execution

LOOK_BACK = 100


def launch(
    definition: BatchDefinition,
    values: Mapping[str, Any],
    repository: JobRepository,
    *,
    run_id: int | None = None,
    scheduled_for: datetime | None = None,
    key: str | None = None,
    link: Callable[[Execution], None] | None = None,
) -> Execution:
    """Launch the instance that the arguments name or, for a repeatable job, a new one.

    A job that has its instance's `key` keeps it, though a deploy has added or removed a parameter.
    """
    identity = partial(identify, definition, values, scheduled_for=scheduled_for)
    if key or not needs_run_id(definition, run_id, scheduled_for):
        named = identity(run_id=run_id)
        named = replace(named, key=key or stored_key(named, repository))
        return repository.launch(named, restartable=definition.restartable, link=link)
    last = repository.last_instance(definition.name)
    latest = last and repository.last_execution(last.id)
    for number in count(((latest and run_id_of(latest)) or 0) + 1):
        numbered = identity(run_id=number)
        # With restartable=False, a run.id that another launch has taken is refused.
        with suppress(Refusal):
            return repository.launch(numbered, restartable=False, link=link)
    raise AssertionError("unreachable")


def stored_key(identity: Identity, repository: JobRepository) -> str:
    """Return the key of the instance that had the same uploads under any name, or else its own."""
    keys = identity.keys_by_upload_name()
    return next((key for key in keys if repository.history(identity.name, key)), identity.key)


def unfinished_run_id(
    definition: BatchDefinition, values: Mapping[str, Any], repository: JobRepository
) -> int | None:
    """Return the `run.id` of the latest instance with these values, if it can go on."""
    if not definition.repeatable:
        return None
    wanted = {p.name: p.value for p in identify(definition, values).parameters if p.identifying}
    similar = repository.executions(name=definition.name, parameters=wanted, limit=LOOK_BACK)
    # The sort is stable, so each instance's newest execution stays first.
    for execution in sorted(similar, key=lambda execution: -execution.instance.id):
        run_id = run_id_of(execution)
        if run_id and identify(definition, values, run_id=run_id).key == execution.instance.key:
            goes_on = execution.is_running or definition.restartable
            return run_id if goes_on and execution.status not in CLOSED else None
    return None


def as_last_named(request: Request, repository: JobRepository) -> Request:
    """Return a batch job's request under the former name, if any, that its instance has."""
    definition, values = request.definition, request.arguments.values
    if isinstance(definition, BatchDefinition):
        for former in map(definition.named, definition.was):
            key = identify(former, values, run_id=unfinished_run_id(former, values, repository)).key
            if repository.history(former.name, key):
                return replace(request, definition=former)
    return request


def run_id_of(execution: Execution) -> int | None:
    """Return the `run.id` parameter, which numbers the instances of a repeatable job."""
    return next((int(p.value) for p in execution.parameters if p.name == RUN_ID), None)
