"""The base of the readers here, which keeps a source open across bad records."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

from batchmeta.exceptions import ReadError
from batchmeta.readers.base import Position, Reader

T = TypeVar("T")

Records: TypeAlias = Generator[tuple[T | ReadError, Position], None, None]


class StreamReader(ABC, Generic[T]):
    """A reader made of one generator, `records`."""

    _position: Position | None = None
    _records: Records[T] | None = None

    @abstractmethod
    def records(self, position: Position | None) -> Records[T]:
        """Yield each item after `position`, paired with the position after that item.

        A bad record is yielded as a `ReadError`, since raising it would end the generator.
        """

    def read(self, position: Position | None) -> Iterator[T]:
        """Return the items after `position`. The source stays open if it stands just there."""
        if self._records is None or position != self._position:
            self.close()
            self._position = position
            self._records = self.records(position)
        return self._items(self._records)

    def position(self) -> Position:
        """Return the place just after the last item or bad record."""
        return self._position

    def close(self) -> None:
        """Close the generator, and so whatever it has opened."""
        if self._records is not None:
            self._records.close()
            self._records = None

    def second_reader(self) -> "StreamReader[Any] | None":
        """Return another reader of the same files, if it reads files. Call it before reading."""
        return None

    def with_parameter(self, current: Any, other: Any) -> "StreamReader[Any] | None":
        """Return the reader that this would be if a job's file or table parameter were `other`.

        Return None if it does not read `current`, the parameter's value. Call it before reading.
        """
        return None

    def _items(self, records: Records[T]) -> Iterator[T]:
        while True:
            try:
                item, self._position = next(records)
            except BaseException as error:
                # The generator is spent, so the next `read` must open the source again.
                if self._records is records:
                    self._records = None
                if isinstance(error, StopIteration):
                    return
                raise
            if isinstance(item, ReadError):
                raise item
            yield item


def with_bad_records(reader: Reader[Any], position: Position | None) -> Iterator[Any]:
    """Yield a reader's items, and the `ReadError` of each bad record that it can pass."""
    while True:
        try:
            for item in reader.read(position):
                position = reader.position()
                yield item
        except ReadError as error:
            if reader.position() == position:
                raise
            position = reader.position()
            yield error
        else:
            return
