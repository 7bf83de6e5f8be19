"""An item that has been checked and is ready to write."""

import copy
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from django.db.models import Model
from django.utils.hashable import make_hashable

from batchmeta.writers.model.cleaning import NATIVE_TYPES
from batchmeta.writers.model.target import Field

Key: TypeAlias = tuple[Hashable, ...]


@dataclass(frozen=True, slots=True)
class Reference:
    """A related row, named by the values of its `lookups`. It stands in for that row's id."""

    lookups: tuple[Field, ...]
    key: Key


@dataclass(slots=True)
class Row:
    """One item's values. A write may roll back, so writing makes copies and never changes it."""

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
        key = []
        for field in fields:
            value = self.values.get(field.attname)
            if (value is None and not nulls_match) or is_expression(value):
                return None
            key.append(value if isinstance(value, Reference) else comparable(field, value))
        return tuple(key)

    def build(self, model: type[Model]) -> Model:
        """Return an instance to save, which is never the job's own."""
        if self.instance is None:
            return model(**self.values)
        instance = copy.copy(self.instance)
        vars(instance).update(self.values)
        return instance

    def with_values(self, values: dict[str, Any]) -> "Row":
        return replace(self, values=self.values | values)


Rows: TypeAlias = dict[int, Row]
"""Rows in the order in which to write them, each under its item's place in the chunk."""


def is_expression(value: Any) -> bool:
    """Whether the database has to work the value out."""
    return hasattr(value, "resolve_expression")


def comparable(field: Field, value: Any) -> Hashable:
    """Return one form for the values that the database would store alike, such as 1 and "1"."""
    kind = type(value)
    if value is None or (kind in (int, str) and kind is NATIVE_TYPES.get(type(field))):
        return value  # type: ignore[no-any-return]
    return make_hashable(field.get_prep_value(value))  # type: ignore[no-any-return]
