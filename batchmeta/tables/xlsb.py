"""Reads an .xlsb workbook, which has the parts of an .xlsx file as binary records ([MS-XLSB])."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import IO, Any

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from batchmeta.tables.cells import CellError
from batchmeta.tables.workbook import (
    MAX_MERGES,
    MAX_SHEETS,
    Merge,
    Sheet,
    SheetRow,
    TooLarge,
    check_line,
    checked_row,
    place,
)
from batchmeta.tables.xlsx.archive import MAX_ELEMENT_BYTES, MAX_ENTRIES, Archive
from batchmeta.tables.xlsx.cells import Styles, whole, within_memory

ERRORS = {0: "#NULL!", 7: "#DIV/0!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
HIDDEN = 0x10


class Kind(IntEnum):
    """The kinds of record that are read."""

    ROW = 0
    SHORT_NUMBER = 2
    ERROR = 3
    BOOLEAN = 4
    NUMBER = 5
    TEXT = 6
    SHARED_TEXT = 7
    TEXT_RESULT = 8
    NUMBER_RESULT = 9
    BOOLEAN_RESULT = 10
    ERROR_RESULT = 11
    STRING = 19
    FORMAT = 44
    STYLE = 47
    RICH_TEXT = 62
    PROPERTIES = 153
    SHEET = 156
    MERGE = 176
    CELL_STYLES = 617


CELLS = frozenset([*range(Kind.SHORT_NUMBER, Kind.ERROR_RESULT + 1), Kind.RICH_TEXT])
CELLS_WITHOUT_COLUMN = range(12, 19)
"""Undocumented, and not written by Excel."""


class XlsbWorkbook:
    """An open .xlsb file. With `strip`, its texts lose the spaces around them."""

    def __init__(self, stream: IO[bytes], *, strip: bool) -> None:
        self.sheets: list[Sheet] = []
        self.last_line: int | None = None
        self._strip, self._archive = strip, Archive(stream)
        self._styles = Styles(WINDOWS_EPOCH)
        links = self._archive.links("xl/workbook.bin")
        for kind, data in self._records("xl/workbook.bin"):
            if kind == Kind.PROPERTIES and data[0] & 1:
                self._styles.epoch = MAC_EPOCH
            elif kind == Kind.SHEET:
                link = _text(data, 8)
                role, part = links[link]
                if role == "worksheet":
                    self.sheets.append(Sheet(_text(data, 12 + 2 * len(link)), part, not data[0]))
                if len(self.sheets) > MAX_SHEETS:
                    raise TooLarge(f"it has more than {MAX_SHEETS:,} sheets")
        self._archive.check_expansion(sheet.part for sheet in self.sheets)
        parts = dict(links.values())
        strings = self._records(parts["sharedStrings"]) if "sharedStrings" in parts else ()
        self._strings = within_memory(_text(d, 1) for kind, d in strings if kind == Kind.STRING)
        if "styles" in parts:
            self._read_styles(parts["styles"])

    def rows(self, sheet: Sheet) -> Iterator[SheetRow]:
        """Yield the rows that the file lists, in order."""
        merges = defaultdict(list)
        found = (data for kind, data in self._records(sheet.part) if kind == Kind.MERGE)
        for count, data in enumerate(found):
            if count == MAX_MERGES:
                raise TooLarge(f"it has more than {MAX_MERGES:,} merged cells")
            top, bottom, left, right = struct.unpack_from("<4I", data)
            merges[top + 1].append(Merge(range(left, right + 1), bottom + 1))
        for line, cells, hidden in self._rows(sheet):
            yield checked_row(line, cells, hidden, merges.get(line, ()))

    def has_data(self, sheet: Sheet) -> bool:
        """Whether any cell of the sheet has a value."""
        return any(cells for _, cells, _ in self._rows(sheet))

    def _rows(self, sheet: Sheet) -> Iterator[tuple[int, list[Any], bool]]:
        line, cells, hidden = 0, list[Any](), False
        for kind, data in self._records(sheet.part):
            if kind == Kind.ROW:
                if line:
                    yield line, cells, hidden
                previous, line = line, struct.unpack_from("<I", data)[0] + 1
                check_line(line, previous)
                cells, hidden = [], bool(data[11] & HIDDEN)
            elif kind in CELLS:
                column, style = struct.unpack_from("<II", data)
                place(cells, column + 1, self._value(kind, data[8:], style & 0xFFFFFF))
            elif kind in CELLS_WITHOUT_COLUMN:
                raise ValueError("its cells are not stored as Excel stores them")
        if line:
            yield line, cells, hidden

    def _value(self, kind: int, data: bytes, style: int) -> Any:
        match kind:
            case Kind.SHORT_NUMBER:
                return self._styles.read(whole(_short_number(data)), style)[0]
            case Kind.NUMBER | Kind.NUMBER_RESULT:
                return self._styles.read(whole(struct.unpack_from("<d", data)[0]), style)[0]
            case Kind.BOOLEAN | Kind.BOOLEAN_RESULT:
                return bool(data[0])
            case Kind.ERROR | Kind.ERROR_RESULT:
                return CellError(ERRORS.get(data[0], "#VALUE!"))
            case Kind.SHARED_TEXT:
                text: str = self._strings[struct.unpack_from("<I", data)[0]]
            case _:
                text = _text(data, 1 if kind == Kind.RICH_TEXT else 0)
        return text.strip() if self._strip else text

    def _read_styles(self, part: str) -> None:
        records, of_cells = self._records(part), False
        for kind, data in islice(records, MAX_ENTRIES):
            of_cells |= kind == Kind.CELL_STYLES
            if kind == Kind.FORMAT:
                self._styles.add_format(struct.unpack_from("<H", data)[0], _text(data, 2))
            elif kind == Kind.STYLE and of_cells:
                self._styles.format_ids.append(struct.unpack_from("<H", data, 2)[0])
        if next(records, None):
            raise TooLarge(f"{part} has more than {MAX_ENTRIES:,} entries")

    def _records(self, part: str) -> Iterator[tuple[int, bytes]]:
        """Yield the kind and the bytes of each record."""
        with io.BufferedReader(self._archive.open(part)) as stream:  # type: ignore[type-var]
            while stream.peek(1):
                kind, size = _varint(stream), _varint(stream)
                if size > MAX_ELEMENT_BYTES:
                    raise TooLarge(f"a record in {part} takes over {MAX_ELEMENT_BYTES:,} bytes")
                if len(data := stream.read(size)) < size:
                    raise ValueError(f"{part} is cut short")
                yield kind, data


def _varint(stream: IO[bytes]) -> int:
    number = 0
    for shift in (0, 7, 14, 21):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _text(data: bytes, start: int) -> str:
    end = start + 4 + 2 * struct.unpack_from("<I", data, start)[0]
    if end > len(data):
        raise ValueError("a text is cut short")
    return data[start + 4 : end].decode("utf-16-le", "surrogatepass")


def _short_number(data: bytes) -> float:
    """Its upper 30 bits are an integer or the start of a float. It may be in hundredths."""
    (bits,) = struct.unpack_from("<i", data)
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<Ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else float(number)
