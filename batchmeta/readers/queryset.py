"""`QuerySetReader`."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import router
from django.db.models import JSONField, Manager, QuerySet
from django.db.models.expressions import Col

from batchmeta.databases import internals
from batchmeta.exceptions import InputChanged
from batchmeta.readers.base import Position, foreign_position
from batchmeta.readers.keyset import Keyset, unpageable
from batchmeta.readers.stream import Records, StreamReader
from batchmeta.utils.cells import JsonString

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
        self._json_keys = _json_keys(self.queryset)
        self._total: int | None = None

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
        key, count = (position["key"], position["count"]) if position else (None, 0)
        while True:
            page = self._page(key)
            if page and page[0][1] == key:
                raise unpageable(self.queryset, f"the database rounds the values of {order}")
            for item, item_key in page:
                # A filter across a relation repeats a row for each match.
                if item_key != key:
                    key, count = item_key, count + 1
                    yield item, {"order": order, "key": key, "count": count}
            if len(page) < self.page_size:
                return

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

    def _page(self, key: list[Any] | None) -> list[tuple[Any, list[Any]]]:
        rows: list[Any] = []
        for queryset in self._keyset.after(key):
            rows += queryset[: self.page_size - len(rows)]
            if len(rows) == self.page_size:
                break
        return [self._split(row) for row in rows]

    def _split(self, row: Any) -> tuple[Any, list[Any]]:
        """Take the key off a row, before the job can change or see it."""
        if isinstance(row, tuple):
            size = len(row) - len(self._aliases)
            item, key = row[0] if self._flat else row[:size], list(row[size:])
            if hasattr(row, "_fields"):
                item = internals.named_row(row._fields[:size], item)
        else:
            values = row if isinstance(row, dict) else vars(row)
            item, key = row, [values.pop(alias) for alias in self._aliases]
            for name in self._json_keys:
                if type(values[name]) is str:
                    values[name] = JsonString(values[name])
        return item, key if STORABLE.issuperset(map(type, key)) else list(self._storable(key))

    def _storable(self, key: list[Any]) -> Iterator[Any]:
        for alias, value in zip(self._aliases, key, strict=True):
            if type(value) not in STORABLE:
                field = self._keyset.queryset.query.annotations[alias].output_field
                value = field.get_prep_value(value)
            if type(value) not in STORABLE:
                kind = type(value).__name__
                raise unpageable(self.queryset, f"a checkpoint cannot hold the {kind} in its order")
            yield value


def _json_keys(queryset: QuerySet[Any, Any]) -> list[str]:
    """Return the keys of `values()` that hold a whole `JSONField`, which `CsvWriter` must know."""
    columns = zip(queryset.query.values_select, queryset.query.select, strict=False)
    return [n for n, col in columns if isinstance(col, Col) and isinstance(col.target, JSONField)]
