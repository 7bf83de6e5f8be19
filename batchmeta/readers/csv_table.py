"""How the lines of a CSV file become items: one at a time, or many at once as columns."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from batchmeta.readers.base import Block
from batchmeta.readers.csv_layout import parse
from batchmeta.readers.header import Header
from batchmeta.utils.item_columns import ItemColumns
from batchmeta.utils.skip_export import TYPES, is_skip_export, restore_types
from batchmeta.utils.spreadsheet import DELIMITERS, TableRow, unescape_formula

if TYPE_CHECKING:
    from _csv import Reader as Parser

CELL_BYTES = 100  # Of memory, besides its text.


@dataclass(frozen=True)
class CsvTable:
    """The header and the dialect of one file."""

    header: Header
    delimiter: str
    quotechar: str | None
    strip: bool
    unescape: bool
    marks_empty_rows: bool = False
    """Whether quotes tell a record of empty values from a blank row, as `CsvWriter`'s do."""

    def parse(self, lines: Iterable[str]) -> "Parser":
        """Split lines into the cells of each record."""
        return parse(iter(lines), self.delimiter, self.quotechar, self.strip)

    def row(self, cells: list[str], record: list[str]) -> dict[str, Any] | None:
        """Return a record's item, or None if it is blank. Raise ValueError if it does not fit."""
        if not (any(map(str.strip, cells)) or self._is_marked_as_row(cells, record)):
            return None
        row = self.header.row(self._texts(cells))
        return restore_types(row) if self._has_types else row

    def block(self, lines: list[str], first_line: int, limit: int) -> tuple[Block, int] | None:
        """Return what `row` gives for the whole records in `lines`, and how many lines they take.

        Return None if any is blank, does not fit the header, or is longer than `limit`.
        """
        records, starts = self._records(lines)
        if self._has_types or not (records and (cells := self.header.columns(records))):
            return None
        length = len("".join(lines))
        if length > limit and any(len("".join(lines[a:b])) > limit for a, b in pairwise(starts)):
            return None
        columns = list(map(self._texts, cells.values()))
        has_full_column = any(all(map(str.strip, column)) for column in columns)
        if not (has_full_column or all(map(str.strip, map("".join, records)))):
            return None
        items = ItemColumns(tuple(cells), columns, TableRow, is_text=True)
        size = length + CELL_BYTES * len(columns) * len(records)
        return Block(items, size, [*map(first_line.__add__, starts[:-1])]), starts[-1]

    def has_needless_quotes(self, header_record: list[str]) -> bool:
        """Whether the first heading is quoted though nothing in it calls for that."""
        special = set(self.header.headings[0]) & {*DELIMITERS, self.delimiter, self.quotechar, "\n"}
        return header_record[0][0] == self.quotechar and not special

    def _records(self, lines: list[str]) -> tuple[list[list[str]], Sequence[int]]:
        """Parse up to any error. Return the records, and the index of each one's first line.

        One more index follows, for the line after the last record.
        """
        with suppress(csv.Error):
            if len(records := list(self.parse(lines))) == len(lines):
                return records, range(len(lines) + 1)
        records, starts, parser = [], [0], self.parse(lines)
        with suppress(csv.Error):
            for cells in parser:
                records.append(cells)
                starts.append(parser.line_num)
        return records, starts

    def _texts(self, cells: Sequence[str]) -> Sequence[str]:
        cells = [*map(str.strip, cells)] if self.strip else cells
        return [*map(unescape_formula, cells)] if self.unescape else cells

    def _is_marked_as_row(self, cells: list[str], record: list[str]) -> bool:
        fits = len(cells) == len(self.header.headings)
        text = "".join(record).rstrip("\r\n")
        return self.marks_empty_rows and fits and text[:1] == text[-1:] == self.quotechar

    @cached_property
    def _has_types(self) -> bool:
        return TYPES in self.header.headings and is_skip_export(self.header.headings)
