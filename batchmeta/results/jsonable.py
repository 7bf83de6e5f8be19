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

from batchmeta.results.credentials import PASSWORD_HASH, is_credential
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
        if type(value := self.prepare(value)) is str:
            return self.text(value)
        value = _plain(value)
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
        written = value.isoformat() if isinstance(value, date | time) else as_text(value)
        self.spend(len(written))
        if PASSWORD_HASH.fullmatch(written):
            return text.MASK
        return text.clean(written, MAX_CHARACTERS)

    def spend(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0:
            raise ValueError(f"it is longer than {MAX_CHARACTERS:,} characters")


def as_text(value: Any) -> str:
    """Do `str`, but never fall back on `repr`, which may show an object's attributes or rows."""
    if _has_text(value) or value is None or isinstance(value, Number):
        return str(value)
    if isinstance(value, dict | list | tuple | set | frozenset):
        shown = jsonable(value)
        return str(tuple(shown) if isinstance(value, tuple) and type(shown) is list else shown)
    return f"<{value.__class__.__name__}>"


def fields_of(instance: Model) -> dict[str, Any]:
    """Return the fields that an instance has loaded, without its credentials."""
    deferred = instance.get_deferred_fields()
    loaded = (f.attname for f in instance._meta.concrete_fields if f.attname not in deferred)
    return {name: getattr(instance, name) for name in loaded if not is_credential(name)}


def _is_spelled_out(value: Any) -> bool:
    """Whether `str` gives the value itself, as for a decimal and unlike for a queryset."""
    if value is None or isinstance(value, str | Promise | Number | tuple):  # Any may be a key.
        return True
    return _has_text(value) and not isinstance(value, Iterable)


def _has_text(value: Any) -> bool:
    # Not `type`, so that a lazy object answers for what it wraps.
    kind: Any = value.__class__
    return kind.__str__ is not object.__str__


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Model):
        # Whoever sees a job may have no right to the row. A key named `key` is often a token.
        keys = {field.attname for field in value._meta.pk_fields} - {"key"}
        return {name: each for name, each in fields_of(value).items() if name in keys}
    if isinstance(value, BaseModel):
        declared = type(value).model_fields.items()
        hidden = {name for name, field in declared if field.exclude or not field.repr}
        return {name: each for name, each in value if name not in hidden}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.repr}
    return value
