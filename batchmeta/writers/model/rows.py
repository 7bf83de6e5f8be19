"""Items whose cells have been converted to values. They are kept as columns."""

from collections import defaultdict
from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, repeat
from operator import is_
from types import NoneType
from typing import Any, NamedTuple, Self, TypeAlias

from django.db.models import Model
from django.utils.hashable import make_hashable

from batchmeta.tables.export_values import printed
from batchmeta.tables.item_columns import pick
from batchmeta.writers.model.cleaning import UNSET, native_type
from batchmeta.writers.model.target import Field, Target

Key: TypeAlias = tuple[Hashable, ...]
Column: TypeAlias = Sequence[Any]


@dataclass(frozen=True, slots=True)
class Reference:
    """A related row, named by the values of its `lookups`. It stands in for that row's id."""

    lookups: tuple[Field, ...]
    key: Key

    def __str__(self) -> str:
        return ", ".join("" if part is None else str(part) for part in self.key)


class Row(NamedTuple):
    """One item's values by attribute name, and the item itself if it is an instance."""

    values: dict[str, Any]
    instance: Model | None = None


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows in the order in which to write them.

    A write may roll back, so writing makes copies and never changes them.
    """

    places: Sequence[int]
    """Where each row's item is among those that the writer was given."""
    columns: Mapping[str, Column]
    """By attribute name."""
    instances: Sequence[Model | None]
    gaps: frozenset[str] = frozenset()
    """The columns that hold `UNSET`, for a row that has no such value."""

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all parts, in the order of their places."""
        if len(parts := [*filter(None, parts)]) == 1:
            return parts[0]
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns = {
            name: [*chain(*(part.columns.get(name) or [UNSET] * len(part) for part in parts))]
            for name in names
        }
        places = [*chain(*(part.places for part in parts))]
        instances = [*chain(*(part.instances for part in parts))]
        rows = cls(places, columns, instances, with_gaps(columns, names))
        return rows.take(sorted(range(len(places)), key=places.__getitem__))

    def __len__(self) -> int:
        return len(self.places)

    @property
    def are_instances(self) -> bool:
        return not any(map(is_, self.instances, repeat(None)))

    @property
    def has_instances(self) -> bool:
        # Counting is quick only for None, as an instance would be compared.
        first = self.instances[0] if self.instances else None
        return first is not None or self.instances.count(None) < len(self)

    def row(self, index: int) -> Row:
        """Return the row at an index, which is not its place."""
        values = {name: column[index] for name, column in self.columns.items()}
        return Row({k: v for k, v in values.items() if v is not UNSET}, self.instances[index])

    def by_place(self) -> dict[int, Row]:
        """Return each row by itself, as the plain way takes them."""
        records = zip(*self.columns.values(), strict=True) if self.columns else [()] * len(self)
        values = [dict(zip(self.columns, record, strict=True)) for record in records]
        if self.gaps:
            values = [{k: v for k, v in each.items() if v is not UNSET} for each in values]
        return dict(zip(self.places, map(Row, values, self.instances), strict=True))

    def take(self, indexes: Sequence[int]) -> Self:
        """Return the rows at these indexes, which are not their places."""
        if indexes == range(len(self)):
            return self
        columns = {name: _picked(column, indexes) for name, column in self.columns.items()}
        places, instances = pick(self.places, indexes), pick(self.instances, indexes)
        return type(self)(places, columns, instances, with_gaps(columns, self.gaps))

    def where(self, wanted: Iterable[object]) -> Self:
        """Return the rows for which `wanted` has a true value."""
        indexes = [*compress(range(len(self)), wanted)]
        return self if len(indexes) == len(self) else self.take(indexes)

    def only(self, places: Container[int]) -> Self:
        return self.where(map(places.__contains__, self.places))

    def without(self, places: Collection[int]) -> Self:
        return self.where([place not in places for place in self.places]) if places else self

    def alike(self) -> Iterator[Self]:
        """Yield the rows in groups that have values for the same columns, and only those."""
        if not self.gaps:
            yield from [self] if self else ()
            return
        groups: dict[tuple[bool, ...], list[int]] = defaultdict(list)
        for index, values in enumerate(zip(*map(self.columns.__getitem__, self.gaps), strict=True)):
            groups[tuple(value is UNSET for value in values)].append(index)
        for group in map(self.take, groups.values()):
            columns = {name: c for name, c in group.columns.items() if name not in group.gaps}
            yield replace(group, columns=columns, gaps=frozenset())

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        """Return the rows with these columns in place of their own."""
        changed = {**self.columns, **columns}
        return replace(self, columns=changed, gaps=with_gaps(changed, self.gaps))

    def has_all(self, fields: Iterable[Field]) -> bool:
        """Whether every row has a value for each of the fields."""
        return all(f.attname in self.columns and f.attname not in self.gaps for f in fields)

    def column(self, field: Field) -> Column:
        """Return a field's values, with None where a row has none."""
        column = self.columns.get(field.attname) or [None] * len(self)
        if field.attname in self.gaps:
            return [None if value is UNSET else value for value in column]
        return column

    def pks(self, target: Target) -> Sequence[Any]:
        """Return the primary keys of rows that have them."""
        columns = [*map(self.column, target.meta.pk_fields)]
        return columns[0] if len(columns) == 1 else [*zip(*columns, strict=True)]

    def tuples(self, fields: Sequence[Field], nulls_match: bool = False) -> list[Key | None]:
        """Return each row's values of `fields`, or None where they can equal no other row's."""
        columns = [comparables(field, self.column(field)) for field in fields]
        keys: list[Any] = list(zip(*columns, strict=True))
        kinds = set(chain.from_iterable(map(kinds_of, columns)))
        if NoneType in kinds or any(map(is_expression, kinds)):
            return [key if _can_match(key, nulls_match) else None for key in keys]
        return keys

    def keys(self, target: Target) -> list[Key | None]:
        """Return the key by which each row finds a stored one. An empty key finds none."""
        if not target.key:
            return [None] * len(self)
        own = [self.column(field) for field in target.key if field not in target.scope.values]
        rows = self
        for field in (field for field in target.key if not self.has_all([field])):
            given = self.columns.get(field.attname) or [UNSET] * len(self)
            values = [field.get_default() if value is UNSET else value for value in given]
            rows = rows.with_columns({field.attname: values})
        keys = rows.tuples(target.key, target.nulls_match)
        if not own or any(map(all, own)):
            return keys
        pairs = zip(keys, zip(*own, strict=True), strict=True)
        return [None if all(part in (None, "") for part in parts) else key for key, parts in pairs]


class CleanedValues(list[Any]):
    """A column that will not change, and so looks only once at the types of its values."""

    texts: Sequence[str] | None = None
    """The cells that the values came from, if PostgreSQL would read those as the same values."""

    @cached_property
    def kinds(self) -> set[type]:
        return set(map(type, self))


def _picked(column: Column, indexes: Sequence[int]) -> Column:
    """Return some values of a column, and keep what is known of all."""
    if not (isinstance(column, CleanedValues) and column.texts and indexes):
        return pick(column, indexes)
    values = CleanedValues(pick(column, indexes))
    values.kinds, values.texts = column.kinds, pick(column.texts, indexes)
    return values


def kinds_of(column: Column) -> set[type]:
    """Return the types of a column's values."""
    return set(column.kinds) if isinstance(column, CleanedValues) else set(map(type, column))


def texts_of(column: Column, kinds: set[type]) -> Iterable[str]:
    """Return plain values of these types, none of which is None, as text for PostgreSQL."""
    if isinstance(column, CleanedValues) and column.texts:
        return column.texts
    return column if str in kinds else printed(column, kinds)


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


def _can_match(parts: Key, nulls_match: bool) -> bool:
    return not any(is_expression(part) or (part is None and not nulls_match) for part in parts)


def with_gaps(columns: Mapping[str, Column], names: Iterable[str]) -> frozenset[str]:
    """Return those of the names whose columns hold `UNSET`."""
    return frozenset(name for name in names if any(value is UNSET for value in columns[name]))
