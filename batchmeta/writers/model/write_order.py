"""The order in which to write rows that name other rows of the same table.

Rows keep their order, except that a child waits for a parent that comes later in the chunk.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress

from batchmeta.writers.model.relations import find_ids, references
from batchmeta.writers.model.rows import Reference, Row, Rows, RowsByPlace
from batchmeta.writers.model.target import Field, Target, is_derived


@dataclass
class Batch:
    """Rows that can be written together, because their parents are stored before them."""

    rows: RowsByPlace
    is_cycle: bool = False
    """The rows name each other, so none of them can be written first."""


class Family:
    """Which of a chunk's rows name which others."""

    def __init__(self, target: Target, rows: Rows) -> None:
        self._target = target
        self._rows = rows.by_place()
        self._parents: dict[int, list[Reference]] = defaultdict(list)
        self._stored: set[Reference] = set()
        for field in target.parent_fields:
            named = references(target, field, rows)
            self._stored.update(compress(named, find_ids(target, field, [*named])))
            for reference, places in named.items():
                for place in places:
                    self._parents[place].append(reference)
        lookups = {each.lookups for parents in self._parents.values() for each in parents}
        self._names = {place: set(names_of(row, lookups)) for place, row in self._rows.items()}
        changed = {field for updates in set(rows.updates) for field in updates}
        self._unsteady = {
            fields
            for fields in lookups
            if changed.intersection(fields) or any(map(is_derived, fields))
        }
        self._unique = set(filter(target.constraints.key, lookups))
        self._promised = set(filter(lambda fields: is_promised(target, fields), lookups))

    def in_order(self) -> Iterator[Batch]:
        """Yield each row by itself, or with the rest of its cycle, after those that it needs."""
        needs = self._needs()
        needed_by = defaultdict(list)
        for place, needed in needs.items():
            for other in needed:
                needed_by[other].append(place)
        ready = sorted(place for place, needed in needs.items() if not needed)
        while needs:
            places = [heapq.heappop(ready)] if ready else _cycle(needs)
            is_cycle = len(places) > 1 or self._waits_for_own_id(places[0])
            yield Batch({place: self._rows[place] for place in places}, is_cycle)
            for place in places:
                del needs[place]
            for place in places:
                for child in filter(needs.__contains__, needed_by[place]):
                    needs[child].remove(place)
                    if not needs[child]:
                        heapq.heappush(ready, child)

    def batches(self) -> list[Batch]:
        """Join neighbours, for as long as writing one cannot change whom a later one names."""
        batches: list[Batch] = []
        earlier: set[Reference] = set()
        current: set[Reference] = set()
        for following in self.in_order():
            parents = [parent for place in following.rows for parent in self._parents[place]]
            if (
                batches
                and not (batches[-1].is_cycle or following.is_cycle)
                and all(self._is_settled(parent, earlier, current) for parent in parents)
            ):
                batches[-1].rows |= following.rows
            else:
                batches.append(following)
                earlier |= current
                current = set()
            current.update(*map(self._names.__getitem__, following.rows))
        return batches

    def _is_settled(
        self, parent: Reference, earlier: set[Reference], batch: set[Reference]
    ) -> bool:
        if parent.lookups in self._unsteady:
            return False
        if parent not in batch:
            return parent in self._stored or parent in earlier
        already_there = parent in self._stored and parent.lookups in self._unique
        return already_there or parent.lookups in self._promised

    def _waits_for_own_id(self, place: int) -> bool:
        """Whether a row names itself, by a key that finds no id until the row is written."""
        return any(
            (name not in self._stored or name.lookups in self._unsteady)
            and name.lookups not in self._promised
            for name in self._names[place].intersection(self._parents[place])
        )

    def _needs(self) -> dict[int, set[int]]:
        """Return, for each row, the rows that have to be written before it."""
        target = self._target
        first: dict[Reference, int] = {}
        for place, names in self._names.items():
            for name in names:
                first.setdefault(name, place)
        needs: dict[int, set[int]] = {}
        latest: dict[object, int] = {}
        for place, row in self._rows.items():
            missing = set(self._parents[place]) - self._stored - self._names[place]
            needs[place] = {first[parent] for parent in missing if parent in first}
            # An item must not overtake a waiting one with the same key.
            keys = [row.key(target.key, target.nulls_match)] if target.key else self._names[place]
            for key in filter(None, keys):
                needs[place].update([latest[key]] if key in latest else ())
                latest[key] = place
        return needs


def names_of(row: Row, lookups: Iterable[tuple[Field, ...]]) -> Iterator[Reference]:
    """Yield the references by which other rows could name this one."""
    for fields in lookups:
        if (key := row.key(fields, nulls_match=True)) and any(part is not None for part in key):
            yield Reference(fields, key)


def is_promised(target: Target, lookups: tuple[Field, ...]) -> bool:
    """Whether `lookups` is the id, and an item's id is sure to exist once it is written."""
    # An item with the id of a row outside the scope is refused, and its children must be too.
    is_id = all(
        lookups == (field.target_field,) and not target.scope.limits(field)
        for field in target.parent_fields
    )
    return is_id and target.inserts and (not target.on_conflict or target.key == lookups)


def _cycle(needs: dict[int, set[int]]) -> list[int]:
    """Every row is waiting. Return some that wait only for each other."""
    place, seen = min(needs), set()
    while place not in seen:
        seen.add(place)
        place = min(needs[place])
    members, pending = set(), [place]
    while pending:
        if (place := pending.pop()) not in members:
            members.add(place)
            pending += needs[place]
    return sorted(members)
