"""Converts and validates one value by its model field."""

import json
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.writers.model.formats import Formats, invalid
from batchmeta.writers.model.target import Field, has_fallback

Cleaner: TypeAlias = Callable[[Any], Any]

UNSET: Any = object()
"""An empty cell that leaves the field to its default."""

NATIVE_TYPES: dict[type, type] = {
    models.AutoField: int,
    models.BigAutoField: int,
    models.BigIntegerField: int,
    models.BooleanField: bool,
    models.CharField: str,
    models.DateField: date,
    models.DateTimeField: datetime,
    models.DecimalField: Decimal,
    models.EmailField: str,
    models.FloatField: float,
    models.IntegerField: int,
    models.PositiveBigIntegerField: int,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.SlugField: str,
    models.SmallIntegerField: int,
    models.TextField: str,
    models.URLField: str,
}
"""Exactly these fields, and not their subclasses, are known to leave such a value as it is."""


def cleaner(field: Field, formats: Formats, *, from_table: bool) -> Cleaner:
    """Return a function that gives the value to store, or raises ValidationError."""
    convert = converter(field, formats)
    if from_table and isinstance(field, models.JSONField):
        convert = _parse_json
    holds_text = field.empty_strings_allowed or (
        isinstance(field, models.JSONField) and not from_table
    )

    def clean(value: Any) -> Any:
        if value is None or (value == "" and not holds_text):
            return empty(field, value)
        value = convert(value)
        field.validate(value, None)
        field.run_validators(value)
        return value

    return clean


def converter(field: Field, formats: Formats) -> Cleaner:
    parse = formats.parser(field)

    def convert(value: Any) -> Any:
        try:
            value = field.to_python(parse(value) if parse else value)
            # Text with half a surrogate pair fails to encode here, not in the database driver.
            if isinstance(value, str) and b"\0" in value.encode():
                raise ValidationError("Null characters are not allowed.", "invalid")
        except (TypeError, ValueError, OverflowError):
            raise invalid(ascii(value), f"does not fit a {type(field).__name__}") from None
        return value

    return convert


def empty(field: Field, value: str | None) -> Any:
    if field.null:
        return None
    if has_fallback(field) and (field.blank or not field.editable):
        return UNSET
    code = "null" if value is None else "blank"
    raise ValidationError(field.error_messages[code], code=code)


def _parse_json(cell: Any) -> Any:
    try:
        return json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        raise invalid(cell, "is not JSON") from None
