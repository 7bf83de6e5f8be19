"""Writes rows by COPY. A function that cannot says so, having written nothing."""

import hashlib
from collections.abc import Iterable, Sized
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from types import NoneType
from typing import Any
from uuid import UUID

from batchmeta.utils import meanwhile
from batchmeta.utils.export_values import printed
from batchmeta.writers.model.columns import Columns, database_columns, placeholders
from batchmeta.writers.model.plain_text import PlainText
from batchmeta.writers.model.rows import Column, Rows, kinds_of
from batchmeta.writers.model.target import Field, Target

STAGE = "pg_temp.batchmeta_stage"
MIN_STAGED_ROWS = 16
MAX_STAGE_BYTES = 4_000_000
ROWS_PER_PIECE = 250

PRINTED_AS_IS = {NoneType, bool, int, float, Decimal, date, datetime, UUID}
ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
NULL = r"\N"


def insert(target: Target, rows: Rows) -> bool:
    """Copy rows straight into the table."""
    if columns := _new_columns(target, rows):
        _copy(target, _quote(target, target.meta.db_table), columns)
    return bool(columns)


def upsert(target: Target, rows: Rows, updates: tuple[Field, ...]) -> int | None:
    """Insert rows. Where a key is stored, set its `updates` or, with none, keep the stored row.

    Return how many rows were written, or None if it cannot.
    """
    if not (columns := _new_columns(target, rows)):
        return None
    table, names = _quote(target, target.meta.db_table), _list(target, columns)
    key = f"({_list(target, target.key)})" if target.key else ""
    action = f"UPDATE SET {_list(target, updates, '{0} = EXCLUDED.{0}')}" if updates else "NOTHING"
    stage = _stage(target, columns)
    return _execute(
        target,
        f"INSERT INTO {table} ({names}) SELECT {names} FROM {stage} ON CONFLICT {key} DO {action}",
    )


def is_worth_staging(rows: Sized) -> bool:
    """Whether there are enough rows for a temporary table to save more than it costs."""
    return len(rows) >= MIN_STAGED_ROWS


def update(target: Target, keys: Columns, values: Columns) -> bool:
    """Set the values in the rows that have these keys, in any order."""
    columns = keys | values
    if not (is_worth_staging(next(iter(keys.values()))) and _can_copy(target, columns)):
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


def _new_columns(target: Target, rows: Rows) -> Columns | None:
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


def _execute(target: Target, *statements: str) -> int:
    with target.connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return int(cursor.rowcount)


def _copy(target: Target, table: str, columns: Columns) -> None:
    connection = target.connection
    connection.validate_no_broken_transaction()
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {table} ({_list(target, columns)}) FROM STDIN") as copy,
    ):
        texts = [_printed(column) for column in columns.values()]
        if all(texts):
            lines = map("\t".join, zip(*filter(None, texts), strict=True))
            # In pieces, so that the server parses one while the next is being printed.
            while piece := [*islice(lines, ROWS_PER_PIECE)]:
                copy.write("\n".join(piece) + "\n")
        else:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)
        # The driver keeps the last rows back, and the server stores a thousand at a time.
        connection.connection.pgconn.flush()
        meanwhile.use()


def _printed(column: Column) -> Iterable[str] | None:
    """Return the values as COPY's text, or None if that takes the driver."""
    kinds = kinds_of(column)
    if isinstance(column, PlainText):
        return [text or NULL for text in column.texts] if NoneType in kinds else column.texts
    if kinds - {NoneType} == {str}:
        joined = "".join(filter(None, column))
        if "\0" in joined:
            return None
        for char, escape in ESCAPES.items():
            if char in joined:
                column = [text and text.replace(char, escape) for text in column]
    elif not kinds <= PRINTED_AS_IS:
        return None
    if NoneType in kinds:
        return [NULL if value is None else str(value) for value in column]
    return column if str in kinds else printed(column, kinds)


def _list(target: Target, fields: Iterable[Field], each: str = "{0}", between: str = ", ") -> str:
    return between.join(each.format(_quote(target, str(field.column))) for field in fields)


def _quote(target: Target, name: str) -> str:
    return target.connection.ops.quote_name(name)
