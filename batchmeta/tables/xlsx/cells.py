"""The value of one cell, from its XML, the shared strings and the styles."""

import math
import re
import sys
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel, from_ISO8601, to_excel

from batchmeta.tables.cells import CellError
from batchmeta.tables.workbook import UNCALCULATED, TooLarge
from batchmeta.tables.xlsx.archive import Archive, local_name
from batchmeta.tables.xlsx.number_formats import SHOWN_AS_IS, NumberFormat

MAX_SHARED_STRING_BYTES = 250_000_000
MAX_FORMAT_LENGTH = 1000
RECENT_NUMBERS = 4096
MAX_RECENT_LENGTH = 30
ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
FRACTION_OF_SECOND = re.compile(r"(?<=:\d\d)\.\d+")
# Built-in formats whose code depends on the language: Chinese, Japanese, Korean or Thai.
LOCAL_DATE_FORMATS = frozenset([*range(27, 37), *range(50, 59), *range(71, 82)])


class Style(NamedTuple):
    """What a cell's number format says about its number."""

    number_format: NumberFormat
    is_date: bool
    is_duration: bool


class Styles:
    """A workbook's number formats, which say whether a number is a date and how it is shown."""

    BUILT_IN = frozenset([*BUILTIN_FORMATS, *LOCAL_DATE_FORMATS])

    def __init__(self, epoch: datetime) -> None:
        self.epoch = epoch
        self.format_ids: list[int] = []
        """The id of each style's format."""
        self._codes: dict[int, str] = dict(BUILTIN_FORMATS)

    def add_format(self, format_id: int, code: str) -> None:
        """Define a format of the workbook's own."""
        if len(code) > MAX_FORMAT_LENGTH:
            raise TooLarge(f"a number format is longer than {MAX_FORMAT_LENGTH:,} characters")
        self._codes[format_id] = code

    def code(self, style_id: int) -> str | None:
        """Return a style's format, unless it is a built-in one that depends on the language."""
        return self._codes.get(self._format_id(style_id))

    def read(self, number: int | float, style_id: int) -> tuple[Any, Any]:
        """Return the value of a number that has a style, and its raw value."""
        code = self.code(style_id)
        if code is None and self._format_id(style_id) in LOCAL_DATE_FORMATS:
            return _moment(number, self.epoch, is_duration=False), number
        value = read_number(number, code := code or "General", self.epoch)
        return value, value if _style(code).is_date else number

    def _format_id(self, style_id: int) -> int:
        return self.format_ids[style_id] if style_id < len(self.format_ids) else 0


class CellReader:
    """Reads the cells of one workbook, whose shared strings and styles it keeps in memory.

    Unless it `is_calculated`, its program has written 0 for each result that it did not know.
    """

    def __init__(
        self,
        archive: Archive,
        strings: str | None,
        styles: str | None,
        epoch: datetime,
        *,
        is_calculated: bool,
    ) -> None:
        self._is_calculated = is_calculated
        entries = archive.elements(strings, depth=1) if strings else ()
        self._strings = within_memory(_rich_text(e) for _, e in entries if local_name(e) == "si")
        self._styles = Styles(epoch)
        for parent, entry in archive.entries(styles, depth=2) if styles else ():
            if parent == "cellXfs":
                self._styles.format_ids.append(int(entry.get("numFmtId", 0)))
            elif parent == "numFmts":
                self._styles.add_format(int(entry.attrib["numFmtId"]), entry.get("formatCode", ""))
        self._is_general_by_default = self._styles.code(0) == "General"
        # Dates and formatted numbers are slow to work out, and a table repeats them.
        self._recent_number = lru_cache(RECENT_NUMBERS)(self._number)

    def read(self, cell: Element) -> tuple[Any, Any]:
        """Return a cell's value, and its raw value for the checksum. Both are "" if it is empty.

        The raw value is what openpyxl reads. Stored checkpoints depend on it, so it cannot change.
        """
        kind = cell.get("t", "n")
        text = cell.findtext("v") if kind != "inlineStr" else _only_run(cell)
        if text is None or len(cell) > 1:
            text = _text(cell, kind)
            if self._lacks_result(cell, kind, text):
                return UNCALCULATED, text and self._number(text, int(cell.get("s") or 0))[1]
        if not text:
            return "", ""
        if kind == "n":
            if not (style := cell.get("s")) and self._is_general_by_default:
                if text.isdecimal():
                    return (number := int(text)), number
                if SHOWN_AS_IS.fullmatch(text):
                    return (fraction := float(text)), fraction
            read = self._recent_number if len(text) <= MAX_RECENT_LENGTH else self._number
            return read(text, int(style or 0))
        if kind == "s":
            text = self._strings[int(text)]
            return (_unescape(text), text.replace("x005F_", "")) if "x" in text else (text, text)
        if kind == "b":
            value: Any = text == "true" or (text != "false" and bool(int(text)))
        elif kind == "d":
            return self._iso_moment(text, int(cell.get("s") or 0)), from_ISO8601(text)
        elif kind == "e":
            value = CellError(text)
        else:
            return _unescape(text), text
        return value, value

    def _lacks_result(self, cell: Element, kind: str, text: str) -> bool:
        if text and (self._is_calculated or (kind, text) != ("n", "0")):
            return False
        children = set(map(local_name, cell))
        is_empty_text = kind in ("str", "inlineStr") and not children.isdisjoint({"v", "is"})
        return "f" in children and not is_empty_text

    def _number(self, text: str, style_id: int) -> tuple[Any, Any]:
        number = float(text) if "." in text or "e" in text or "E" in text else int(text)
        return self._styles.read(number, style_id)

    def _iso_moment(self, text: str, style_id: int) -> Any:
        """Excel's strict format spells out a float's error, so 11:00 is 10:59:59.99999999."""
        moment = iso_moment(text)
        if _style(self._styles.code(style_id) or "General").is_duration:
            days = to_excel(moment, self._styles.epoch)  # type: ignore[no-untyped-call]
            return from_excel(days, timedelta=True)
        return moment


def read_number(number: int | float, code: str, epoch: datetime) -> Any:
    """Return the date, the time or the number that a format makes of a cell's number."""
    style = _style(code)
    if style.is_date:
        return _moment(number, epoch, style.is_duration)
    return style.number_format.apply(number) if abs(number) < math.inf else CellError("#NUM!")


def whole(number: float) -> int | float:
    """Return a whole number as an `int`, as it is read from an .xlsx file."""
    return int(number) if abs(number) < 1e15 and number == int(number) else number


def within_memory(texts: Iterable[str]) -> list[str]:
    """Return a workbook's shared strings, unless they are too large to keep."""
    kept, size = [], 0
    for text in texts:
        size += sys.getsizeof(text)
        if size > MAX_SHARED_STRING_BYTES:
            raise TooLarge(f"its texts need over {MAX_SHARED_STRING_BYTES:,} bytes of memory")
        kept.append(text)
    return kept


def iso_moment(text: str) -> Any:
    """Return the date, time or duration that ISO 8601 spells, rounded to the millisecond."""
    fraction = FRACTION_OF_SECOND.search(text)
    moment: Any = from_ISO8601(FRACTION_OF_SECOND.sub("", text))
    rest = timedelta(milliseconds=round(float(fraction[0]) * 1000) if fraction else 0)
    if isinstance(moment, time):
        return (datetime.combine(date.min, moment) + rest).time()
    return moment + rest


@lru_cache(maxsize=1024)
def _style(code: str) -> Style:
    return Style(NumberFormat(code), is_date_format(code), is_timedelta_format(code))


def _moment(number: float, epoch: datetime, is_duration: bool) -> Any:
    try:
        return from_excel(number, epoch, is_duration)
    except (OverflowError, ValueError):
        return CellError("#VALUE!")


def _only_run(cell: Element) -> str | None:
    inline = cell.find("is")
    return inline.findtext("t") if inline is not None and len(inline) == 1 else None


def _text(cell: Element, kind: str) -> str:
    text = ""
    for child in cell:
        if local_name(child) == ("is" if kind == "inlineStr" else "v"):
            text = _rich_text(child) if kind == "inlineStr" else child.text or ""
    return text


def _rich_text(element: Element) -> str:
    """Join the runs of a text, and leave out their phonetic guides."""
    text = ""
    for child in element:
        if (name := local_name(child)) == "t":
            text += child.text or ""
        elif name == "r":
            text += "".join(each.text or "" for each in child if local_name(each) == "t")
    return text


def _unescape(text: str) -> str:
    if "_x" not in text:
        return text
    text = ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    # An emoji is escaped as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
