"""Tells whether two long tables have rows in common, in whatever order and place.

Each is read once in a process, and kept as the smallest hashes of its rows. Equal rows have equal
hashes, so both tables keep the same ones.
"""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import nsmallest
from itertools import islice

from batchmeta.readers.comparison import Side, may_double
from batchmeta.readers.table import TableReader
from batchmeta.tables.table import Table

ROWS_SEARCHED = 200_000
HASHES_KEPT = 50_000


def rows_in_common(old: Table, new: Table, key: Sequence[str] | None) -> int:
    """Count sampled rows of `old` that `new` has, perhaps with one more cell filled in."""
    columns = None if key is None else tuple(key)
    before = _sketch(_Source(_name(old), old, columns, may_have_gained=False))
    after = _sketch(_Source(_name(new), new, columns, may_have_gained=True))
    return len(set(before).intersection(after))


@dataclass(frozen=True)
class _Source:
    name: str
    """With the table's options. An upload's name has the hash of its bytes."""
    table: Table = field(compare=False)
    key: tuple[str, ...] | None
    may_have_gained: bool


@lru_cache(maxsize=32)
def _sketch(source: _Source) -> Sequence[int]:
    return array("q", nsmallest(HASHES_KEPT, _hashes(source)))


def _hashes(source: _Source) -> Iterator[int]:
    side = Side(TableReader(source.table))
    side.sides = [side]
    with closing(side.records(lambda item: may_double(item, source.key), is_sample=True)) as rows:
        for row in islice(rows, ROWS_SEARCHED):
            cells = frozenset(side.cells(row.item).items())
            yield hash(cells)
            if source.may_have_gained:
                yield from (hash(cells - {cell}) for cell in cells)


def _name(table: Table) -> str:
    return f"{table.file} {table.options}"
