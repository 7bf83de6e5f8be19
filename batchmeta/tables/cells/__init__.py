"""A cell's value and its text. `kinds.py` lists how each kind of cell is read and written."""

from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

CELL_BYTES = 100  # The memory that one value takes, besides its text.


class FormattedNumber:
    """A workbook's number that its author sees differently from how Python prints it.

    It is an `int` or a `float` in every other way, so a processor can copy it or compute with it.
    """

    text: str
    """What the author sees, such as `00123` or `15%`."""
    plain: str
    """The same without a percent sign or a unit, which is what `str` gives."""
    currency: str = ""
    """The currency that its format shows, which neither of those has."""
    places: int | None = None
    """The decimal places to which its format rounds it, if it does."""

    def __str__(self) -> str:
        return self.plain


class FormattedInt(FormattedNumber, int):
    """A whole number with a format, such as 123 shown as `00123`."""


class FormattedFloat(FormattedNumber, float):
    """A float with a format, such as 4711.0 shown as `4711`."""


class CellError(str):
    """What a formula shows when it fails, such as #DIV/0!."""


class JsonString(str):
    """A string that is the whole value of a `JSONField`. In CSV it needs JSON's quotes."""

    __slots__ = ()


def significant(number: int | float) -> Decimal:
    """Return the 15 digits that a spreadsheet shows. The rest is noise, as in 0.1 + 0.2."""
    if isinstance(number, int) or (number.is_integer() and abs(number) <= 2**53):
        return Decimal(int(number))
    return Decimal(f"{number:.15g}")


def cell_text(value: Any) -> str:
    """Return a cell's value as text. Dates are in ISO order, whatever the author's locale."""
    if isinstance(value, FormattedNumber):
        return value.text
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.timetz() == time():
        # A workbook stores a date as its midnight.
        return value.date().isoformat()
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        sign = "-" if value < timedelta() else ""
        return f"{sign}{hours}{str(rest).removeprefix('0')}"
    return str(value)
