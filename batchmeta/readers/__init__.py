"""Streaming, restartable sources of items."""

from collections.abc import Iterable
from typing import TypeVar

from batchmeta.readers.base import Position, Reader
from batchmeta.readers.iterable import IterableReader

__all__ = ["Position", "Reader"]

T = TypeVar("T")


def as_reader(source: Reader[T] | Iterable[T]) -> Reader[T]:
    """Return the reader for whatever was given to `run.chunks`."""
    if isinstance(source, Reader):
        return source
    return IterableReader(source)
