"""For the statements of every chunk or job, which take the ORM longer to compile than to run."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from django.conf import settings
from django.db import connections
from django.db.models import Expression, Model, QuerySet

from batchmeta import conf
from batchmeta.databases import dialect, internals
from batchmeta.definitions import tenants

Change: TypeAlias = tuple[type[Model], dict[str, Any], dict[str, Any]]
"""A model, the changes, and the values that the rows have to match."""

M = TypeVar("M", bound=Model)
Update = tuple[QuerySet[Any], dict[str, Any]]
"""The rows to update, and their changes."""


def get(model: type[Model], name: str, **where: Any) -> Any:
    """Return a row's text or number, or None if no row matches."""
    with connections[conf.get().DATABASE].cursor() as cursor:
        cursor.execute(*_bound(model, {}, where, name))
        row = cursor.fetchone()
    return row[0] if row else None


def select(build: Callable[..., Sequence[Any]], *arguments: Hashable) -> list[Any]:
    """Evaluate the expressions that `build(*arguments)` returns, in one query with no table."""
    connection = connections[conf.get().DATABASE]
    return _compile_select(build, arguments, _conditions(connection))(connection)


def lock(model: type[M], build: Callable[..., QuerySet[M]], **values: Any) -> M | None:
    """Lock and return the row that `build(**values)` finds, or None. See `run_update`.

    If `build` selects only some columns, the others are deferred.
    """
    connection = _for_writing()
    (sql, params), load = _compile_lock(model, build, tuple(values), _conditions(connection))
    with connection.cursor() as cursor:
        cursor.execute(sql, _filled(params, [*values.values()], connection))
        row = cursor.fetchone()
    return load(row, connection) if row else None


def insert(model: type[Model], *rows: dict[str, Any]) -> None:
    """Insert rows that have the same fields, with plain values only. No default is applied."""
    if rows:
        connection = _for_writing()
        statement = _compile_insert(model, tuple(rows[0]), len(rows), _conditions(connection))
        _write(connection, statement, [row[name] for row in rows for name in rows[0]])


def update(model: type[Model], changes: dict[str, Any], **where: Any) -> int:
    """Do `filter(**where).update(**changes)`, with plain values only."""
    with _for_writing().cursor() as cursor:
        cursor.execute(*_bound(model, changes, where))
        return int(cursor.rowcount)


def run_update(model: type[Model], build: Callable[..., Update], **values: Any) -> int:
    """Run the update that `build(**values)` returns. Each value is named after a field.

    `build` is called only once, with stand-ins for the values.
    """
    connection = _for_writing()
    statement = _compile_update(model, build, tuple(values), _conditions(connection))
    return _write(connection, statement, [*values.values()])


def update_both(first: Change, second: Change) -> int:
    """Do two updates of plain values, in one round trip if possible. Count the second's rows."""
    _for_writing()
    return dialect().update_both(_bound(*first), _bound(*second))


class _Slot(Expression):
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


def _bound(
    model: type[Model], changes: dict[str, Any], where: dict[str, Any], select: str = ""
) -> internals.Sql:
    connection = connections[conf.get().DATABASE]
    sql, params = _compile(model, tuple(where), tuple(changes), select, _conditions(connection))
    return sql, _filled(params, [*where.values(), *changes.values()], connection)


def _for_writing() -> Any:
    conf.require_writable()
    tenants.require_unconfined()
    return connections[conf.get().DATABASE]


def _write(connection: Any, statement: internals.Sql, values: list[Any]) -> int:
    sql, params = statement
    with connection.cursor() as cursor:
        cursor.execute(sql, _filled(params, values, connection))
        return int(cursor.rowcount)


def _conditions(connection: Any) -> object:
    """Return what a statement's SQL depends on. That of a timestamp depends on the zones."""
    zones = conf.get().HISTORY_TIME_ZONE, connection.timezone_name, settings.USE_TZ
    return connection.alias, zones, tenants.confined_to()


def _slots(model: type[Model], names: tuple[str, ...]) -> list[tuple[str, _Slot]]:
    return [
        (name, _Slot(index, model._meta.pk if name == "pk" else model._meta.get_field(name)))
        for index, name in enumerate(names)
    ]


def _filled(params: list[Any], values: list[Any], connection: Any) -> list[Any]:
    return [each.fill(values, connection) if isinstance(each, _Slot) else each for each in params]


@lru_cache(100)
def _compile(
    model: type[Model],
    where: tuple[str, ...],
    changes: tuple[str, ...],
    select: str,
    conditions: object,
) -> Any:
    slots, connection = _slots(model, where + changes), connections[conf.get().DATABASE]
    rows: Any = model._base_manager.filter(*slots[: len(where)]).order_by()
    if select:
        return internals.select_sql(rows.values_list(select), connection)
    return internals.update_sql(rows, dict(slots[len(where) :]), connection)


@lru_cache(100)
def _compile_update(
    model: type[Model], build: Callable[..., Update], names: tuple[str, ...], conditions: object
) -> Any:
    rows, changes = build(**dict(_slots(model, names)))
    return internals.update_sql(rows, changes, connections[conf.get().DATABASE])


@lru_cache(100)
def _compile_lock(
    model: type[Model],
    build: Callable[..., QuerySet[Any]],
    names: tuple[str, ...],
    conditions: object,
) -> Any:
    rows = build(**dict(_slots(model, names))).select_for_update()
    connection = connections[conf.get().DATABASE]
    return internals.select_sql(rows, connection), internals.loader(rows, connection)


@lru_cache(100)
def _compile_insert(
    model: type[Model], names: tuple[str, ...], count: int, conditions: object
) -> Any:
    slots = _slots(model, names * count)
    rows = [dict(slots[start : start + len(names)]) for start in range(0, len(slots), len(names))]
    return internals.insert_sql(model, rows, connections[conf.get().DATABASE])


@lru_cache(100)
def _compile_select(
    build: Callable[..., Sequence[Any]], arguments: tuple[Hashable, ...], conditions: object
) -> Callable[[Any], list[Any]]:
    return internals.evaluator(build(*arguments), connections[conf.get().DATABASE])
