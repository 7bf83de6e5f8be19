"""Sends batchmeta's own rows to PostgreSQL, and reads them back, without the ORM."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import JSONField, Model
from pydantic_core import from_json, to_json

from batchmeta.databases.base import Sql, db_default_fields
from batchmeta.databases.internals import left_to_database


def inserts(
    rows: Sequence[Model], channel: str, messages: Collection[str]
) -> Iterator[tuple[list[Model], list[str], Sql]]:
    """Yield rows, the columns that they leave to their `db_default`, and their INSERT."""
    model = type(rows[0])
    optional = db_default_fields(model)
    notices = [text for message in messages for text in (channel, message)]
    # A value that is left to the database has a type of its own, and types are quick to compare.
    values_of = attrgetter("id", *optional)
    for _, same in groupby(rows, lambda row: [*map(type, values_of(row))]):
        group = list(same)
        omitted = left_to_database(group[0], optional)
        sql, given = _insert_statement(model, tuple(omitted))
        # JSON, since the ORM spends ten times as long on each value as the server does.
        values = [{k: v for k, v in vars(r).items() if v is not None and k in given} for r in group]
        # A subquery runs once, however many rows there are.
        sql += ", (SELECT pg_notify(%s, %s))" * len(messages)
        yield group, omitted, (sql, [to_json(values).decode(), *notices])


@cache
def _insert_statement(model: type[Model], omitted: tuple[str, ...]) -> tuple[str, frozenset[str]]:
    """Return the statement, and the columns that it takes as JSON."""
    returned = ("id", *omitted)
    given = [f.attname for f in model._meta.concrete_fields if f.attname not in returned]
    table, inputs, outputs = (
        ", ".join(f'"{name}"' for name in names)
        for names in ([model._meta.db_table], given, returned)
    )
    sql = f"""
        INSERT INTO {table} ({inputs})
        SELECT {inputs} FROM json_populate_recordset(NULL::{table}, %s)
        RETURNING {outputs}
    """
    return sql, frozenset(given)


def take_generated(rows: Sequence[Model], omitted: Sequence[str], cursor: Any) -> None:
    """Give rows the values that their INSERT has returned."""
    returned = fetch(cursor, type(rows[0]), ("id", *omitted))
    for row, values in zip(rows, returned, strict=True):
        vars(row).update(values)
        row._state.adding, row._state.db = False, cursor.db.alias


def fetch(cursor: Any, model: type[Model], columns: Sequence[str]) -> list[dict[str, Any]]:
    """Return the first `columns` of each row by name. Django's driver leaves JSON as text."""
    rows = [dict(zip(columns, row, strict=False)) for row in cursor.fetchall()]
    for column in columns:
        if isinstance(model._meta.get_field(column), JSONField):
            for values in rows:
                values[column] = values[column] and from_json(values[column])
    return rows
