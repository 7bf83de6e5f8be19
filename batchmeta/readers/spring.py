"""Where in a file Spring Batch's `FlatFileItemReader` stands after a number of reads."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from batchmeta.exceptions import ReadError
from batchmeta.readers.base import Position
from batchmeta.readers.csv import CsvReader
from batchmeta.readers.file import open_file
from batchmeta.readers.lines import Lines
from batchmeta.readers.table import TableReader

DECLARE = "Say how Java read it, as in reader=SpringFlatFile(CsvReader(file), lines_to_skip=1)."


class Unclear(Exception):
    """Java's count of reads does not lead to one certain place in the file."""


@dataclass(frozen=True)
class Place:
    """Where in the file Java stopped."""

    position: Position
    records: int
    """Those before the position, as Java counts them. Fewer than asked for if the file ends."""
    blank_lines: int


class SpringFlatFile:
    """A `CsvReader`, with the settings of the `FlatFileItemReader` that it succeeds.

    History does not hold them. They are used only to take over a step that Java left unfinished.
    `multiline` stands for `DefaultRecordSeparatorPolicy`.
    """

    def __init__(
        self,
        reader: CsvReader,
        *,
        lines_to_skip: int,
        comments: str | Iterable[str] = "#",
        multiline: bool = False,
    ) -> None:
        if not isinstance(reader, CsvReader):
            raise TypeError(f"SpringFlatFile takes a CsvReader, not {reader!r}.")
        self._reader = reader
        self._lines_to_skip = lines_to_skip
        self._comments = (comments,) if isinstance(comments, str) else tuple(comments)
        self._multiline = multiline

    @classmethod
    def inferred(cls, reader: CsvReader, count: int) -> "SpringFlatFile":
        """Work out Java's settings, if the file is so plain that they cannot matter."""
        first = following = 0
        for item, start, end in islice(_spans(reader), count):
            if isinstance(item, ReadError) or start != end or following not in (0, start):
                line = following or start
                raise Unclear(f"line {line} of {reader.source} is not one whole record. {DECLARE}")
            first, following = first or start, end + 1
        with reader.open_lines() as lines:
            for line_text in islice(lines, max(following - 1, 0)):
                lines.record.clear()
                if line_text.startswith("#"):
                    where = f"line {lines.number} of {reader.source}"
                    raise Unclear(f"{where} may have been a comment. {DECLARE}")
        if not first:
            raise Unclear(f"{reader.source} has no records. Restore the file that Java read.")
        return cls(reader, lines_to_skip=first - 1)

    def read(self, position: Position | None) -> Iterator[dict[str, Any]]:
        """Read as the wrapped `CsvReader` does."""
        return self._reader.read(position)

    def position(self) -> Position:
        """Return the wrapped reader's position."""
        return self._reader.position()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)

    def place_after(self, count: int) -> Place:
        """Return the place after so many of Java's reads, or raise `Unclear`."""
        records = blank_lines = 0
        with self._reader.open_lines() as lines:
            start = self._lines_to_skip
            for record in islice(self._java_records(lines), start, start + count):
                records += 1
                blank_lines += record.isspace()
            position, last_line = lines.position(), lines.number
        for _, start, end in _spans(self._reader):
            if start > last_line:
                break
            if end > last_line:
                raise Unclear(
                    f"Java stopped at line {last_line} of {self._reader.source}, inside the "
                    f"record that begins on line {start}. Check multiline= and lines_to_skip=."
                )
        return Place(position, records, blank_lines)

    def _java_records(self, lines: Lines) -> Iterator[str]:
        # Java keeps a byte order mark, so no prefix matches the line that has one.
        with open_file(self._reader.file) as file:
            marked = file.read(3) == codecs.BOM_UTF8
        for record in lines:
            if not record.startswith(self._comments) or (marked and lines.number == 1):
                while self._multiline and _continues(record) and (more := next(lines, "")):
                    record += more
                yield record
            lines.record.clear()


def place_after(reader: object, count: int, *, all_written: bool) -> Place:
    """Return where a step's reader stands after so many of Java's reads, or raise `Unclear`.

    `all_written` says that Java skipped and filtered none of them.
    """
    if isinstance(reader, TableReader):
        reader = reader.rows
    if isinstance(reader, CsvReader):
        if not all_written:
            raise Unclear(f"Java skipped or filtered records, and one may be a header. {DECLARE}")
        reader = SpringFlatFile.inferred(reader, count)
    if not isinstance(reader, SpringFlatFile):
        raise Unclear("only a step that reads with a CsvReader can take it over.")
    return reader.place_after(count)


def _continues(record: str) -> bool:
    return record.count('"') % 2 == 1 or record.rstrip().endswith("\\")


def _spans(reader: CsvReader) -> Iterator[tuple[object, int, int]]:
    """Yield each of the reader's own records, with its first and last line."""
    with closing(reader.records(None)) as records:
        for item, (_, last_line, _) in records:
            yield item, reader.line or 0, last_line
