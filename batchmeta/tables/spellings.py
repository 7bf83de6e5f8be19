"""Recognises an exported value in a cell that a spreadsheet has opened and saved.

The export has the value, and lists its `spellings`. The import has the cell, and lists its
`readings`. The cell is untouched if the two lists share a text, so neither side needs more of the
other than digests.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from enum import IntEnum
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.dateparse import parse_duration

from batchmeta.tables.cells import cell_text, dates, numbers, words
from batchmeta.tables.cells.notation import POINTS, Notation
from batchmeta.tables.cells.text import read_boolean
from batchmeta.tables.export_values import to_cell, wall_clock
from batchmeta.tables.spreadsheet import escape_formula, unescape_formula
from batchmeta.tables.table import DATE_ORDERS
from batchmeta.tables.xlsx.writing import FIRST_DAY

LOSSY = "\0"
"""Starts a spelling that has lost something, as `7` has of `007`. A user may have typed that."""
ANY_NOTATION = [Notation(order, point) for order in DATE_ORDERS for point in POINTS]
GENERAL_WIDTH = 11
"""How many characters a spreadsheet shows, and so saves as CSV, of a number with no format."""
STORED_DIGITS = [Context(15, ROUND_HALF_UP), Context(15, ROUND_DOWN)]
SHORT_NUMBER = re.compile(rf"(?!-0|.{{{GENERAL_WIDTH + 1}}})-?\d+(?:\.(?!\d{{3}}$)\d+)?")
LINE_END = re.compile(r"\r\n?|\n\r")
MAY_BE_CONVERTED = re.compile(
    r"(?![1-9]\d{0,10}$)(?i:[-+(.,$€£]*\d[-\d.,:/ e+%)apmt$€£]{0,40}|true|false)"
)
PRINTED_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:[.,]\d*[1-9])?|.*(?:E[+-]\d+|[.,]\d\d ?%)")
DAY_AND_MONTH = re.compile(r"(\d\d?|[^\W\d]{3,9})(?:[-/. ]+|(?<=\D)|(?=\D))(\d\d?|[^\W\d]{3,9})")
NOT_A_TIME = re.compile(r"(?! *\d{8}|.*[-./] *\d\d? *[-./])[-+()., /0-9]*")
"""Such as most telephone numbers, which are slow to fail as a date in every notation."""
HAS_SECONDS = re.compile(r"\d:\d\d:\d\d")


class Kind(IntEnum):
    """What sort of value was exported. Exported files hold these numbers."""

    TEXT = 0
    TRUTH = 1
    NUMBER = 2
    MOMENT = 3
    CLOCK = 4


KINDS: dict[type, Kind] = {
    bool: Kind.TRUTH,
    **dict.fromkeys([int, float, Decimal], Kind.NUMBER),
    **dict.fromkeys([date, datetime], Kind.MOMENT),
    **dict.fromkeys([time, timedelta], Kind.CLOCK),
}
ONE_SPELLING: dict[type, re.Pattern[str]] = {
    int: SHORT_NUMBER,
    **dict.fromkeys([float, Decimal], re.compile(rf"{SHORT_NUMBER.pattern}(?<!0)")),
    date: re.compile(r"(?:19[7-9]|20[0-5]).*"),
    str: re.compile(
        rf"(?!(?:{MAY_BE_CONVERTED.pattern}|{DAY_AND_MONTH.pattern})\Z|\s)[^\r]*+(?<!\s)"
    ),
}
"""For the usual types, matches most of the texts to which `spellings` would add nothing."""


def spellings(value: Any) -> tuple[Kind, list[str]]:
    """Return a value's kind, and its exact text followed by whatever may become of that."""
    kind, text = KINDS.get(type(value), Kind.TEXT), to_cell(value) or ""
    if kind is Kind.NUMBER and SHORT_NUMBER.fullmatch(text):
        # Most cells are of this sort, of which a spreadsheet drops only the last zeros.
        same = text.rstrip("0").rstrip(".") if "." in text else text
        return kind, [text] if same == text else [text, same]
    if kind is not Kind.TEXT:
        timed = _timed(value)
        same, lossy = _canonical(timed), _with_less(value, timed)
        found = [text, same, *_to_milliseconds(timed)]
        return kind, [*dict.fromkeys(found + [LOSSY + each for each in lossy if each != same])]
    found = [text, _tidied(text)]
    if MAY_BE_CONVERTED.fullmatch(text := text.strip()):
        for guess in _guesses(text):
            timed = _timed(guess)
            found += (LOSSY + each for each in (_canonical(timed), *_with_less(guess, timed)))
    if len(text) < 14 and (day := _day_and_month(text)):
        found.append(LOSSY + day)
    return kind, [*dict.fromkeys(found)]


def readings(
    cell: Any, kind: Kind, notation: Notation, *, is_from_text: bool
) -> Iterator[tuple[str, bool]]:
    """Yield the spellings that a cell may be, the likeliest first, and whether each is certain.

    In a file of text, unlike a workbook, nothing shows whether a spreadsheet has converted a cell.
    """
    text = "" if cell is None else cell_text(cell)
    yield text, True
    yield _tidied(text), True
    yield _tidied(unescape_formula(text)), True  # A spreadsheet keeps a CSV file's apostrophe.
    if kind is not Kind.TEXT:
        certain = _values(cell, kind, notation)
        values = certain or [v for each in ANY_NOTATION for v in _values(cell, kind, each)]
        yield from ((_canonical(value), bool(certain)) for value in values)
    elif not isinstance(cell, str):
        values = [value for each in KINDS.values() for value in _values(cell, each, notation)]
    elif is_from_text:
        values = [value for value in _guesses(text) if _may_be_printed(value, text)]
    else:
        return
    yield f"{LOSSY}shown {text}", False
    if is_from_text and (escaped := escape_formula(text)) != text:
        yield escaped, False  # The reader has taken the value's own apostrophe for an escape.
    for value in values:
        yield LOSSY + _canonical(value), False
        if isinstance(cell, str) and (lacking := _what_text_lacks(value, text)):
            yield LOSSY + lacking + _canonical(value), False
        if kind is Kind.TEXT and isinstance(value, datetime):
            yield LOSSY + _pair(value.day, value.month), False
    if kind is Kind.TEXT and any(map(str.isalpha, text)) and (day := _day_and_month(text)):
        yield LOSSY + day, False


def _tidied(text: str) -> str:
    return (LINE_END.sub("\n", text) if "\r" in text else text).strip()


def _canonical(value: Any) -> str:
    """Return one text for all the ways in which a file may hold a value."""
    if type(value) in (int, bool, date):
        return str(value)
    if isinstance(value, float | Decimal):
        number = _decimal(value)
        if abs(number.adjusted()) > numbers.MAX_DIGITS:
            return str(number)
        return f"{number.normalize(numbers.AS_SPREADSHEETS):f}" if number else "0"
    return cell_text(_timed(value))


def _decimal(number: float | Decimal) -> Decimal:
    return Decimal(repr(number) if isinstance(number, float) else number)


def _timed(value: Any) -> Any:
    """Return a time as a value that takes sums: a spreadsheet's own time has no zone either."""
    if isinstance(value, time):
        return datetime.combine(date.min, value, None) - datetime.min
    return wall_clock(value) if isinstance(value, datetime) else value


def _fraction(value: datetime | timedelta) -> int:
    return value.microsecond if isinstance(value, datetime) else value.microseconds


def _around(value: datetime | timedelta, microseconds: int) -> Iterator[str]:
    """Yield a time rounded down and up, since spreadsheets do either."""
    if rest := _fraction(value) % microseconds:
        for shift in (-rest, microseconds - rest):
            with suppress(OverflowError):
                yield cell_text(value + timedelta(microseconds=shift))


def _to_milliseconds(timed: Any) -> Iterator[str]:
    return _around(timed, 1000) if type(timed) in (datetime, timedelta) else iter(())


def _with_less(value: Any, timed: Any) -> Iterator[str]:
    """Yield what is left of a value, also given as `_timed`, once a spreadsheet drops a part."""
    if KINDS[type(value)] is Kind.NUMBER:
        yield from _with_fewer_digits(_decimal(value))
    if isinstance(value, float):
        yield from (_canonical(float(f"{value:.{digits}g}")) for digits in (15, 16))
    if isinstance(value, date) and value.toordinal() < FIRST_DAY.toordinal():
        yield _canonical(value + timedelta(days=1))
    if isinstance(value, date) and not 1969 <= value.year <= 2068:
        with suppress(ValueError):
            year = value.year % 100
            yield _canonical(value.replace(year=year + (1900 if year >= 69 else 2000)))
    if isinstance(timed, datetime | timedelta):
        clock = timed if isinstance(timed, datetime) else datetime.min + timed % timedelta(days=1)
        if clock.second or clock.microsecond:
            rest = timedelta(seconds=clock.second, microseconds=clock.microsecond)
            yield f"minute {cell_text(timed - rest)}"
        if clock.microsecond:
            yield from (*_around(timed, 1_000_000), *_around(timed, 10_000))
            # Excel shows a time that has a fraction of a second as minutes, seconds and tenths.
            tenths = clock.minute * 600 + clock.second * 10 + (clock.microsecond + 50_000) // 10**5
            yield f"shown {tenths // 600 % 60:02}:{tenths % 600 / 10:04.1f}"


def _with_fewer_digits(number: Decimal) -> Iterator[str]:
    if not number.is_finite() or abs(size := number.adjusted()) > numbers.MAX_DIGITS:
        return
    if number.as_tuple().exponent == -3 and 0 <= size < 3:
        yield _canonical(number * 1000)  # Where the point separates thousands.
    if len(f"{number:f}") <= GENERAL_WIDTH:
        return
    for context in STORED_DIGITS:
        yield _canonical(context.plus(number))
    if size < GENERAL_WIDTH:
        for width in (GENERAL_WIDTH, GENERAL_WIDTH + 1):
            shown = numbers.rounded(number, max(width - 2 - max(size, 0), 0))
            yield from [_canonical(shown)] if shown else ()
    if not -4 <= size < GENERAL_WIDTH:
        for digits in (3, 6):
            yield f"exponent {_canonical(Context(digits, ROUND_HALF_UP).plus(number))}"


def _what_text_lacks(value: Any, text: str) -> str:
    """Only a cell that is spelled as `10:30` or `1.2E+15` can have lost that much."""
    if KINDS[type(value)] is Kind.NUMBER:
        return "exponent " if "E" in text else ""
    return "" if HAS_SECONDS.search(text) else "minute "


def _values(cell: Any, kind: Kind, notation: Notation) -> list[Any]:
    """Return what a cell is as a value of this kind, if it is one."""
    with suppress(ValidationError, ValueError, OverflowError):
        if kind is Kind.TRUTH:
            cell = read_boolean(None, notation, cell)
        elif kind is Kind.NUMBER and isinstance(cell, str):
            cell = numbers.parse_number(notation, cell)
        elif kind is Kind.NUMBER and type(cell) is not bool:
            cell = getattr(cell, "real", cell)  # Without its format.
        elif kind is Kind.MOMENT and isinstance(cell, str):
            cell = dates.parse_moment(notation, cell)
        elif kind is Kind.CLOCK and isinstance(cell, str):
            cell = dates.read_time(None, notation, cell)
            cell = parse_duration(cell) if isinstance(cell, str) and ":" in cell else cell
        if KINDS.get(type(cell)) is kind:
            return [cell]
    return []


def _guesses(text: str) -> list[Any]:
    """Return the values that a spreadsheet may take a text for, whatever its regional settings."""
    if text.isalpha():
        return _values(text, Kind.TRUTH, ANY_NOTATION[0]) if len(text) > 3 else []
    if text.isdecimal():
        return [Decimal(text)]
    number = text.removesuffix("%")
    found = [v for each in ANY_NOTATION[:2] for v in _values(number, Kind.NUMBER, each)]
    found = found if number == text else [each.scaleb(-2) for each in found]
    if NOT_A_TIME.fullmatch(text):
        return found
    found += (v for each in ANY_NOTATION[::2] for v in _values(text, Kind.MOMENT, each))
    return found + _values(text, Kind.CLOCK, ANY_NOTATION[0])


def _may_be_printed(value: Any, text: str) -> bool:
    """Whether a spreadsheet would spell a value so. It never turns `7` into `007`."""
    if isinstance(value, bool):
        return text.isupper()
    return not isinstance(value, Decimal) or bool(PRINTED_NUMBER.fullmatch(text))


def _day_and_month(text: str) -> str | None:
    """Spell a text such as `3/4` or `MAR1`, which a spreadsheet takes for a day of this year."""
    if text.isdecimal() or not (match := DAY_AND_MONTH.fullmatch(text)):
        return None
    if any(part.isdecimal() and int(part) > 31 for part in match.groups()):
        return None
    first, second = (int(p) if p.isdecimal() else words.month(p) for p in match.groups())
    return _pair(first, second) if first and second else None


def _pair(first: int, second: int) -> str:
    return f"day {min(first, second)} {max(first, second)}"
