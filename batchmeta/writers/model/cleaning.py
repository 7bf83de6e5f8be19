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
    native = NATIVE_TYPES.get(type(field))
    choices = {choice for choice, _ in field.flatchoices} if native and field.choices else None
    validators = field.validators

    def clean(value: Any) -> Any:
        if value is None or (value == "" and not holds_text):
            return empty(field, value)
        value = convert(value)
        # The usual case, at a third of the cost. The field itself words any complaint.
        if type(value) is native and value != "" and (choices is None or value in choices):
            try:
                for validator in validators:
                    validator(value)
            except ValidationError:
                pass
            else:
                return value
        field.validate(value, None)
        field.run_validators(value)
        return value

    return clean


def converter(field: Field, formats: Formats) -> Cleaner:
    parse = formats.parser(field)
    native = NATIVE_TYPES.get(type(field))

    def convert(value: Any) -> Any:
        if parse:
            value = parse(value)
        if type(value) is not native:
            try:
                value = field.to_python(value)
            except (TypeError, ValueError, OverflowError):
                raise invalid(value, f"does not fit a {type(field).__name__}") from None
        if type(value) is str and "\0" in value:
            raise ValidationError("Null characters are not allowed.", "null_characters_not_allowed")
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
