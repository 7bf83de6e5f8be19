"""Which instance some parameters name, and the parameters as history stores them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import product
from typing import Any

from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.labels import TENANT_PARAMETER
from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from batchmeta.files import File
from batchmeta.repository.records import Parameter
from batchmeta.spring.parameters import as_java, job_key
from batchmeta.tables.table import Table, file_in
from batchmeta.utils import text

RUN_ID = "run.id"
SCHEDULED_FOR = "run.scheduled_for"
SCHEDULE = "run.schedule"
MAX_VALUE_LENGTH = 2500


@dataclass(frozen=True)
class Identity:
    """The name and key of an instance, and the parameters to store with its execution."""

    name: str
    key: str
    parameters: tuple[Parameter, ...]
    identifying: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def tenant(self) -> str:
        """The instance's tenant, or "" if it has none."""
        return next((p.value for p in self.parameters if p.name == TENANT_PARAMETER), "")

    def keyed(self, *, by_tenant: bool) -> "Identity":
        """Return a copy whose key has the tenant, even an empty one, or whose key does not."""
        identifying = {
            name: value for name, value in self.identifying.items() if name != TENANT_PARAMETER
        }
        parameters = [p for p in self.parameters if p.name != TENANT_PARAMETER]
        if by_tenant:
            identifying[TENANT_PARAMETER] = self.tenant
        if by_tenant or self.tenant:
            parameters.append(Parameter(TENANT_PARAMETER, *as_java(self.tenant)[:2], by_tenant))
        key = job_key(identifying)
        return replace(self, key=key, parameters=tuple(parameters), identifying=identifying)

    def under(self, key: str) -> "Identity":
        """Return a copy for the instance that has this key, whatever its parameters are now."""
        if key == self.key:
            return self
        # Spring Batch finds the instance only if the same parameters are marked as identifying.
        other = self.keyed(by_tenant=TENANT_PARAMETER not in self.identifying)
        return other if other.key == key else replace(self, key=key)

    @property
    def content_key(self) -> str:
        """Like `key`, but the same for uploads of the same bytes, whatever they were called."""
        return job_key({name: _upload_directory(v) or v for name, v in self.identifying.items()})

    def keys_by_upload_name(self) -> Iterator[str]:
        """Yield the key that it has under each name that its uploads were ever sent with."""
        given = {name: file_in(value) for name, value in self.identifying.items()}
        names = {name: f.equal_uploads() for name, f in given.items() if f and f.upload_directory}
        for files in product(*names.values()) if names else ():
            yield job_key({**self.identifying, **dict(zip(names, files, strict=True))})


def identify(
    definition: BatchDefinition,
    values: Mapping[str, Any],
    *,
    tenant: str = "",
    run_id: int | None = None,
    scheduled_for: datetime | None = None,
    schedule: str = "",
) -> Identity:
    """Work out which instance these values name. Refuse a value that history cannot store."""
    tick = scheduled_for and scheduled_for.astimezone(UTC).isoformat()
    ours = {
        RUN_ID: run_id,
        SCHEDULED_FOR: tick,
        SCHEDULE: schedule or None,
        TENANT_PARAMETER: tenant or None,
    }
    values = {**values, **ours}
    values = {name: value for name, value in sorted(values.items()) if value is not None}
    identifying = {*definition.identifying, *ours}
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
        if isinstance(value, Table) and value.options:
            options = text.clean(json.dumps(value.options, ensure_ascii=False), MAX_VALUE_LENGTH)
            parameters.append(Parameter(f"{name[:90]}.options", java, options, False))
    named = {name: value for name, value in values.items() if name in identifying}
    return Identity(definition.name, job_key(named), tuple(parameters), named)


def _upload_directory(value: Any) -> File | None:
    file = file_in(value)
    return file and file.upload_directory


def needs_run_id(
    definition: BatchDefinition, run_id: int | None, scheduled_for: datetime | None
) -> bool:
    """Whether the instance still needs a `run.id`. A scheduled run is identified by its tick."""
    return definition.repeatable and run_id is None and scheduled_for is None
