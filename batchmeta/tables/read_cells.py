"""Tells a table's cells, in which JSON is text, from the strings that job code has made."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from batchmeta.tables.cells import JsonString
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.spreadsheet import RowGroup

SHARED = frozenset(["", *map(chr, range(256))])
"""Python has one object for each of these strings, wherever it came from."""
QUOTED = frozenset(json.dumps(text, ensure_ascii=flag) for text in SHARED for flag in (False, True))


class _Empty(str):
    __slots__ = ()


class ReadCells:
    """A chunk's cells as they were read.

    They are recognised by identity, which survives copying or renaming in a processor. A subclass
    of `str` would mark them too, but job code would see it, and every cell would be copied.
    """

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items
        """What the job is to be given in place of the chunk's items."""
        self._cells = _cells_of(items)
        self._has_shared = any(map(_has_quoted, self._cells))
        if self._has_shared:
            # What `json.loads` makes of the cell `"5"` would be the very object of a cell `5`.
            self.items = _unshared(items)
            self._cells = _cells_of(self.items)

    def mark_others(self, items: ItemColumns, keys: Collection[str]) -> ItemColumns:
        """Return the items with a `JsonString` for each string under these keys that is no cell."""
        if not keys:
            return items
        columns = [
            [*map(self._marked, column)] if key in keys else column
            for key, column in items.by_key().items()
        ]
        return replace(items, columns=columns, is_text=False)

    def others(self, values: Sequence[Any]) -> list[Any]:
        """Return those of the values that are not cells."""
        return [value for value in values if id(value) not in self._ids]

    def _marked(self, value: Any) -> Any:
        if not isinstance(value, str) or id(value) in self._ids:
            return value
        # An empty string is a missing value, unless the cell `""` may have been parsed.
        return JsonString(value) if value or self._has_shared else value

    @cached_property
    def _ids(self) -> set[int]:
        return set(map(id, chain.from_iterable(self._cells)))


def _cells_of(items: Sequence[Any]) -> Sequence[Sequence[Any]]:
    if isinstance(items, ItemColumns):
        return items.columns
    return [[cell for row in _rows(items) for cell in row.values()]]


def _rows(items: Sequence[Any]) -> Iterator[dict[str, Any]]:
    for item in items:
        if isinstance(item, dict):
            yield item
        if isinstance(item, RowGroup):
            yield from item[item.into]


def _has_quoted(cells: Sequence[Any]) -> bool:
    try:
        return not QUOTED.isdisjoint(cells)
    except TypeError:  # A list or a dict.
        return not QUOTED.isdisjoint(cell for cell in cells if isinstance(cell, str))


def _unshared(items: Sequence[Any]) -> Sequence[Any]:
    if isinstance(items, ItemColumns):
        columns = [[*map(_own_object, column)] for column in items.columns]
        return replace(items, columns=columns, is_text=False)
    for row in _rows(items):
        row.update({key: _own_object(cell) for key, cell in row.items()})
    return items


def _own_object(cell: Any) -> Any:
    if type(cell) is str and cell in SHARED:
        return "".join([cell, ""]) or _Empty()
    return cell
