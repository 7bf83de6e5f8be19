"""Starts an execution, and numbers the instances of repeatable jobs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any

from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.statuses import CLOSED
from batchmeta.exceptions import Refusal
from batchmeta.repository import JobRepository
from batchmeta.repository.identity import RUN_ID, identify, needs_run_id
from batchmeta.repository.records import Execution

LOOK_BACK = 100


def launch(
    definition: BatchDefinition,
    values: Mapping[str, Any],
    repository: JobRepository,
    *,
    run_id: int | None = None,
    scheduled_for: datetime | None = None,
    link: Callable[[Execution], None] | None = None,
) -> Execution:
    """Launch the instance that the arguments name or, for a repeatable job, a new one."""
    identity = partial(identify, definition, values, scheduled_for=scheduled_for)
    if not needs_run_id(definition, run_id, scheduled_for):
        return repository.launch(
            identity(run_id=run_id), restartable=definition.restartable, link=link
        )
    last = repository.last_instance(definition.name)
    latest = last and repository.last_execution(last.id)
    for number in count(((latest and run_id_of(latest)) or 0) + 1):
        numbered = identity(run_id=number)
        # With restartable=False, a run.id that another launch has taken is refused.
        with suppress(Refusal):
            return repository.launch(numbered, restartable=False, link=link)
    raise AssertionError("unreachable")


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


def run_id_of(execution: Execution) -> int | None:
    """Return the `run.id` parameter, which numbers the instances of a repeatable job."""
    return next((int(p.value) for p in execution.parameters if p.name == RUN_ID), None)
