"""Turns results and skipped items into JSON values."""

import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date, time
from enum import Enum
from numbers import Number
from typing import Any

from django.db.models import Model
from django.utils.functional import Promise
from pydantic import BaseModel

from batchmeta.utils import text

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 32


def jsonable(value: Any, prepare: Callable[[Any], Any] = lambda value: value) -> Any:
    """Return `value` as JSON can hold it, or a note on why it was not kept.

    `prepare` may replace each value, at any depth, before it is converted.
    """
    if value is None:
        return None
    try:
        return to_json(value, prepare)
    except Exception as error:
        return f"Not stored: {text.summarise(error)}"


def to_json(value: Any, prepare: Callable[[Any], Any], *, strict: bool = False) -> Any:
    """Do `jsonable`, but raise. `strict` refuses an object whose text is not its value."""
    converted = _Converter(prepare, strict).convert(value, 0)
    json.dumps(converted)
    return converted


class _Converter:
    """Converts one value, and stops at the limits on size and depth."""

    def __init__(self, prepare: Callable[[Any], Any], strict: bool) -> None:
        self.prepare = prepare
        self.strict = strict
        self.room = MAX_CHARACTERS

    def convert(self, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"it is nested deeper than {MAX_DEPTH} levels")
        self.spend(1)
        value = _plain(self.prepare(value))
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, Mapping):
            return {self.text(key): self.convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [self.convert(item, depth + 1) for item in value]
        return self.text(value)

    def text(self, value: Any) -> str:
        if self.strict and not _is_spelled_out(value):
            raise ValueError(f"JSON cannot hold a {type(value).__name__}")
        written = value.isoformat() if isinstance(value, date | time) else str(value)
        self.spend(len(written))
        return text.clean(written, MAX_CHARACTERS)

    def spend(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0:
            raise ValueError(f"it is longer than {MAX_CHARACTERS:,} characters")


def _is_spelled_out(value: Any) -> bool:
    """Whether `str` gives the value itself, as for a decimal and unlike for a queryset."""
    if value is None or isinstance(value, str | Promise | Number | tuple):  # Any may be a key.
        return True
    return type(value).__str__ is not object.__str__ and not isinstance(value, Iterable)


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, BaseModel):
        return dict(value)
    if isinstance(value, Model):
        loaded = vars(value)
        names = (field.attname for field in value._meta.concrete_fields)
        return {name: loaded[name] for name in names if name in loaded}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value
