"""`CsvReader`."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import Block, Position
from batchmeta.readers.csv_layout import find_layout, parse
from batchmeta.readers.file import FileLike
from batchmeta.readers.header import Columns, Header, HeaderRule
from batchmeta.readers.lines import MAX_RECORD_SIZE, SET_ENCODING, Lines, TextReader
from batchmeta.readers.stream import Records
from batchmeta.utils.skip_export import TYPES, is_skip_export, restore_types
from batchmeta.utils.spreadsheet import DELIMITERS, unescape_formula

CELL_BYTES = 100  # Of memory, besides its text.


class CsvReader(TextReader[dict[str, Any]]):
    """Reads delimited text as dicts of text, keyed by the headings in lower case.

    `columns` names the columns to read, in the spelling that the keys are to have, or maps
    headings to keys. The delimiter and the header's line are found unless given.
    """

    def __init__(
        self,
        file: FileLike,
        *,
        encoding: str = "utf-8",
        delimiter: str | None = None,
        quotechar: str | None = '"',
        columns: Columns | None = None,
        header_line: int | None = None,
        strip: bool = True,
        unescape_formulas: bool | None = None,
        max_record_size: int = MAX_RECORD_SIZE,
    ) -> None:
        super().__init__(file, encoding, max_record_size)
        if delimiter is not None and len(delimiter) != 1:
            raise ValueError(f"delimiter= takes one character, not {delimiter!r}.")
        self.delimiter = delimiter
        self.quotechar = quotechar
        self.strip = strip
        self.unescape_formulas = unescape_formulas
        self._rule = HeaderRule(self.source, columns, header_line)
        self._table: _Table | None = None

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the rows after `position`, once the text before it is found to be unchanged."""
        # The parser's own limit is one for the whole process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), self.max_record_size))
        with self.open_lines() as lines:
            self._table = table = self._pass_header(lines)
            if position is not None:
                lines.resume(position)
            parser = table.parse(lines)
            while True:
                lines.record.clear()
                line = lines.number + 1
                item: dict[str, Any] | ReadError
                try:
                    if (cells := next(parser, None)) is None:
                        return
                    if not (rows := table.rows([cells]) or table.empty_row(cells, lines.record)):
                        lines.count_blank()
                        continue
                    [item] = rows
                except UnicodeError:
                    raise
                except csv.Error as error:
                    item = self._bad_quotes(lines, line, error)
                except ValueError as error:
                    item = self._bad_record(lines, line, str(error))
                self.line = line
                yield item, lines.position()

    def position_basis(self) -> dict[str, Any]:
        """Return what decides which lines are records."""
        if (table := self._table) is None:
            return {"kind": "a CSV file"}
        return {"kind": "a CSV file", "header line": table.header.line}

    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more items at once, at half the cost of each in turn.

        It takes only good records of one line each, and nothing if there is any other among them.
        """
        lines, table = self._lines, self._table
        if not (self._records and lines and table):
            return None
        try:
            with self._explaining(lines):
                block = lines.peek(count)
        except BaseException:
            self.close()
            raise
        with suppress(csv.Error, ValueError):
            if block and len(items := table.rows(table.parse(block))) == len(block):
                lines.advance(block)
                self.line, self._position = lines.number, lines.position()
                return Block(items, sum(map(len, block)) + CELL_BYTES * sum(map(len, items)))
        return None

    def _pass_header(self, lines: Lines) -> "_Table":
        sample = lines.peek(self._rule.sample_size)
        if sample:
            self._check_first_line(lines, sample[0])
        try:
            delimiters = self.delimiter or DELIMITERS
            delimiter, header = find_layout(sample, self._rule, delimiters, self.quotechar)
        except InputError:
            # Text that is undecodable or too long explains a missing header best.
            for _ in sample:
                lines.record.clear()
                next(lines)
            raise
        unescape = self.unescape_formulas
        if unescape is None:
            unescape = is_skip_export(header.headings)
        table = _Table(header, delimiter, self.quotechar, self.strip, unescape)
        for _ in range(header.line - 1):
            next(lines)
            lines.record.clear()
        if header.line:
            try:
                next(table.parse(lines))
            except csv.Error as error:
                raise InputError(str(self._bad_quotes(lines, header.line, error))) from error
            # Some programs quote every cell, those of blank rows too.
            table = replace(table, marks_empty_rows=not table.has_needless_quotes(lines.record))
        return table

    def _check_first_line(self, lines: Lines, first: str) -> None:
        if first.startswith("PK\x03\x04"):
            raise InputError(f"{self.source} is a workbook or a zip archive. Try XlsxReader.")
        lines.encode(first, 1)
        if "\0" in first:
            column = first.index("\0") + 1
            raise InputError(f"{self.source}, line 1, column {column}: found NUL. {SET_ENCODING}")

    def _bad_quotes(self, lines: Lines, line: int, error: csv.Error) -> ReadError:
        reason = f"a quote is misplaced or not closed ({error}); correct it, or set quotechar="
        if len(lines.record) > 1:
            # It may have swallowed good records, so there is no telling where to go on.
            raise InputError(f"{self.source}, lines {line} to {lines.number}: {reason}.") from error
        return self._bad_record(lines, line, reason)

    def _bad_record(self, lines: Lines, line: int, reason: str) -> ReadError:
        raw = "".join(lines.record).rstrip("\r\n")
        return ReadError(f"{self.source}, line {line}: {reason}.", item=raw)


@dataclass(frozen=True)
class _Table:
    """How the lines of one file become rows."""

    header: Header
    delimiter: str
    quotechar: str | None
    strip: bool
    unescape: bool
    marks_empty_rows: bool = False
    """Whether quotes tell a record of empty values from a blank row, as `CsvWriter`'s do."""

    def parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Split lines into the cells of each record."""
        return parse(iter(lines), self.delimiter, self.quotechar, self.strip)

    def rows(self, records: Iterable[list[str]]) -> list[dict[str, Any]]:
        """Leave out the blank records. Raise ValueError if one does not fit the header."""
        if self.strip:
            filled = [*filter(any, map(tuple, map(map, repeat(str.strip), records)))]
        else:
            filled = [tuple(cells) for cells in records if any(map(str.strip, cells))]
        if self.unescape:
            filled = [tuple(map(unescape_formula, cells)) for cells in filled]
        rows: list[Any] = self.header.rows(filled)
        if TYPES in self.header.headings and is_skip_export(self.header.headings):
            return list(map(restore_types, rows))
        return rows

    def empty_row(self, cells: list[str], record: list[str]) -> list[dict[str, Any]]:
        """Return the row of a record whose cells are blank, if it is marked as a row."""
        fits = len(cells) == len(self.header.headings)
        text = "".join(record).rstrip("\r\n")
        if not (self.marks_empty_rows and fits and text[:1] == text[-1:] == self.quotechar):
            return []
        cells = [""] * len(cells) if self.strip else cells
        return [self.header.row([*map(unescape_formula, cells)] if self.unescape else cells)]

    def has_needless_quotes(self, header_record: list[str]) -> bool:
        """Whether the first heading is quoted though nothing in it calls for that."""
        special = set(self.header.headings[0]) & {*DELIMITERS, self.delimiter, self.quotechar, "\n"}
        return header_record[0][0] == self.quotechar and not special
