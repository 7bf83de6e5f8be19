"""What the engine asks of a reader."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeGuard, TypeVar, runtime_checkable

from batchmeta.exceptions import InputChanged
from batchmeta.utils.fast_paths import has_fast_path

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
    - `table`: the `Table` that it reads, whose options then apply to the step's writers.
    - `notices`: sentences about what it has read so far, which a preview shows.
    - `progress()`: the share of the source read so far, from 0 to 1, or None.
    - `close()`: called when the step ends, however it ends.
    - `finished(position)`: called once the step has completed, to delete what a restart needed.
    - `reopens = False`: it can be read only once, so a failed read is not retried.
    - `was`, on its class: the class's former name, or a list of them.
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
    """A reader that can hand out many items at once, which is faster than each in turn.

    It declares `read_block` with `@fast_path_for`, naming the methods that read single items.
    """

    def read_block(self, count: int) -> Block | None:
        """Return up to `count` of the items that the open iterator would give next, and pass them.

        Return None to have the iterator asked instead, as for a bad record.
        """


def reads_blocks(reader: object) -> TypeGuard[BlockReader]:
    """Whether `read_block` may be called in place of the reader's iterator."""
    return has_fast_path(reader, "read_block")


def count_and_checksum(position: Position | None, kind: str) -> tuple[int, int]:
    """Unpack the position of a reader that counts its records, and keeps a checksum of them."""
    match position or (0, 0):
        case [int(count), int(checksum)]:
            return count, checksum
    raise foreign_position(kind)


def foreign_position(kind: str) -> InputChanged:
    """Return the error for a position that a reader of this kind cannot have given."""
    return InputChanged(
        f"The step reads {kind}, but its committed items came from another kind of reader. "
        "Restore that reader to resume, or start a new instance."
    )
