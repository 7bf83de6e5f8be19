"""Cells of whole numbers, decimals and floats."""

import math
import re
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal, InvalidOperation
from typing import Any

from django.core.exceptions import ValidationError

from batchmeta.tables.cells import FormattedFloat, FormattedInt, significant
from batchmeta.tables.cells.money import split_amount
from batchmeta.tables.cells.notation import Notation, invalid

SEPARATED = re.compile(r"[+-]?\d+(?:[.,'\u2019\s]\d+)+")
POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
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
    number = _decimal(notation, exact, places=0)
    if number != int(number):
        raise invalid(value, "is not a whole number")
    if isinstance(value, str) and SHORTENED.fullmatch(value) and int(number) % 10 == 0:
        raise invalid(value, "may have lost digits in a spreadsheet. Format the column as text")
    return int(number)


def read_float(field: Any, notation: Notation, value: Any) -> Any:
    if not isinstance(value, str):
        return float(value) if isinstance(value, int | float) else value
    if not math.isfinite(number := float(parse_number(notation, value))):
        raise invalid(value, "is too large")
    return number


def read_decimal(field: Any, notation: Notation, value: Any) -> Any:
    return _decimal(notation, value, field.decimal_places)


def _decimal(notation: Notation, value: Any, places: int) -> Any:
    if isinstance(value, str):
        number = parse_number(notation, value)
        if places < 3 and not notation.point and POINT_OR_THOUSANDS.fullmatch(value):
            raise _not_a_number(notation, value)
    elif isinstance(value, float):
        number = _without_noise(value, places)
    elif isinstance(value, Decimal):
        number = value
    else:
        return value
    if not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS:
        raise invalid(value, "is not a number that can be stored")
    return number


def parse_number(notation: Notation, text: str) -> Decimal:
    """Return the number that a text spells, or raise ValidationError."""
    try:
        return _parse_bare(notation, text)
    except ValidationError:
        amount = split_amount(text)
        if amount is None or amount.number == text.strip():
            raise
    # An amount shows its own decimal separator, unless it is like `1,234`.
    points = notation.point or ".,"
    numbers = {_with_point(amount.number, point) for point in points} - {None}
    if len(numbers) == 1 and (number := numbers.pop()) is not None:
        return number
    raise _not_a_number(notation, text)


def _parse_bare(notation: Notation, text: str) -> Decimal:
    if notation.comma_cell and POINT_OR_THOUSANDS.fullmatch(text):
        raise _not_a_number(notation, text, f", since another cell has “{notation.comma_cell}”")
    if (number := _with_point(text, notation.point)) is None:
        raise _not_a_number(notation, text)
    return number


def _with_point(text: str, point: str | None) -> Decimal | None:
    """Return the number that a text spells if this is its decimal separator."""
    if point and (grouped := GROUPED[point].fullmatch(text.strip())):
        text = text.replace(grouped[1], "")
    if point == ",":
        # A point that groups no thousands is turned into something that cannot parse.
        text = text.replace(".", "?").replace(",", ".")
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def _not_a_number(notation: Notation, text: str, why: str = "") -> ValidationError:
    amount = split_amount(text)
    if not SEPARATED.fullmatch(amount.number if amount else text.strip()):
        return invalid(text, "is not a number")
    if notation.point:
        option = notation.audience.advice("decimal_separator=", "the decimal separator ")
        return invalid(text, f'is not a number with {option}"{notation.point}"')
    remedy = notation.audience.advice(
        'Set decimal_separator= to "." or ","', "Choose the decimal separator"
    )
    return invalid(text, f"depends on the locale{why}. {remedy}")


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
    if value.places is None or _rounded(number, places) == number:
        return number
    seen = _rounded(number, value.places)
    fitted = _rounded(seen, places)
    # With too many places even then, the field refuses the number and its error shows them all.
    return fitted if fitted == seen else number


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=AS_SPREADSHEETS)
