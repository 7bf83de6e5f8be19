"""`JsonArrayReader`."""

import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

from batchmeta.exceptions import InputChanged, InputError, ReadError
from batchmeta.readers.base import Position, foreign_position
from batchmeta.readers.file import FileLike
from batchmeta.readers.jsonlines import chosen
from batchmeta.readers.lines import MAX_RECORD_SIZE, TextReader
from batchmeta.readers.stream import Records
from batchmeta.utils.extras import missing_library

KIND = "a JSON array"
MAX_DEPTH = 100
NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonArrayReader(TextReader[dict[str, Any]]):
    """Reads the objects of one JSON array as a stream. An object's `line` is its number."""

    expects_point = True

    def __init__(self, file: FileLike, *, encoding: str, columns: Mapping[str, str] | None) -> None:
        super().__init__(file, encoding, MAX_RECORD_SIZE)
        self._columns = columns

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the objects after `position`, once those before it are found to be unchanged."""
        match position or (0, 0):
            case [int(committed), int(expected)]:
                pass
            case _:
                raise foreign_position(KIND)
        count = checksum = 0
        with self.open_text() as text:
            for value in self._values(text):
                if count == committed and checksum != expected:
                    break
                count, checksum = count + 1, zlib.crc32(ascii(value).encode(), checksum)
                if count > committed:
                    self.line = count
                    yield self._item(value), (count, checksum)
        if count <= committed and (count, checksum) != (committed, expected):
            raise InputChanged(
                f"{self.file} has changed at or before object {committed}, up to which it is "
                "already committed. Restore that to resume, or start a new instance."
            )

    def position_basis(self) -> dict[str, Any]:
        """Return the kind alone: no option changes what a position means."""
        return {"kind": KIND}

    def _item(self, value: Any) -> dict[str, Any] | ReadError:
        if not isinstance(value, dict):
            problem = "expected an object, found another kind of value"
            return ReadError(f"{self.source}, item {self.line}: {problem}.", item=value)
        return chosen(value, self._columns) if self._columns else value

    def _values(self, text: IO[str]) -> Iterator[Any]:
        try:
            import ijson
        except ImportError as error:
            raise missing_library("read .json files", "ijson") from error
        source, builder, depth, count = _Source(text), ijson.ObjectBuilder(), 0, 0
        try:
            # Without `use_float`, an integer of some thousand digits crashes the process.
            events = ijson.basic_parse(source, use_float=True)
            if next(events)[0] != "start_array":
                raise InputError(
                    f"{self.source} does not begin with [. Save it as one JSON array of objects, "
                    "or give it the extension .jsonl if it has one object on each line."
                )
            for event, value in events:
                if (depth := depth + NESTING.get(event, 0)) > MAX_DEPTH:
                    raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
                if depth >= 0:
                    builder.event(event, value)
                if depth == 0:
                    yield builder.value
                    builder, source.pending, count = ijson.ObjectBuilder(), 0, count + 1
        except UnicodeError:
            raise
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")[:200]
            raise InputError(f"{self.source}, item {count + 1}: {reason}. Correct it.") from error


class _Source:
    """Gives the parser UTF-8, and stops an item that would fill the memory."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.pending = 0
        """How many characters have been read since the last item ended."""

    def read(self, size: int) -> bytes:
        if self.pending > MAX_RECORD_SIZE:
            raise ValueError(f"it is longer than {MAX_RECORD_SIZE:,} characters")
        text = self._text.read(size // 4)
        self.pending += len(text)
        return text.encode()
