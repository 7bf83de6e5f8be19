"""Turns results and skipped items into JSON values. It never fails, so no outcome is lost."""

import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from datetime import date, time
from enum import Enum
from typing import Any

from django.db.models import Model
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
        converted = _Converter(prepare).convert(value, 0)
        json.dumps(converted)
    except Exception as error:
        return f"Not stored: {text.summarise(error)}"
    return converted


class _Converter:
    """Converts one value, and stops at the limits on size and depth."""

    def __init__(self, prepare: Callable[[Any], Any]) -> None:
        self.prepare = prepare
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
        written = value.isoformat() if isinstance(value, date | time) else str(value)
        self.spend(len(written))
        return text.clean(written, MAX_CHARACTERS)

    def spend(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0:
            raise ValueError(f"it is longer than {MAX_CHARACTERS:,} characters")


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
