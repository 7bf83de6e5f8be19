"""For the statements of every chunk or job, which take the ORM longer to compile than to run."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import connections
from django.db.models import Expression, Model, QuerySet

from batchmeta import conf
from batchmeta.databases import internals
from batchmeta.definitions import tenants

M = TypeVar("M", bound=Model)
Names = tuple[str, ...]
Update = tuple[QuerySet[Any], dict[str, Any]]
"""The rows to update, and their changes."""


class Compiled(Generic[M]):
    """Like `model.objects.filter(**where)`, but each statement's SQL is compiled only once.

    Values are plain ones, named after fields. For other conditions and for expressions, pass a
    `build` function. It is called once, with a placeholder for each value.
    """

    def __init__(self, model: type[M], /, **where: Any) -> None:
        self._model = model
        self._where = where
        self._connection = connections[conf.get().DATABASE]

    def get(self, name: str) -> Any:
        """Return the row's text or number in this field, or None if no row matches."""
        statement = _cached(self._connection, _get, self._model, tuple(self._where), name)
        row = self._fetch(statement)
        return row[0] if row else None

    def rows(self, build: Callable[..., QuerySet[M, Any]]) -> list[Any]:
        """Return the rows of `build(**where)`, which is a `values_list` of text or numbers."""
        statement = _cached(self._connection, _rows, self._model, tuple(self._where), build)
        with self._connection.cursor() as cursor:
            cursor.execute(*self._bind(statement, [*self._where.values()]))
            return list(cursor.fetchall())

    def lock(self, build: Callable[..., QuerySet[M]]) -> M | None:
        """Lock and return the row that `build(**where)` finds, or None. It may skip locked ones."""
        _require_writable()
        statement, load = _cached(self._connection, _lock, self._model, tuple(self._where), build)
        row = self._fetch(statement)
        return load(row, self._connection) if row else None

    def insert(self, *rows: dict[str, Any]) -> None:
        """Insert rows that have the same fields. No default is applied."""
        if rows:
            _require_writable()
            statement = _cached(self._connection, _insert, self._model, tuple(rows[0]), len(rows))
            self._write(self._bind(statement, [row[name] for row in rows for name in rows[0]]))

    def update(self, build: Callable[..., Update] | None = None, /, **changes: Any) -> int:
        """Store the changes, or run what `build(**where, **changes)` returns. Count the rows."""
        return self._write(self.update_sql(build, **changes))

    def update_sql(
        self, build: Callable[..., Update] | None = None, /, **changes: Any
    ) -> internals.Sql:
        """Return the statement of `update`, for a caller that sends it with another."""
        _require_writable()
        where = self._where
        statement = _cached(
            self._connection, _update, self._model, tuple(where), tuple(changes), build
        )
        return self._bind(statement, [*where.values(), *changes.values()])

    @staticmethod
    def evaluate(build: Callable[..., Sequence[Any]], *arguments: Hashable) -> list[Any]:
        """Evaluate the expressions that `build(*arguments)` returns, in one query with no table."""
        connection = connections[conf.get().DATABASE]
        values: list[Any] = _cached(connection, _evaluate, build, arguments)(connection)
        return values

    def _bind(self, statement: internals.Sql, values: list[Any]) -> internals.Sql:
        sql, params = statement
        return sql, [
            each.fill(values, self._connection) if isinstance(each, _Placeholder) else each
            for each in params
        ]

    def _fetch(self, statement: internals.Sql) -> Any:
        with self._connection.cursor() as cursor:
            cursor.execute(*self._bind(statement, [*self._where.values()]))
            return cursor.fetchone()

    def _write(self, statement: internals.Sql) -> int:
        with self._connection.cursor() as cursor:
            cursor.execute(*statement)
            return int(cursor.rowcount)


class _Placeholder(Expression):
    """Stands among a statement's parameters for the value at `index`."""

    def __init__(self, index: int, output_field: Any) -> None:
        super().__init__(output_field)
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    def fill(self, values: list[Any], connection: Any) -> Any:
        # A JSON field would turn None into JSON's null.
        if (value := values[self.index]) is None:
            return None
        return self.output_field.get_db_prep_value(value, connection)


def _require_writable() -> None:
    conf.require_writable()
    tenants.require_unconfined()


def _cached(connection: Any, compiler: Callable[..., Any], *arguments: Hashable) -> Any:
    """Return `compiler(connection, *arguments)`. SQL also depends on time zones and the tenant."""
    zones = conf.get().HISTORY_TIME_ZONE, connection.timezone_name, settings.USE_TZ
    return _compile(compiler, connection.alias, arguments, (zones, tenants.confined_to()))


@lru_cache(500)
def _compile(
    compiler: Callable[..., Any], alias: str, arguments: tuple[Hashable, ...], cache_key: Hashable
) -> Any:
    return compiler(connections[alias], *arguments)


def _placeholders(model: type[Model], names: Names) -> list[tuple[str, _Placeholder]]:
    meta = model._meta
    return [
        (name, _Placeholder(index, meta.pk if name == "pk" else meta.get_field(name)))
        for index, name in enumerate(names)
    ]


def _get(connection: Any, model: type[Model], where: Names, name: str) -> internals.Sql:
    rows: Any = model._base_manager.filter(*_placeholders(model, where)).order_by()
    return internals.select_sql(rows.values_list(name), connection)


def _rows(
    connection: Any, model: type[Model], where: Names, build: Callable[..., QuerySet[Any]]
) -> internals.Sql:
    return internals.select_sql(build(**dict(_placeholders(model, where))), connection)


def _lock(
    connection: Any, model: type[Model], where: Names, build: Callable[..., QuerySet[Any]]
) -> Any:
    rows = build(**dict(_placeholders(model, where)))
    rows = rows if rows.query.select_for_update else rows.select_for_update()
    return internals.select_sql(rows, connection), internals.loader(rows, connection)


def _insert(connection: Any, model: type[Model], names: Names, count: int) -> internals.Sql:
    values, width = _placeholders(model, names * count), len(names)
    rows = [dict(values[start : start + width]) for start in range(0, len(values), width)]
    return internals.insert_sql(model, rows, connection)


def _update(
    connection: Any,
    model: type[Model],
    where: Names,
    changes: Names,
    build: Callable[..., Update] | None,
) -> internals.Sql:
    values = _placeholders(model, where + changes)
    if build:
        return internals.update_sql(*build(**dict(values)), connection)
    rows = model._base_manager.filter(*values[: len(where)]).order_by()
    return internals.update_sql(rows, dict(values[len(where) :]), connection)


def _evaluate(
    connection: Any, build: Callable[..., Sequence[Any]], arguments: tuple[Hashable, ...]
) -> Callable[[Any], list[Any]]:
    return internals.evaluator(build(*arguments), connection)
