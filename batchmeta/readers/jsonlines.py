"""`JsonLinesReader`."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import Position
from batchmeta.readers.file import FileLike
from batchmeta.readers.lines import MAX_RECORD_SIZE, TextReader
from batchmeta.readers.stream import Records

EXPECTED = "expected one JSON object on each line"
CHECK_PUNCTUATION = "Check the double quotes, commas and brackets there"
NUMBER_TOO_LARGE = "a number is too large to be read. Put it in double quotes"
WRITE_AN_OBJECT = 'Write it as names and values, such as {"name": "Ann"}'
ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
FIRST_LINES = 5


class JsonLinesReader(TextReader[dict[str, Any]]):
    """Reads one JSON object from each line. `parse_float=Decimal` keeps every digit."""

    expects_point = True

    def __init__(
        self,
        file: FileLike,
        *,
        encoding: str = "utf-8",
        parse_float: Callable[[str], Any] = float,
        max_record_size: int = MAX_RECORD_SIZE,
    ) -> None:
        super().__init__(file, encoding, max_record_size)
        self._decoder = json.JSONDecoder(parse_float=parse_float, parse_constant=_refuse_constant)

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the object on each line after `position`. Blank lines are passed over."""
        with self.open_lines() as lines:
            if position is not None:
                lines.resume(position)
            elif ARRAY_OF_OBJECTS.match("".join(lines.buffered(FIRST_LINES))):
                # As bad lines, they could be skipped, and the array's last object read alone.
                raise InputError(
                    f"{self.source} is one JSON array, not one object on each line. Give it the "
                    f"extension .json{self.audience.advice(', and read it as a Table', '')}."
                )
            for text in lines:
                if text.isspace():
                    lines.count_blank()
                else:
                    self.line = lines.number
                    yield self._parse(text.rstrip("\r\n")), lines.position()
                lines.record.clear()

    @property
    def table_options(self) -> dict[str, Any]:
        return {"encoding": self.encoding}

    def position_basis(self) -> dict[str, Any]:
        """Return the kind alone: no option changes what a position means."""
        return {"kind": "a JSON Lines file"}

    def _parse(self, text: str) -> dict[str, Any] | ReadError:
        try:
            item = self._decoder.decode(text)
        except json.JSONDecodeError as error:
            problem = f", column {error.colno}: {EXPECTED}, but {_mistake(text[error.pos :])}"
        except _NotANumber as error:
            problem = f": {error} is not a JSON number. Write a number, or null for no value"
        except (ValueError, ArithmeticError):
            problem = f": {NUMBER_TOO_LARGE}"
        except RecursionError:
            problem = ": it has too many brackets inside one another. Remove some"
        else:
            if isinstance(item, dict):
                return item
            problem = f": {EXPECTED}, but found another kind of value. {WRITE_AN_OBJECT}"
        return ReadError(f"{self.source}, line {self.line}{problem}.", item=text)


class JsonLinesTableReader(JsonLinesReader):
    """Reads a `Table`, whose `columns` choose and rename the keys of each object."""

    def __init__(self, file: FileLike, *, encoding: str, columns: Mapping[str, str] | None) -> None:
        super().__init__(file, encoding=encoding)
        self._columns = columns

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        for item, after in super().records(position):
            if self._columns and not isinstance(item, ReadError):
                item = chosen(item, self._columns)
            yield item, after


def chosen(item: dict[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """Return those of an object's values that `columns` names, under their new keys."""
    return {key: item[name] for name, key in columns.items() if name in item}


def _mistake(unread: str) -> str:
    if not unread:
        return "the line ends too soon. Complete the object, and keep it on one line"
    return f"“{unread[:20]}” cannot be read. {CHECK_PUNCTUATION}"


class _NotANumber(ValueError):
    """`NaN` or `Infinity`, which Python's parser accepts although JSON has neither."""


def _refuse_constant(name: str) -> NoReturn:
    raise _NotANumber(name)
