"""For the statements of every chunk, which take the ORM longer to compile than to run."""

from functools import lru_cache
from typing import Any

from django.db import connections
from django.db.models import Expression, Model

from batchmeta import conf
from batchmeta.databases import internals


def get(model: type[Model], name: str, **where: Any) -> Any:
    """Return a row's text or number, or None if no row matches."""
    with connections[conf.get().DATABASE].cursor() as cursor:
        cursor.execute(*_bound(model, where, {}, name))
        row = cursor.fetchone()
    return row[0] if row else None


def update(model: type[Model], changes: dict[str, Any], **where: Any) -> int:
    """Do `filter(**where).update(**changes)`, with plain values only."""
    with connections[conf.get().DATABASE].cursor() as cursor:
        cursor.execute(*_bound(model, where, changes))
        return int(cursor.rowcount)


class _Slot(Expression):
    """Stands among a statement's parameters for the value at `index`."""

    def __init__(self, index: int, output_field: Any) -> None:
        super().__init__(output_field)
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


def _bound(
    model: type[Model], where: dict[str, Any], changes: dict[str, Any], select: str = ""
) -> tuple[str, list[Any]]:
    settings, values = conf.get(), [*where.values(), *changes.values()]
    connection = connections[settings.DATABASE]
    zones = settings.HISTORY_TIME_ZONE, connection.timezone_name
    sql, params = _compile(model, tuple(where), tuple(changes), select, settings.DATABASE, zones)
    return sql, [
        each.output_field.get_db_prep_value(values[each.index], connection)
        if isinstance(each, _Slot)
        else each
        for each in params
    ]


@lru_cache(100)
def _compile(
    model: type[Model],
    where: tuple[str, ...],
    changes: tuple[str, ...],
    select: str,
    alias: str,
    zones: object,  # The SQL of a timestamp depends on them.
) -> Any:
    slots = [
        (name, _Slot(index, model._meta.pk if name == "pk" else model._meta.get_field(name)))
        for index, name in enumerate(where + changes)
    ]
    rows: Any = model._base_manager.filter(*slots[: len(where)]).order_by()
    if select:
        return internals.select_sql(rows.values_list(select), connections[alias])
    return internals.update_sql(rows, dict(slots[len(where) :]), connections[alias])
