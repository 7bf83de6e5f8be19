"""Which instance some parameters name, and the parameters as history stores them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from batchmeta.definitions.definition import BatchDefinition
from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from batchmeta.repository.records import Parameter
from batchmeta.spring.parameters import as_java, job_key

RUN_ID = "run.id"
SCHEDULED_FOR = "run.scheduled_for"
MAX_VALUE_LENGTH = 2500


@dataclass(frozen=True)
class Identity:
    """The name and key of an instance, and the parameters to store with its execution."""

    name: str
    key: str
    parameters: tuple[Parameter, ...]


def identify(
    definition: BatchDefinition,
    values: Mapping[str, Any],
    *,
    run_id: int | None = None,
    scheduled_for: datetime | None = None,
) -> Identity:
    """Work out which instance these values name. Refuse a value that history cannot store."""
    tick = scheduled_for and scheduled_for.astimezone(UTC).isoformat()
    values = {**values, RUN_ID: run_id, SCHEDULED_FOR: tick}
    values = {name: value for name, value in sorted(values.items()) if value is not None}
    identifying = {*definition.identifying, RUN_ID, SCHEDULED_FOR}
    parameters = []
    for name, value in values.items():
        try:
            java, stored, _ = as_java(value)
        except OverflowError:
            raise InvalidParameters({name: "The year is out of range"}) from None
        if len(stored) > MAX_VALUE_LENGTH:
            limit = f"A batch job's parameter may have {MAX_VALUE_LENGTH:,} characters"
            raise ParametersTooLarge({name: limit})
        parameters.append(Parameter(name, java, stored, name in identifying))
    key = job_key({name: value for name, value in values.items() if name in identifying})
    return Identity(definition.name, key, tuple(parameters))


def needs_run_id(
    definition: BatchDefinition, run_id: int | None, scheduled_for: datetime | None
) -> bool:
    """Whether the instance still needs a `run.id`. A scheduled run is identified by its tick."""
    return definition.repeatable and run_id is None and scheduled_for is None
