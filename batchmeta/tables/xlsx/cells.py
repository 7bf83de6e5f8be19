"""The value of one cell, from its XML, the shared strings and the styles."""

import math
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel, from_ISO8601

from batchmeta.tables.cells import CellError
from batchmeta.tables.xlsx.archive import Archive, TooLarge, local_name
from batchmeta.tables.xlsx.number_formats import SHOWN_AS_IS, NumberFormat

MAX_SHARED_STRING_BYTES = 250_000_000
MAX_FORMAT_LENGTH = 1000
RECENT_NUMBERS = 4096
MAX_RECENT_LENGTH = 30
ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# Built-in formats whose code depends on the language: Chinese, Japanese, Korean or Thai.
LOCAL_DATE_FORMATS = frozenset([*range(27, 37), *range(50, 59), *range(71, 82)])


class Style(NamedTuple):
    """What a cell's number format says about its number."""

    number_format: NumberFormat
    is_date: bool
    is_duration: bool


class CellReader:
    """Reads the cells of one workbook, whose shared strings and styles it keeps in memory."""

    def __init__(
        self, archive: Archive, strings: str | None, styles: str | None, epoch: datetime
    ) -> None:
        self._epoch = epoch
        self._strings = list(_shared_strings(archive, strings)) if strings else []
        self._codes: dict[int, str] = dict(BUILTIN_FORMATS)
        self._format_ids: list[int] = []
        for parent, entry in archive.entries(styles, depth=2) if styles else ():
            if parent == "cellXfs":
                self._format_ids.append(int(entry.get("numFmtId", 0)))
            elif parent == "numFmts":
                self._add_format(int(entry.attrib["numFmtId"]), entry.get("formatCode", ""))
        first = self._format_ids[0] if self._format_ids else 0
        self._is_general_by_default = self._codes.get(first) == "General"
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
            value = from_ISO8601(text)
        elif kind == "e":
            value = CellError(text)
        else:
            return _unescape(text), text
        return value, value

    def _add_format(self, format_id: int, code: str) -> None:
        if len(code) > MAX_FORMAT_LENGTH:
            raise TooLarge(f"a number format is longer than {MAX_FORMAT_LENGTH:,} characters")
        self._codes[format_id] = code

    def _number(self, text: str, style_id: int) -> tuple[Any, Any]:
        number = float(text) if "." in text or "e" in text or "E" in text else int(text)
        format_id = self._format_ids[style_id] if style_id < len(self._format_ids) else 0
        style = _style(self._codes.get(format_id, "General"))
        if style.is_date:
            moment = self._moment(number, style.is_duration)
            return moment, moment
        if format_id in LOCAL_DATE_FORMATS and format_id not in self._codes:
            return self._moment(number, is_duration=False), number
        if abs(number) == math.inf:
            return CellError("#NUM!"), number
        return style.number_format.apply(number), number

    def _moment(self, number: float, is_duration: bool) -> Any:
        try:
            return from_excel(number, self._epoch, is_duration)
        except (OverflowError, ValueError):
            return CellError("#VALUE!")


@lru_cache(maxsize=1024)
def _style(code: str) -> Style:
    return Style(NumberFormat(code), is_date_format(code), is_timedelta_format(code))


def _shared_strings(archive: Archive, part: str) -> Iterator[str]:
    size = 0
    for _, entry in archive.elements(part, depth=1):
        if local_name(entry) == "si":
            text = _rich_text(entry)
            size += sys.getsizeof(text)
            if size > MAX_SHARED_STRING_BYTES:
                raise TooLarge(f"its texts need over {MAX_SHARED_STRING_BYTES:,} bytes of memory")
            yield text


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
