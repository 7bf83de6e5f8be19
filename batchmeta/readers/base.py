"""What the engine asks of a reader."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeGuard, TypeVar, runtime_checkable

from batchmeta.exceptions import InputChanged

MAX_BLOCK_BYTES = 8_000_000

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
    - `finished(position)`: called once the step has completed, to delete what a restart needed.
    - `reopens = False`: it can be read only once, so a failed read is not retried.
    """

    def read(self, position: Position | None) -> Iterator[T_co]:
        """Return the items after `position`, or all of them for None."""

    def position(self) -> Position:
        """Return the place just after the last item handed out."""


@runtime_checkable
class DescribedReader(Protocol):
    """A reader that says what its positions rely on, so that a restart can notice a change."""

    def position_basis(self) -> dict[str, Any]:
        """Return its `kind` and any settings that give a position its meaning, by name.

        A setting that is known only once the source is open is left out until then.
        """


class Block(NamedTuple):
    """Items that follow one another."""

    items: Sequence[Any]
    """Best as `ItemColumns`, which `ModelWriter` takes without building the items."""
    size: int
    """About how many bytes of memory they take."""
    lines: Sequence[int] | None = None
    """The line on which each began. Without it they count up to the reader's `line`."""


class BlockReader(Protocol):
    """A reader that can hand out many items at once, which is faster than each in turn."""

    def read_block(self, count: int) -> Block | None:
        """Return up to `count` of the items that the open iterator would give next, and pass them.

        Return None to have the iterator asked instead, as for a bad record.
        """


class AheadReader(Protocol):
    """A reader of blocks that can prepare the next one while the database stores the last."""

    def read_ahead(self, count: int) -> Callable[[], Block | None]:
        """Fetch what `read_block(count)` will need, and return a function that gives that block.

        That function may be called inside a transaction, or never, so it only computes. Neither
        moves the position, and an error waits until its record is asked for.
        """


def reads_ahead(reader: object) -> TypeGuard[AheadReader]:
    """Whether the reader's own class defines `read_ahead` as well as `read_block`."""
    return reads_blocks(reader) and "read_ahead" in vars(type(reader))


def reads_blocks(reader: object) -> bool:
    """Whether the reader's own class defines `read_block`.

    A subclass or a wrapper may change the items, which a method that it inherits or forwards
    would not do. Such a class opts in by defining the method itself.
    """
    replaced = getattr(reader, "__dict__", {}).keys() & {"read", "records"}
    return "read_block" in vars(type(reader)) and not replaced


def foreign_position(kind: str) -> InputChanged:
    """Return the error for a position that a reader of this kind cannot have given."""
    return InputChanged(
        f"The step reads {kind}, but its committed items came from another kind of reader. "
        "Restore that reader to resume, or start a new instance."
    )
