"""An item that has been checked and is ready to write."""

import copy
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Model
from django.utils.hashable import make_hashable

from batchmeta.writers.model.cleaning import NATIVE_TYPES
from batchmeta.writers.model.target import Field, Target


@dataclass(frozen=True, slots=True)
class Reference:
    """A related row named by its `lookups`, which stands in for its id until that is known."""

    lookups: tuple[Field, ...]
    key: tuple[Any, ...]


@dataclass(slots=True)
class Row:
    values: dict[str, Any]
    """By attribute name."""
    updates: tuple[Field, ...]
    """What it changes in a row that exists."""
    lacks: tuple[Field, ...] = ()
    """What a new row would need as well."""
    instance: Model | None = None

    def key(self, fields: Iterable[Field]) -> tuple[Hashable, ...] | None:
        """Return None if a part is missing or NULL, since such a key equals no other."""
        key = []
        for field in fields:
            value = self.values.get(field.attname)
            if value is None or hasattr(value, "resolve_expression"):
                return None
            key.append(value if isinstance(value, Reference) else comparable(field, value))
        return tuple(key)

    def build(self, model: type[Model]) -> Model:
        """Return an instance to save. The job's own is left alone, as the write may roll back."""
        if self.instance is None:
            return model(**self.values)
        instance = copy.copy(self.instance)
        vars(instance).update(self.values)
        return instance

    def followed_by(self, later: "Row") -> "Row":
        changes = {f.attname: later.values[f.attname] for f in later.updates if later.has(f)}
        return replace(
            self,
            values=self.values | changes,
            updates=tuple(dict.fromkeys(self.updates + later.updates)),
            instance=later.instance or self.instance,
        )

    def has(self, field: Field) -> bool:
        return field.attname in self.values


def comparable(field: Field, value: Any) -> Hashable:
    """Return one form for the values that the database would store alike, such as 1 and "1"."""
    if type(value) in (int, str) and type(value) is NATIVE_TYPES.get(type(field)):
        return value
    return make_hashable(field.get_prep_value(value))  # type: ignore[no-any-return]


def one_per_key(target: Target, rows: list[Row]) -> list[Row]:
    """Fold rows with one key into what writing them one after another would leave."""
    if not target.key:
        return rows
    folded: dict[Hashable, Row] = {}
    for index, row in enumerate(rows):
        key = row.key(target.key) or index
        folded[key] = folded[key].followed_by(row) if key in folded else row
    return list(folded.values())
