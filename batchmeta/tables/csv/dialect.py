"""How the lines of a CSV file become items: one at a time, or many at once as columns."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

from batchmeta.tables.csv.layout import parse
from batchmeta.tables.header import Header
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.skip_export import TYPES, is_skip_export, restore_types
from batchmeta.tables.spreadsheet import DELIMITERS, TableRow, unescape_formulas

if TYPE_CHECKING:
    from _csv import Reader as Parser

SPACES = " \t\v\f\x1c\x1d\x1e\x1f"  # What `strip` removes in ASCII, besides line breaks.

Parsed: TypeAlias = tuple[list[list[str]], Sequence[int]]
"""The cells of each column, and the index of each record's first line and of the line after."""


@dataclass(frozen=True)
class Dialect:
    """How one file's lines are split into cells, and the header that names those."""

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

    def partial_row(self, record: list[str]) -> TableRow:
        """Return as much of a bad record as fits the header, for somebody to correct."""
        try:
            cells = next(self.parse(record))
        except csv.Error:
            cells = "".join(record).rstrip("\r\n").split(self.delimiter)
        return self.header.partial_row(self._texts(cells))

    def columns(self, lines: list[str], limit: int) -> tuple[ItemColumns, Sequence[int]] | None:
        """Return what `row` gives for the whole records in `lines`, and where each one starts.

        The starts are indexes into `lines`, and end with that of the first line that is left.
        Return None if any is blank, does not fit the header, or is longer than `limit`.
        """
        text = "".join(lines)
        if self._has_types or not (found := self._parse_all(lines)):
            return None
        cells, starts = found
        if len(text) > limit and any(len("".join(lines[a:b])) > limit for a, b in pairwise(starts)):
            return None
        if not (named := self.header.columns(cells)) or _has_blank_record(cells):
            return None
        columns = list(named.values())
        if self.unescape and "'" in text:
            columns = list(map(self._texts, columns))
        elif self.strip and (not text.isascii() or any(map(text.__contains__, self._to_remove))):
            columns = [[*map(str.strip, column)] for column in columns]
        return ItemColumns(tuple(named), columns, TableRow, is_text=True), starts

    def has_needless_quotes(self, header_record: list[str]) -> bool:
        """Whether the first heading is quoted though nothing in it calls for that."""
        special = set(self.header.headings[0]) & {*DELIMITERS, self.delimiter, self.quotechar, "\n"}
        return header_record[0][0] == self.quotechar and not special

    def _parse_all(self, lines: list[str]) -> Parsed | None:
        """Parse up to an error, or a record with another number of cells than the first."""
        cells: list[str] = []
        starts, width, parser = [0], 0, self.parse(lines)
        with suppress(csv.Error):
            for record in parser:
                width = width or len(record)
                if not record or len(record) != width:
                    break
                cells += record
                starts.append(parser.line_num)
        return ([cells[start::width] for start in range(width)], starts) if cells else None

    def _texts(self, cells: Sequence[str]) -> Sequence[str]:
        # In this order, since a space at the end can be why a cell was escaped.
        cells = unescape_formulas(cells) if self.unescape else cells
        return [*map(str.strip, cells)] if self.strip else cells

    def _is_marked_as_row(self, cells: list[str], record: list[str]) -> bool:
        fits = len(cells) == len(self.header.headings)
        text = "".join(record).rstrip("\r\n")
        return self.marks_empty_rows and fits and text[:1] == text[-1:] == self.quotechar

    @cached_property
    def _to_remove(self) -> set[str]:
        """ASCII text with none of these has nothing to strip. Quotes may hold a line break."""
        return ({*SPACES} - {self.delimiter}) | {*(self.quotechar or "")}

    @cached_property
    def _has_types(self) -> bool:
        return TYPES in self.header.headings and is_skip_export(self.header.headings)


def _has_blank_record(cells: list[list[str]]) -> bool:
    if any(all(map(str.strip, column)) for column in cells):
        return False
    return not all(map(str.strip, map("".join, zip(*cells, strict=True))))
