"""Converts and validates one value by its model field."""

import math
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.tables.cells import JsonString
from batchmeta.tables.cells.choices import Choices
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.conversion import converter, json_cell
from batchmeta.tables.table import Audience
from batchmeta.utils.text import UNSTORABLE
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


def native_type(field: Field) -> type | None:
    """Return the type of the values that the field leaves as they are, if it is known."""
    while type(field) in (models.ForeignKey, models.OneToOneField):
        field = field.target_field  # type: ignore[attr-defined]
    return NATIVE_TYPES.get(type(field))


def cleaner(
    field: Field,
    notation: Notation,
    *,
    from_table: bool,
    checks: bool = True,
    is_key: bool = False,
    choices: Choices | None = None,
) -> Cleaner:
    """Return a function that gives the value to store, or raises ValidationError.

    `from_table` says that the values are the cells of a CSV file, a workbook or a Parquet file.
    Without `checks` it only converts, and leaves validating to the model or the form.
    """
    convert = converter(
        field, notation, from_table=from_table, finishes=checks or is_key, choices=choices
    )
    if (is_json := isinstance(field, models.JSONField)) and from_table:
        convert = json_cell
    holds_text = field.empty_strings_allowed or (is_json and not from_table)
    is_cell = from_table or notation.audience is Audience.UPLOADER
    is_text = isinstance(field, models.CharField | models.TextField)
    null_is_empty_text = is_cell and is_text and field.blank and not field.null

    def clean(value: Any) -> Any:
        if value is None and null_is_empty_text:
            value = ""
        is_blank = isinstance(value, str) and not value and not holds_text
        if value is None or (is_blank and not (is_json and isinstance(value, JsonString))):
            return empty(field, value, checks=checks)
        value = convert(value)
        if checks:
            field.validate(value, None)
            field.run_validators(value)
        if is_json:
            _check_json(value)
        return value

    return clean


def empty(field: Field, value: str | None, *, checks: bool) -> Any:
    """Return what a missing value means for the field: NULL or its default. Otherwise raise."""
    if field.null:
        return None
    if field.blank or not field.editable:
        if has_fallback(field):
            return UNSET
        if not checks:
            return None  # The model's `clean()` or `save()` may fill it in.
    code = "null" if value is None else "blank"
    raise ValidationError(field.error_messages[code], code=code)


def _check_json(value: Any) -> None:
    if isinstance(value, dict | list | tuple):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_json(member)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValidationError("JSON cannot hold NaN or infinity.", "invalid")
    elif isinstance(value, str) and UNSTORABLE.search(value):
        raise ValidationError("JSON cannot hold NUL or an unpaired surrogate.", "invalid")
