"""`Piece`: the items of a chunk that are written together, and what has become of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from batchmeta.engine.snapshots import clone, cloner
from batchmeta.readers import Position
from batchmeta.results.skips import Skipped
from batchmeta.tables.item_columns import ItemColumns, pick
from batchmeta.tables.read_cells import ReadCells
from batchmeta.writers.isolation import Group
from batchmeta.writers.key_log import WrittenKey
from batchmeta.writers.reporting import Change


class FailedItem(NamedTuple):
    """An item that has failed, and where it was read."""

    item: Any
    line: int
    source: str | None
    """Not None where `line` counts lines and not records."""


@dataclass
class Piece:
    """Items are stored in parallel lists, with no wrapper for each. A `place` is an index there."""

    items: Sequence[Any] = ()
    lines: list[int] = field(default_factory=list)
    sources: list[str | None] = field(default_factory=list)
    outputs: Sequence[Any] = ()
    """What is to be written for each item, or None if it is filtered."""
    skipped: dict[int, Skipped] = field(default_factory=dict)
    unreadable: list[tuple[int, Skipped]] = field(default_factory=list)
    """The records that gave no item, each after the place of the item that follows it."""
    changes: dict[object, tuple[int | None, Change]] = field(default_factory=dict)
    """In a preview: a sample of what was written, each with its line if that is known."""
    keys: dict[tuple[int, WrittenKey], None] = field(default_factory=dict)
    """In a preview: the keys that were written, each after its place, and once despite retries."""
    position: Position = None
    """Just after the last record."""
    progress: float | None = None
    """The share of the source up to there, if the reader knows it."""
    cells: ReadCells | None = None

    @property
    def record_count(self) -> int:
        return len(self.lines) + len(self.unreadable)

    @property
    def places(self) -> Group:
        return range(len(self.lines))

    def record(self, place: int) -> FailedItem:
        return FailedItem(self.items[place], self.lines[place], self.sources[place])

    def ends(self, places: Group) -> list[FailedItem]:
        """Return the first and the last record, or the only one."""
        return [self.record(place) for place in (*places[:1], *places[1:][-1:])]

    def unskipped(self, places: Group) -> Group:
        return [place for place in places if place not in self.skipped] if self.skipped else places

    def survivors(self, places: Group) -> Group:
        """Return the places that are neither filtered nor skipped."""
        places, outputs = self.unskipped(places), self.outputs
        if isinstance(outputs, ItemColumns):
            return places
        kept = [place for place in places if outputs[place] is not None]
        return places if len(kept) == len(places) else kept

    def copies(self, places: Group) -> Iterable[Any]:
        """Return items that may be changed, while the piece keeps them as they were read."""
        items = pick(self.items, places)
        if isinstance(items, ItemColumns):
            return items if items.is_text else map(clone, items)
        return map(cloner(items), items)

    def written_keys(self) -> list[WrittenKey]:
        return [key for place, key in self.keys if place not in self.skipped]

    def skips(self) -> list[Skipped]:
        """Return all that was set aside, in the order of the source."""
        ordered = sorted([*self.unreadable, *self.skipped.items()], key=itemgetter(0))
        return [skip for _, skip in ordered]
