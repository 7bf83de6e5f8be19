"""Parameters as Java stores and prints them, and the JOB_KEY that Spring Batch hashes from that."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from batchmeta import conf


def job_key(values: Mapping[str, Any]) -> str:
    """Return the JOB_KEY that Spring Batch computes from these identifying values."""
    fragments = []
    for name in sorted(values, key=lambda name: name.encode("utf-16-be")):
        java, _, printed = as_java(values[name])
        rest = f"value={printed}, type=class {java}, identifying=true"
        if conf.get().SPRING_BATCH_VERSION == 5:
            fragments.append(f"{name}={{{rest}}};")
        else:
            fragments.append(f"JobParameter{{name='{name}', {rest}}}")
    return hashlib.md5("".join(fragments).encode(), usedforsecurity=False).hexdigest()


def as_java(value: Any) -> tuple[str, str, str]:
    """Return the Java class, the text that Spring stores, and what `toString` prints."""
    match value:
        case Enum():
            return as_java(value.value)
        case datetime(tzinfo=None):
            stored, printed = (f"{value.date()}T{clock}" for clock in _clock(value.time()))
            return "java.time.LocalDateTime", stored, printed
        case datetime(microsecond=0):
            stored = value.astimezone(UTC).isoformat().replace("+00:00", "Z")
            return "java.util.Date", stored, _date(value)
        case datetime():
            # A Date prints whole seconds, which would give two moments one key.
            return as_java(value.astimezone(UTC).isoformat())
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
