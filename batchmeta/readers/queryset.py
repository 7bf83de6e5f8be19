"""`QuerySetReader`."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from operator import eq, length_hint
from typing import Any
from uuid import UUID

from django.db import router
from django.db.models import JSONField, Manager, QuerySet
from django.db.models.expressions import Col

from batchmeta.databases import internals
from batchmeta.exceptions import InputChanged
from batchmeta.readers.base import CELL_BYTES, MAX_BLOCK_BYTES, Block, Position, foreign_position
from batchmeta.readers.keyset import Keyset, unpageable
from batchmeta.readers.stream import Records, StreamReader
from batchmeta.utils.cells import JsonString
from batchmeta.utils.item_columns import ItemColumns, pick

KIND = "a queryset"
STORABLE = frozenset(
    {type(None), bool, int, float, str, bytes, Decimal, date, time, datetime, timedelta, UUID}
)


class QuerySetReader(StreamReader[Any]):
    """Reads a queryset in its own order, a page at a time, each page after the last row's key."""

    def __init__(self, queryset: QuerySet[Any, Any] | Manager[Any], *, page_size: int = 1000):
        if page_size < 1:
            raise ValueError("page_size= must be at least 1.")
        self.queryset = queryset.all()
        self.page_size = page_size
        self._keyset = Keyset(self.queryset)
        self._aliases = [term.alias for term in self._keyset.terms]
        # A flat list would drop the key's columns before they could be read.
        self._flat = internals.unflatten(self._keyset.queryset)
        self._names = internals.undict(self._keyset.queryset)[: -len(self._aliases)]
        self._json_keys = _json_keys(self.queryset)
        self._total: int | None = None
        self._start_at(None, 0)

    def records(self, position: Position | None) -> Records[Any]:
        """Yield the rows whose key sorts after that of `position`."""
        order = self._keyset.signature
        if not (position is None or (isinstance(position, dict) and "order" in position)):
            raise foreign_position(KIND)
        if position is not None and position["order"] != order:
            raise InputChanged(
                f"The queryset is ordered by {order}, but its committed rows were read by "
                f"{position['order']}. Restore that order to resume, or start a new instance."
            )
        self._start_at(*((position["key"], position["count"]) if position else (None, 0)))
        while self._has_more():
            yield self._page[self._taken], self._pass(1)

    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more of `values()` as columns, if they are small and flat."""
        if not (self._records and self._names and self._has_more()):
            return None
        items: Any = pick(self._page, range(self._taken, len(self._page))[:count])
        if (size := _flat_size(items.columns)) is None or size > MAX_BLOCK_BYTES:
            return None
        self._position = self._pass(len(items))
        return Block(items, size)

    def position_basis(self) -> dict[str, Any]:
        """Return where the rows are and what sorts them. The filter is free to change."""
        model = self.queryset.model
        # Not `queryset.db`, since a router may pick another replica each time.
        database = internals.chosen_alias(self.queryset) or router.db_for_write(model)
        return {
            "kind": KIND,
            "table": model._meta.db_table,
            "database": database,
            "ordering": self._keyset.columns,
        }

    def progress(self) -> float | None:
        """Return the share of the rows that has been read. It counts them once."""
        if (position := self.position()) is None:
            return None
        if self._total is None:
            rest = self._keyset.after(position["key"])
            self._total = position["count"] + sum(rows.count() for rows in rest)
        return float(min(position["count"] / self._total, 1))

    def _start_at(self, key: list[Any] | None, count: int) -> None:
        self._key, self._count, self._taken, self._is_last_page = key, count, 0, False
        self._page: Sequence[Any] = ()
        self._keys: list[Sequence[Any]] = []
        """The page's values for each column of the key."""

    def _pass(self, count: int) -> Position:
        """Move past some items of the page, and return the position after them."""
        self._key = [column[self._taken + count - 1] for column in self._keys]
        self._taken, self._count = self._taken + count, self._count + count
        return {"order": self._keyset.signature, "key": self._key, "count": self._count}

    def _has_more(self) -> bool:
        """Whether an item is left, in this page or else in the next, which it fetches."""
        if self._taken == len(self._page) and not self._is_last_page:
            rows: list[Any] = []
            for queryset in self._keyset.after(self._key):
                rows += queryset[: self.page_size - len(rows)]
                if len(rows) == self.page_size:
                    break
            if rows:
                self._turn_to(*self._split(rows))
            self._is_last_page = len(rows) < self.page_size
        return self._taken < len(self._page)

    def _turn_to(self, items: Sequence[Any], keys: list[Sequence[Any]]) -> None:
        keys = [*map(self._storable, self._aliases, keys)]
        if [column[0] for column in keys] == self._key:
            order = self._keyset.signature
            raise unpageable(self.queryset, f"the database rounds the values of {order}")
        # A filter across a relation repeats a row for each match.
        if any(map(eq, keys[-1], keys[-1][1:])):
            whole = [*zip(*keys, strict=True)]
            new = [at for at, key in enumerate(whole) if not at or key != whole[at - 1]]
            items, keys = pick(items, new), [pick(column, new) for column in keys]
        self._page, self._keys, self._taken = items, keys, 0

    def _split(self, rows: list[Any]) -> tuple[Sequence[Any], list[Sequence[Any]]]:
        """Take the key's columns off the rows, before the job can change or see them."""
        if not isinstance(first := rows[0], tuple):
            values = [row if isinstance(row, dict) else vars(row) for row in rows]
            return rows, [[each.pop(alias) for each in values] for alias in self._aliases]
        flat, size = [*chain.from_iterable(rows)], len(first) - len(self._aliases)
        columns: list[Sequence[Any]] = [flat[at :: len(first)] for at in range(len(first))]
        items: Sequence[Any]
        if self._names:
            for at in map(self._names.index, self._json_keys):
                columns[at] = [JsonString(v) if type(v) is str else v for v in columns[at]]
            items = ItemColumns(tuple(self._names), columns[:size])
        elif hasattr(first, "_fields"):
            items = [internals.named_row(first._fields[:size], row[:size]) for row in rows]
        else:
            items = columns[0] if self._flat else [row[:size] for row in rows]
        return items, columns[size:]

    def _storable(self, alias: str, values: Sequence[Any]) -> Sequence[Any]:
        if STORABLE.issuperset(map(type, values)):
            return values
        field = self._keyset.queryset.query.annotations[alias].output_field
        values = [v if type(v) in STORABLE else field.get_prep_value(v) for v in values]
        if others := {kind.__name__ for kind in set(map(type, values)) - STORABLE}:
            reason = f"a checkpoint cannot hold the {min(others)} in its order"
            raise unpageable(self.queryset, reason)
        return values


def _flat_size(columns: Sequence[Sequence[Any]]) -> int | None:
    """Return about how much memory the values take, or None if some may hold other values."""
    size = 0
    for column in columns:
        if not (kinds := set(map(type, column))) <= STORABLE:
            return None
        size += CELL_BYTES * len(column)
        if kinds & {str, bytes}:
            size += sum(map(length_hint, column))
    return size


def _json_keys(queryset: QuerySet[Any, Any]) -> list[str]:
    """Return the keys of `values()` that hold a whole `JSONField`, which `CsvWriter` must know."""
    columns = zip(queryset.query.values_select, queryset.query.select, strict=False)
    return [n for n, col in columns if isinstance(col, Col) and isinstance(col.target, JSONField)]
