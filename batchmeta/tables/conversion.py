"""Converts a cell to a value of a model field's type. It runs no validators."""

import json
import math
from collections.abc import Callable
from decimal import MAX_PREC, Decimal, localcontext
from functools import partial
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.tables.cells import JsonString, cell_text
from batchmeta.tables.cells.choices import Choices
from batchmeta.tables.cells.kinds import parser
from batchmeta.tables.cells.money import currency_of
from batchmeta.tables.cells.notation import Notation, invalid
from batchmeta.tables.cells.numbers import SEPARATED
from batchmeta.tables.cells.text import COLLECTIONS, refuse_collection
from batchmeta.tables.export_values import to_json

Field: TypeAlias = "models.Field[Any, Any]"
Converter: TypeAlias = Callable[[Any], Any]


def converter(
    field: Field,
    notation: Notation,
    *,
    from_table: bool = False,
    finishes: bool = True,
    choices: Choices | None = None,
) -> Converter:
    """Return a function that gives a value of the field's type, and runs no validators.

    Unless it `finishes`, a custom field's own `to_python` is left for the model to call. `choices`
    are those whose labels a cell may hold, if they are not the field's own.
    """
    parse = parser(field, notation)
    if field.get_internal_type() == "ArrayField":
        parse = partial(_array, converter(field.base_field, notation))  # type: ignore[attr-defined]
    to_python = field.to_python
    if not to_python.__module__.startswith("django."):
        parse = partial(_parse_if_known, parse) if parse else None
        to_python = to_python if finishes else partial(_left_to_model, field)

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
            problem = notation.audience.advice(
                f"does not fit a {type(field).__name__}", "is not a value that this field can hold"
            )
            raise invalid(ascii(value), problem) from None
        return value

    choices = choices or choices_of(field)
    return partial(choices.read, convert) if choices else convert


def choices_of(field: Field) -> Choices | None:
    """Return a field's own choices. A relation's are rows, which a cell names by a key."""
    return None if field.choices is None or field.is_relation else Choices(field.choices)


def check_text(text: str) -> None:
    """Refuse what a database cannot store: NUL, or half a surrogate pair (a UnicodeError)."""
    if b"\0" in text.encode():
        raise ValidationError("Null characters are not allowed.", "invalid")


def _left_to_model(field: Field, value: Any) -> Any:
    """Return the value as it is, unless the field's own `to_python` would only print it."""
    is_text = isinstance(field, models.CharField | models.TextField)
    if is_text and isinstance(value, COLLECTIONS) and field.to_python(value) == str(value):
        refuse_collection(value)
    return value


def _refuse_printed_object(given: Any, text: str) -> None:
    """A text field takes anything, and would store what `str` prints of it."""
    if hasattr(given, "resolve_expression"):
        raise invalid(text, "is an expression. Set it on an instance, and write that")
    is_object = isinstance(given, (bytes, bytearray, memoryview, *COLLECTIONS)) or callable(given)
    if is_object and text == str(given):
        refuse_collection(given)
        raise invalid(text, "is not text")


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


def _parse_if_known(parse: Converter, value: Any) -> Any:
    """A custom field may have spellings of its own, such as `5 kg`. It cannot settle `1,5`."""
    if isinstance(value, str) and currency_of(value):
        return value  # The field may store a currency too, which must not be dropped.
    try:
        return parse(value)
    except ValidationError:
        if isinstance(value, str) and not SEPARATED.fullmatch(value):
            return value
        raise


def json_cell(cell: Any) -> Any:
    """Return the value that a cell spells as JSON."""
    if isinstance(cell, JsonString) or not isinstance(cell, str):
        return cell
    try:
        # Python spells these two `True` and `False`, and a spreadsheet `TRUE` and `FALSE`.
        value = json.loads(cell.lower() if cell.lower() in ("true", "false") else cell)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        raise invalid(cell, "is not JSON. A JSON string needs double quotes") from None
    return value


def _array(convert: Converter, value: Any) -> list[Any]:
    members = json_cell(value)
    if not isinstance(members, list | tuple):
        raise invalid(value, 'is not a list like ["a", "b"]')
    return [None if member is None else convert(member) for member in members]
