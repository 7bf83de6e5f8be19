"""`CsvReader`."""

import csv
from dataclasses import replace
from typing import Any

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import Block, Position
from batchmeta.readers.file import FileLike
from batchmeta.readers.lines import MAX_RECORD_SIZE, Lines, TextReader
from batchmeta.readers.stream import Records
from batchmeta.tables.cells import CELL_BYTES
from batchmeta.tables.csv.dialect import Dialect
from batchmeta.tables.csv.layout import find_layout
from batchmeta.tables.header import Columns, Header, HeaderRule
from batchmeta.tables.spreadsheet import DELIMITERS
from batchmeta.utils.fast_paths import fast_path_for


class CsvReader(TextReader[dict[str, Any]]):
    """Reads delimited text as dicts of text, keyed by the headings in lower case.

    `columns` names the columns to read, in the spelling that the keys are to have, or maps
    headings to keys. The delimiter and the header's line are found unless given. The apostrophe
    that `CsvWriter` puts before a formula is removed, unless `unescape_formulas` is False.
    """

    name_of_utf8 = "CSV UTF-8"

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
        unescape_formulas: bool = True,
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
        self._dialect: Dialect | None = None

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the rows after `position`, once the text before it is found to be unchanged."""
        # The parser's own limit is one for the whole process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), self.max_record_size))
        with self.open_lines() as lines:
            self._dialect = None
            self._dialect = dialect = self._pass_header(lines)
            if position is not None:
                lines.resume(position)
            parser = dialect.parse(lines)
            while True:
                lines.record.clear()
                line = lines.number + 1
                item: dict[str, Any] | ReadError
                try:
                    if (cells := next(parser, None)) is None:
                        return
                    if (row := dialect.row(cells, lines.record)) is None:
                        lines.count_blank()
                        continue
                    item = row
                except UnicodeError:
                    raise
                except csv.Error as error:
                    item = self._bad_quotes(lines, line, error)
                except ValueError as error:
                    item = self._bad_record(lines, line, str(error))
                self.line = line
                yield item, lines.position()

    @property
    def header(self) -> Header | None:
        """The file's header, once it has been opened."""
        return self._dialect.header if self._dialect else None

    @property
    def expects_point(self) -> bool:
        """Whether commas separate the cells, which they do not where decimal commas are usual."""
        dialect = self._dialect
        return bool(dialect and dialect.delimiter == "," and dialect.header.headings[1:])

    @property
    def table_options(self) -> dict[str, Any]:
        return {"encoding": self.encoding, "delimiter": self.delimiter} | self._rule.table_options

    def position_basis(self) -> dict[str, Any]:
        """Return what decides which lines are records."""
        if (dialect := self._dialect) is None:
            return {"kind": "a CSV file"}
        return {"kind": "a CSV file", "header line": dialect.header.line}

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more items as columns, unless a bad or blank record is near."""
        if not (self._records and (lines := self._lines)):
            return None
        assert self._dialect
        ahead = lines.buffered(count)
        if not (found := self._dialect.columns(ahead, self.max_record_size)):
            return None
        items, starts = found
        first, numbers = lines.number + 1, None
        if starts[-1] > len(items):
            numbers = [*map(first.__add__, starts[:-1])]
        try:
            length = lines.advance(starts[-1])
        except UnicodeError:
            return None  # Reading one record at a time names the line that has the bad byte.
        self.line, self._position = first + starts[-2], lines.position()
        return Block(items, length + CELL_BYTES * len(items.keys) * len(items), numbers)

    def _pass_header(self, lines: Lines) -> Dialect:
        sample = lines.peek(self._rule.sample_size)
        if sample:
            self._check_first_line(lines, sample[0])
        try:
            rule = self._rule.addressed_to(self.audience, self.hints.fields)
            delimiters = self.delimiter or DELIMITERS
            delimiter, header = find_layout(
                sample, rule, delimiters, self.quotechar, self.unescape_formulas
            )
        except InputError:
            # Text that is undecodable or too long explains a missing header best.
            for _ in sample:
                lines.record.clear()
                next(lines)
            raise
        dialect = Dialect(header, delimiter, self.quotechar, self.strip, self.unescape_formulas)
        for _ in range(header.line - 1):
            next(lines)
            lines.record.clear()
        if header.line:
            try:
                next(dialect.parse(lines))
            except csv.Error as error:
                raise InputError(str(self._bad_quotes(lines, header.line, error))) from error
            # Some programs quote every cell, those of blank rows too.
            dialect = replace(
                dialect, marks_empty_rows=not dialect.has_needless_quotes(lines.record)
            )
        return dialect

    def _check_first_line(self, lines: Lines, first: str) -> None:
        if first.startswith("PK\x03\x04"):
            remedy = self.audience.advice(
                "Try XlsxReader.", "If it is a workbook, give it the extension .xlsx."
            )
            raise InputError(f"{self.source} is a workbook or a zip archive. {remedy}")
        lines.encode(first, 1)
        if "\0" in first:
            where = f"{self.source}, line 1, column {first.index(chr(0)) + 1}"
            raise InputError(f"{where}: found NUL. {self.encoding_advice()}")

    def _bad_quotes(self, lines: Lines, line: int, error: csv.Error) -> ReadError:
        reason = f"a quote is misplaced or not closed ({error}); correct it"
        reason += self.audience.advice(", or set quotechar=", "")
        if len(lines.record) > 1:
            # It may have swallowed good records, so there is no telling where to go on.
            raise InputError(f"{self.source}, lines {line} to {lines.number}: {reason}.") from error
        return self._bad_record(lines, line, reason)

    def _bad_record(self, lines: Lines, line: int, reason: str) -> ReadError:
        raw = "".join(lines.record).rstrip("\r\n")
        # While the header is read, there is no dialect yet.
        rows = [self._dialect.partial_row(lines.record)] if self._dialect else None
        return ReadError(f"{self.source}, line {line}: {reason}.", item=raw, rows=rows)
