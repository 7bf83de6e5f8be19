"""Writes rows by COPY. Each function returns False, having written nothing, if it cannot."""

import hashlib
import re
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from types import NoneType
from typing import Any
from uuid import UUID

from batchmeta.writers.model.columns import Columns, database_columns, placeholders
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import Field, Target

STAGE = "pg_temp.batchmeta_stage"
# Below this, a temporary table costs more than it saves.
MIN_STAGED_ROWS = 16
MAX_STAGE_BYTES = 4_000_000
ROWS_PER_PIECE = 250

PRINTED_AS_IS = {NoneType, bool, int, float, Decimal, date, datetime, UUID}
ESCAPED = re.compile(r"[\\\x00-\x1f]")
NULL = r"\N"


def insert(target: Target, rows: list[Row]) -> bool:
    """Copy rows straight into the table."""
    if columns := _new_columns(target, rows):
        _copy(target, _quote(target, target.meta.db_table), columns)
    return bool(columns)


def upsert(target: Target, rows: list[Row], updates: tuple[Field, ...]) -> bool:
    """Insert rows. Where a key is stored, set its `updates` or, with none, keep the stored row."""
    if len(rows) < MIN_STAGED_ROWS or not (columns := _new_columns(target, rows)):
        return False
    table, names = _quote(target, target.meta.db_table), _list(target, columns)
    key = f"({_list(target, target.key)})" if target.key else ""
    action = f"UPDATE SET {_list(target, updates, '{0} = EXCLUDED.{0}')}" if updates else "NOTHING"
    stage = _stage(target, columns)
    _execute(
        target,
        f"INSERT INTO {table} ({names}) SELECT {names} FROM {stage} ON CONFLICT {key} DO {action}",
    )
    return True


def update(target: Target, keys: Columns, values: Columns) -> bool:
    """Set the values in the rows that have these keys, in any order."""
    columns = keys | values
    if len(next(iter(keys.values()))) < MIN_STAGED_ROWS or not _can_copy(target, columns):
        return False
    stage = _stage(target, columns)
    _execute(
        target,
        # Without statistics the planner may scan the whole table for each chunk.
        f"ANALYZE {stage} ({_list(target, keys)})",
        f"UPDATE {_quote(target, target.meta.db_table)} AS stored "
        f"SET {_list(target, values, '{0} = staged.{0}')} FROM {stage} AS staged "
        f"WHERE {_list(target, keys, 'stored.{0} = staged.{0}', ' AND ')}",
    )
    return True


def _new_columns(target: Target, rows: list[Row]) -> Columns | None:
    can_copy = _can_copy(target, target.fields)
    return database_columns(target, rows, target.fields, add=True) if can_copy else None


def _can_copy(target: Target, fields: Iterable[Field]) -> bool:
    connection: Any = target.connection
    if not (target.copy and connection.Database.__name__ == "psycopg"):
        return False
    # The placeholders of binary, array and range fields only cast, which COPY does by itself.
    only_casts = ("django.db.models.fields", "django.contrib.postgres.fields")
    return all(hook.__module__.startswith(only_casts) for f in fields for hook in placeholders(f))


def _stage(target: Target, columns: Columns) -> str:
    """Copy the columns to a temporary table, and return its name.

    The table ends with the transaction, so a pooler never sees it. Until then it is used again,
    because each new table would hold locks, and a dry run has thousands of chunks.
    """
    select = f"SELECT {_list(target, target.fields)} FROM {_quote(target, target.meta.db_table)}"
    types = [field.db_type(target.connection) for field in target.fields]
    stage = f"{STAGE}_{hashlib.sha256(f'{select}{types}'.encode()).hexdigest()[:16]}"
    with target.connection.cursor() as cursor:
        cursor.execute("SELECT pg_relation_size(to_regclass(%s))", [stage])
        if (size := cursor.fetchone()[0]) is None:
            cursor.execute(
                f"CREATE TEMPORARY TABLE {stage} ON COMMIT DROP AS {select} WITH NO DATA"
            )
        else:
            # In one transaction, each TRUNCATE is slower than the one before it.
            cursor.execute(f"{'TRUNCATE' if size > MAX_STAGE_BYTES else 'DELETE FROM'} {stage}")
    _copy(target, stage, columns)
    return stage


def _execute(target: Target, *statements: str) -> None:
    with target.connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _copy(target: Target, table: str, columns: Columns) -> None:
    connection = target.connection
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
    return target.connection.ops.quote_name(name)
