"""Writes an .xlsx file as a stream, with typed cells, and with text that stays text.

The rows' XML is made here, a column at a time. So it can be appended to a part file chunk by chunk,
and a workbook is only that part between a fixed start and end, in a zip archive.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal
from importlib.util import find_spec
from itertools import zip_longest
from typing import IO, Any
from xml.sax.saxutils import quoteattr
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from batchmeta.tables.export_values import printed, to_cell, wall_clock
from batchmeta.tables.item_columns import joined_rows
from batchmeta.utils.batches import batched
from batchmeta.utils.extras import missing_library

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
DIGITS = 15
IN_A_CELL = Context(prec=DIGITS)
EPOCH, DAY = datetime(1899, 12, 30), timedelta(days=1)
FIRST_DAY = date(1900, 3, 1)  # Spreadsheets disagree about the days before it.
LAST_INSTANT = time(23, 59, 59, 999_000)  # A later one is read as the next midnight.
MAX_DURATION = timedelta(days=1_000_000)
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\n-\x1f&<>\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# The escaped line feed keeps each row on one line.
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "&#10;"}
# What a spreadsheet would take for something else, once somebody edits the cell.
LOOKS_TYPED = re.compile(r"[=#+\-@\d]")
NOT_DIGITS = re.compile(r"[^-.0-9]")
COMPRESSION = 2
ROWS_AT_ONCE = 100

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SHEET = "worksheets/sheet1.xml"
FORMATS = {
    str: "@",
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd h:mm:ss",
    time: "h:mm:ss",
    timedelta: "[hh]:mm:ss",
}
STYLES = {kind: f' s="{number}"' for number, kind in enumerate(FORMATS, 1)}
FIRST_OWN_FORMAT = 164


class TextTooLong(Exception):
    """A text has more characters than a cell holds."""


def is_available() -> bool:
    """Whether the extra `xlsx` is installed."""
    return find_spec("openpyxl") is not None


def require() -> None:
    """Raise `ImproperlyConfigured` unless the extra `xlsx` is installed."""
    if not is_available():
        raise missing_library("write workbooks", "openpyxl")


def as_cell(value: Any) -> Any:
    """Return a value that a cell holds: as it is if it can, and otherwise as text.

    Times are read back to the millisecond.
    """
    kind = type(value)
    if kind is int:
        fits = abs(value) < 10**DIGITS
    elif kind is Decimal:
        fits = value.is_finite() and abs(value.adjusted()) < DIGITS
        fits = fits and IN_A_CELL.plus(value) == value
    elif kind is date:
        fits = value >= FIRST_DAY
    elif kind is datetime:
        value = wall_clock(value)
        fits = not value.tzinfo and value.date() >= FIRST_DAY and value.time() <= LAST_INSTANT
    elif kind is time:
        fits = not value.tzinfo and value <= LAST_INSTANT
    elif kind is timedelta:
        fits = -MAX_DURATION < value < MAX_DURATION
    else:
        fits = kind is bool or (kind is float and math.isfinite(value))
    return value if fits else to_cell(value)


def rows_xml(columns: Sequence[Sequence[Any]], first: int) -> bytes:
    """Return a line for each row of these columns. `first` is the sheet's number of the first."""
    from openpyxl.utils import get_column_letter

    numbers = [*map(str, range(first, first + len(columns[0])))]
    parts: list[str | Iterable[str]] = ['<row r="', numbers]
    end = '">'
    for index, column in enumerate(columns, 1):
        opening = f'{end}<c r="{get_column_letter(index)}'
        start, cells, end = _cells(column)
        parts += opening, numbers, f'"{start}', cells
    return joined_rows([*parts, f"{end}</row>\n"], len(numbers)).encode()


@contextmanager
def workbook(
    target: IO[bytes], sheet: str, size: int | None = None
) -> Iterator[Callable[[bytes], object]]:
    """Write a workbook around the block, which is given a function that takes `rows_xml`.

    The first row stays in view. `size` is that of all the rows, if it is known.
    """
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=COMPRESSION) as archive:
        for name, xml in _fixed_parts(sheet).items():
            with archive.open(name, "w") as part:
                part.write(f"{DECLARATION}{xml}".encode())
        # Some spreadsheets cannot open the larger kind of archive, so it is used only if needed.
        is_large = bool(size and size > ZIP64_LIMIT * 0.9)
        with archive.open(f"xl/{SHEET}", "w", force_zip64=is_large) as part:
            part.write(
                f'{DECLARATION}<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">'
                '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
                "</sheetView></sheetViews><sheetData>".encode()
            )
            yield part.write
            part.write(b"</sheetData></worksheet>")


def write_workbook(rows: Iterable[Iterable[Any]], target: IO[bytes]) -> None:
    """Write rows that people are to read. A text that no cell could hold ends in an ellipsis."""
    first = 1
    with workbook(target, "Sheet1") as write:
        for some in batched(rows, ROWS_AT_ONCE):
            columns = [[*map(_shortened, column)] for column in zip_longest(*some)]
            write(rows_xml(columns, first) if columns else b"")
            first += len(some)


def _shortened(value: Any) -> Any:
    if isinstance(value, str) and _is_too_long(value):
        start = value.encode("utf-16-le", "replace")[: 2 * (MAX_TEXT - 1)]
        return f"{start.decode('utf-16-le', 'ignore')}…"
    return value


def _cells(values: Sequence[Any]) -> tuple[str, Iterable[str], str]:
    """Return what `_cell` gives for a column: a start, each cell's own part, and an end."""
    kinds = set(map(type, values))
    if kinds <= {int, float, Decimal}:
        texts = [*printed(values, kinds)]
        is_short = kinds == {float} or max(map(len, texts)) <= DIGITS
        if is_short and not NOT_DIGITS.search("".join(texts)):
            return "><v>", texts, "</v></c>"
    if len(kinds := kinds - {type(None)}) == 1 and kinds <= {str, int, bool, date}:
        # Such a column repeats many of its values.
        return "", map({value: _cell(value) for value in set(values)}.__getitem__, values), ""
    return "", map(_cell, values), ""


def _cell(value: Any) -> str:
    kind = type(value := as_cell(value))
    if kind in (int, float, Decimal):
        return f"><v>{value}</v></c>"
    if kind is bool:
        return f' t="b"><v>{value:d}</v></c>'
    if value is None or isinstance(value, str):
        return _text_cell(value) if value else "/>"
    if kind is date:
        days = (value - EPOCH.date()).days
    elif kind is time:
        days = (datetime.combine(EPOCH, value) - EPOCH) / DAY
    else:
        days = (value - EPOCH if kind is datetime else value) / DAY
    return f"{STYLES[kind]}><v>{days}</v></c>"


def _text_cell(text: str) -> str:
    if _is_too_long(text):
        raise TextTooLong
    style = STYLES[str] if LOOKS_TYPED.match(text) else ""
    space = "" if text.isprintable() and text == text.strip() else ' xml:space="preserve"'
    return f'{style} t="inlineStr"><is><t{space}>{NEEDS_ESCAPE.sub(_escaped, text)}</t></is></c>'


def _is_too_long(text: str) -> bool:
    """The limit is on what a cell shows, in which an escape is one character and an emoji two."""
    is_near = len(text) > MAX_TEXT // 2
    return is_near and len(text.encode("utf-16-le", "surrogatepass")) > 2 * MAX_TEXT


def _escaped(match: re.Match[str]) -> str:
    return ENTITIES.get(match[0]) or f"_x{ord(match[0]):04X}_"


def _fixed_parts(sheet: str) -> dict[str, str]:
    types = {"workbook.xml": "sheet.main", SHEET: "worksheet", "styles.xml": "styles"}
    overrides = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{MEDIA_TYPE}.{kind}+xml"/>'
        for name, kind in types.items()
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>',
        "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _relations(worksheet=SHEET, styles="styles.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}">'
        "<bookViews><workbookView/></bookViews>"
        f'<sheets><sheet name={quoteattr(sheet)} sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/styles.xml": _styles(),
    }


def _relations(**targets: str) -> str:
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{entries}</Relationships>'


def _styles() -> str:
    codes = dict(enumerate(FORMATS.values(), FIRST_OWN_FORMAT))
    formats = "".join(f'<numFmt numFmtId="{n}" formatCode="{code}"/>' for n, code in codes.items())
    plain = 'fontId="0" fillId="0" borderId="0"'
    styles = "".join(
        f'<xf numFmtId="{n}" {plain} xfId="0" applyNumberFormat="1"/>' for n in (0, *codes)
    )
    return (
        f'<styleSheet xmlns="{MAIN}"><numFmts count="{len(codes)}">{formats}</numFmts>'
        '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        f'<cellStyleXfs count="1"><xf numFmtId="0" {plain}/></cellStyleXfs>'
        f'<cellXfs count="{len(codes) + 1}">{styles}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    )
