"""Contexts as the JSON that Spring Batch's Jackson serializers use.

A value that JSON cannot hold exactly is a pair of a Java class and its text. The class only
selects an entry in a table; nothing is imported or evaluated. Spring's default form is read too.
"""

import base64
import json
import math
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.utils.duration import duration_iso_string

from batchmeta import conf
from batchmeta.exceptions import InvalidContext
from batchmeta.spring.values import DECODERS
from batchmeta.utils.text import summarise

MAP = "java.util.HashMap"
SERIALIZED = "rO0AB"
# Spring cannot read an execution that holds a class which its serializer does not trust. So such
# a value is stored as a map, with the class under this key.
UNTRUSTED = "@batchmeta"
UNTRUSTED_BY_JACKSON2 = {
    f"java.time.{c}" for c in ("OffsetTime", "OffsetDateTime", "ZonedDateTime")
}
COLLECTIONS: dict[type, str] = {
    list: "java.util.ArrayList",
    tuple: "java.util.Arrays$ArrayList",
    set: "java.util.HashSet",
    frozenset: "java.util.Collections$UnmodifiableSet",
}


def encode(context: Mapping[str, Any]) -> str:
    """Return a context as text that Spring Batch can read, or raise `InvalidContext`."""
    members: dict[str, Any] = {}
    for key, value in context.items():
        try:
            members |= _members({key: value})
            if value is None:
                # Spring's ExecutionContext is a ConcurrentHashMap, which takes no null.
                members[key] = _map({UNTRUSTED: "null", "value": None})
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidContext(f"Context key {key!r} cannot be stored: {error}.") from None
    return json.dumps(_classed(members) if _jackson2() else members, separators=(",", ":"))


def decode(text: str) -> dict[str, Any]:
    """Return the values in a stored context, or raise `InvalidContext`."""
    try:
        if text.startswith(SERIALIZED):
            return _deserialize(text)
        # Decimal keeps the scale of a BigDecimal that Java wrote as a number.
        return _decode_map(json.loads(text or "{}", parse_float=Decimal))
    except Exception as error:
        raise InvalidContext(f"The stored context cannot be decoded. {summarise(error)}") from None


def _deserialize(text: str) -> dict[str, Any]:
    try:
        from batchmeta.spring import serialized
    except ImportError:
        raise ValueError("Java's serialization needs: pip install javaobj-py3") from None
    return serialized.read(text)


def _jackson2() -> bool:
    return conf.get().SPRING_BATCH_VERSION == 5


def _classed(members: dict[str, Any]) -> dict[str, Any]:
    return {"@class": MAP, **members}


def _map(members: dict[str, Any]) -> Any:
    return _classed(members) if _jackson2() else [MAP, members]


def _tagged(java: str, text: str) -> Any:
    if java == "[B" or (_jackson2() and java in UNTRUSTED_BY_JACKSON2):
        return _map({UNTRUSTED: java, "value": text})
    return [java, text]


def _members(values: Mapping[Any, Any]) -> dict[str, Any]:
    for key in values:
        if not isinstance(key, str) or key in ("@class", UNTRUSTED):
            raise TypeError(f"a key must be text, and not '@class' or {UNTRUSTED!r}: {key!r}")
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
            return _tagged("java.time.ZonedDateTime", f"{value.isoformat()}[{zone.key}]")
        case datetime():
            return _tagged("java.time.OffsetDateTime", value.isoformat())
        case date():
            return ["java.time.LocalDate", value.isoformat()]
        case time(tzinfo=ZoneInfo()):
            raise TypeError("a context cannot hold a time of day in a named zone")
        case time():
            return _tagged(
                f"java.time.{'Offset' if value.tzinfo else 'Local'}Time", value.isoformat()
            )
        case timedelta():
            return ["java.time.Duration", duration_iso_string(value)]
        case bytes():
            return _tagged("[B", base64.b64encode(value).decode())
        # A Counter or a defaultdict would come back as a dict, and fail only after a restart.
        case dict() if type(value) is dict:
            return _map(_members(value))
    if type(value) in COLLECTIONS:
        return [COLLECTIONS[type(value)], [_encode(item) for item in value]]
    raise TypeError(f"a context cannot hold a {type(value).__name__}")


def _decode_map(members: dict[str, Any]) -> dict[str, Any]:
    return {key: _decode(value) for key, value in members.items() if key != "@class"}


def _decode(value: Any) -> Any:
    match value:
        case str() | int():  # Most values, which need not try the other patterns.
            return value
        case Decimal():
            return float(value)
        case dict() as members if UNTRUSTED in members:
            return _decode([members[UNTRUSTED], members["value"]])
        case dict() as members:
            return _decode_map(members)
        case [str(), dict() as members]:
            return _decode(members)
        case [str() as java, content] if java in DECODERS:
            return DECODERS[java](content)
        case [str() as java, list() as items] if java.startswith(("java.util.", "[")):
            other = set if "Set" in java else list
            kind = next((kind for kind, name in COLLECTIONS.items() if name == java), other)
            return kind(map(_decode, items))
        case [str(), str() as text]:
            # An enum, a character or a URL, say.
            return text
        case list():
            raise ValueError(f"it holds a value of an unknown class: {str(value)[:100]}")
    return value
