"""What makes a value valid: converts and validates one value by its model field."""

import json
import math
from collections.abc import Callable
from datetime import date, datetime
from decimal import MAX_PREC, Decimal, localcontext
from functools import partial
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.tables.cells import JsonString, cell_text
from batchmeta.tables.export_values import to_json
from batchmeta.tables.parsing import SEPARATED, Formats, invalid
from batchmeta.utils.text import UNSTORABLE
from batchmeta.writers.model.target import Field, has_fallback, is_djangos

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
    field: Field, formats: Formats, *, from_table: bool, checks: bool = True, is_key: bool = False
) -> Cleaner:
    """Return a function that gives the value to store, or raises ValidationError.

    `from_table` says that the values are the cells of a CSV file, a workbook or a Parquet file.
    Without `checks` it only converts, and leaves validating to the model or the form.
    """
    convert = converter(field, formats, from_table=from_table, finishes=checks or is_key)
    if (is_json := isinstance(field, models.JSONField)) and from_table:
        convert = _json_cell
    holds_text = field.empty_strings_allowed or (is_json and not from_table)

    def clean(value: Any) -> Any:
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


def converter(
    field: Field, formats: Formats, *, from_table: bool = False, finishes: bool = True
) -> Cleaner:
    """Return a function that gives a value of the field's type, and runs no validators.

    Unless it `finishes`, a custom field's own `to_python` is left for the model to call.
    """
    parse = formats.parser(field)
    if field.get_internal_type() == "ArrayField":
        parse = partial(_array, converter(field.base_field, formats))  # type: ignore[attr-defined]
    elif hasattr(field, "range_type"):
        parse = _range
    to_python = field.to_python
    if not is_djangos(to_python):
        parse = partial(_parse_if_known, parse) if parse else None
        to_python = to_python if finishes else lambda value: value

    def convert(value: Any) -> Any:
        try:
            if from_table and type(value) is not str:
                value = _typed_cell(field, value)
            given, value = value, to_python(parse(value) if parse else value)
            if isinstance(value, str):
                check_text(value)
                if value is not given:
                    _refuse_printed_object(given, value)
        except (TypeError, ValueError, OverflowError):
            raise invalid(ascii(value), f"does not fit a {type(field).__name__}") from None
        return value

    return convert


def check_text(text: str) -> None:
    """Refuse what a database cannot store: NUL, or half a surrogate pair (a UnicodeError)."""
    if b"\0" in text.encode():
        raise ValidationError("Null characters are not allowed.", "invalid")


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


def _refuse_printed_object(given: Any, text: str) -> None:
    """A text field takes anything, and would store what `str` prints of it."""
    if hasattr(given, "resolve_expression"):
        raise invalid(text, "is an expression. Set it on an instance, and write that")
    if (isinstance(given, bytes | bytearray | memoryview) or callable(given)) and text == str(
        given
    ):
        raise invalid(text, "is not text")


def _check_json(value: Any) -> None:
    if isinstance(value, dict | list | tuple):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_json(member)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValidationError("JSON cannot hold NaN or infinity.", "invalid")
    elif isinstance(value, str) and UNSTORABLE.search(value):
        raise ValidationError("JSON cannot hold NUL or an unpaired surrogate.", "invalid")


def _typed_cell(field: Field, cell: Any) -> Any:
    """Undo what a file's types do to a value, as when a column of codes is stored as floats."""
    if isinstance(cell, float) and not math.isfinite(cell):
        raise invalid(cell, "is not a number that can be stored")
    if isinstance(field, models.DecimalField) and isinstance(cell, Decimal) and cell.is_finite():
        with localcontext(prec=MAX_PREC):
            unpadded = round(cell, field.decimal_places)
        return unpadded if unpadded == cell else cell
    if not isinstance(field, models.CharField | models.TextField):
        return cell
    if type(cell) is float and cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)
    if isinstance(cell, dict | list):
        return to_json(cell)
    return cell_text(cell) if isinstance(cell, bool) else cell


def _parse_if_known(parse: Cleaner, value: Any) -> Any:
    """A custom field may have spellings of its own, such as `5 kg`. It cannot settle `1,5`."""
    try:
        return parse(value)
    except ValidationError:
        if isinstance(value, str) and not SEPARATED.fullmatch(value):
            return value
        raise


def _json_cell(cell: Any) -> Any:
    if isinstance(cell, JsonString) or not isinstance(cell, str):
        return cell
    try:
        # Python spells these two `True` and `False`, and a spreadsheet `TRUE` and `FALSE`.
        value = json.loads(cell.lower() if cell.lower() in ("true", "false") else cell)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        raise invalid(cell, "is not JSON. A JSON string needs double quotes") from None
    return value


def _array(convert: Cleaner, value: Any) -> list[Any]:
    members = _json_cell(value)
    if not isinstance(members, list | tuple):
        raise invalid(value, 'is not a list like ["a", "b"]')
    return [None if member is None else convert(member) for member in members]


def _range(value: Any) -> Any:
    # A range field reads its JSON only from text.
    return json.dumps(value) if isinstance(value, dict) else value
