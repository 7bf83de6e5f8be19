"""What the engine asks of a writer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeGuard, runtime_checkable

from batchmeta.files import File
from batchmeta.utils.fast_paths import has_fast_path

Writer: TypeAlias = Callable[[list[Any]], object]
"""Writes items inside the chunk's transaction. It may be given an item more than once."""


@runtime_checkable
class FileWriter(Protocol):
    """A writer that cannot roll back. It gets each chunk once, after the skips are settled.

    A dry run calls none of these methods.
    """

    path: Path | File

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        """Start this execution's own part file with what was committed up to `position`.

        `instance` is the same for every execution of this step, and for no other step.
        `execution` is the id of the step's row, so it is higher in each execution. To take back
        a chunk that has been rolled back, the engine calls this again with the same one.
        """

    def __call__(self, items: list[Any], /) -> object: ...

    def position(self) -> Any:
        """Make what was written durable, and return where it ends, for the checkpoint."""

    def committed(self) -> None:
        """Note that the last position has committed, so earlier executions' parts can go."""

    def prepare(self) -> dict[str, Any] | None:
        """Do the slow part of publishing, before the step's last transaction begins.

        Return the finished `file`, its `size` and its `checksum`, to have it offered for download.
        """

    def publish(self) -> None:
        """Put the finished file in place. Runs under the fence, before the step commits."""

    def close(self, *, completed: bool) -> None:
        """Release the file. Once the step has `completed`, no part file is needed any more."""


class ColumnWriter(Protocol):
    """A file writer that can take `ItemColumns`, which spares building a dict for each item."""

    def write_columns(self, items: Sequence[Any]) -> None:
        """Do what calling the writer does. It is declared with `@fast_path_for("__call__")`."""


def takes_text(writer: Any) -> bool:
    """Whether the writer gives the same for a value as for the text that `str` makes of it."""
    return has_fast_path(writer, "prints_values") and writer.prints_values()


def takes_columns(writer: object) -> TypeGuard[ColumnWriter]:
    """Whether `write_columns` may be called in place of the writer itself."""
    return has_fast_path(writer, "write_columns")
