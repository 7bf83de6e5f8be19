"""Cells of whole numbers, decimals and floats."""

import math
import re
from collections.abc import Collection, Iterable
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

from django.core.exceptions import ValidationError

from batchmeta.tables.cells import FormattedFloat, FormattedInt, significant
from batchmeta.tables.cells.money import MAX_LENGTH, split_amount
from batchmeta.tables.cells.notation import POINTS, Notation, invalid, narrow, settled

SEPARATED = re.compile(r"[+-]?\d+(?:[.,'\u2019\s]\d+)+")
POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
HAS_MARK = re.compile(r"[.,][\d\-\u2013\u2014]")
SHAPE = str.maketrans("23456789", "11111111")
# How a spreadsheet shows, and saves, a number of twelve digits or more.
SHORTENED = re.compile(r"-?\d(?:[.,]\d+)?E\+(?:1[1-9]|[2-9]\d)")
GROUPED = {
    point: re.compile(
        # In threes, or as in India: 12,34,567.
        rf"[+-]?[1-9]\d{{0,2}}([{mark}'\u2019\s])(?:(?:\d{{3}}\1)*|(?:\d\d\1)+)\d{{3}}"
        rf"(?:[{point}]\d*)?"
    )
    for point, mark in (".,", ",.")
}
# A few characters of exponent can otherwise ask for gigabytes of digits.
MAX_DIGITS = 1000
AS_SPREADSHEETS = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


def read_integer(field: Any, notation: Notation, value: Any) -> Any:
    if type(value) is str and value.isdecimal() and len(value) < MAX_DIGITS:
        return int(value)
    if not isinstance(value, str | float | Decimal):
        return int(value) if isinstance(value, FormattedInt) else value
    # A count that is not whole is a mistake, even if its format hides the fraction.
    exact = significant(value) if isinstance(value, FormattedFloat) else value
    number = _decimal(field, notation, exact, places=0)
    if number != int(number):
        raise invalid(value, "is not a whole number")
    if isinstance(value, str) and SHORTENED.fullmatch(value) and int(number) % 10 == 0:
        raise invalid(value, "may have lost digits in a spreadsheet. Format the column as text")
    return int(number)


def read_float(field: Any, notation: Notation, value: Any) -> Any:
    if not isinstance(value, str):
        return float(value) if isinstance(value, int | float) else value
    if not math.isfinite(number := float(parse_number(notation, value, field))):
        raise invalid(value, "is too large")
    return number


def read_decimal(field: Any, notation: Notation, value: Any) -> Any:
    return _decimal(field, notation, value, field.decimal_places)


def _decimal(field: Any, notation: Notation, value: Any, places: int) -> Any:
    if isinstance(value, str):
        number = parse_number(notation, value, field, fits_fraction=places >= 3)
    elif isinstance(value, float):
        number = _without_noise(value, places)
    elif isinstance(value, Decimal):
        number = value
    else:
        return value
    if not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS:
        raise invalid(value, "is not a number that can be stored")
    return number


def parse_number(
    notation: Notation, text: str, field: Any = None, *, fits_fraction: bool = True
) -> Decimal:
    """Return the number that a text spells, or raise ValidationError."""
    readings = _readings(text, notation.point or POINTS)
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if not readings:
        raise _not_a_number(field, notation, text)
    if point := settled(notation.ruled_out, POINTS):
        return readings[point]
    if fits_fraction and notation.assumes_point and POINT_OR_THOUSANDS.fullmatch(text.strip()):
        return readings["."]
    raise _ambiguous(notation, text)


def points_of(text: str) -> Collection[str]:
    """Return the decimal separators with which a text is a number, if it has either mark."""
    return _points_of(narrow(text).translate(SHAPE)) if len(text) <= MAX_LENGTH else ()


@lru_cache(maxsize=4096)
def _points_of(shape: str) -> Collection[str]:
    return tuple(_readings(shape, POINTS)) if HAS_MARK.search(shape) else ()


def _readings(text: str, points: Iterable[str]) -> dict[str, Decimal]:
    """Return the number or the amount that a text spells with each separator that fits it."""

    def read(digits: str) -> dict[str, Decimal]:
        return {p: number for p in points if (number := _with_point(digits, p)) is not None}

    text = narrow(text)
    return read(text) or (read(amount.number) if (amount := split_amount(text)) else {})


def _with_point(text: str, point: str) -> Decimal | None:
    """Return the number that a text spells if this is its decimal separator."""
    if grouped := GROUPED[point].fullmatch(text.strip()):
        text = text.replace(grouped[1], "")
    if point == ",":
        # A point that groups no thousands is turned into something that cannot parse.
        text = text.replace(".", "?").replace(",", ".")
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def _not_a_number(field: Any, notation: Notation, text: str) -> ValidationError:
    amount = split_amount(text)
    if notation.point and SEPARATED.fullmatch(amount.number if amount else text.strip()):
        option = notation.audience.advice("decimal_separator=", "the decimal separator ")
        return invalid(text, f'is not a number with {option}"{notation.point}"')
    return invalid(text, f"is not a number{notation.null_advice(field, text)}")


def _ambiguous(notation: Notation, text: str) -> ValidationError:
    why = ""
    if cells := [f"“{cell}”" for cell in notation.ruled_out.values() if cell]:
        why = f", since {'other cells have' if cells[1:] else 'another cell has'} "
        why += " and ".join(cells)
    remedy = notation.audience.advice(
        'Set decimal_separator= to "." or ","', "Choose the decimal separator"
    )
    return invalid(text, f"is ambiguous: it depends on the locale{why}. {remedy}")


def _without_noise(value: float, places: int) -> Decimal:
    if isinstance(value, FormattedFloat):
        return _as_seen(value, places)
    if value.is_integer():
        return Decimal(value)
    shortest = Decimal(repr(float(value)))
    fits = shortest.is_finite() and int(shortest.as_tuple().exponent) >= -places
    return shortest if fits else significant(value)


def _as_seen(value: FormattedFloat, places: int) -> Decimal:
    """Return all of a number's digits if the field has room, or else those that its cell shows."""
    number = significant(value)
    if value.places is None or rounded(number, places) == number:
        return number
    seen = rounded(number, value.places)
    fitted = rounded(seen, places)
    # With too many places even then, the field refuses the number and its error shows them all.
    return fitted if fitted == seen else number


def rounded(number: Decimal, places: int) -> Decimal:
    """Round as a spreadsheet does."""
    return number.quantize(Decimal(1).scaleb(-places), context=AS_SPREADSHEETS)
