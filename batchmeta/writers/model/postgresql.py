"""Writes rows by COPY. Each function returns False, having written nothing, if it cannot."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from types import NoneType
from typing import Any
from uuid import UUID

from django.db import connections

from batchmeta.writers.model.columns import database_columns
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import Field, Target

STAGE = "pg_temp.batchmeta_stage"
# Below this, a temporary table costs more than it saves, and each holds locks until the commit.
MIN_STAGED_ROWS = 16
ROWS_PER_PIECE = 250

PRINTED_AS_IS = {NoneType, bool, int, float, Decimal, date, datetime, UUID}
ESCAPED = re.compile(r"[\\\x00-\x1f]")
NULL = r"\N"


def insert(target: Target, rows: list[Row], updates: tuple[Field, ...]) -> bool:
    if updates and len(rows) < MIN_STAGED_ROWS:
        return False
    columns = _columns(target, rows, target.fields, add=True)
    if not columns:
        return False
    table = _quote(target, target.meta.db_table)
    if not target.on_conflict:
        _copy(target, table, columns)
        return True
    names = _list(target, columns)
    key = f"({_list(target, target.key)})" if target.key else ""
    action = f"UPDATE SET {_list(target, updates, '{0} = EXCLUDED.{0}')}" if updates else "NOTHING"
    with _staged(target, columns) as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({names}) SELECT {names} FROM {STAGE} "
            f"ON CONFLICT {key} DO {action}"
        )
    return True


def update(target: Target, rows: list[Row], updates: tuple[Field, ...]) -> bool:
    if len(rows) < MIN_STAGED_ROWS or target.spans_tables:
        return False
    columns = _columns(target, rows, [*target.key, *updates], add=False)
    if not columns:
        return False
    with _staged(target, columns) as cursor:
        # Without statistics the planner may scan the whole table for each chunk.
        cursor.execute(f"ANALYZE {STAGE} ({_list(target, target.key)})")
        cursor.execute(
            f"UPDATE {_quote(target, target.meta.db_table)} AS stored "
            f"SET {_list(target, updates, '{0} = staged.{0}')} FROM {STAGE} AS staged "
            f"WHERE {_list(target, target.key, 'stored.{0} = staged.{0}', ' AND ')}"
        )
    return True


def _columns(
    target: Target, rows: list[Row], fields: list[Field], *, add: bool
) -> dict[Field, list[Any]] | None:
    connection: Any = connections[target.using]
    if connection.Database.__name__ != "psycopg" or any(map(_wraps_value_in_sql, fields)):
        return None
    return database_columns(target, rows, fields, add=add)


def _wraps_value_in_sql(field: Field) -> bool:
    # The placeholders of binary, array and range fields only cast, which COPY does by itself.
    only_casts = ("django.db.models.fields", "django.contrib.postgres.fields")
    hooks = (getattr(field, name, None) for name in ("get_placeholder", "get_placeholder_sql"))
    return any(hook and not hook.__module__.startswith(only_casts) for hook in hooks)


@contextmanager
def _staged(target: Target, columns: dict[Field, list[Any]]) -> Iterator[Any]:
    """The table is dropped or rolled back within the transaction, so a pooler never sees it."""
    with connections[target.using].cursor() as cursor:
        cursor.execute(
            f"CREATE TEMPORARY TABLE {STAGE} AS SELECT {_list(target, columns)} "
            f"FROM {_quote(target, target.meta.db_table)} WITH NO DATA"
        )
        _copy(target, STAGE, columns)
        yield cursor
        cursor.execute(f"DROP TABLE {STAGE}")


def _copy(target: Target, table: str, columns: dict[Field, list[Any]]) -> None:
    connection = connections[target.using]
    connection.validate_no_broken_transaction()
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {table} ({_list(target, columns)}) FROM STDIN") as copy,
    ):
        printable = [_printable(column) for column in columns.values()]
        if all(printable):
            line = "\t".join(["%s"] * len(columns)) + "\n"
            lines = map(line.__mod__, zip(*filter(None, printable), strict=True))
            # In pieces, so that the server parses one while the next is being printed.
            while piece := "".join(islice(lines, ROWS_PER_PIECE)):
                copy.write(piece)
        else:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)


def _printable(column: list[Any]) -> list[Any] | None:
    """Return values of which `str` gives COPY's text, or None if that takes the driver."""
    kinds = set(map(type, column))
    if kinds - {NoneType} == {str}:
        if ESCAPED.search("".join(filter(None, column))):
            return None
    elif not kinds <= PRINTED_AS_IS:
        return None
    return [NULL if value is None else value for value in column] if NoneType in kinds else column


def _list(target: Target, fields: Iterable[Field], each: str = "{0}", between: str = ", ") -> str:
    return between.join(each.format(_quote(target, str(field.column))) for field in fields)


def _quote(target: Target, name: str) -> str:
    return connections[target.using].ops.quote_name(name)
