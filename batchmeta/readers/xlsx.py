"""`XlsxReader`."""

import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from django.core.exceptions import ImproperlyConfigured

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import Position
from batchmeta.readers.file import FileLike, FileReader, changed, open_file
from batchmeta.readers.header import Columns, Header, HeaderRule, sample_rows
from batchmeta.readers.stream import Records


class CellError(str):
    """What a formula shows when it fails, such as #DIV/0!."""


class XlsxReader(FileReader[dict[str, Any]]):
    """Reads a worksheet as dicts, keyed as by `CsvReader`. Cells keep their types; empty is ""."""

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

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        committed, expected = position or (0, 0)
        with self._open_rows() as rows:
            top = list(islice(rows, self._rule.sample_size))
            sample = sample_rows((line, list(map(str, cells))) for line, cells in top)
            header = self._rule.header(self._rule.find(sample), sample)
            checksum = 0
            for line, cells in chain(top, rows):
                if not cells:
                    continue
                if line > committed and position:
                    if checksum != expected:
                        break
                    position = None
                checksum = zlib.crc32(ascii((line, cells)).encode(), checksum)
                if line > max(committed, header.line):
                    self.line = line
                    yield self._item(header, cells), (line, checksum)
            if position and checksum != expected:
                raise changed(self.file, committed)

    def progress(self) -> float | None:
        return min(self.line / self._last_line, 1) if self.line and self._last_line else None

    def _item(self, header: Header, cells: list[Any]) -> dict[str, Any] | ReadError:
        where = f"{self.source}, line {self.line}"
        width = len(header.headings)
        if len(cells) > width and not self._rule.columns:
            return ReadError(f"{where}: {header.unnamed(len(cells))}.", item=cells)
        try:
            row = header.row(cells[:width] + [""] * (width - len(cells)))
        except ValueError as error:
            return ReadError(f"{where}: {error}.", item=cells)
        if failed := [key for key, value in row.items() if isinstance(value, CellError)]:
            row.update({key: str(row[key]) for key in failed})
            message = f"{where}, column {failed[0]}: the cell holds the error {row[failed[0]]}."
            return ReadError(message, item=row)
        return row

    @contextmanager
    def _open_rows(self) -> Iterator[Iterator[tuple[int, list[Any]]]]:
        try:
            from openpyxl import load_workbook
        except ImportError as error:
            raise ImproperlyConfigured("XlsxReader needs: pip install 'batchmeta[xlsx]'") from error
        try:
            with (
                open_file(self.file) as stream,
                closing(load_workbook(stream, read_only=True, data_only=True)) as workbook,
            ):
                sheet = self._choose(workbook.worksheets)
                self._last_line = sheet.max_row
                # Some programs record too small a size, and openpyxl would stop there.
                sheet.reset_dimensions()
                yield enumerate(map(self._values, sheet.iter_rows()), 1)
        except (BadZipFile, KeyError, ParseError, zlib.error) as error:
            raise InputError(f"{self.source} is not a readable .xlsx workbook: {error}.") from error

    def _choose(self, sheets: list[Any]) -> Any:
        if self.sheet is not None:
            chosen = [sheet for sheet in sheets if sheet.title == self.sheet]
        else:
            visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
            chosen = [sheet for sheet in visible if any(map(any, sheet.values))] or visible[:1]
        if len(chosen) != 1:
            titles = ", ".join(repr(sheet.title) for sheet in sheets)
            raise InputError(f"{self.source} has the sheets {titles}. Set sheet= to one of them.")
        return chosen[0]

    def _values(self, row: tuple[Any, ...]) -> list[Any]:
        values = [self._value(cell) for cell in row]
        while values and values[-1] == "":
            values.pop()
        return values

    def _value(self, cell: Any) -> Any:
        if cell.value is None:
            return ""
        if cell.data_type == "e":
            return CellError(cell.value)
        return cell.value.strip() if self.strip and isinstance(cell.value, str) else cell.value
