"""`WorkbookReader`: from the rows of any kind of workbook to items."""

import struct
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any, ClassVar, TypeAlias
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from django.utils.module_loading import import_string

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import MAX_BLOCK_BYTES, Block, Position, foreign_position
from batchmeta.readers.file import FileLike, FileReader, changed, open_file
from batchmeta.readers.stream import Records
from batchmeta.tables.cells import CELL_BYTES, CellError, cell_text
from batchmeta.tables.header import Columns, Header, HeaderRule, sample_rows
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.merged_cells import filled_across, filled_down, is_caption, whole_header
from batchmeta.tables.skip_export import is_skip_export
from batchmeta.tables.spreadsheet import TableRow, unescape_formula
from batchmeta.tables.workbook import UNCALCULATED, Sheet, SheetRow, TooLarge, Workbook
from batchmeta.utils.extras import missing_library
from batchmeta.utils.fast_paths import fast_path_for

DAMAGED = (
    *(BadZipFile, EOFError, NotImplementedError, zlib.error, ExpatError, struct.error),
    *(LookupError, OverflowError, RecursionError, ValueError),
)
HIDDEN_LINES_NAMED = 10

ChecksummedRow: TypeAlias = tuple[int, list[Any], int, int]
"""A row's line, its cells, the checksum up to its end, and the length of its text."""


class _Caption(CellError):
    """The text of a row that is merged across the whole table."""


ERRORS = frozenset([CellError, _Caption])


class WorkbookReader(FileReader[dict[str, Any]]):
    """Chooses a sheet, finds its header, and resumes. A subclass names the format's parser."""

    extension: ClassVar[str]
    parser: ClassVar[str]
    """The dotted path of a `Workbook`. Its module may import an optional library."""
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
        self._hidden_lines: list[int] = []
        self._hidden_count = 0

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
                if not self.header.fits(cells) or not ERRORS.isdisjoint(map(type, cells)):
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

    @property
    def notices(self) -> list[str]:
        """Say that hidden rows are read like any other."""
        if not (count := self._hidden_count):
            return []
        lines = ", ".join(map(str, self._hidden_lines))
        if count == 1:
            return [f"Line {lines} is hidden in the sheet. It is imported too."]
        more = f" and {rest:,} more" if (rest := count - len(self._hidden_lines)) else ""
        return [f"Lines {lines}{more} are hidden in the sheet. They are imported too."]

    @property
    def table_options(self) -> dict[str, Any]:
        return {"sheet": self.sheet} | self._rule.table_options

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
            rows = filled_down(workbook.rows(self._choose_sheet(workbook)))
            top = list(islice(rows, self._rule.sample_size))
            self._last_line = workbook.last_line
            self.header = header = self._find_header(top)
            self._basis = self._basis | {"header line": header.line}
            checksum, is_escaped = 0, is_skip_export(header.headings)
            self._hidden_lines, self._hidden_count = [], 0
            nulls = self.hints.null_values
            for row in chain(top, rows):
                line, cells, raw, hidden, merges = row
                if line > committed and position:
                    if checksum != expected:
                        break
                    position = None
                text = ascii((line, raw)) if raw else ""
                checksum = zlib.crc32(text.encode(), checksum)
                if cells and line > max(committed, header.line):
                    if hidden:
                        self._note_hidden(line)
                    if merges:
                        cells = self._unmerged(row)
                    if nulls and CellError in map(type, cells):
                        cells = [str(cell) if cell in nulls else cell for cell in cells]
                    if is_escaped:
                        cells = [unescape_formula(c) if type(c) is str else c for c in cells]
                    yield line, cells, checksum, len(text)
            if position and checksum != expected:
                raise changed(self.file, committed)

    def _note_hidden(self, line: int) -> None:
        self._hidden_count += 1
        if self._hidden_count <= HIDDEN_LINES_NAMED:
            self._hidden_lines.append(line)

    def _unmerged(self, row: SheetRow) -> list[Any]:
        if is_caption(row, self.header.headings):
            return [cell if cell == "" else _Caption(cell_text(cell)) for cell in row.cells]
        return filled_across(row, self.header.headings)

    def _find_header(self, top: list[SheetRow]) -> Header:
        texts = {row.line: list(map(cell_text, row.cells)) for row in top}
        lines = range(1, min(self._rule.sample_size, max(texts, default=0)) + 1)
        sample = sample_rows((line, texts.get(line, [])) for line in lines)
        rule = self._rule.addressed_to(self.audience, self.hints.fields)
        found = rule.find(sample)
        if found and (whole := whole_header(found, top)):
            found = min(whole, found, key=lambda row: len(rule.missing(row)))
        return rule.header(found, sample)

    def _item(self, cells: list[Any]) -> dict[str, Any] | ReadError:
        header, where = self.header, f"{self.source}, line {self.line}"
        width = len(header.headings)
        try:
            if len(cells) > width and not self._rule.columns:
                raise ValueError(header.unnamed(len(cells)))
            row = header.row(cells[:width] + [""] * (width - len(cells)))
        except ValueError as error:
            return ReadError(f"{where}: {error}.", item=cells, rows=[header.partial_row(cells)])
        if not ERRORS.isdisjoint(map(type, row.values())):
            failed = {key: value for key, value in row.items() if isinstance(value, CellError)}
            row.update({key: str(value) for key, value in failed.items()})
            key, value = next(iter(failed.items()))
            return ReadError(f"{where}, column {key}: {_problem(value)}.", item=row)
        return row

    @contextmanager
    def _open_workbook(self) -> Iterator[Workbook]:
        try:
            parser = import_string(self.parser)
        except ModuleNotFoundError as error:
            package = (error.name or "").partition(".")[0]
            raise missing_library(f"read {self.extension} files", package) from error
        with open_file(self.file) as stream:
            try:
                yield parser(stream, strip=self.strip)
            except TooLarge as error:
                raise InputError(f"{self.source} is too large to read: {error}.") from error
            except DAMAGED as error:
                raise InputError(
                    f"{self.source} is not a readable {self.extension} workbook: "
                    f"{str(error)[:200]}. Save it as .xlsx, without a password."
                ) from error

    def _choose_sheet(self, workbook: Workbook) -> Sheet:
        self.sheet_titles = [sheet.title for sheet in workbook.sheets]
        if self.sheet is not None:
            chosen = [sheet for sheet in workbook.sheets if sheet.title == self.sheet]
        else:
            visible = [sheet for sheet in workbook.sheets if sheet.visible]
            filled = filter(workbook.has_data, visible) if len(visible) > 1 else ()
            chosen = list(islice(filled, 2)) or visible[:1]
        if len(chosen) != 1:
            titles = ", ".join(map(repr, self.sheet_titles))[:1000]
            remedy = self.audience.advice("Set sheet= to one of them.", "Choose one of them.")
            raise InputError(f"{self.source} has the sheets {titles}. {remedy}")
        return chosen[0]


class XlsReader(WorkbookReader):
    """Reads a workbook of Excel 97 to 2003."""

    extension = ".xls"
    parser = "batchmeta.tables.xls.XlsWorkbook"


class XlsbReader(WorkbookReader):
    """Reads one of Excel's binary workbooks."""

    extension = ".xlsb"
    parser = "batchmeta.tables.xlsb.XlsbWorkbook"


class OdsReader(WorkbookReader):
    """Reads an OpenDocument spreadsheet."""

    extension = ".ods"
    parser = "batchmeta.tables.ods.sheets.OdsWorkbook"


def _problem(cell: CellError) -> str:
    if isinstance(cell, _Caption):
        return f"“{cell[:100]}” is merged across the table, as a title is. Delete that row"
    if cell is UNCALCULATED:
        return (
            "the cell's formula has never been calculated. Open the file in a spreadsheet, have "
            "it recalculated, and save it"
        )
    return f"the cell holds the error {cell}"
