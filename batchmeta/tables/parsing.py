"""Numbers, dates, times, truth values and bytes as files spell them."""

import base64
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.forms.utils import from_current_timezone
from django.utils.dateparse import parse_date, parse_datetime, parse_duration, parse_time
from django.utils.timezone import get_default_timezone

from batchmeta.tables.cells import (
    FormattedFloat,
    FormattedInt,
    FormattedNumber,
    cell_text,
    significant,
)
from batchmeta.tables.table import DATE_ORDERS, Table, advice

TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)
QUICK_PARSERS: dict[type, Callable[[str], Any]] = {
    int: int,
    float: float,
    Decimal: Decimal,
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    bool: lambda text: TRUTH[text.lower()],
}
"""For text in which `Formats.is_plain` finds nothing special."""
SEPARATED = re.compile(r"[+-]?\d+(?:[.,'\u2019\s]\d+)+")
POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
# How a spreadsheet shows, and saves, a number of twelve digits or more.
SHORTENED = re.compile(r"-?\d(?:[.,]\d+)?E\+(?:1[1-9]|[2-9]\d)")
GROUPED = {
    point: re.compile(
        rf"[+-]?[1-9]\d{{0,2}}([{mark}'\u2019\s])\d{{3}}(?:\1\d{{3}})*(?:[{point}]\d*)?"
    )
    for point, mark in (".,", ",.")
}
UNAMBIGUOUS_DATES = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
NUMERIC_DATE = re.compile(
    r"(\d{1,4}) ?[./-] ?(\d{1,2}) ?[./-] ?(\d{1,4})\.?"
    r"(?:,? +(\d{1,2}:\d\d(?::\d\d)?) ?([AP]M)?)?",
    re.IGNORECASE,
)
# A few characters of exponent can otherwise ask for gigabytes of digits.
MAX_DIGITS = 1000
# Most databases store a duration as 64 bits of microseconds.
MAX_DURATION = timedelta(microseconds=2**63 - 1)
ZONED_TIME = re.compile(r"[\d:.,]+\s*(?:Z|[+-][\d:]+)")


class Formats:
    """Parses what `to_python` would refuse or silently change. The field has the last word."""

    def __init__(
        self,
        date_format: str | Sequence[str],
        decimal_separator: str | None,
        *,
        comma_cell: str = "",
    ) -> None:
        """`comma_cell` is a number like `1,5` in the file, so that `1.234` may be thousands."""
        if decimal_separator not in (None, ".", ","):
            raise ValueError('decimal_separator= takes "." or ",".')
        self.date_formats = [date_format] if isinstance(date_format, str) else list(date_format)
        self.point = decimal_separator
        self._comma_cell = "" if decimal_separator else comma_cell

    def with_options_of(self, table: Table | None, *, comma_cell: str = "") -> "Formats":
        """Return these formats, with any that the table has in their place."""
        date_format = (table and table.date_format) or self.date_formats
        point = (table and table.decimal_separator) or self.point
        return Formats(date_format, point, comma_cell=comma_cell)

    def as_read(self, cell: Any) -> Any:
        """Return a cell as the number or the time that it spells, if any, or else as it is."""
        # Leading zeros make a code, and not a number.
        if isinstance(cell, str) and not re.match(r"0\d+$|\D*$", cell):
            for parse in (self._number, self._moment):
                with suppress(ValidationError):
                    return parse(cell)
        return cell

    def parser(self, field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
        """Return the function that prepares a value for the field's `to_python`, if one does."""
        if isinstance(field, models.CharField | models.TextField):
            return _text
        if isinstance(field, models.FileField):
            return _file_name
        if isinstance(field, models.BooleanField):
            return self._boolean
        if isinstance(field, models.IntegerField):
            return self._integer
        if isinstance(field, models.DecimalField):
            places = field.decimal_places
            return lambda value: self._decimal(value, places)
        if isinstance(field, models.FloatField):
            return self._float
        if isinstance(field, models.DateTimeField):
            return self._datetime
        if isinstance(field, models.DateField):
            return self._date
        if isinstance(field, models.TimeField):
            return _time
        if isinstance(field, models.DurationField):
            return _duration
        # A subclass with its own `to_python` may hold any kind of value.
        if type(field).to_python is models.BinaryField.to_python:
            return _binary
        return None

    def is_plain(self, kind: type, texts: Sequence[str]) -> bool:
        """Whether Python's own parser for `kind`, if it takes these texts, reads them rightly."""
        if kind in (date, datetime):
            return not self.date_formats
        joined = "".join(texts)
        is_point_special = self.point == "," or self._comma_cell
        return "_" not in joined and not (is_point_special and "." in joined)

    def _boolean(self, value: Any) -> Any:
        return TRUTH.get(value.strip().lower(), value) if isinstance(value, str) else value

    def _integer(self, value: Any) -> Any:
        if type(value) is str and value.isdecimal() and len(value) < MAX_DIGITS:
            return int(value)
        if not isinstance(value, str | float | Decimal):
            return int(value) if isinstance(value, FormattedInt) else value
        number = self._decimal(value, places=0)
        if number != int(number):
            raise invalid(value, "is not a whole number")
        if isinstance(value, str) and SHORTENED.fullmatch(value) and int(number) % 10 == 0:
            raise invalid(value, "may have lost digits in a spreadsheet. Format the column as text")
        return int(number)

    def _float(self, value: Any) -> Any:
        if not isinstance(value, str):
            return float(value) if isinstance(value, int | float) else value
        if not math.isfinite(number := float(self._number(value))):
            raise invalid(value, "is too large")
        return number

    def _decimal(self, value: Any, places: int) -> Any:
        if isinstance(value, str):
            number = self._number(value)
            if places < 3 and not self.point and POINT_OR_THOUSANDS.fullmatch(value):
                raise self._not_a_number(value)
        elif isinstance(value, float):
            number = _without_noise(value, places)
        elif isinstance(value, Decimal):
            number = value
        else:
            return value
        if not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS:
            raise invalid(value, "is not a number that can be stored")
        return number

    def _number(self, text: str) -> Decimal:
        plain = text
        if self._comma_cell and POINT_OR_THOUSANDS.fullmatch(text):
            raise self._not_a_number(text, f", since another cell has “{self._comma_cell}”")
        if self.point:
            if grouped := GROUPED[self.point].fullmatch(text.strip()):
                plain = text.replace(grouped[1], "")
            if self.point == ",":
                # A point that groups no thousands is turned into something that cannot parse.
                plain = plain.replace(".", "?").replace(",", ".")
        try:
            number = Decimal(plain)
        except InvalidOperation:
            raise self._not_a_number(text) from None
        if not number.is_finite() or "_" in text:
            raise self._not_a_number(text)
        return number

    def _not_a_number(self, text: str, why: str = "") -> ValidationError:
        if not SEPARATED.fullmatch(text.strip()):
            return invalid(text, "is not a number")
        if self.point:
            option = advice("decimal_separator=", "the decimal separator ")
            return invalid(text, f'is not a number with {option}"{self.point}"')
        remedy = advice('Set decimal_separator= to "." or ","', "Choose the decimal separator")
        return invalid(text, f"depends on the locale{why}. {remedy}")

    def _date(self, value: Any) -> Any:
        return self._moment(value).date() if isinstance(value, str | int | float) else value

    def _datetime(self, value: Any) -> Any:
        if isinstance(value, str | int | float):
            value = self._moment(value)
        elif isinstance(value, date):
            value = _as_datetime(value)
        if isinstance(value, datetime) and value.tzinfo is None and settings.USE_TZ:
            value = from_current_timezone(value)
        if isinstance(value, datetime) and value.tzinfo and value.year in (MINYEAR, MAXYEAR):
            try:
                value.astimezone(UTC)
            except OverflowError:
                # PostgreSQL would store it, and Python could then not read the row.
                raise invalid(value, "is outside the years 1 to 9999 in UTC") from None
        return value

    def _moment(self, value: Any) -> datetime:
        text = str(value).strip()
        for date_format in self.date_formats:
            with suppress(ValueError):
                parse = _in_order if date_format in DATE_ORDERS else datetime.strptime
                return parse(text, date_format)
        try:
            moment = parse_datetime(text) or parse_date(text)
        except ValueError:
            raise invalid(text, "is not a date that exists") from None
        if moment is not None:
            return _as_datetime(moment)
        for date_format in UNAMBIGUOUS_DATES:
            with suppress(ValueError):
                return datetime.strptime(text, date_format)
        if self.date_formats:
            option = advice("date_format=", "the date order")
            raise invalid(text, f"does not fit {option} {' or '.join(self.date_formats)}")
        remedy = advice('Set date_format=, such as "%d/%m/%Y"', "Choose the date order")
        if text.isdecimal():
            remedy = advice('Set date_format=, such as "%d%m%Y"', "Format its column as dates")
        raise invalid(text, f"is not a date like 2024-01-31. {remedy}")


def _in_order(text: str, order: str) -> datetime:
    """Read a date of three numbers, and any time after it, or raise ValueError."""
    match = NUMERIC_DATE.fullmatch(text)
    parts = dict(zip(order, match.groups(), strict=False)) if match else {}
    if not (match and len(parts["Y"]) in (2, 4) and len(parts["D"]) < 3):
        raise ValueError(text)
    year = int(parts["Y"])
    if len(parts["Y"]) == 2:
        year += 1900 if year >= 69 else 2000  # As `strptime` does.
    clock = parse_time(match[4] or "0:00") or time()
    if half := match[5]:
        if clock.hour > 12:
            raise ValueError(text)
        clock = clock.replace(hour=clock.hour % 12 + 12 * (half.upper() == "PM"))
    return datetime.combine(date(year, int(parts["M"]), int(parts["D"])), clock)


def _without_noise(value: float, places: int) -> Decimal:
    if isinstance(value, FormattedFloat):
        return significant(value)
    if value.is_integer():
        return Decimal(value)
    shortest = Decimal(repr(float(value)))
    fits = shortest.is_finite() and int(shortest.as_tuple().exponent) >= -places
    return shortest if fits else significant(value)


def _file_name(value: Any) -> Any:
    return cell_text(value) if isinstance(value, int | float | date | time | timedelta) else value


def _text(value: Any) -> Any:
    return cell_text(value) if isinstance(value, FormattedNumber | datetime | timedelta) else value


def _time(value: Any) -> Any:
    # Whether a cell's 1:30 is read as a time or as a duration depends only on its format.
    if isinstance(value, timedelta):
        if value.days:
            raise invalid(cell_text(value), "is not a time of day")
        return (datetime.min + value).time()
    if isinstance(value, datetime) and value.tzinfo and settings.USE_TZ:
        # In the zone in which a DateField takes its day.
        return value.astimezone(get_default_timezone()).time()
    if isinstance(value, str) and ZONED_TIME.fullmatch(value):
        raise invalid(value, "has a time zone, which a TimeField cannot store")
    return value


def _duration(value: Any) -> Any:
    if isinstance(value, time):
        return datetime.combine(date.min, value) - datetime.min
    if isinstance(value, datetime):
        raise invalid(value, "is a date. Format the cell as a duration, such as [h]:mm")
    duration = parse_duration(value) if isinstance(value, str) else value
    if isinstance(duration, timedelta) and abs(duration) > MAX_DURATION:
        raise invalid(value, "is too long a duration")
    return value


def _binary(value: Any) -> Any:
    if isinstance(value, bytes | bytearray | memoryview):
        return value
    if not isinstance(value, str):
        raise invalid(value, "is neither bytes nor Base64 text")
    # Django would drop the characters that are not Base64, and decode the rest.
    try:
        return base64.b64decode("".join(value.split()), validate=True)
    except ValueError:
        raise invalid(value[:100], "is not Base64") from None


def _as_datetime(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)


def invalid(value: Any, problem: str) -> ValidationError:
    """Return an error that reads: “value” problem."""
    params = {"value": value, "problem": problem}
    return ValidationError("“%(value)s” %(problem)s.", code="invalid", params=params)
