"""Accepts a whole column of ordinary values at once, for a tenth of the cost of each in turn.

It rejects nothing: a column that does not pass here is cleaned value by value.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import MAX_PREC, Decimal, localcontext
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.core import validators
from django.core.exceptions import ValidationError

from batchmeta.writers.model.cleaning import NATIVE_TYPES
from batchmeta.writers.model.formats import TRUTH, Formats
from batchmeta.writers.model.target import Field

PARSERS: dict[type, Callable[[str], Any]] = {
    int: int,
    float: float,
    Decimal: Decimal,
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    bool: lambda text: TRUTH[text.lower()],
}


def screen(field: Field, formats: Formats, column: list[Any]) -> list[Any] | None:
    """Return the cleaned column, or None if any value needs a closer look."""
    if (native := NATIVE_TYPES.get(type(field))) is None:
        return None
    kinds = set(map(type, column))
    filled = column
    if type(None) in kinds or (str in kinds and "" in column):
        blank_text = native is str and "" in column
        if (blank_text and not field.blank) or (
            not field.null and (native is not str or None in column)
        ):
            return None
        filled = [value for value in column if value is not None and value != ""]
        kinds = set(map(type, filled))
    with suppress(ValueError, ArithmeticError, KeyError, ValidationError):
        values = filled
        if kinds == {str} and native is not str and _is_plain(native, formats, filled):
            values = list(map(PARSERS[native], filled))
        elif not kinds <= {native}:
            return None
        if values and not (_is_storable(native, values) and _is_valid(field, values)):
            return None
        if filled is column:
            return values
        if native is str:
            return column
        rest = iter(values)
        return [None if value is None or value == "" else next(rest) for value in column]
    return None


def _is_plain(native: type, formats: Formats, texts: list[str]) -> bool:
    if native in (date, datetime):
        return not formats.date_formats
    text = "".join(texts)
    return "_" not in text and (formats.point != "," or "." not in text)


def _is_storable(native: type, values: list[Any]) -> bool:
    if native is str:
        return b"\0" not in "".join(values).encode()
    if native is float:
        return all(map(math.isfinite, values))
    if native is Decimal:
        return all(map(Decimal.is_finite, values))
    if native is datetime:
        return not settings.USE_TZ or all(map(attrgetter("tzinfo"), values))
    return True


def _is_valid(field: Field, values: list[Any]) -> bool:
    if field.choices is not None and not set(values) <= {key for key, _ in field.flatchoices}:
        return False
    for validator in field.validators:
        deciding = values
        if type(validator) in (validators.MinValueValidator, validators.MaxValueValidator):
            deciding = [min(values), max(values)]
        elif type(validator) is validators.MaxLengthValidator:
            deciding = [max(values, key=len)]
        elif type(validator) is validators.DecimalValidator and _fits(validator, values):
            continue
        for value in deciding:
            validator(value)
    return True


def _fits(validator: validators.DecimalValidator, values: list[Decimal]) -> bool:
    digits, places = validator.max_digits, validator.decimal_places
    if digits is None or places is None:
        return False
    magnitudes = set(map(Decimal.adjusted, values))
    if min(magnitudes) < -places or max(magnitudes) >= digits - places:
        return False
    # An exact sum has as many decimal places as the longest of its terms.
    with localcontext(prec=MAX_PREC):
        return int(sum(values, Decimal()).as_tuple().exponent) >= -places
