"""Cells of dates, times and durations."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.forms.utils import from_current_timezone
from django.utils.dateparse import parse_date, parse_datetime, parse_duration
from django.utils.timezone import get_default_timezone

from batchmeta.tables.cells import (
    cell_text,
    words,
)
from batchmeta.tables.cells.notation import Notation, invalid, narrow
from batchmeta.tables.table import DATE_ORDERS, Audience

THREE_NUMBERS = re.compile(r"(\d{1,4}) ?[./\-年년] ?(\d{1,2}) ?[./\-月월] ?(\d{1,4})[.日일]?")
CLOCK = re.compile(
    r"(?P<hour>\d{1,2})(?:(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)|(?= ?[AP]\.? ?M))"
    r" ?(?:(?P<half>[AP])\.? ?M\.?|Uhr|h)?",
    re.IGNORECASE,
)
DAY_AND_CLOCK = re.compile(
    rf"(?P<day>.+?)(?:,? (?:at |um |à |a las |às )?|(?<=\d)T)(?P<clock>{CLOCK.pattern})"
    r"(?: ?(?P<zone>Z|UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)",
    re.IGNORECASE,
)
NUMERIC_DATE = re.compile(
    rf"(?:{THREE_NUMBERS.pattern}|\d\d?[ -][^\W\d]{{3}}[ -]\d\d)(?:,? +{CLOCK.pattern})?",
    re.IGNORECASE,
)
"""A date that may take an order to read, such as `01/03/2026 23:59` or `01-Mar-26`."""
DATE_PART = re.compile(r"(\d+)(?:st\b|nd\b|rd\b|th\b|er\b|º)?|([^\d\s.,/-]+)", re.IGNORECASE)
# As in "1st of March" and "1 de marzo de 2026". The last is short for "year" in Russian.
FILLERS = ("of", "de", "del", "\u0433")
MAX_LENGTH = 100
SERIAL = re.compile(r"\d+|\d{5}[.,]\d+")
"""A date whose cell has lost its format, and shows a count of days."""
# Most databases store a duration as 64 bits of microseconds.
MAX_DURATION = timedelta(microseconds=2**63 - 1)
ZONED_TIME = re.compile(r"[\d:.,]+\s*(?:Z|[+-][\d:]+)")


def read_date(field: Any, notation: Notation, value: Any) -> Any:
    is_spelled = isinstance(value, str | int | float)
    return parse_moment(notation, value, field).date() if is_spelled else value


def read_datetime(field: Any, notation: Notation, value: Any) -> Any:
    if isinstance(value, str | int | float):
        value = parse_moment(notation, value, field)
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


def parse_moment(notation: Notation, value: Any, field: Any = None) -> datetime:
    """Return the date and time that a cell spells, or raise ValidationError."""
    text = str(value).strip()
    for date_format in notation.date_formats:
        if date_format not in DATE_ORDERS:
            with suppress(ValueError):
                return datetime.strptime(text, date_format)
    try:
        moment = parse_datetime(text) or parse_date(text)
        if moment is None and len(text) <= MAX_LENGTH:
            moment = _as_written(notation, narrow(text))
    except ValueError:
        raise invalid(text, "is not a date that exists") from None
    if moment is not None:
        return _as_datetime(moment)
    if advice := notation.null_advice(field, text):
        raise invalid(text, f"is not a date{advice}")
    if SERIAL.fullmatch(text) and notation.audience is Audience.UPLOADER:
        raise invalid(text, "is not a date, but a number. Format its column as dates")
    if notation.date_formats:
        option = notation.audience.advice("date_format=", "the date order")
        raise invalid(text, f"does not fit {option} {' or '.join(notation.date_formats)}")
    if NUMERIC_DATE.fullmatch(text):
        raise _ambiguous(notation, text, "is not a date that shows which number is its year")
    example = "%d%m%Y" if text.isdecimal() else "%d/%m/%Y"
    remedy = notation.audience.advice(f'. Set date_format=, such as "{example}"', "")
    raise invalid(text, f"is not a date like 2024-01-31{remedy}")


def orders_of(text: str) -> Collection[str]:
    """Return the orders in which a text is a date, if it is of a form that needs an order."""
    match = NUMERIC_DATE.match(narrow(text).strip())
    return _readings(match.group(1, 2, 3)) if match and match[1] and len(match[1]) < 4 else ()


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
        raise invalid(value, "has a time zone, which a time of day cannot store")
    if isinstance(value, str) and (match := CLOCK.fullmatch(" ".join(value.split()))):
        with suppress(ValueError):
            return _clock(match)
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


def _as_written(notation: Notation, text: str) -> datetime | None:
    """Read a day and any time after it as people write them. Raise ValueError if none is such."""
    text = " ".join(text.split())
    match = DAY_AND_CLOCK.fullmatch(text)
    if not (day := _day(notation, match["day"] if match else text)):
        return None
    if not match:
        return _as_datetime(day)
    zone = match["offset"] or "Z" * bool(match["zone"])
    return datetime.fromisoformat(f"{day}T{_clock(match)}{zone}")


def _day(notation: Notation, text: str) -> date | None:
    numeric = THREE_NUMBERS.fullmatch(text)
    for date_format in notation.date_formats:
        with suppress(ValueError):
            if date_format not in DATE_ORDERS:
                return datetime.strptime(text, date_format).date()
            if numeric:
                return _in_order(numeric.groups(), date_format)
    if not numeric:
        return _with_month_name(notation, text)
    if len(numeric[1]) == 4:
        return _in_order(numeric.groups(), "YMD")
    return None if notation.date_formats else _in_shown_order(notation, text, numeric.groups())


def _in_shown_order(notation: Notation, text: str, numbers: tuple[str, ...]) -> date:
    """Read a date in the orders that its column leaves, if they agree."""
    if not (readings := _readings(numbers)):
        raise ValueError(numbers)
    ruled_out = notation.ruled_out
    days = {day for order, day in readings.items() if order not in ruled_out}
    if not days and len(readings) > 1:
        days = set(readings.values())  # The column mixes orders, which cannot change 05/05/2026.
    if len(days) == 1:
        return days.pop()
    if all(order in ruled_out for order in DATE_ORDERS):
        cells = " and ".join(dict.fromkeys(f"“{ruled_out[order]}”" for order in DATE_ORDERS[:2]))
        raise _ambiguous(notation, text, f"is ambiguous: its column mixes orders, as in {cells}")
    meanings = " or ".join(f"{day.day} {day:%B %Y}" for day in sorted(days))
    raise _ambiguous(notation, text, f"is ambiguous: it may be {meanings}")


@lru_cache(maxsize=4096)
def _readings(numbers: tuple[str, ...]) -> dict[str, date]:
    readings = {}
    for order in DATE_ORDERS:
        with suppress(ValueError):
            readings[order] = _in_order(numbers, order)
    return readings


def _ambiguous(notation: Notation, text: str, problem: str) -> ValidationError:
    remedy = notation.audience.advice('Set date_format=, such as "DMY"', "Choose the date order")
    return invalid(text, f"{problem}. {remedy}")


def _with_month_name(notation: Notation, text: str) -> date | None:
    parts = [number or word for number, word in DATE_PART.findall(text)]
    parts = [part for part in parts if part.lower() not in FILLERS]
    if len(parts) == 4 and words.is_weekday(parts[0]):
        del parts[0]
    kinds = "".join("9" if part.isdecimal() else "M" for part in parts)
    if kinds not in ("9M9", "M99") or not (month := words.month(parts[kinds.index("M")])):
        return None
    parts[kinds.index("M")] = str(month)
    if kinds == "M99":
        return _in_order(parts, "MDY")
    if 4 in (len(parts[0]), len(parts[2])):
        return _in_order(parts, "YMD" if len(parts[0]) == 4 else "DMY")
    # Either end of `01-Mar-26` may be the year.
    order = next((each for each in notation.date_formats if each in DATE_ORDERS), None)
    return _in_order(parts, "YMD" if order == "YMD" else "DMY") if order else None


def _in_order(numbers: Sequence[str], order: str) -> date:
    """Read a date of three numbers, or raise ValueError."""
    parts = dict(zip(order, numbers, strict=True))
    if len(parts["Y"]) not in (2, 4) or len(parts["D"]) > 2:
        raise ValueError(numbers)
    year = int(parts["Y"])
    if len(parts["Y"]) == 2:
        year += 1900 if year >= 69 else 2000  # As `strptime` does.
    return date(year, int(parts["M"]), int(parts["D"]))


def _clock(match: re.Match[str]) -> time:
    """Return the time of day that `CLOCK` has matched, or raise ValueError."""
    hour = int(match["hour"])
    if half := match["half"]:
        if hour > 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (half.upper() == "P")
    return time.fromisoformat(f"{hour:02}{match['rest'] or ':00'}")


def _as_datetime(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
