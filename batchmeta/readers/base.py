"""What the engine asks of a reader."""

from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

T_co = TypeVar("T_co", covariant=True)

Position: TypeAlias = Any
"""Any value that a context can store."""


@runtime_checkable
class Reader(Protocol[T_co]):
    """A source of items that can be resumed. It opens nothing until `read` is called.

    After an error the engine calls `read` again, and never goes on with the old iterator. If the
    error moved `position()`, the reader has passed a bad record, and `Skip` may take the error.

    A reader may also have:

    - `line`: the line on which the last item or bad record began. Without it, skipped items
      carry their record number.
    - `source`: the name of the file that it came from.
    - `progress()`: the share of the source read so far, from 0 to 1, or None.
    - `close()`: called when the step ends, however it ends.
    - `reopens = False`: it can be read only once, so a failed read is not retried.
    """

    def read(self, position: Position | None) -> Iterator[T_co]:
        """Return the items after `position`, or all of them for None."""

    def position(self) -> Position:
        """Return the place just after the last item handed out."""
