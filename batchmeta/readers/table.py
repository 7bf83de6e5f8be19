"""`TableReader`: reads a `Table` with its format's reader, and keeps its footer back."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, NamedTuple, Self

from django.utils.module_loading import import_string

from batchmeta.exceptions import InputError, ReadError
from batchmeta.files import File
from batchmeta.readers.base import Block, Position, reads_blocks
from batchmeta.readers.file import FileReader, Hints
from batchmeta.readers.stream import Records, with_bad_records
from batchmeta.tables.cells import CELL_BYTES, cell_text
from batchmeta.tables.formats import FORMATS, format_of
from batchmeta.tables.item_columns import join
from batchmeta.tables.table import Table
from batchmeta.tables.totals import LastRow, Row, has_subtotal, is_subtotal
from batchmeta.utils.fast_paths import fast_path_for

LAST_ROWS = 5
"""How many rows from the end totals are looked for. Tax and notes may follow them."""
COMPARED_ROWS = 12


class Record(NamedTuple):
    """An item or a bad record, and the position after it."""

    item: Any
    line: int | None
    position: Position

    @property
    def row(self) -> Row:
        """Its cells, as far as they can be read."""
        return _cells(self.item)


class TableReader(FileReader[dict[str, Any]]):
    """Stays some records behind the reader of the file's format, whose positions it gives.

    So it knows the last rows before it hands them out. It leaves out the table's `footer_rows` or,
    if that is not set, fails before a row that looks like totals.
    """

    table: Table
    _unread: Generator[Record, None, None]

    def __init__(self, table: Table, hints: Hints | None = None) -> None:
        super().__init__(table.file)
        self.table = table
        self.footer: list[Record] = []
        """The records that were left out or are in doubt, once the end has been reached."""
        self.rows = format_reader(table)
        self.expect(hints or Hints())
        self._kept = LAST_ROWS if table.footer_rows is None else table.footer_rows
        self._refuses_subtotals = table.footer_rows != 0

    def expect(self, hints: Hints) -> None:
        """Take what the step's writers know. Call it before reading."""
        self.rows.hints = replace(hints, null_values=hints.null_values | {*self.table.null_values})

    @property
    def notices(self) -> list[str]:
        """What the file's author should know about the rows that have been read."""
        return self.rows.notices

    @property
    def expects_point(self) -> bool:
        return self.rows.expects_point

    @property
    def unit(self) -> str:
        return self.rows.unit

    @property
    def quotechar(self) -> str | None:
        """That of the format's reader. Of a format without quotes, it is an `AttributeError`."""
        return self.rows.quotechar  # type: ignore[attr-defined,no-any-return]

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the records after `position`, up to the footer."""
        self._ahead = deque[Record]()
        self._recent = deque[Row](maxlen=COMPARED_ROWS)
        self._is_resumed, self._has_ended = position is not None, False
        self._in_blocks, self._is_end_ordinary = reads_blocks(self.rows), False
        self._error: Exception | None = None
        self._unread = self._read(position)
        try:
            while self._read_ahead(self._kept + 1):
                yield self._take()
            count = self._footer_size()
            self.footer = [self._ahead.pop() for _ in range(count)][::-1]
            while self._ahead:
                yield self._take()
            if self.footer and self.table.footer_rows is None:
                raise self._totals_error()
            if self._error:
                raise self._error
        finally:
            self._unread.close()

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out the records that were kept back, and a block that is not part of the footer."""
        if not (self._records and self._in_blocks) or self._has_ended:
            return None
        first = [*self._ahead]
        if count <= len(first) or any(isinstance(record.item, ReadError) for record in first):
            return None
        try:
            return self._block_after(first, count - len(first))
        except BaseException:
            # The records are spent, so the next `read` must open the file again.
            self.close()
            raise

    @property
    def table_options(self) -> dict[str, Any]:
        return self.table.options

    def position_basis(self) -> dict[str, Any]:
        """Return that of the format's reader. The footer does not change what a position means."""
        return self.rows.position_basis()

    def progress(self) -> float | None:
        """Return the share of the file that has been read."""
        return self.rows.progress()

    def for_file(self, file: File) -> Self:
        return type(self)(replace(self.table, file=file), self.rows.hints)

    def with_parameter(self, current: Any, other: Any) -> FileReader[Any] | None:
        if self.table == current:
            return type(self)(Table.of(other), self.rows.hints)
        return super().with_parameter(current, other)

    def _read(self, position: Position | None) -> Generator[Record, None, None]:
        with closing(self.rows) as rows:
            for item in with_bad_records(rows, position):
                if self._refuses_subtotals and isinstance(item, Mapping) and is_subtotal(item):
                    item = self._subtotal_error(item, rows.line)
                yield Record(item, rows.line, rows.position())

    def _read_ahead(self, count: int) -> bool:
        """Return whether there are so many records. An error waits until it is their turn."""
        try:
            while len(self._ahead) < count and not self._has_ended:
                self._ahead.append(next(self._unread))
        except StopIteration:
            self._has_ended = True
        except Exception as error:
            self._has_ended, self._error = True, error
        return not self._has_ended

    def _take(self) -> tuple[Any, Position]:
        item, self.line, position = self._ahead.popleft()
        self._recent.append({**_cells(item)})  # The job may change the item.
        return item, position

    def _block_after(self, first: list[Record], count: int) -> Block | None:
        start = self.rows.position()
        if not (block := self.rows.read_block(count)):  # type: ignore[attr-defined]
            return None
        line, end = self.rows.line or 0, self.rows.position()
        items = join([[record.item for record in first], block.items]) if first else block.items
        self._ahead.clear()
        if self._refuses_subtotals and has_subtotal(block.items):
            self._read_singly(first, start)
            return None
        if not self._read_ahead(self._kept):
            last = [*items[-COMPARED_ROWS - LAST_ROWS :], *(each.row for each in self._ahead)]
            if self.table.footer_rows or self._error or self._suspects(last, line):
                self._read_singly(first, start)
                return None
            self._is_end_ordinary = True
        self._recent.extend(items[-COMPARED_ROWS:])
        self.line, self._position = line, end
        lines = block.lines or range(line - len(block.items) + 1, line + 1)
        size = block.size + sum(map(_size, first))
        return Block(items, size, [*(record.line or 0 for record in first), *lines])

    def _read_singly(self, kept: list[Record], start: Position) -> None:
        """Go back before a block, which has no position for each of its records."""
        self._ahead, self._unread = deque(kept), self._read(start)
        self._has_ended, self._in_blocks, self._error = False, False, None

    def _footer_size(self) -> int:
        if self.table.footer_rows is not None:
            return len(self._ahead)
        if self._is_end_ordinary or not self._ahead:
            return 0
        last, above = [*self._ahead], [*self._recent]
        if self._is_resumed and len(above) < COMPARED_ROWS:
            above = [*deque(self._rows_above(last[0]), COMPARED_ROWS)]
        for count, row in self._suspects([*above, *(r.row for r in last)], last[-1].line or 0):
            if count <= len(last) and row.is_totals(self._rows_above(last[-count])):
                return count
        return 0

    def _suspects(self, rows: Sequence[Row], row_count: int) -> list[tuple[int, LastRow]]:
        """Return the rows that may begin a footer, highest first, each with that footer's size."""
        found = []
        for count in range(min(LAST_ROWS, len(rows) - 1), 0, -1):
            above = rows[:-count][-COMPARED_ROWS:]
            first, *below = (LastRow(row, above) for row in rows[-count:])
            if all(row.stands_out for row in below) and first.may_be_totals(row_count):
                found.append((count, first))
        return found

    def _rows_above(self, record: Record) -> Iterator[Row]:
        with closing(self.second_reader()._read(None)) as records:
            yield from (r.row for r in takewhile(lambda r: r.line != record.line, records))

    def _subtotal_error(self, row: Row, line: int | None) -> ReadError:
        return ReadError(
            f"{self.source}, {self.unit} {line}: this row is a subtotal. If it is to be imported, "
            "set “Rows to leave out at the end” (footer_rows) to 0.",
            item=row,
            rows=[row],
        )

    def _totals_error(self) -> InputError:
        first, count = self.footer[0], len(self.footer)
        cells = (cell_text(cell) for cell in first.row.values() if cell not in (None, ""))
        return InputError(
            f"{self.source}, {self.unit} {first.line}: “{'; '.join(islice(cells, 6))[:100]}” looks "
            f"like a row of totals. Set “Rows to leave out at the end” (footer_rows) to {count}, "
            "or to 0 if it is to be imported."
        )


class _UnknownFormat(FileReader[dict[str, Any]]):
    """Fails when it is read, so that the error is its step's, as with any unreadable file."""

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        known = ", ".join(format.extensions[0] for format in FORMATS)
        raise InputError(
            f"{self.source} is not a kind of file that can be read. Save it as .xlsx or .csv, "
            f"or give it the right extension if it is one of {known}."
        )


def format_reader(table: Table, file: File | None = None) -> FileReader[dict[str, Any]]:
    """Return the reader of a table's format, or of a file inside it, with the table's options."""
    reader: FileReader[dict[str, Any]]
    file = file or table.file
    if format := format_of(Table(file)):
        options = {name: getattr(table, name) for name in format.options}
        reader = import_string(format.reader)(file, **options)
    else:
        reader = _UnknownFormat(file)
    reader.table = table
    return reader


def _cells(item: Any) -> Row:
    cells = (item.rows or [item.item])[0] if isinstance(item, ReadError) else item
    return cells if isinstance(cells, Mapping) else {}


def _size(record: Record) -> int:
    return sum(CELL_BYTES + (len(c) if isinstance(c, str) else 0) for c in record.item.values())
