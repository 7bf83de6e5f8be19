"""Which instance some parameters name: Spring Batch's JOB_KEY, computed as Java does."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from batchmeta import conf
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from batchmeta.repository.records import Parameter

RUN_ID = "run.id"
SCHEDULED_FOR = "run.scheduled_for"
MAX_VALUE_LENGTH = 2500


@dataclass(frozen=True)
class Identity:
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
    tick = scheduled_for and scheduled_for.astimezone(UTC).isoformat()
    values = {**values, RUN_ID: run_id, SCHEDULED_FOR: tick}
    values = {name: value for name, value in sorted(values.items()) if value is not None}
    identifying = {*definition.identifying, RUN_ID, SCHEDULED_FOR}
    parameters = []
    for name, value in values.items():
        try:
            java, stored, _ = _as_java(value)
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
    """Whether the instance is still to be numbered. A tick tells instances apart by itself."""
    return definition.repeatable and run_id is None and scheduled_for is None


def job_key(values: Mapping[str, Any]) -> str:
    fragments = []
    for name in sorted(values, key=lambda name: name.encode("utf-16-be")):
        java, _, printed = _as_java(values[name])
        rest = f"value={printed}, type=class {java}, identifying=true"
        if conf.get().SPRING_BATCH_VERSION == 5:
            fragments.append(f"{name}={{{rest}}};")
        else:
            fragments.append(f"JobParameter{{name='{name}', {rest}}}")
    return hashlib.md5("".join(fragments).encode(), usedforsecurity=False).hexdigest()


def _as_java(value: Any) -> tuple[str, str, str]:
    """Return the Java class, the text that Spring stores, and what `toString` prints."""
    match value:
        case Enum():
            return _as_java(value.value)
        case datetime(tzinfo=None):
            stored, printed = (f"{value.date()}T{clock}" for clock in _clock(value.time()))
            return "java.time.LocalDateTime", stored, printed
        case datetime(microsecond=0):
            stored = value.astimezone(UTC).isoformat().replace("+00:00", "Z")
            return "java.util.Date", stored, _date(value)
        case datetime():
            # A Date prints whole seconds, which would give two moments one key.
            return _as_java(value.astimezone(UTC).isoformat())
        case time(tzinfo=None):
            return "java.time.LocalTime", *_clock(value)
        case bool():
            java, text = "java.lang.Boolean", str(value).lower()
        case int():
            fits = -(2**63) <= value < 2**63
            java, text = "java.lang.Long" if fits else "java.math.BigInteger", str(value)
        case float():
            java, text = "java.lang.Double", _double(value)
        case Decimal():
            java, text = "java.math.BigDecimal", str(value)
        case UUID():
            java, text = "java.util.UUID", str(value)
        case date():
            java, text = "java.time.LocalDate", value.isoformat()
        case _:
            # A Secret prints as its mask.
            java, text = "java.lang.String", str(value)
    return java, text, text


def _double(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    # Not normalize(), which rounds to whatever precision the thread has set.
    number = Decimal(repr(value))
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return f"{'-' if value < 0 else ''}{digits[0]}.{digits[1:] or 0}E{number.adjusted()}"


def _clock(value: time) -> tuple[str, str]:
    if value.microsecond:
        precision = "microseconds" if value.microsecond % 1000 else "milliseconds"
        return value.isoformat().rstrip("0"), value.isoformat(precision)
    return value.isoformat(), value.isoformat("seconds" if value.second else "minutes")


def _date(value: datetime) -> str:
    local = value.astimezone(conf.get().HISTORY_TIME_ZONE)
    # ctime() gives English names in every locale.
    weekday, month, _, clock, year = local.ctime().split()
    return f"{weekday} {month} {local.day:02} {clock} {local.tzname()} {int(year)}"
