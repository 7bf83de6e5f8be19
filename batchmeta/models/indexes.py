"""Partial indexes and partial unique constraints that also work where the database has none.

There, a condition becomes a flag: a hidden, generated column that is 1 while it holds, else NULL.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import models
from django.db.backends.utils import names_digest  # type: ignore[attr-defined]
from django.db.models import Q, lookups
from django.db.models.expressions import Col
from django.db.models.signals import class_prepared
from django.dispatch import receiver


class Index(models.Index):
    """A partial index. Where emulated it starts with its condition, which keeps its rows together.

    A term `a=1` adds the column, and `a__in=[…]` a flag. Any other only makes the index larger.
    """

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        if not _is_emulated(self, schema_editor):
            return super().create_sql(model, schema_editor, using, **kwargs)
        quote, flags = schema_editor.quote_name, self.flags()
        equal = [name for name, _ in _terms(self.condition) if "__" not in name]
        columns = [
            *(_column(model, name, quote) for name in equal if name not in self.fields),
            *map(quote, flags),
            *(f"{_column(model, name, quote)} {way}".strip() for name, way in self.fields_orders),
        ]
        # Indexes share a flag, which the first of them adds.
        earlier = model._meta.indexes[: model._meta.indexes.index(self)]
        new = {name: term for name, term in flags.items() if name not in _flags(earlier)}
        return _add(model, schema_editor, new, f"INDEX {quote(self.name)}", columns)

    def remove_sql(self, model: Any, schema_editor: Any, **kwargs: Any) -> Any:
        if not _is_emulated(self, schema_editor):
            return super().remove_sql(model, schema_editor, **kwargs)
        shared = _flags([index for index in model._meta.indexes if index != self])
        return _drop(model, schema_editor, self.name, [f for f in self.flags() if f not in shared])

    def flags(self) -> dict[str, Q]:
        """Return the flag columns that stand for this index's condition, by name."""
        return {
            _flag(name.removesuffix("__in"), values): Q((name, values))
            for name, values in _terms(self.condition)
            if name.endswith("__in")
        }


class UniqueConstraint(models.UniqueConstraint):
    """A partial constraint. Where emulated it ends with a flag, whose NULLs never clash."""

    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        if not _is_emulated(self, schema_editor):
            return super().constraint_sql(model, schema_editor)
        schema_editor.deferred_sql.append(self.create_sql(model, schema_editor))
        return None

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        if not _is_emulated(self, schema_editor):
            return super().create_sql(model, schema_editor)
        quote = schema_editor.quote_name
        columns = [*(_column(model, name, quote) for name in self.fields), quote(self.name)]
        flags = {self.name: self.condition}
        return _add(model, schema_editor, flags, f"UNIQUE INDEX {quote(self.name)}", columns)

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        if not _is_emulated(self, schema_editor):
            return super().remove_sql(model, schema_editor)
        return _drop(model, schema_editor, self.name, [self.name])


class FlaggedIn(lookups.In):  # type: ignore[type-arg]
    """Writes `status__in` so that the planner can use an index with that condition."""

    def as_mysql(self, compiler: Any, connection: Any) -> Any:
        sql, params = self.as_sql(compiler, connection)
        column: Any = self.lhs
        if isinstance(column, Col) and column.alias and self.rhs_is_direct_value():
            flag = _flag(column.target.name, self.rhs)
            if flag in _flags(column.target.model._meta.indexes):
                table = compiler.quote_name_unless_alias(column.alias)
                return f"({sql} AND {table}.{connection.ops.quote_name(flag)} = 1)", params
        return sql, params

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        # SQLite uses a partial index only if the query spells its list out, with no parameters.
        sql, params = self.as_sql(compiler, connection)
        if isinstance(self.lhs, Col) and self.rhs_is_direct_value():
            known = {value for value, _ in self.lhs.target.choices or ()}
            if known.issuperset(params):
                return sql % tuple(f"'{value}'" for value in params), []
        return sql, params


class IndexedIn(FlaggedIn):
    """`in`, for a query that has the whole condition of a partial index, and must use it."""

    lookup_name = "indexed_in"

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        # Without statistics, SQLite believes that an index on the column would find few rows.
        sql, params = super().as_sqlite(compiler, connection)
        return f"likelihood({sql}, 1.0)", params


@receiver(class_prepared)
def _use_flags(sender: Any, **kwargs: Any) -> None:
    for term in _flags(sender._meta.indexes).values():
        for name, _ in _terms(term):
            field = sender._meta.get_field(name.removesuffix("__in"))
            field.register_lookup(FlaggedIn)
            field.register_lookup(IndexedIn)


def _is_emulated(index: Any, schema_editor: Any) -> bool:
    return bool(index.condition) and not schema_editor.connection.features.supports_partial_indexes


def _terms(condition: Q | None) -> Iterator[tuple[str, Any]]:
    """The lookups that every row under the condition meets."""
    if condition and condition.connector == Q.AND and not condition.negated:
        yield from (child for child in condition.children if isinstance(child, tuple))


def _flag(field: str, values: Any) -> str:
    return f"{field}_in_{names_digest(*sorted(map(str, values)), length=8)}"


def _flags(indexes: Iterable[models.Index]) -> dict[str, Q]:
    ours = (index for index in indexes if isinstance(index, Index))
    return {name: term for index in ours for name, term in index.flags().items()}


def _column(model: Any, field: str, quote: Any) -> str:
    return str(quote(model._meta.get_field(field).column))


def _add(model: Any, editor: Any, flags: dict[str, Any], index: str, columns: list[str]) -> str:
    changes = []
    for name, condition in flags.items():
        holder: Any = models.Index(fields=["pk"], name=name, condition=condition)
        value = f"IF({holder._get_condition_sql(model, editor)}, 1, NULL)"
        changes.append(f"ADD COLUMN {editor.quote_name(name)} bool AS ({value}) STORED INVISIBLE")
    return _alter(model, editor, [*changes, f"ADD {index} ({', '.join(columns)})"])


def _drop(model: Any, editor: Any, index: str, flags: list[str]) -> str:
    columns = (f"DROP COLUMN {editor.quote_name(flag)}" for flag in flags)
    return _alter(model, editor, [f"DROP INDEX {editor.quote_name(index)}", *columns])


def _alter(model: Any, editor: Any, changes: list[str]) -> str:
    return f"ALTER TABLE {editor.quote_name(model._meta.db_table)} {', '.join(changes)}"
