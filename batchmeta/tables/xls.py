"""Reads an .xls workbook with xlrd, which also tells each cell's format and what is merged."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from xlrd.compdoc import CompDoc

from batchmeta.tables.cells import CellError
from batchmeta.tables.workbook import Merge, Sheet, SheetRow, TooLarge, checked_row, place
from batchmeta.tables.xlsx.cells import Styles, whole

MAX_BYTES = 30_000_000
"""xlrd keeps the file and one sheet in memory. A sheet has at most 65,536 rows of 256 cells."""


class XlsWorkbook:
    """An open .xls file. With `strip`, its texts lose the spaces around them."""

    def __init__(self, stream: IO[bytes], *, strip: bool) -> None:
        self.last_line: int | None = None
        self._strip = strip
        if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise TooLarge(f"an .xls file may have {MAX_BYTES:,} bytes, so save it as .xlsx")
        if xlrd.inspect_format(content=data or b"?") != "xls":
            raise ValueError("it is another kind of file with that extension")
        with _reporting():
            _check_short_sectors(data)
            self._book = book = xlrd.open_workbook(
                file_contents=data,
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
                logfile=io.StringIO(),
            )
            self.sheets = []
            for title in book.sheet_names():
                self.sheets.append(Sheet(title, title, not book.sheet_by_name(title).visibility))
                book.unload_sheet(title)
        self._styles = Styles(MAC_EPOCH if book.datemode else WINDOWS_EPOCH)
        self._styles.format_ids = [style.format_key for style in book.xf_list]
        for format_id, format in book.format_map.items():
            if format.format_str and format_id not in self._styles.BUILT_IN:
                self._styles.add_format(format_id, format.format_str)

    def rows(self, sheet: Sheet) -> Iterator[SheetRow]:
        """Yield the rows in order."""
        with _reporting():
            found = self._book.sheet_by_name(sheet.part)
            self._book.unload_sheet(sheet.part)
        self.last_line, merges = found.nrows, defaultdict(list)
        for top, bottom, left, right in found.merged_cells:
            merges[top].append(Merge(range(left, right), bottom))
        for index in range(found.nrows):
            cells: list[Any] = []
            for column, kind in enumerate(found.row_types(index)):
                if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    place(cells, column + 1, self._value(found.cell(index, column)))
            hidden = index in found.rowinfo_map and bool(found.rowinfo_map[index].hidden)
            yield checked_row(index + 1, cells, hidden, merges.get(index, ()))

    def has_data(self, sheet: Sheet) -> bool:
        """Whether any cell of the sheet has a value."""
        return any(row.cells for row in self.rows(sheet))

    def _value(self, cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_TEXT:
            return cell.value.strip() if self._strip else cell.value
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return CellError(xlrd.error_text_from_code.get(cell.value, "#VALUE!"))
        return self._styles.read(whole(cell.value), cell.xf_index)[0]


class _Chain(list[int]):
    """The sector that follows each sector. Once it has been followed, a link is out of range."""

    def __getitem__(self, sector: Any) -> Any:
        following, self[sector] = super().__getitem__(sector), len(self)
        return following


def _check_short_sectors(data: bytes) -> None:
    """xlrd notices a circle among a large workbook's sectors, but not among a small one's."""
    container = CompDoc(data, logfile=io.StringIO())
    container.SSAT = _Chain(container.SSAT)
    for name in ("Workbook", "Book"):
        if container.locate_named_stream(name)[0]:
            return


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        # Given damaged bytes, xlrd raises whatever its code runs into. It does no I/O here.
        raise ValueError(str(error) or "it is damaged") from error
