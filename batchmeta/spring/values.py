"""Python values from what Jackson writes beside a Java class's name.

Jackson 3 writes dates and times as ISO text, and Jackson 2 as numbers or lists of them.
"""

import base64
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Java gives each part a sign of its own.
DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?")


def _integer(content: Any) -> int:
    return int(str(content))


def _date(content: Any) -> date:
    return date.fromisoformat(content) if isinstance(content, str) else date(*content)


def _time(content: Any) -> time:
    if isinstance(content, str):
        return time.fromisoformat(content)
    hour, minute, second, nanos = [*content, 0, 0][:4]
    return time(hour, minute, second, nanos // 1000)


def _local(content: Any) -> datetime:
    if isinstance(content, str):
        return datetime.fromisoformat(content)
    return datetime.combine(_date(content[:3]), _time(content[3:]))


def _moment(content: Any) -> datetime:
    if not isinstance(content, str):
        return EPOCH + _duration(content)
    moment, _, zone = content.removesuffix("]").partition("[")
    parsed = datetime.fromisoformat(moment)
    if not zone:
        return parsed
    # Converting would move a time that the clocks skip, and overflow at datetime.min.
    readings = (parsed.replace(tzinfo=ZoneInfo(zone), fold=fold) for fold in (0, 1))
    exact = next((each for each in readings if each.utcoffset() == parsed.utcoffset()), None)
    return exact or parsed.astimezone(ZoneInfo(zone))


def _old_date(content: Any) -> datetime:
    return _moment(content if isinstance(content, str) else Decimal(f"{content}E-3"))


def _duration(content: Any) -> timedelta:
    if not isinstance(content, str):
        return timedelta(seconds=float(content))
    if not (parts := DURATION.fullmatch(content)):
        raise ValueError(f"{content[:100]!r} is not a duration")
    days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
    span = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    return -span if parts[1] else span


DECODERS: dict[str, Callable[[Any], Any]] = {
    "null": lambda content: None,
    "java.lang.Byte": _integer,
    "java.lang.Short": _integer,
    "java.lang.Long": _integer,
    "java.math.BigInteger": _integer,
    "java.lang.Float": float,
    "java.lang.Double": float,
    "java.math.BigDecimal": Decimal,
    "java.util.UUID": UUID,
    "java.util.Date": _old_date,
    "java.sql.Date": _old_date,
    "java.sql.Timestamp": _old_date,
    "java.time.LocalDate": _date,
    "java.time.LocalTime": _time,
    "java.time.OffsetTime": _time,
    "java.time.LocalDateTime": _local,
    "java.time.Instant": _moment,
    "java.time.OffsetDateTime": _moment,
    "java.time.ZonedDateTime": _moment,
    "java.time.Duration": _duration,
    "[B": base64.b64decode,
}
