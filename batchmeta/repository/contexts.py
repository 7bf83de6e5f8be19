"""Contexts as the JSON that Spring Batch's Jackson serializers use.

A value that JSON cannot hold exactly is a pair of a Java class and its text. The class only
selects an entry in a table here; nothing is imported or evaluated.
"""

import base64
import json
import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.utils.dateparse import parse_duration
from django.utils.duration import duration_iso_string

from batchmeta import conf
from batchmeta.exceptions import InvalidContext
from batchmeta.text import summarise

OURS = "batchmeta."
MAP = "java.util.HashMap"
COLLECTIONS: dict[type, str] = {
    list: "java.util.ArrayList",
    tuple: "java.util.Arrays$ArrayList",
    set: "java.util.HashSet",
    frozenset: "java.util.Collections$UnmodifiableSet",
}


def _zoned(text: str) -> datetime:
    moment, _, zone = text.removesuffix("]").partition("[")
    parsed = datetime.fromisoformat(moment)
    if not zone:
        return parsed
    # Converting would move a time that the clocks skip, and overflow at datetime.min.
    readings = (parsed.replace(tzinfo=ZoneInfo(zone), fold=fold) for fold in (0, 1))
    exact = next((each for each in readings if each.utcoffset() == parsed.utcoffset()), None)
    return exact or parsed.astimezone(ZoneInfo(zone))


DECODERS: dict[str, Callable[[Any], Any]] = {
    "java.lang.Long": int,
    "java.lang.Double": float,
    "java.math.BigInteger": int,
    "java.math.BigDecimal": Decimal,
    "java.util.UUID": UUID,
    "java.time.LocalDate": date.fromisoformat,
    "java.time.LocalTime": time.fromisoformat,
    "java.time.OffsetTime": time.fromisoformat,
    "java.time.LocalDateTime": datetime.fromisoformat,
    "java.time.OffsetDateTime": datetime.fromisoformat,
    "java.time.ZonedDateTime": _zoned,
    "java.time.Duration": parse_duration,
    "[B": base64.b64decode,
}


def join(context: Mapping[str, Any], checkpoint: Mapping[str, Any]) -> str:
    """Encode job code's values together with the engine's."""
    if taken := [key for key in context if str(key).startswith(OURS)]:
        raise InvalidContext(f"Context keys that start with {OURS!r} are reserved: {taken[0]!r}.")
    return encode({**context, **{OURS + key: value for key, value in checkpoint.items()}})


def split(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    values = decode(text)
    ours = [key for key in values if key.startswith(OURS)]
    return values, {key.removeprefix(OURS): values.pop(key) for key in ours}


def encode(context: Mapping[str, Any]) -> str:
    members: dict[str, Any] = {}
    for key, value in context.items():
        try:
            members |= _members({key: value})
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidContext(f"Context key {key!r} cannot be stored: {error}.") from None
    return json.dumps(_classed(members) if _jackson2() else members, separators=(",", ":"))


def decode(text: str) -> dict[str, Any]:
    try:
        # Decimal keeps the scale of a BigDecimal that Java wrote as a number.
        return _decode_map(json.loads(text or "{}", parse_float=Decimal))
    except Exception as error:
        raise InvalidContext(f"The stored context cannot be decoded. {summarise(error)}") from None


def _jackson2() -> bool:
    return conf.get().SPRING_BATCH_VERSION == 5


def _classed(members: dict[str, Any]) -> dict[str, Any]:
    return {"@class": MAP, **members}


def _members(values: Mapping[Any, Any]) -> dict[str, Any]:
    for key in values:
        if not isinstance(key, str) or key == "@class":
            raise TypeError(f"a key must be text, and not '@class', but one is {key!r}")
    return {key: _encode(value) for key, value in values.items()}


def _encode(value: Any) -> Any:
    match value:
        case Enum():
            raise TypeError(f"a context cannot hold a {type(value).__name__}, but its .value")
        case None | bool() | str():
            return value
        case int() if -(2**31) <= value < 2**31:
            return value
        case int() if -(2**63) <= value < 2**63:
            return ["java.lang.Long", value]
        case int():
            # str() refuses more digits than could be read back.
            return ["java.math.BigInteger", int(str(value))]
        case float():
            return value if math.isfinite(value) else ["java.lang.Double", json.dumps(value)]
        case Decimal():
            return ["java.math.BigDecimal", str(value)]
        case UUID():
            return ["java.util.UUID", str(value)]
        case datetime(tzinfo=None):
            return ["java.time.LocalDateTime", value.isoformat()]
        case datetime(tzinfo=ZoneInfo() as zone):
            return ["java.time.ZonedDateTime", f"{value.isoformat()}[{zone.key}]"]
        case datetime():
            return ["java.time.OffsetDateTime", value.isoformat()]
        case date():
            return ["java.time.LocalDate", value.isoformat()]
        case time(tzinfo=ZoneInfo()):
            raise TypeError("a context cannot hold a time of day in a named zone")
        case time():
            return [f"java.time.{'Offset' if value.tzinfo else 'Local'}Time", value.isoformat()]
        case timedelta():
            return ["java.time.Duration", duration_iso_string(value)]
        case bytes():
            return ["[B", base64.b64encode(value).decode()]
        # A Counter or a defaultdict would come back as a dict, and fail only after a restart.
        case dict() if type(value) is dict:
            return _classed(_members(value)) if _jackson2() else [MAP, _members(value)]
    if type(value) in COLLECTIONS:
        return [COLLECTIONS[type(value)], [_encode(item) for item in value]]
    raise TypeError(f"a context cannot hold a {type(value).__name__}")


def _decode_map(members: dict[str, Any]) -> dict[str, Any]:
    return {key: _decode(value) for key, value in members.items() if key != "@class"}


def _decode(value: Any) -> Any:
    match value:
        case Decimal():
            return float(value)
        case dict() as members:
            return _decode_map(members)
        case [str(), dict() as members]:
            return _decode_map(members)
        case [str() as java, content] if java in DECODERS:
            return DECODERS[java](content)
        case [str() as java, list() as items] if java.startswith("java.util."):
            kind = next((kind for kind, name in COLLECTIONS.items() if name == java), list)
            return kind(map(_decode, items))
        case list():
            raise ValueError(f"it holds a value of an unknown class: {str(value)[:100]}")
    return value
