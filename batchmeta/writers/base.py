"""What the engine asks of a writer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from batchmeta.files import File

Writer: TypeAlias = Callable[[list[Any]], object]
"""Writes items inside the chunk's transaction. It may be given an item more than once."""


@runtime_checkable
class FileWriter(Protocol):
    """A writer that cannot roll back. It gets each chunk once, after the skips are settled.

    A dry run calls none of these methods. With `takes_columns = True` beside its `__call__`, it may
    be given `ItemColumns` in place of a list.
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


def declares(writer: object, name: str) -> bool:
    """Whether the class that defines the writer's `__call__` also defines `name`.

    A subclass that overrides only `__call__` expects to be called as any writer is.
    """
    for kind in type(writer).__mro__:
        if "__call__" in vars(kind):
            return name in vars(kind)
    return False
