"""`JsonArrayReader`."""

import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

from batchmeta.exceptions import InputChanged, InputError, ReadError
from batchmeta.readers.base import Position, count_and_checksum
from batchmeta.readers.file import FileLike
from batchmeta.readers.jsonlines import CHECK_PUNCTUATION, NUMBER_TOO_LARGE, WRITE_AN_OBJECT, chosen
from batchmeta.readers.lines import MAX_RECORD_SIZE, TextReader, undecoded
from batchmeta.readers.stream import Records
from batchmeta.utils.extras import missing_library

KIND = "a JSON array"
MAX_DEPTH = 100
NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonArrayReader(TextReader[dict[str, Any]]):
    """Reads the objects of one JSON array as a stream. An object's `line` is its number."""

    expects_point = True
    unit = "item"

    def __init__(self, file: FileLike, *, encoding: str, columns: Mapping[str, str] | None) -> None:
        super().__init__(file, encoding, MAX_RECORD_SIZE)
        self._columns = columns

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the objects after `position`, once those before it are found to be unchanged."""
        committed, expected = count_and_checksum(position, KIND)
        count = checksum = 0
        with self.open_text() as text:
            for value, repeated in self._values(text):
                if count == committed and checksum != expected:
                    break
                count, checksum = count + 1, zlib.crc32(ascii(value).encode(), checksum)
                if count > committed:
                    self.line = count
                    yield self._item(value, repeated), (count, checksum)
        if count <= committed and (count, checksum) != (committed, expected):
            raise InputChanged(
                f"{self.file} has changed at or before object {committed}, up to which it is "
                "already committed. Restore that to resume, or start a new instance."
            )

    @property
    def table_options(self) -> dict[str, Any]:
        return {"encoding": self.encoding}

    def position_basis(self) -> dict[str, Any]:
        """Return the kind alone: no option changes what a position means."""
        return {"kind": KIND}

    def _item(self, value: Any, repeated: str | None) -> dict[str, Any] | ReadError:
        if not isinstance(value, dict):
            problem = f"expected an object, found another kind of value. {WRITE_AN_OBJECT}"
        elif repeated is not None:
            problem = f"“{repeated[:50]}” occurs twice in one object. Remove or rename one"
        else:
            return chosen(value, self._columns) if self._columns else value
        return ReadError(f"{self.source}, item {self.line}: {problem}.", item=value)

    def _values(self, text: IO[str]) -> Iterator[tuple[Any, str | None]]:
        """Yield each item, and a key that one of its objects repeats, if any does."""
        try:
            import ijson
        except ImportError as error:
            raise missing_library("read .json files", "ijson") from error
        source, builder, depth, count = _Source(text), ijson.ObjectBuilder(), 0, 0
        keys: dict[int, set[str]] = {}  # Those of the object that is open at each depth.
        repeated = None
        try:
            # Without `use_float`, an integer of some thousand digits crashes the process.
            events = ijson.basic_parse(source, use_float=True)
            if next(events)[0] != "start_array":
                raise InputError(
                    f"{self.source} does not begin with [. Save it as one JSON array of objects, "
                    "or give it the extension .jsonl if it has one object on each line."
                )
            for event, value in events:
                if event == "map_key":
                    if value in keys[depth]:
                        repeated = value
                    keys[depth].add(value)
                elif event in NESTING:
                    if (depth := depth + NESTING[event]) > MAX_DEPTH:
                        raise _PastLimit(
                            f"its brackets are nested more than {MAX_DEPTH} deep. Remove some"
                        )
                    if event == "start_map":
                        keys[depth] = set()
                if depth >= 0:
                    builder.event(event, value)
                if depth == 0:
                    yield builder.value, repeated
                    repeated = None
                    builder, source.pending, count = ijson.ObjectBuilder(), 0, count + 1
        except UnicodeError as error:
            place = _place(count, depth, getattr(builder, "key", None))
            problem = (
                undecoded(error)
                if isinstance(error, UnicodeEncodeError)
                else "cannot decode the text"
            )
            raise InputError(
                f"{self.source}, {place}: {problem}. {self.encoding_advice()}"
            ) from error
        except _PastLimit as error:
            raise InputError(f"{self.source}, item {count + 1}: {error}.") from None
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            place = _place(count, depth, getattr(builder, "key", None))
            problem = _mistake(error, depth, is_at_end=source.is_at_end)
            raise InputError(f"{self.source}, {place}: {problem}.") from error


def _place(count: int, depth: int, key: str | None) -> str:
    """Say where the parser has stopped, after `count` whole items. It counts no lines."""
    if count and depth <= 0:
        return f"after item {count}"
    return f"item {count + 1}, near “{key[:50]}”" if key else f"item {count + 1}"


def _mistake(error: Exception, depth: int, *, is_at_end: bool) -> str:
    if depth < 0:
        return "more text follows the ] that ends the list. Put all the objects in one list"
    # The parser has one class for all errors, and quotes the file below its first line.
    if "overflow" in str(error).partition("\n")[0]:
        return NUMBER_TOO_LARGE
    if is_at_end:
        return "the file ends too soon. Use a complete copy, or add the missing quote or bracket"
    return f"this is not valid JSON. {CHECK_PUNCTUATION}"


class _PastLimit(ValueError):
    """An item is too long or too deep."""


class _Source:
    """Gives the parser UTF-8, and stops an item that would fill the memory."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.pending = 0
        """How many characters have been read since the last item ended."""
        self.is_at_end = False
        self._error: UnicodeEncodeError | None = None

    def read(self, size: int) -> bytes:
        if self._error:
            raise self._error
        if self.pending > MAX_RECORD_SIZE:
            raise _PastLimit(
                f"it is longer than {MAX_RECORD_SIZE:,} characters. Shorten it, or add the quote "
                "or bracket that should end it"
            )
        text = self._text.read(size // 4)
        self.pending += len(text)
        self.is_at_end = bool(size) and not text
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            # The parser first gets the text before a bad byte, so that it stops in the right item.
            self._error = error
            return text[: error.start].encode() or self.read(size)
