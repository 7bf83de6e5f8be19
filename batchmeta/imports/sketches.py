"""Tells whether two long tables have rows in common, in whatever order and place.

Each is read once in a process, and kept as the smallest hashes of its rows. Equal rows have equal
hashes, so both tables keep the same ones. Parsing cells costs far more than reading them, so only
the rows at either end are also hashed by value, which holds whatever a spreadsheet has rewritten.
"""

import sys
from array import array
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import nsmallest
from itertools import chain, islice
from typing import Any, NamedTuple

from batchmeta.readers.comparison import Record, Side, may_double
from batchmeta.readers.table import TableReader
from batchmeta.tables.table import Table

ROWS_SEARCHED = 200_000
ROWS_AT_EACH_END = 1000
HASHES_KEPT = 50_000


def rows_in_common(old: Table, new: Table, key: Sequence[str] | None) -> int:
    """Estimate how many rows of `old` are in `new`, perhaps with one more cell filled in."""
    before, after = _sketches(old, new, key)
    return len(set(chain(*before)).intersection(chain(*after)))


def has_most_rows(old: Table, new: Table, key: Sequence[str] | None) -> bool:
    """Estimate whether more than half of the rows of `old` are in `new`."""
    before, after = _sketches(old, new, key)
    # Above its largest hash, a full sketch says nothing.
    largest = after.smallest[-1] if len(after.smallest) == HASHES_KEPT else sys.maxsize
    samples = {each for each in before.smallest if each <= largest}, set(before.ends)
    return any(len(rows.intersection(chain(*after))) * 2 > len(rows) for rows in samples)


class _Sketch(NamedTuple):
    smallest: Sequence[int]
    ends: Sequence[int]


def _sketches(old: Table, new: Table, key: Sequence[str] | None) -> tuple[_Sketch, _Sketch]:
    columns = None if key is None else tuple(key)
    before = _sketch(_Source(_name(old), old, columns, may_have_gained=False))
    return before, _sketch(_Source(_name(new), new, columns, may_have_gained=True))


@dataclass(frozen=True)
class _Source:
    name: str
    """With the table's options. An upload's name has the hash of its bytes."""
    table: Table = field(compare=False)
    key: tuple[str, ...] | None
    may_have_gained: bool


@lru_cache(maxsize=32)
def _sketch(source: _Source) -> _Sketch:
    side = Side(TableReader(source.table))
    side.sides = [side]
    first: list[Any] = []
    last: deque[Any] = deque(maxlen=ROWS_AT_EACH_END)

    def as_written(records: Iterator[Record]) -> Iterator[int]:
        for number, _, item, _ in islice(records, ROWS_SEARCHED):
            (first if number < ROWS_AT_EACH_END else last).append(item)
            if isinstance(item, Mapping):
                cells = {key: str(cell) for key, cell in item.items() if cell not in ("", None)}
                yield from _hashes(cells, source)

    with closing(side.records(lambda item: may_double(item, source.key), is_sample=True)) as rows:
        smallest = array("q", nsmallest(HASHES_KEPT, as_written(rows)))
    ends = (_hashes(side.cells(item), source) for item in (*first, *last))
    return _Sketch(smallest, array("q", chain.from_iterable(ends)))


def _hashes(cells: Mapping[str, Any], source: _Source) -> Iterator[int]:
    whole = frozenset(cells.items())
    yield hash(whole)
    if source.may_have_gained:
        yield from (hash(whole - {cell}) for cell in whole)


def _name(table: Table) -> str:
    return f"{table.file} {table.options}"
