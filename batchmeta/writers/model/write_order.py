"""The order in which to write rows that name other rows of the same table.

Rows keep their order, except that a child waits for a parent that comes later in the chunk.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from batchmeta.writers.model.relations import find_related, id_field, reference_to
from batchmeta.writers.model.rows import Reference, Rows
from batchmeta.writers.model.target import Target


class WriteOrder:
    """Which of a chunk's rows name which others."""

    def __init__(self, target: Target, rows: Rows) -> None:
        self._keys = dict(zip(rows.places, rows.keys(target), strict=True))
        self._missing: dict[int, dict[str, Reference]] = {place: {} for place in rows.places}
        """Each row's parents that are not stored yet, by attribute name."""
        for field in target.parent_fields:
            named = [reference_to(field, value) for value in rows.column(field)]
            objects = target.related(field, for_instances=rows.are_instances)
            stored = find_related(objects, filter(None, named), [id_field(field)])
            for place, parent in zip(rows.places, named, strict=True):
                if parent and not stored[parent]:
                    self._missing[place][field.attname] = parent
        self._names: dict[int, set[Reference]] = defaultdict(set)
        """The references by which other rows name each row."""
        for lookups in {p.lookups for parents in self._missing.values() for p in parents.values()}:
            for place, key in zip(rows.places, rows.tuples(lookups, True), strict=True):
                if key and any(part is not None for part in key):
                    self._names[place].add(Reference(lookups, key))

    def groups(self) -> Iterator[list[int]]:
        """Yield each row by itself, or with the rest of its cycle, after those that it needs."""
        needs = self._needs()
        needed_by = defaultdict(list)
        for place, needed in needs.items():
            for other in needed:
                needed_by[other].append(place)
        turn = {place: index for index, place in enumerate(needs)}
        ready = [(turn[place], place) for place, needed in needs.items() if not needed]
        while needs:
            places = [heapq.heappop(ready)[1]] if ready else _cycle(needs)
            yield places
            for place in places:
                del needs[place]
            for place in places:
                for child in filter(needs.__contains__, needed_by[place]):
                    needs[child].remove(place)
                    if not needs[child]:
                        heapq.heappush(ready, (turn[child], child))

    def parents_within(self, place: int, group: list[int]) -> list[str]:
        """Return a row's foreign keys that name a row of its own group, which may be itself."""
        return [
            name
            for name, parent in self._missing[place].items()
            if any(parent in self._names[other] for other in group)
        ]

    def _needs(self) -> dict[int, set[int]]:
        """Return, for each row, the rows that have to be written before it."""
        first: dict[Reference, int] = {}
        for place in self._missing:
            for name in self._names[place]:
                first.setdefault(name, place)
        needs: dict[int, set[int]] = {}
        latest: dict[object, int] = {}
        for place, parents in self._missing.items():
            others = set(parents.values()) - self._names[place]
            needs[place] = {first[parent] for parent in others if parent in first}
            # An item must not overtake a waiting one with the same key.
            for key in [self._keys[place]] if self._keys[place] else self._names[place]:
                needs[place].update([latest[key]] if key in latest else ())
                latest[key] = place
        return needs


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
