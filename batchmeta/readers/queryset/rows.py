"""Fetches a queryset's items together with their primary keys, whatever it selects."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias
from uuid import UUID

from django.db import connections
from django.db.models import BinaryField, F, JSONField, Q, QuerySet
from django.db.models.expressions import Col
from django.db.models.query import ModelIterable

from batchmeta.databases import internals
from batchmeta.databases.large_results import selected, short_length, with_row_size
from batchmeta.readers.queryset.keyset import unpageable
from batchmeta.readers.queryset.printed import Printer
from batchmeta.tables.cells import CELL_BYTES, JsonString
from batchmeta.tables.export_values import to_cell
from batchmeta.tables.item_columns import ItemColumns, pick

Key: TypeAlias = Any
"""A primary key as an integer or as text. A composite one is a tuple of those."""

SIZE = "batchmeta_size"
ATOMS = frozenset(
    {type(None), bool, int, float, str, bytes, Decimal, date, time, datetime, timedelta, UUID}
)


class Fetcher:
    """The rows of one queryset, in no order. `queryset` has the key's columns selected last."""

    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._pk_fields = queryset.model._meta.pk_fields
        columns = {f"batchmeta_pk_{n}": F(pk.attname) for n, pk in enumerate(self._pk_fields)}
        self.aliases = [*columns]
        self.has_simple_key = len(columns) == 1 and not isinstance(self._pk_fields[0], BinaryField)
        self.has_instances = issubclass(queryset._iterable_class, ModelIterable)
        self._annotations = [*queryset.query.annotation_select]
        self._json_keys = _json_keys(queryset)
        self.queryset = queryset.annotate(**columns).order_by()
        self.queryset.query.standard_ordering = True
        # A flat list would drop the key's columns before they could be read.
        self._flat = internals.unflatten(self.queryset)
        self.names = internals.undict(self.queryset)[: -len(columns)]
        """The keys of `values()`, and none for another queryset."""
        # SQLite compares composite keys in a chain of ORs, whose length it limits.
        self.keys_per_query = 1000 if len(columns) == 1 else 200
        self.printer: Printer | None = None
        """If it is set, values may come as the text that `str` gives."""

    @cached_property
    def width(self) -> int:
        """About the most memory that a row of `values()` takes, besides its long values."""
        return sum(CELL_BYTES + short_length(each) for each in selected(self.queryset.all()))

    def fetch(self, rows: Iterable[Any]) -> tuple[Sequence[Any], Sequence[Key]]:
        """Return the items and the keys of a part of `queryset`."""
        return self.without_repeats(*self.fetch_all(rows))

    def fetch_all(self, rows: Any) -> tuple[Sequence[Any], Sequence[Key]]:
        """Do `fetch`, but keep any row that comes twice."""
        if self.printer and (printed := self.printer.fetch(rows, self.names)):
            return printed[0], self.keys(printed[1:])
        items, columns = self._split(found) if (found := list(rows)) else ((), [()])
        return items, self.keys(columns)

    def without_repeats(self, items: Sequence[Any], keys: Sequence[Key]) -> tuple[Any, Any]:
        """Return each row once."""
        return (items, keys) if len(set(keys)) == len(keys) else self._each_once(items, keys)

    def keys(self, columns: Sequence[Sequence[Any]]) -> Sequence[Key]:
        """Return the keys that these values of the primary key's fields make."""
        parts = [*map(_spelled, self._pk_fields, columns)]
        return parts[0] if len(parts) == 1 else [*zip(*parts, strict=True)]

    def having(self, keys: Sequence[Key]) -> Q:
        """Return the filter for the rows with these keys."""
        if self.has_simple_key:
            return Q(pk__in=keys)
        if len(self._pk_fields) == 1:
            return Q(pk__in=[*map(self._pk_fields[0].to_python, keys)])
        fields = self._pk_fields
        return Q(
            pk__in=[tuple(f.to_python(v) for f, v in zip(fields, key, strict=True)) for key in keys]
        )

    def sized(self) -> QuerySet[Any, Any] | None:
        """Return `queryset` with about each row's bytes as `SIZE`, unless all rows are small."""
        return with_row_size(self.queryset, SIZE)

    def current(
        self, keys: Sequence[Key], using: str, *, locking: bool
    ) -> Iterator[tuple[Key, Any]]:
        """Yield the rows that still match. With `locking`, until the transaction ends."""
        model = self.queryset.model._meta.concrete_model
        # This mode lets others insert rows that refer to these.
        no_key = connections[using].features.has_select_for_no_key_update
        for start in range(0, len(keys), self.keys_per_query):
            wanted = self.having(keys[start : start + self.keys_per_query])
            rows = self.queryset.using(using).filter(wanted)
            if rows.query.select_for_update:
                rows = rows.order_by("pk")
            elif locking:
                # Apart from the queryset, since not every query can lock. Parents first, as save().
                for table in [*model._meta.get_parent_list()[::-1], model]:
                    locked = table._base_manager.using(using).select_for_update(no_key=no_key)
                    list(locked.filter(wanted).order_by("pk").values_list("pk"))
            items, found = self.fetch(rows)
            yield from zip(found, items, strict=True)

    def _each_once(self, items: Sequence[Any], keys: Sequence[Key]) -> tuple[Any, Any]:
        """Leave out repeats. A filter across a relation gives a row for each match."""
        values = (
            [[*map(vars(item).get, self._annotations)] for item in items]
            if self.has_instances
            else items
        )
        first: dict[Key, int] = {}
        for at, key in enumerate(keys):
            if values[first.setdefault(key, at)] != values[at]:
                raise unpageable(self.queryset, "it selects from a relation with many rows")
        return pick(items, [*first.values()]), [*first]

    def _split(self, rows: list[Any]) -> tuple[Sequence[Any], list[Sequence[Any]]]:
        """Take the key's columns off the rows, before the job can change or see them."""
        if not isinstance(first := rows[0], tuple):
            values = [row if isinstance(row, dict) else vars(row) for row in rows]
            return rows, [[each.pop(alias) for each in values] for alias in self.aliases]
        flat, size = [*chain.from_iterable(rows)], len(first) - len(self.aliases)
        columns: list[Sequence[Any]] = [flat[at :: len(first)] for at in range(len(first))]
        items: Sequence[Any]
        if self.names:
            for at in map(self.names.index, self._json_keys):
                columns[at] = [JsonString(v) if type(v) is str else v for v in columns[at]]
            items = ItemColumns(tuple(self.names), columns[:size])
        elif hasattr(first, "_fields"):
            items = [internals.named_row(first._fields[:size], row[:size]) for row in rows]
        else:
            items = columns[0] if self._flat else [row[:size] for row in rows]
        return items, columns[size:]


def _spelled(field: Any, values: Sequence[Any]) -> Sequence[Any]:
    kinds = set(map(type, values))
    if kinds <= {int, str}:
        return values
    if not kinds <= ATOMS:
        values = [*map(field.get_prep_value, values)]
    return [value if type(value) is int else to_cell(value) for value in values]


def _json_keys(queryset: QuerySet[Any, Any]) -> list[str]:
    """Return the keys of `values()` that hold a whole `JSONField`, which `CsvWriter` must know."""
    columns = zip(queryset.query.values_select, queryset.query.select, strict=False)
    return [n for n, col in columns if isinstance(col, Col) and isinstance(col.target, JSONField)]
