"""How much memory a chunk's items take, which bounds a chunk as their number does."""

from itertools import chain
from sys import getsizeof
from typing import Any

from django.db.models import Model

from batchmeta.engine.snapshots import ATOMS

MAX_CHUNK_BYTES = 32_000_000
CONTAINERS = (dict, list, tuple, set, frozenset)


class ChunkMemory:
    """Adds up the items of one chunk. A container that several of them share counts once."""

    def __init__(self) -> None:
        self.bytes = 0
        self._counted: set[int] = set()

    @property
    def is_full(self) -> bool:
        return self.bytes >= MAX_CHUNK_BYTES

    def add(self, item: Any) -> None:
        """Count an item with all that it holds, one level of nesting at a time."""
        if isinstance(item, Model):
            item = [*vars(item).values()]
        if isinstance(item, dict):
            level = [*item, *item.values()]
        else:
            level = [*item] if isinstance(item, CONTAINERS) else [item]
        while not self.is_full:
            self.bytes += sum(map(getsizeof, level))
            if ATOMS.issuperset(map(type, level)):
                return
            nested = {id(each): each for each in level if isinstance(each, CONTAINERS) and each}
            new = [nested[key] for key in nested.keys() - self._counted]
            self._counted.update(nested)
            values = (each.values() for each in new if isinstance(each, dict))
            level = [*chain(*new, *values)]
