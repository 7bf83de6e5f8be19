"""`XlsxReader`."""

import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeAlias
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from django.core.exceptions import ImproperlyConfigured

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import MAX_BLOCK_BYTES, Block, Position, foreign_position
from batchmeta.readers.file import FileLike, FileReader, changed, open_file
from batchmeta.readers.stream import Records
from batchmeta.tables.cells import CELL_BYTES, CellError, cell_text
from batchmeta.tables.header import Columns, Header, HeaderRule, sample_rows
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.skip_export import is_skip_export
from batchmeta.tables.spreadsheet import TableRow, unescape_formula
from batchmeta.tables.xlsx.archive import TooLarge
from batchmeta.utils.fast_paths import fast_path_for

if TYPE_CHECKING:
    from batchmeta.tables.xlsx.sheets import Sheet, SheetRow, Workbook

DAMAGED = (BadZipFile, EOFError, ExpatError, LookupError, OverflowError, ValueError, zlib.error)

ChecksummedRow: TypeAlias = tuple[int, list[Any], int, int]
"""A row's line, its cells, the checksum up to its end, and the length of its text."""


class XlsxReader(FileReader[dict[str, Any]]):
    """Reads a worksheet as dicts, keyed as by `CsvReader`. Cells keep their types; empty is "".

    A number also knows how its cell shows it, so 123 formatted as `00000` is 123 in a numeric
    field and "00123" in a text field. `sheet` is needed if several sheets have data.
    """

    header: Header
    """Known once the workbook has been opened."""
    _rows: Iterator[ChecksummedRow]

    def __init__(
        self,
        file: FileLike,
        *,
        sheet: str | None = None,
        columns: Columns | None = None,
        header_line: int | None = None,
        strip: bool = True,
    ) -> None:
        super().__init__(file)
        self.sheet = sheet
        self.strip = strip
        self._rule = HeaderRule(self.source, columns, header_line)
        self._last_line: int | None = None
        self.sheet_titles: list[str] = []
        """Known once the workbook has been opened."""
        self._odd: ChecksummedRow | None = None
        """The row before which a block has stopped."""
        self._basis: dict[str, Any] = {"kind": "a workbook"}

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the rows after `position`, once the rows before it are found to be unchanged."""
        self._odd = None
        with closing(self._read_rows(position)) as self._rows:
            while record := self._odd or next(self._rows, None):
                line, cells, checksum, _ = record
                self.line, self._odd = line, None
                yield self._item(cells), (line, checksum)

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more items as columns, and stop before a bad record."""
        if not self._records or self._odd:
            return None
        lines, flat, size, width = [], list[Any](), 0, len(self.header.headings)
        try:
            for record in islice(self._rows, count):
                line, cells, checksum, length = record
                if not self.header.fits(cells) or CellError in map(type, cells):
                    self._odd = record
                    break
                lines.append(line)
                flat += cells
                flat += [""] * (width - len(cells))
                end, size = (line, checksum), size + length + CELL_BYTES * width
                if size > MAX_BLOCK_BYTES:
                    break
        except BaseException:
            # The rows are spent, so the next `read` must open the file again.
            self.close()
            raise
        if not lines:
            return None
        self.line, self._position = lines[-1], end
        keys = self.header.keys
        columns = [flat[index::width] for index in keys.values()]
        return Block(ItemColumns(tuple(keys), columns, TableRow), size, lines)

    def position_basis(self) -> dict[str, Any]:
        """Return what decides which rows are records."""
        return dict(self._basis)

    def progress(self) -> float | None:
        """Return the share of the rows read, if the sheet says how many it has."""
        return min(self.line / self._last_line, 1) if self.line and self._last_line else None

    def _read_rows(self, position: Position | None) -> Generator[ChecksummedRow, None, None]:
        match position or (0, 0):
            case [int(committed), int(expected)]:
                pass
            case _:
                raise foreign_position("a workbook")
        with self._open_workbook() as workbook:
            rows = workbook.rows(self._choose_sheet(workbook))
            top = list(islice(rows, self._rule.sample_size))
            self._last_line = workbook.last_line
            self.header = header = self._find_header(top)
            self._basis = self._basis | {"header line": header.line}
            checksum, is_escaped = 0, is_skip_export(header.headings)
            for line, cells, raw in chain(top, rows):
                if line > committed and position:
                    if checksum != expected:
                        break
                    position = None
                text = ascii((line, raw)) if raw else ""
                checksum = zlib.crc32(text.encode(), checksum)
                if cells and line > max(committed, header.line):
                    if is_escaped:
                        cells = [unescape_formula(c) if type(c) is str else c for c in cells]
                    yield line, cells, checksum, len(text)
            if position and checksum != expected:
                raise changed(self.file, committed)

    def _find_header(self, top: list["SheetRow"]) -> Header:
        texts = {row.line: list(map(cell_text, row.cells)) for row in top}
        lines = range(1, min(self._rule.sample_size, max(texts, default=0)) + 1)
        sample = sample_rows((line, texts.get(line, [])) for line in lines)
        rule = self._rule.addressed_to(self.audience)
        return rule.header(rule.find(sample), sample)

    def _item(self, cells: list[Any]) -> dict[str, Any] | ReadError:
        header, where = self.header, f"{self.source}, line {self.line}"
        width = len(header.headings)
        try:
            if len(cells) > width and not self._rule.columns:
                raise ValueError(header.unnamed(len(cells)))
            row = header.row(cells[:width] + [""] * (width - len(cells)))
        except ValueError as error:
            return ReadError(f"{where}: {error}.", item=cells, rows=[header.partial_row(cells)])
        if CellError in map(type, row.values()):
            failed = [key for key, value in row.items() if isinstance(value, CellError)]
            row.update({key: str(row[key]) for key in failed})
            message = f"{where}, column {failed[0]}: the cell holds the error {row[failed[0]]}."
            return ReadError(message, item=row)
        return row

    @contextmanager
    def _open_workbook(self) -> Iterator["Workbook"]:
        try:
            from batchmeta.tables.xlsx.sheets import Workbook
        except ImportError as error:
            raise ImproperlyConfigured("XlsxReader needs: pip install 'batchmeta[xlsx]'") from error
        with open_file(self.file) as stream:
            try:
                yield Workbook(stream, strip=self.strip)
            except TooLarge as error:
                raise InputError(f"{self.source} is too large to read: {error}.") from error
            except DAMAGED as error:
                raise InputError(
                    f"{self.source} is not a readable .xlsx workbook: {str(error)[:200]}. "
                    "Save it as .xlsx, without a password."
                ) from error

    def _choose_sheet(self, workbook: "Workbook") -> "Sheet":
        self.sheet_titles = [sheet.title for sheet in workbook.sheets]
        if self.sheet is not None:
            chosen = [sheet for sheet in workbook.sheets if sheet.title == self.sheet]
        else:
            visible = [sheet for sheet in workbook.sheets if sheet.visible]
            filled = (each for each in visible if any(any(r.cells) for r in workbook.rows(each)))
            chosen = list(islice(filled, 2)) or visible[:1]
        if len(chosen) != 1:
            titles = ", ".join(map(repr, self.sheet_titles))[:1000]
            remedy = self.audience.advice("Set sheet= to one of them.", "Choose one of them.")
            raise InputError(f"{self.source} has the sheets {titles}. {remedy}")
        return chosen[0]
