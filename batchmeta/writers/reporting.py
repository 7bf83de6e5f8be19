"""A writer that can name its bad items, so that the engine need not halve a chunk to find them."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeGuard

from batchmeta.results.counters import Counters
from batchmeta.utils.fast_paths import has_fast_path
from batchmeta.writers.isolation import Rejected
from batchmeta.writers.key_log import WrittenKey
from batchmeta.writers.step import StepWrites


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
    keys: list[tuple[int, WrittenKey]] = field(default_factory=list)
    """In a preview: the keys of the rows that it took, each after its place."""


class Tally:
    """Builds a `WriteReport`. `room` says how many more changes of each action to describe."""

    def __init__(
        self,
        tolerates: Callable[[Exception], bool],
        retries: Callable[[Exception, int], bool],
        room: Counter[str],
        reworded: Callable[[Exception], Exception] = lambda error: error,
    ) -> None:
        self.report = WriteReport()
        self.retries, self.room = retries, room.copy()
        self._tolerates, self._reworded = tolerates, reworded

    def count(self, **counts: int) -> None:
        """Add to the counters."""
        self.report.counters += Counters(**counts)

    def refuse(self, place: int, error: Exception) -> None:
        """Leave an item out, or raise `Rejected` if its error is not tolerated."""
        if not self._tolerates(error := self._reworded(error)):
            raise Rejected(error, place)
        self.report.refused[place] = error

    def add_change(self, place: int, change: Change) -> None:
        """Describe a row's change for a preview."""
        self.room[change.action] -= 1
        self.report.changes[place] = change


class ReportingWriter(Protocol):
    """The methods that `ModelWriter` has beyond those of any writer."""

    def write_each(
        self,
        items: Sequence[Any],
        tolerates: Callable[[Exception], bool],
        undoes: Collection[str] = (),
        retries: Callable[[Exception, int], bool] = ...,
        *,
        step: StepWrites,
    ) -> WriteReport:
        """Write the items that can be written. Raise `Rejected` for an error not tolerated.

        The items may come as `ItemColumns`. `undoes` names the databases in which the caller can
        roll back just this call. There the writer may do without a savepoint, and raise a
        `Rejected` with no error to be called again.
        `retries` is given an error and an item's place, and says whether to try that item again.
        """

    def reword(self, error: Exception, items: Sequence[Any]) -> None:
        """Word the error of a constraint that was checked only after the items were written."""

    @property
    def field_names(self) -> list[str]:
        """The names of the fields that a dict may set."""

    @property
    def null_values(self) -> frozenset[str]:
        """The texts that mean NULL."""

    @property
    def runs_site_code(self) -> bool:
        """Whether writing an item twice, the first time rolled back, could do something twice."""

    @property
    def links_items(self) -> bool:
        """Whether some items must be written together, so that only `split` may divide them."""

    def split(self, items: Sequence[Any], step: StepWrites) -> list[list[int]]:
        """Return the smallest groups of items that can be written one after another."""


def is_reporting_writer(writer: object) -> TypeGuard[ReportingWriter]:
    """Whether the writer has these methods, and no subclass has put its own `__call__` first."""
    return has_fast_path(writer, "write_each")
