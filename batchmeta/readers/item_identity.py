"""What tells one item from another, in a form that is the same in every process."""

import re
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from time import time_ns
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from django.db.models import Model
from pydantic import BaseModel

from batchmeta.definitions.files import File

SCALARS = (str, int, float, Decimal, date, time, timedelta, UUID, Enum, PurePath, File)
WHOLE_ITEM = ""
"""The name of the only column of an item that has no parts."""
ID_COLUMNS = ("pk", "id", "_id")
MAX_COLUMNS = 16
CLOCK_UNITS = (1, 10**3, 10**6, 10**9)
"""In nanoseconds: the units in which an integer may hold the current time."""
MONTH_NS = 30 * 24 * 3600 * 10**9
GENERATED_TEXT = re.compile(r"[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4}-|\d\d:\d\d:\d\d", re.IGNORECASE)


def column_names(item: Any) -> tuple[str, ...]:
    """Name the parts of an item that may identify it, with its id first."""
    if isinstance(item, list | tuple):
        return tuple(map(str, range(min(len(item), MAX_COLUMNS))))
    if is_stored(item) or (parts := _parts(item)) is None:
        return (WHOLE_ITEM,)
    names = [name for name in parts if isinstance(name, str) and stable_text(parts[name])]
    return tuple(sorted(names, key=lambda name: name not in ID_COLUMNS)[:MAX_COLUMNS])


def column_values(item: Any, names: tuple[str, ...]) -> list[Any]:
    """Return those parts of an item, with None for any that it lacks."""
    if names == (WHOLE_ITEM,):
        return [item]
    if isinstance(item, dict):
        return [item.get(name) for name in names]
    if isinstance(item, list | tuple):
        parts = {str(index): value for index, value in enumerate(item[:MAX_COLUMNS])}
        return [parts.get(name) for name in names]
    return list(map((_parts(item) or {}).get, names))


def stable_text(value: Any, depth: int = 3) -> str:
    """Return a value as text with no address or hash order in it, or "" if it has no such text."""
    if isinstance(value, SCALARS):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    if not depth or value is None:
        return ""
    if is_stored(value):
        return f"{value._meta.db_table} {stable_text(value.pk)}"
    if isinstance(value, list | tuple):
        return repr([stable_text(member, depth - 1) for member in value])
    if isinstance(value, Set):
        return repr(sorted(stable_text(member, depth - 1) for member in value))
    if parts := _parts(value):
        return repr(sorted(stable_text(pair, depth) for pair in parts.items()))
    return ""


def is_stored(value: Any) -> bool:
    """Whether it is a model instance that has a row. An unsaved one may have a fresh key."""
    return isinstance(value, Model) and not value._state.adding


def looks_generated(value: Any) -> bool:
    """Whether it could be the current time or a random value, which differs in every run."""
    if isinstance(value, str):
        return bool(GENERATED_TEXT.search(value))
    if type(value) is int:
        return any(abs(value - time_ns() // unit) < MONTH_NS // unit for unit in CLOCK_UNITS)
    if isinstance(value, list | tuple):
        return any(map(looks_generated, value))
    if not is_stored(value) and (parts := _parts(value)):
        return any(looks_generated(part) for part in parts.values() if isinstance(part, SCALARS))
    return isinstance(value, datetime | time | timedelta | float | UUID | bytes)


def _parts(item: Any) -> Mapping[Any, Any] | None:
    if isinstance(item, Mapping):
        return item
    if is_dataclass(item) and not isinstance(item, type | File):
        return {field.name: getattr(item, field.name, None) for field in fields(item)}
    if isinstance(item, Model | BaseModel | SimpleNamespace):
        return vars(item)
    ids = {name: value for name in ID_COLUMNS if (value := getattr(item, name, None)) is not None}
    return ids or None
