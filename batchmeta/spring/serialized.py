"""Reads Spring Batch's default form of a context: Base64 of a serialized `HashMap`.

The stream is parsed as data. A class name only selects a case here; nothing is imported.
"""

import base64
import io
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

from javaobj.v2 import beans
from javaobj.v2.core import JavaStreamParser
from javaobj.v2.transformers import DefaultObjectTransformer, JavaTime

from batchmeta.spring.values import EPOCH

MAX_LENGTH = 1_000_000
MAX_OBJECTS = 50_000
MAX_DEPTH = 32
MAX_NUMBER_BYTES = 1000

BOXES = {"Boolean", "Byte", "Character", "Double", "Float", "Integer", "Long", "Short"}
# `List.of`, `Set.of` and `Map.of` are one class, with a tag.
IMMUTABLE = {1: "ArrayList", 2: "HashSet", 3: "HashMap", 4: "ArrayList"}


def read(text: str) -> dict[str, Any]:
    """Return the values in a serialized context. Raise `ValueError` past the limits above."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
    stream = io.BytesIO(base64.b64decode(text, validate=True))
    try:
        (root,) = JavaStreamParser(stream, [_Objects()]).run()  # type: ignore[no-untyped-call]
    except RecursionError:
        raise _too_deep() from None
    context = _Values().of(root, 0)
    if not isinstance(context, dict) or not all(isinstance(key, str) for key in context):
        raise ValueError("it is not a map with keys of text")
    return context


class _Objects(DefaultObjectTransformer):
    """Bounds the parser's work, which grows with objects times their superclasses."""

    KNOWN_TRANSFORMERS: Any = (JavaTime,)
    _count = 0

    def create_instance(self, classdesc: Any) -> Any:
        lineage: list[Any] = []
        classdesc.get_hierarchy(lineage)
        self._count += len(lineage)
        if self._count > 2 * MAX_OBJECTS:
            raise ValueError(f"it holds more than about {MAX_OBJECTS:,} objects")
        return super().create_instance(classdesc)


class _Values:
    """Counts what it makes, since a few references can stand for gigabytes."""

    def __init__(self) -> None:
        self._size = 0

    def of(self, node: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _too_deep()
        self._spend(3)
        match node:
            case None | bool() | int() | float() | str():
                return node
            case beans.JavaString() | beans.JavaEnum():
                return self._text(str(node.value))
            case beans.JavaArray(field_type=beans.FieldType.BYTE):
                self._spend(len(node))
                return bytes(byte & 0xFF for byte in node)
            case beans.JavaArray():
                return [self.of(item, depth + 1) for item in node]
            case JavaTime():
                return _time(node)
            case beans.JavaInstance():
                return self._object(node, depth + 1)
        raise ValueError(f"it holds {node}, which is not a value")

    def _object(self, node: Any, depth: int) -> Any:
        name = node.classdesc.name
        fields = {
            field.name: value for own in node.field_data.values() for field, value in own.items()
        }
        # What the class's own `writeObject` added to its fields.
        written = {owner.name: items for owner, items in node.annotations.items() if items}
        if name.removeprefix("java.lang.") in BOXES:
            return self.of(fields["value"], depth)
        match name:
            case "java.math.BigInteger":
                if len(magnitude := self.of(fields["magnitude"], depth)) > MAX_NUMBER_BYTES:
                    raise ValueError(f"it holds a number of over {MAX_NUMBER_BYTES:,} bytes")
                return fields["signum"] * int.from_bytes(magnitude)
            case "java.math.BigDecimal":
                return Decimal(f"{self.of(fields['intVal'], depth)}E{-fields['scale']}")
            case "java.util.UUID":
                high, low = (fields[half] % 2**64 for half in ("mostSigBits", "leastSigBits"))
                return UUID(int=high << 64 | low)
            case "java.util.Date" | "java.sql.Date" | "java.sql.Timestamp":
                since = int.from_bytes(written["java.util.Date"][0].data, signed=True)
                nanos = fields.get("nanos", 0)
                return EPOCH + timedelta(milliseconds=since, microseconds=nanos // 1000)
            case "java.util.Arrays$ArrayList":
                return tuple(self.of(fields["a"], depth))
            case "java.util.CollSer":
                return self._collection(IMMUTABLE[fields["tag"] & 0xFF], written[name], depth)
        for owner, items in written.items():
            return self._collection(owner.removeprefix("java.util."), items, depth)
        return {self._text(field): self.of(value, depth) for field, value in fields.items()}

    def _collection(self, kind: str, written: list[Any], depth: int) -> Any:
        def items(nodes: list[Any]) -> Iterator[Any]:
            return (self.of(node, depth) for node in nodes)

        # Sizes and capacities come first, in one block.
        match kind:
            case "ArrayList" | "LinkedList":
                return list(items(written[1:]))
            case "HashSet":
                return set(items(written[1:]))
            case "TreeSet":
                return set(items(written[2:]))
            case "HashMap" | "TreeMap" | "Hashtable":
                return dict(zip(items(written[1::2]), items(written[2::2]), strict=True))
            case "concurrent.ConcurrentHashMap":
                return dict(zip(items(written[:-2:2]), items(written[1:-2:2]), strict=True))
        raise ValueError(f"it holds a {kind[:100]}, which only Java can read")

    def _text(self, text: str) -> str:
        self._spend(len(text))
        return text

    def _spend(self, size: int) -> None:
        self._size += size
        if self._size > MAX_LENGTH:
            raise ValueError(f"its values come to more than {MAX_LENGTH:,} characters")


def _time(node: Any) -> Any:
    microsecond = (node.nano or 0) // 1000
    if node.type in (JavaTime.DURATION_TYPE, JavaTime.INSTANT_TYPE):
        span = timedelta(seconds=node.second, microseconds=microsecond)
        return span if node.type == JavaTime.DURATION_TYPE else EPOCH + span
    if node.type == JavaTime.LOCAL_DATE_TYPE:
        return date(node.year, node.month, node.day)
    if node.hour is None:
        raise ValueError("it holds a value from java.time that Python has no type for")
    zone = None if node.offset is None else timezone(timedelta(seconds=node.offset))
    clock = time(node.hour, node.minute, node.second, microsecond, zone)
    if node.year is None:
        return clock
    return datetime.combine(date(node.year, node.month, node.day), clock)


def _too_deep() -> ValueError:
    return ValueError(f"it is nested more than {MAX_DEPTH} deep")
