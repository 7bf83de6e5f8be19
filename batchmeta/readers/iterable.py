"""Any iterable as a reader."""

from collections.abc import Iterable, Iterator, Sized
from itertools import islice
from typing import Generic, TypeVar

from batchmeta.exceptions import InputChanged

T = TypeVar("T")


class IterableReader(Generic[T]):
    """Resumes by count, so the iterable must give the same items in the same order each time."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items = items
        self._count = 0
        self.reopens = not isinstance(items, Iterator)

    def read(self, position: int | None) -> Iterator[T]:
        self._count = position or 0
        return self._remaining()

    def position(self) -> int:
        return self._count

    def progress(self) -> float | None:
        size = len(self._items) if isinstance(self._items, Sized) else 0
        return self._count / size if size else None

    def _remaining(self) -> Iterator[T]:
        items = iter(self._items)
        passed = sum(1 for _ in islice(items, self._count))
        if passed < self._count:
            raise InputChanged(
                f"The iterable has {passed} items, but {self._count} are already committed."
            )
        for item in items:
            self._count += 1
            yield item
