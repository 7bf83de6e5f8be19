"""The kinds of cell. To add one, write its functions for reading and writing, and list it here."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.fields.files import FieldFile

from batchmeta.tables.cells import dates, money, numbers, ranges, text
from batchmeta.tables.cells.notation import Notation


@dataclass(frozen=True, kw_only=True)
class Kind:
    """How cells are read into some model fields, and how those fields' values are exported."""

    for_field: Callable[[Any], bool] | None = None
    read: Callable[[Any, Notation, Any], Any] | None = None
    """Given the field, the notation and a cell, returns what the field's `to_python` is to get.

    It handles what `to_python` would refuse or silently change, and may raise ValidationError.
    """
    for_value: Callable[[Any], bool] | None = None
    write: Callable[[Any], Any] | None = None
    """Returns a plain value that `read` takes back. Not needed where `str` gives that."""


def _is(*classes: type) -> Callable[[Any], bool]:
    return lambda thing: isinstance(thing, classes)


# The first kind that matches is used.
KINDS = (
    Kind(for_field=_is(models.CharField, models.TextField), read=text.read_text),
    Kind(for_field=_is(models.BooleanField), read=text.read_boolean),
    Kind(for_field=_is(models.IntegerField), read=numbers.read_integer),
    Kind(for_field=_is(models.DecimalField), read=numbers.read_decimal),
    Kind(for_field=_is(models.FloatField), read=numbers.read_float),
    Kind(for_field=_is(models.DateTimeField), read=dates.read_datetime),
    Kind(for_field=_is(models.DateField), read=dates.read_date),
    Kind(for_field=_is(models.TimeField), read=dates.read_time),
    Kind(for_field=_is(models.DurationField), read=dates.read_duration),
    Kind(
        for_field=_is(models.FileField),
        read=text.read_file_name,
        for_value=_is(FieldFile),
        write=text.write_file_name,
    ),
    Kind(
        # A subclass with its own `to_python` may hold any kind of value.
        for_field=lambda field: type(field).to_python is models.BinaryField.to_python,
        read=text.read_binary,
        for_value=_is(bytes, bytearray, memoryview),
        write=text.write_binary,
    ),
    Kind(for_value=_is(Enum), write=text.write_choice),
    Kind(
        for_field=ranges.is_range_field,
        read=ranges.read_range,
        for_value=ranges.is_range,
        write=ranges.write_range,
    ),
)
WRITERS = [(kind.for_value, kind.write) for kind in KINDS if kind.for_value and kind.write]


def parser(field: "models.Field[Any, Any]", notation: Notation) -> Callable[[Any], Any] | None:
    """Return the function that prepares a cell for the field's `to_python`, if one does."""
    for kind in KINDS:
        if kind.read and kind.for_field and kind.for_field(field):
            return partial(kind.read, field, notation)
    return None


def as_read(notation: Notation, cell: Any) -> Any:
    """Return a cell as the number or the time that it spells, if any, or else as it is."""
    if isinstance(cell, str) and money.currency_of(cell) and any(map(str.isalpha, cell)):
        return cell  # Only a field can tell an amount from a code such as `PEN12`.
    # Leading zeros make a code, and not a number.
    if isinstance(cell, str) and not re.match(r"0\d+$|\D*$", cell):
        for parse in (numbers.parse_number, dates.parse_moment):
            with suppress(ValidationError):
                return parse(notation, cell)
    return cell
