"""A writer that can name its bad items, so that the engine need not halve a chunk to find them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeGuard

from batchmeta.results.counters import Counters
from batchmeta.results.notes import READ_ONLY, WAYS
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.utils.fast_paths import has_fast_path
from batchmeta.writers.read_cells import ReadCells


@dataclass
class StepWrites:
    """What the writers of a running step are told, and what they keep from chunk to chunk."""

    notes: dict[str, Any] = field(default_factory=dict)
    """Stored with each checkpoint, and given back to a restart."""
    room: Counter[str] = field(default_factory=Counter)
    """In a preview: how many more changes of each action to describe."""
    reads_table: bool = False
    """Whether the items come from a table's rows, even if a processor has copied those."""
    cells: ReadCells | None = None
    """The cells of those rows, where job code may have put strings of its own beside them."""
    read_again: Callable[[], Iterator[Mapping[str, Any]]] | None = None
    """Gives all the rows of the step's file, if it reads one."""

    def note_read(self, items: Sequence[Any], *, by_job_code: bool) -> Sequence[Any]:
        """Take note of a chunk's items before job code, if any, sees them. Return those to use."""
        self.reads_table = bool(items) and isinstance(items[0], TableRow)
        self.cells = ReadCells(items) if self.reads_table and by_job_code else None
        return self.cells.items if self.cells else items

    def note_way(self, model: str, reason: str | None) -> None:
        """Record that a model was written in bulk, or else why it was written row by row."""
        ways = self.notes.setdefault(WAYS, {})
        ways[model] = reason or ways.get(model)

    def note_read_only(self, column: str) -> None:
        """Record that a value in this column was passed over, as the user may not set it."""
        self.notes[READ_ONLY] = sorted({*self.notes.get(READ_ONLY, ()), column})


# Not an argument, since a writer of the job's own may stand between the engine and a ModelWriter.
step_writes: ContextVar[StepWrites | None] = ContextVar("step_writes", default=None)


@dataclass(frozen=True)
class Change:
    """What writing one item did to its row."""

    action: str
    """Either "create" or "update"."""
    key: str
    fields: dict[str, list[Any]]
    """Each changed field's old and new value."""


@dataclass
class WriteReport:
    """What became of the items that a writer was given."""

    refused: dict[int, Exception] = field(default_factory=dict)
    """The error of each item that was left out, by its place in the list."""
    counters: Counters = field(default_factory=Counters)
    """What the writer alone can count, such as its rollbacks."""
    changes: dict[int, Change] = field(default_factory=dict)
    """In a preview: a sample of what it changed, by place."""


class ItemRefused(Exception):
    """The item at `place` failed with an error that is not tolerated."""

    def __init__(self, place: int, error: Exception) -> None:
        super().__init__(place, error)
        self.place = place
        self.error = error


class WriteAgain(Exception):
    """A write failed outside any savepoint of the writer's. Roll it back, and call again."""


class ReportingWriter(Protocol):
    """The methods that `ModelWriter` has beyond those of any writer."""

    def write_each(
        self,
        items: Sequence[Any],
        tolerates: Callable[[Exception], bool],
        undoes: Collection[str] = (),
        retries: Callable[[Exception, int], bool] = ...,
    ) -> WriteReport:
        """Write the items that can be written. Raise `ItemRefused` for an error not tolerated.

        The items may come as `ItemColumns`. `undoes` names the databases in which the caller can
        roll back just this call, so that the writer may spare a savepoint and raise `WriteAgain`.
        `retries` is given an error and an item's place, and says whether to try that item again.
        """

    @property
    def runs_site_code(self) -> bool:
        """Whether writing an item twice, the first time rolled back, could do something twice."""

    @property
    def links_items(self) -> bool:
        """Whether an item can need a later one, as a child needs its parent."""

    def write_order(self, items: Sequence[Any]) -> list[list[int]]:
        """Return the items' places, in groups that can be written one after another."""


def is_reporting_writer(writer: object) -> TypeGuard[ReportingWriter]:
    """Whether the writer has these methods, and no subclass has put its own `__call__` first."""
    return has_fast_path(writer, "write_each")
