"""What tells one item from another, as text that is the same in every process."""

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import NoneType, SimpleNamespace
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.utils.functional import Promise
from pydantic import BaseModel

from batchmeta.files import File

SCALARS = (str, int, float, Decimal, date, time, timedelta, UUID, Enum, PurePath, File)
PLAIN = frozenset({str, int, float, bool, bytes, NoneType, Decimal, date, datetime, UUID})
WITHOUT_ID = PLAIN | {tuple, list}
WHOLE_ITEM = ""
"""The name of the only column of an item that has no parts."""
ID_COLUMNS = ("pk", "id", "_id")
MAX_COLUMNS = 16
MAX_DEPTH = 50
MAX_OBJECTS = 1000


class NotComparable(Exception):
    """A value does not show what it holds, as a file handle or a generator does not."""


def id_of(item: Any) -> Any:
    """Return an item's id, or None. A model instance that has a row stands for its own."""
    if type(item) in WITHOUT_ID:
        return None
    if is_stored(item):
        return item
    is_mapping = isinstance(item, dict | Mapping)
    for name in ID_COLUMNS:
        value = item.get(name) if is_mapping else getattr(item, name, None)
        if not (value is None or callable(value) or (isinstance(value, str) and not value)):
            return value
    return None


def exact_text(value: Any) -> str:
    """Return all that a value holds as text, or raise `NotComparable`."""
    return _spell(value, MAX_DEPTH, {})


def _spell(value: Any, depth: int, seen: dict[int, tuple[int, Any]]) -> str:
    if (kind := type(value)) in PLAIN:
        return repr(value)
    if kind is dict and PLAIN.issuperset(map(type, value.values())):
        with suppress(TypeError):  # Keys that have no order.
            return repr(sorted(value.items()))
    if isinstance(value, (*SCALARS, bytes, Promise, type)):
        return repr(str(value))
    if is_stored(value):
        return repr(stable_text(value))
    if not depth or len(seen) > MAX_OBJECTS:
        raise NotComparable(type(value).__name__)
    if isinstance(value, Mapping):
        pairs = (_spell(pair, depth - 1, seen) for pair in value.items())
        return f"{{{','.join(sorted(pairs))}}}"
    if isinstance(value, Set):
        return f"{{{','.join(sorted(_spell(member, depth - 1, seen) for member in value))}}}"
    if isinstance(value, Sequence):
        if PLAIN.issuperset(map(type, value)):
            return repr([*value])
        return f"[{','.join(_spell(member, depth - 1, seen) for member in value)}]"
    if id(value) in seen:
        return f"#{seen[id(value)][0]}"
    seen[id(value)] = len(seen), value
    if isinstance(value, Model):
        return _spell({**vars(value), "_state": None}, depth - 1, seen)
    # Its attributes and slots. The class's own method might run a query, or leave some out.
    if (state := object.__getstate__(value)) is None:
        raise NotComparable(type(value).__name__)
    return _spell(state, depth - 1, seen)


def column_names(item: Any) -> tuple[str, ...]:
    """Name an item's first columns."""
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
    """Return a value's outer levels as text, or "". Stored checkpoints depend on this spelling."""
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


def _parts(item: Any) -> Mapping[Any, Any] | None:
    if isinstance(item, Mapping):
        return item
    if is_dataclass(item) and not isinstance(item, type | File):
        return {field.name: getattr(item, field.name, None) for field in fields(item)}
    if isinstance(item, Model | BaseModel | SimpleNamespace):
        return vars(item)
    ids = {name: value for name in ID_COLUMNS if (value := getattr(item, name, None)) is not None}
    return ids or None
