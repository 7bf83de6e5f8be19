"""Accepts a whole column of ordinary values at once, for a tenth of the cost of each in turn.

No rule is stated here. This module picks the values that decide for a column, such as the longest
and the largest, and `cleaning` and the field's validators judge those. It rejects nothing: a
column that does not pass is cleaned value by value.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import MAX_PREC, Decimal, localcontext
from operator import attrgetter
from typing import Any

from django.core import validators
from django.core.exceptions import ValidationError

from batchmeta.tables.parsing import MAX_DIGITS, QUICK_PARSERS, Formats
from batchmeta.writers.model.cleaning import NATIVE_TYPES, check_text, cleaner
from batchmeta.writers.model.target import Field


def screen(
    field: Field, formats: Formats, column: Sequence[Any], kinds: set[type]
) -> Sequence[Any] | None:
    """Clean a column of values of these `kinds`, or return None if any needs a closer look."""
    if (native := NATIVE_TYPES.get(type(field))) is None:
        return None
    clean = cleaner(field, formats, from_table=False)
    with suppress(ValueError, ArithmeticError, KeyError, ValidationError):
        blanks = [None] * (type(None) in kinds) + [""] * (str in kinds and "" in column)
        cleaned_blanks = {blank: clean(blank) for blank in blanks}
        if any(value not in (None, "") for value in cleaned_blanks.values()):
            return None
        values = column
        if blanks:
            values = [value for value in column if value is not None and value != ""]
            kinds = set(map(type, values))
        is_converted = kinds == {str} and native is not str and formats.is_plain(native, values)
        if is_converted:
            values = list(map(QUICK_PARSERS[native], values))
        elif not kinds <= {native}:
            return None
        if values and not _all_pass(field, native, clean, values):
            return None
        if not blanks:
            return values
        if not is_converted and all(blank == value for blank, value in cleaned_blanks.items()):
            return column
        rest = iter(values)
        return [cleaned_blanks[v] if v is None or v == "" else next(rest) for v in column]
    return None


def _all_pass(
    field: Field, native: type, clean: Callable[[Any], Any], values: Sequence[Any]
) -> bool:
    """Whether cleaning would leave every value as it is. An invalid one may raise instead."""
    if native is str:
        check_text("".join(values))
    elif native is float and not all(map(math.isfinite, values)):
        return False
    if any(clean(value) != value for value in _deciding_for_field(field, native, values)):
        return False
    for validator in field.validators:
        for value in _deciding_for_validator(validator, values):
            validator(value)
    return True


def _deciding_for_field(field: Field, native: type, values: Sequence[Any]) -> Iterable[Any]:
    if field.choices is not None:
        return set(values)
    if native is datetime:
        if all(map(attrgetter("tzinfo"), values)):
            return [min(values), max(values)]
        return [next(value for value in values if value.tzinfo is None)]
    return values[:1]


def _deciding_for_validator(validator: Any, values: Sequence[Any]) -> Iterable[Any]:
    if type(validator) is validators.MinValueValidator:
        return [min(values)]
    if type(validator) is validators.MaxValueValidator:
        return [max(values)]
    if type(validator) is validators.MaxLengthValidator:
        return [max(values, key=len)]
    if type(validator) is validators.DecimalValidator:
        return _widest_decimal(values)
    return values


def _widest_decimal(values: Sequence[Decimal]) -> Sequence[Decimal]:
    """Make up a number with as many digits on each side of the point as any of the values."""
    magnitudes = set(map(Decimal.adjusted, values))
    if max(map(abs, magnitudes)) > MAX_DIGITS:
        return values
    # An exact sum has as many decimal places as the longest of its terms.
    with localcontext(prec=MAX_PREC):
        exponent = sum(values, Decimal()).as_tuple().exponent
    if not isinstance(exponent, int):  # NaN or infinity.
        return values
    return [Decimal((0, (9,) * (max(magnitudes) - exponent + 1), exponent))]
