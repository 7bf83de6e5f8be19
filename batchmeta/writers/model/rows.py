"""Items that have been checked and are ready to write. They are kept as columns."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, groupby, repeat
from types import NoneType
from typing import Any, Self, TypeAlias

from django.db.models import Model
from django.utils.hashable import make_hashable

from batchmeta.utils.item_columns import pick
from batchmeta.writers.model.cleaning import UNSET, native_type
from batchmeta.writers.model.plain_text import PlainText
from batchmeta.writers.model.target import Field

Key: TypeAlias = tuple[Hashable, ...]
Column: TypeAlias = Sequence[Any]


@dataclass(frozen=True, slots=True)
class Reference:
    """A related row, named by the values of its `lookups`. It stands in for that row's id."""

    lookups: tuple[Field, ...]
    key: Key


@dataclass(slots=True)
class Row:
    """One item's values, for the work in which the order of single rows matters."""

    values: dict[str, Any]
    """By attribute name."""
    updates: tuple[Field, ...]
    """The fields that it changes in a stored row."""
    lacks: tuple[Field, ...] = ()
    """The fields that it would also need to become a new row."""
    instance: Model | None = None
    reads: bool = False
    """Whether a value is an expression that reads the database, such as `F("stock") - 1`."""

    def key(self, fields: Iterable[Field], nulls_match: bool = False) -> Key | None:
        """Return the values of `fields`, or None if they can equal no other row's."""
        return _key([comparable(f, self.values.get(f.attname)) for f in fields], nulls_match)

    def build(self, model: type[Model]) -> Model:
        """Return an instance to save, which is never the job's own."""
        if self.instance is None:
            return model(**self.values)
        instance = copy.copy(self.instance)
        vars(instance).update(self.values)
        return instance

    def with_values(self, values: dict[str, Any]) -> "Row":
        return replace(self, values=self.values | values)


RowsByPlace: TypeAlias = dict[int, Row]


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows in the order in which to write them, with one sequence for each attribute of `Row`.

    A write may roll back, so writing makes copies and never changes them.
    """

    places: Sequence[int]
    """Where each row's item is among those that the writer was given."""
    columns: Mapping[str, Column]
    """By attribute name."""
    updates: Sequence[tuple[Field, ...]]
    lacks: Sequence[tuple[Field, ...]]
    instances: Sequence[Model | None]
    reads: Sequence[bool]
    gaps: frozenset[str] = frozenset()
    """The columns that hold `UNSET`, for a row that has no such value."""

    @classmethod
    def of(cls, by_place: RowsByPlace) -> Self:
        """Return single rows as columns."""
        rows = by_place.values()
        values = [row.values for row in rows]
        names = dict.fromkeys(chain.from_iterable(values))
        columns = {name: [*map(dict.get, values, repeat(name), repeat(UNSET))] for name in names}
        is_full = sum(map(len, values)) == len(names) * len(values)
        return cls(
            list(by_place),
            columns,
            updates=[row.updates for row in rows],
            lacks=[row.lacks for row in rows],
            instances=[row.instance for row in rows],
            reads=[row.reads for row in rows],
            gaps=frozenset() if is_full else _with_gaps(columns, names),
        )

    def __len__(self) -> int:
        return len(self.places)

    def by_place(self) -> RowsByPlace:
        """Return each row by itself."""
        records = zip(*self.columns.values(), strict=True) if self.columns else [()] * len(self)
        values = [dict(zip(self.columns, record, strict=True)) for record in records]
        if self.gaps:
            values = [{k: v for k, v in each.items() if v is not UNSET} for each in values]
        rows = map(Row, values, self.updates, self.lacks, self.instances, self.reads)
        return dict(zip(self.places, rows, strict=True))

    def build(self, model: type[Model]) -> list[Model]:
        """Return an instance to save for each row."""
        return [row.build(model) for row in self.by_place().values()]

    def take(self, indexes: Sequence[int]) -> Self:
        """Return the rows at these indexes, which are not their places."""
        if indexes == range(len(self)):
            return self
        columns = {
            name: column.take(indexes) if isinstance(column, PlainText) else pick(column, indexes)
            for name, column in self.columns.items()
        }
        return type(self)(
            pick(self.places, indexes),
            columns,
            pick(self.updates, indexes),
            pick(self.lacks, indexes),
            pick(self.instances, indexes),
            pick(self.reads, indexes),
            _with_gaps(columns, self.gaps),
        )

    def where(self, wanted: Iterable[object]) -> Self:
        """Return the rows for which `wanted` has a true value."""
        indexes = [*compress(range(len(self)), wanted)]
        return self if len(indexes) == len(self) else self.take(indexes)

    def without(self, places: Mapping[int, object] | set[int]) -> Self:
        return self.where([place not in places for place in self.places]) if places else self

    def runs(self, labels: Iterable[object]) -> Iterator[Self]:
        """Yield the neighbours that have equal labels."""
        start = 0
        for _, run in groupby(labels):
            yield self.take(range(start, start := start + len([*run])))

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        """Return the rows with these columns in place of their own."""
        changed = {**self.columns, **columns}
        return replace(self, columns=changed, gaps=_with_gaps(changed, self.gaps))

    def has_all(self, fields: Iterable[Field]) -> bool:
        """Whether every row has a value for each of the fields."""
        return all(f.attname in self.columns and f.attname not in self.gaps for f in fields)

    def column(self, field: Field) -> Column:
        """Return a field's values, with None where a row has none."""
        column = self.columns.get(field.attname) or [None] * len(self)
        if field.attname in self.gaps:
            return [None if value is UNSET else value for value in column]
        return column

    def keys(self, fields: Sequence[Field], nulls_match: bool = False) -> list[Key | None]:
        """Return what `Row.key` does, for each row."""
        columns = [comparables(field, self.column(field)) for field in fields]
        keys: list[Any] = list(zip(*columns, strict=True))
        kinds = set(chain.from_iterable(map(kinds_of, columns)))
        if NoneType in kinds or any(map(is_expression, kinds)):
            return [_key(key, nulls_match) for key in keys]
        return keys


def distinct(updates: Sequence[tuple[Field, ...]]) -> list[tuple[Field, ...]]:
    """Return each set of fields once. Hashing them is slow, and neighbours mostly share theirs."""
    return list(dict.fromkeys(fields for fields, _ in groupby(updates)))


def kinds_of(column: Column) -> set[type]:
    """Return the types of a column's values."""
    return column.kinds if isinstance(column, PlainText) else set(map(type, column))


def is_expression(value: Any) -> bool:
    """Whether the database has to work the value out."""
    return hasattr(value, "resolve_expression")


def comparable(field: Field, value: Any) -> Hashable:
    """Return one form for the values that the database would store alike, such as 1 and "1"."""
    kind = type(value)
    is_plain = value is None or (kind in (int, str) and kind is native_type(field))
    if is_plain or kind is Reference or is_expression(value):
        return value  # type: ignore[no-any-return]
    return make_hashable(field.get_prep_value(value))  # type: ignore[no-any-return]


def comparables(field: Field, column: Column) -> Column:
    """Return what `comparable` does, for each value."""
    if (native := native_type(field)) in (int, str) and kinds_of(column) <= {native, NoneType}:
        return column
    return [comparable(field, value) for value in column]


def _key(parts: Sequence[Hashable], nulls_match: bool) -> Key | None:
    if any(is_expression(part) or (part is None and not nulls_match) for part in parts):
        return None
    return tuple(parts)


def _with_gaps(columns: Mapping[str, Column], names: Iterable[str]) -> frozenset[str]:
    return frozenset(name for name in names if any(value is UNSET for value in columns[name]))
