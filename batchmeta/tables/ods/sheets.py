"""The sheets of an .ods file, which are all in one part, and the rows of each."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import IO, Any
from xml.etree.ElementTree import Element

from django.utils.dateparse import parse_duration
from openpyxl.utils.datetime import WINDOWS_EPOCH

from batchmeta.tables.cells import CellError
from batchmeta.tables.ods.styles import OdsStyles
from batchmeta.tables.workbook import (
    MAX_COLUMNS,
    MAX_ROW_CHARACTERS,
    MAX_SHEETS,
    UNCALCULATED,
    Merge,
    Sheet,
    SheetRow,
    TooLarge,
    check_line,
    checked_row,
    place,
)
from batchmeta.tables.xlsx.archive import Archive
from batchmeta.tables.xlsx.cells import iso_moment, read_number, whole

CONTENT = "content.xml"
SHEET, COLUMN, ROW = "table:table", "table:table-column", "table:table-row"
CONTAINERS = re.compile(
    "office:(body|spreadsheet|styles|automatic-styles)"
    "|table:table(-(row|column)(s|-group)|-header-(rows|columns))?"
)
SPACES = {"text:tab": "\t", "text:line-break": "\n", "text:s": " "}
MAX_REPEATED_CELLS = 5_000_000
"""A few bytes can repeat a value in every cell of a sheet."""


class OdsWorkbook:
    """An open .ods file. With `strip`, its texts lose the spaces around them."""

    def __init__(self, stream: IO[bytes], *, strip: bool) -> None:
        self.sheets: list[Sheet] = []
        self.last_line: int | None = None
        self._strip, self._archive, self._styles = strip, Archive(stream), OdsStyles()
        self._filled = set[str]()
        self._repeated = 0
        for _, element in self._elements("styles.xml") if "styles.xml" in self._archive else ():
            self._styles.add(element)
        for part, element in self._elements(CONTENT):
            if part is None:
                self._styles.add(element)
            elif element.tag == SHEET:
                visible = element.get("table:style-name") not in self._styles.hidden_sheets
                self.sheets.append(Sheet(element.attrib["table:name"], part, visible))
                if len(self.sheets) > MAX_SHEETS:
                    raise TooLarge(f"it has more than {MAX_SHEETS:,} sheets")
            elif element.tag == ROW and part not in self._filled and self._row(element, [])[0]:
                self._filled.add(part)
        if not self.sheets:
            raise ValueError("it has no sheet")

    def rows(self, sheet: Sheet) -> Iterator[SheetRow]:
        """Yield the rows that are not empty, in order."""
        line, column_styles, self._repeated = 0, list[str](), 0
        for part, element in self._elements(CONTENT):
            if part != sheet.part:
                continue
            if element.tag == SHEET:
                return
            if element.tag == COLUMN:
                count = min(_count(element, "columns-repeated"), MAX_COLUMNS - len(column_styles))
                column_styles += [element.get("table:default-cell-style-name", "")] * count
            elif element.tag == ROW:
                cells, spans = self._row(element, column_styles)
                count = _count(element, "rows-repeated")
                hidden = element.get("table:visibility", "visible") != "visible"
                self._count_repeats(len(cells) * (count - 1))
                for each in range(line + 1, line + count + 1) if cells else ():
                    check_line(each, line)
                    merges = [Merge(columns, each + height - 1) for columns, height in spans]
                    yield checked_row(each, cells.copy(), hidden, merges)
                line += count

    def has_data(self, sheet: Sheet) -> bool:
        """Whether any cell of the sheet has a value."""
        return sheet.part in self._filled

    def _elements(self, part: str) -> Iterator[tuple[str | None, Element]]:
        """Yield each finished element with its sheet's name. A sheet follows its own rows."""
        return self._archive.parse(part, lambda root, ended: _take_finished(root, None, ended))

    def _row(self, row: Element, styles: list[str]) -> tuple[list[Any], list[tuple[range, int]]]:
        """Return the values, and the columns and the height of each merge that begins here."""
        cells, spans, column = list[Any](), [], 0
        for cell in row:
            count = _count(cell, "columns-repeated")
            width, height = _count(cell, "columns-spanned"), _count(cell, "rows-spanned")
            if width * height > 1:
                spans.append((range(column, column + min(width, MAX_COLUMNS)), height))
            if len(cell) or "office:value-type" in cell.attrib or "table:formula" in cell.attrib:
                self._count_repeats(count - 1)
                for index in range(column, column + count):
                    default = styles[index] if index < len(styles) else ""
                    value = self._value(cell, cell.get("table:style-name", default))
                    if value == "":
                        break
                    place(cells, index + 1, value)
                    if isinstance(value, str) and len(value) * count > MAX_ROW_CHARACTERS:
                        raise TooLarge(f"a row has more than {MAX_ROW_CHARACTERS:,} characters")
            column += count
        return cells, spans

    def _count_repeats(self, count: int) -> None:
        self._repeated += count
        if self._repeated > MAX_REPEATED_CELLS:
            raise TooLarge(f"it repeats values in more than {MAX_REPEATED_CELLS:,} cells")

    def _value(self, cell: Element, style: str) -> Any:
        kind = cell.get("office:value-type")
        if cell.get("calcext:value-type") == "error":
            return CellError(_text(cell) or "#VALUE!")
        if kind in ("float", "percentage", "currency"):
            code = self._styles.code(style)
            code = "0%" if kind == "percentage" and "%" not in code else code
            number = whole(float(cell.attrib["office:value"]))
            if number in (0, 1) and code == "General" and _text(cell).isalpha():
                return bool(number)  # The result of a comparison, shown as TRUE or WAHR.
            return read_number(number, code, WINDOWS_EPOCH)
        if kind == "boolean":
            return cell.get("office:boolean-value") in ("true", "1")
        if kind == "date":
            day = iso_moment(cell.attrib["office:date-value"])
            return datetime.combine(day, time()) if type(day) is date else day
        if kind == "time":
            return _time(cell.attrib["office:time-value"], "[h]" in self._styles.code(style))
        if kind is None and "table:formula" in cell.attrib and not len(cell):
            return UNCALCULATED
        text = cell.get("office:string-value") or _text(cell)
        return text.strip() if self._strip else text


def _take_finished(
    parent: Element, sheet: str | None, ended: bool
) -> Iterator[tuple[str | None, Element]]:
    """Remove and yield the children. The last may be half parsed, unless the parent has `ended`."""
    children = parent[:]
    del parent[: None if ended else -1]
    for child in children:
        finished = ended or child is not children[-1]
        inside = child.attrib["table:name"] if child.tag == SHEET else sheet
        if CONTAINERS.fullmatch(child.tag):
            yield from _take_finished(child, inside, finished)
        if finished:
            yield inside, child


def _count(element: Element, name: str) -> int:
    if (count := int(element.get(f"table:number-{name}", 1))) < 1:
        raise ValueError(f"{name} is {count}")
    return count


def _time(text: str, is_duration: bool) -> time | timedelta:
    if (length := parse_duration(text)) is None:
        raise ValueError(f"{text} is not a time")
    length = timedelta(milliseconds=round(length / timedelta(milliseconds=1)))
    return length if is_duration or length.days else (datetime.min + length).time()


def _text(cell: Element) -> str:
    """Join a cell's paragraphs, and leave out its comment."""
    text = ""
    for paragraph in (child for child in cell if child.tag == "text:p"):
        for piece in _pieces(paragraph):
            if len(text := text + piece) > MAX_ROW_CHARACTERS:
                raise TooLarge(f"a row has more than {MAX_ROW_CHARACTERS:,} characters")
        text += "\n"
    return text.removesuffix("\n")


def _pieces(element: Element) -> Iterator[str]:
    if element.tag in SPACES:
        yield SPACES[element.tag] * min(int(element.get("text:c", 1)), MAX_ROW_CHARACTERS)
    yield element.text or ""
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
