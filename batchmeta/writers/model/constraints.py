"""What a model's constraints say about which rows may be stored together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from django.db import models

Field: TypeAlias = "models.Field[Any, Any]"


@dataclass(frozen=True)
class UniqueKey:
    """Fields in which no two rows have the same values."""

    fields: tuple[Field, ...]
    constraint: Any = None
    """The `UniqueConstraint` that says so, if it is one."""

    @property
    def nulls_match(self) -> bool:
        """Whether NULL counts as a value, and so is equal to another NULL."""
        return self.constraint is not None and self.constraint.nulls_distinct is False


class Constraints:
    """The rules of a model, and of its parent models, that compare one row with the others."""

    def __init__(self, model: type[models.Model]) -> None:
        self._meta = meta = model._meta
        metas: list[Any] = [meta, *(parent._meta for parent in meta.get_parent_list())]
        primary = UniqueKey(tuple(meta.pk_fields))
        self.keys = [
            primary,
            *(UniqueKey((f,)) for f in meta.concrete_fields if f.unique and not f.primary_key),
            *(UniqueKey(self._named(names)) for each in metas for names in each.unique_together),
        ]
        """Those that hold for every row, with the primary key first."""
        plain = [constraint for each in metas for constraint in each.total_unique_constraints]
        self.keys += [UniqueKey(self._named(each.fields), each) for each in plain]
        others = [
            constraint
            for each in metas
            for constraint in each.constraints
            if not isinstance(constraint, models.CheckConstraint) and constraint not in plain
        ]
        self.has_others = bool(others)
        """Whether there are also conditional ones, ones on expressions, or exclusions."""
        self.unique_fields = {field for key in self.keys for field in key.fields}
        """The fields whose values a unique constraint compares."""
        conditions = [each.condition for each in others if getattr(each, "condition", None)]
        for constraint in others:
            if isinstance(constraint, models.UniqueConstraint):
                self.unique_fields.update(self._named(constraint.fields))
                self.unique_fields.update(self._used_by(*constraint.expressions))
            else:
                conditions += [each for each, _ in getattr(constraint, "expressions", ())]
        self.unique_fields = set(self._with_sources(self.unique_fields))
        self.contested_fields = self.unique_fields | {
            *self._with_sources(self._used_by(*conditions))
        }
        """The fields whose value in one row can get another row refused."""

    def key(self, fields: tuple[Field, ...]) -> UniqueKey | None:
        """Return the unique key of exactly these fields, the strictest if there are several."""
        keys = (key for key in self.keys if set(key.fields) == set(fields))
        return max(keys, key=lambda key: key.nulls_match, default=None)

    def _named(self, names: Any) -> tuple[Any, ...]:
        return tuple(
            self._meta.pk if name == "pk" else self._meta.get_field(name) for name in names
        )

    def _used_by(self, *expressions: Any) -> tuple[Field, ...]:
        parts = (models.F(each) if isinstance(each, str) else each for each in expressions)
        return self._named(models.Q(*parts).referenced_base_fields)

    def _with_sources(self, fields: Any) -> Iterator[Field]:
        for field in fields:
            yield field
            if getattr(field, "generated", False):
                yield from self._used_by(field.expression)
