"""Cells of dates, times and durations."""

import re
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.forms.utils import from_current_timezone
from django.utils.dateparse import parse_date, parse_datetime, parse_duration, parse_time
from django.utils.timezone import get_default_timezone

from batchmeta.tables.cells import (
    cell_text,
)
from batchmeta.tables.cells.notation import Notation, invalid
from batchmeta.tables.table import DATE_ORDERS

UNAMBIGUOUS_DATES = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
NUMERIC_DATE = re.compile(
    r"(\d{1,4}) ?[./-] ?(\d{1,2}) ?[./-] ?(\d{1,4})\.?"
    r"(?:,? +(\d{1,2}:\d\d(?::\d\d)?) ?([AP]M)?)?",
    re.IGNORECASE,
)
# Most databases store a duration as 64 bits of microseconds.
MAX_DURATION = timedelta(microseconds=2**63 - 1)
ZONED_TIME = re.compile(r"[\d:.,]+\s*(?:Z|[+-][\d:]+)")


def read_date(field: Any, notation: Notation, value: Any) -> Any:
    return parse_moment(notation, value).date() if isinstance(value, str | int | float) else value


def read_datetime(field: Any, notation: Notation, value: Any) -> Any:
    if isinstance(value, str | int | float):
        value = parse_moment(notation, value)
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


def parse_moment(notation: Notation, value: Any) -> datetime:
    """Return the date and time that a cell spells, or raise ValidationError."""
    text = str(value).strip()
    for date_format in notation.date_formats:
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
    if notation.date_formats:
        option = notation.audience.advice("date_format=", "the date order")
        raise invalid(text, f"does not fit {option} {' or '.join(notation.date_formats)}")
    remedy = notation.audience.advice(
        'Set date_format=, such as "%d/%m/%Y"', "Choose the date order"
    )
    if text.isdecimal():
        remedy = notation.audience.advice(
            'Set date_format=, such as "%d%m%Y"', "Format its column as dates"
        )
    raise invalid(text, f"is not a date like 2024-01-31. {remedy}")


def read_time(field: Any, notation: Notation, value: Any) -> Any:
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


def read_duration(field: Any, notation: Notation, value: Any) -> Any:
    if isinstance(value, time):
        return datetime.combine(date.min, value) - datetime.min
    if isinstance(value, datetime):
        raise invalid(value, "is a date. Format the cell as a duration, such as [h]:mm")
    duration = parse_duration(value) if isinstance(value, str) else value
    if isinstance(duration, timedelta) and abs(duration) > MAX_DURATION:
        raise invalid(value, "is too long a duration")
    return value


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


def _as_datetime(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
