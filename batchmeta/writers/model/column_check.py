"""Accepts a whole column of ordinary values at once, for a tenth of the cost of each in turn.

This module has no rules of its own. It picks a column's extreme values, such as the longest and the
largest, and has the field validate those. A column that does not pass is cleaned value by value.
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
from django.db.models import DecimalField

from batchmeta.tables.cells import FormattedFloat, FormattedInt
from batchmeta.tables.cells.notation import QUICK_PARSERS, Notation
from batchmeta.tables.cells.numbers import MAX_DIGITS
from batchmeta.tables.conversion import check_text
from batchmeta.writers.model.cleaning import Cleaner, native_type
from batchmeta.writers.model.target import Field

FLOAT_DIGITS = 15
WORKBOOK_NUMBERS = {int, float, FormattedInt, FormattedFloat}


def check_column(
    field: Field, notation: Notation, clean: Cleaner, cells: Sequence[Any], kinds: set[type]
) -> Sequence[Any] | None:
    """Return what `clean` gives for each cell, or None if any cell needs a closer look.

    `kinds` has the types of the cells.
    """
    if (native := native_type(field)) is None:
        return None
    with suppress(ValueError, ArithmeticError, KeyError, ValidationError):
        blanks = [None] * (type(None) in kinds) + [""] * (str in kinds and _has_empty(cells))
        cleaned_blanks = {blank: clean(blank) for blank in blanks}
        if any(value not in (None, "") for value in cleaned_blanks.values()):
            return None
        values = cells
        if blanks:
            values = [value for value in cells if value is not None and value != ""]
            kinds = set(map(type, values))
        if kinds and kinds <= WORKBOOK_NUMBERS and _fits_a_float(field):
            values, kinds = [*map(repr, values)], {str}
        is_converted = kinds == {str} and native is not str and notation.is_plain(native, values)
        if is_converted:
            values = list(map(QUICK_PARSERS[native], values))
        elif not kinds <= {native}:
            return None
        if values and not _all_pass(field, native, clean, values):
            return None
        if not blanks:
            return values
        if not is_converted and all(blank == value for blank, value in cleaned_blanks.items()):
            return cells
        rest = iter(values)
        return [cleaned_blanks[v] if v is None or v == "" else next(rest) for v in cells]
    return None


def _has_empty(cells: Sequence[Any]) -> bool:
    return not all(cells) and "" in cells  # The first test is several times as quick.


def _fits_a_float(field: Field) -> bool:
    """Whether it is a decimal field so short that a float spells each of its values exactly."""
    return isinstance(field, DecimalField) and 0 < (field.max_digits or 0) <= FLOAT_DIGITS


def _all_pass(field: Field, native: type, clean: Cleaner, values: Sequence[Any]) -> bool:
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
    deciding = DECIDING.get(type(validator))
    return deciding(values) if deciding else values


def _longest(values: Sequence[str]) -> Sequence[str]:
    return [max(values, key=len)]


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


DECIDING: dict[type, Callable[[Sequence[Any]], Iterable[Any]]] = {
    validators.MinValueValidator: lambda values: [min(values)],
    validators.MaxValueValidator: lambda values: [max(values)],
    validators.MaxLengthValidator: _longest,
    validators.DecimalValidator: _widest_decimal,
}
"""The validators that pass all values if they pass a few, and what picks those."""
