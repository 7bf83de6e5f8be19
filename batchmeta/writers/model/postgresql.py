"""Writes rows by COPY."""

import hashlib
import selectors
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import Any
from uuid import UUID

from batchmeta.utils.batches import batched
from batchmeta.writers.model.cleaning import native_type
from batchmeta.writers.model.columns import FieldValues, placeholders
from batchmeta.writers.model.key_filters import array_literal
from batchmeta.writers.model.rows import Column, kinds_of, texts_of
from batchmeta.writers.model.target import Field, Target

STAGE = "pg_temp.batchmeta_stage"
MIN_STAGED_ROWS = 16
MAX_STAGE_BYTES = 4_000_000
ROWS_PER_PIECE = 250
SEND_SECONDS = 0.1

PRINTED_AS_IS = {NoneType, bool, int, float, Decimal, date, datetime, UUID}
ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
NULL = r"\N"
# None has a length or a scale, to which a cast would cut a value.
COMPARED_AS: dict[type | None, str] = {
    bool: "boolean",
    int: "bigint",
    float: "float8",
    Decimal: "numeric",
    str: "text",
    date: "date",
    datetime: "timestamptz",
}


def can_copy(fields: Iterable[Field]) -> bool:
    """Whether these fields take their values with no SQL around them."""
    # The placeholders of binary, array and range fields only cast, which COPY does by itself.
    only_casts = ("django.db.models.fields", "django.contrib.postgres.fields")
    return all(hook.__module__.startswith(only_casts) for f in fields for hook in placeholders(f))


def insert(target: Target, columns: FieldValues, meanwhile: Callable[[], object] | None) -> int:
    """Copy rows straight into the table, and call `meanwhile` while the server stores them."""
    return _copy(target, _quote(target, target.meta.db_table), columns, meanwhile)


def during_queries(target: Target, meanwhile: Callable[[], object]) -> AbstractContextManager[None]:
    """Within the block, call `meanwhile` between sending a query and waiting for its answer."""
    connection = target.connection

    def send_first(execute: Callable[..., Any], *arguments: Any) -> Any:
        with connection.wrap_database_errors, connection.connection.pipeline():
            result = execute(*arguments)
            _send_all(connection.connection.pgconn)
            meanwhile()
        return result

    return connection.execute_wrapper(send_first)


def not_stored(target: Target, keys: FieldValues, values: FieldValues) -> list[int]:
    """Return the indexes of the rows that the table does not have with just these values."""
    columns = keys | values
    # A subquery hides an array's length, for which the planner would prefer a table scan.
    arrays = ", ".join(f"(SELECT %s::{COMPARED_AS[native_type(f)]}[])" for f in columns)
    same = " AND ".join(
        f"stored.{_quote(target, str(field.column))} "
        f"{'=' if field in keys else 'IS NOT DISTINCT FROM'} given.c{at}"
        for at, field in enumerate(columns)
    )
    names = ", ".join(f"c{at}" for at in range(len(columns)))
    stored = f"SELECT FROM {_quote(target, target.meta.db_table)} AS stored WHERE {same}"
    with target.connection.cursor() as cursor:
        cursor.execute(
            f"SELECT place - 1 FROM unnest({arrays}) WITH ORDINALITY AS given ({names}, place) "
            f"WHERE NOT EXISTS ({stored.replace('%', '%%')})",
            [*map(array_literal, columns.values())],
        )
        return [index for (index,) in cursor.fetchall()]


def update(target: Target, keys: FieldValues, values: FieldValues) -> int:
    """Set the values in the rows that have these keys, in any order."""
    stage = _stage(target, keys | values)
    with target.connection.cursor() as cursor:
        # Without statistics the planner may scan the whole table for each chunk.
        cursor.execute(f"ANALYZE {stage} ({_list(target, keys)})")
        cursor.execute(
            f"UPDATE {_quote(target, target.meta.db_table)} AS stored "
            f"SET {_list(target, values, '{0} = staged.{0}')} FROM {stage} AS staged "
            f"WHERE {_list(target, keys, 'stored.{0} = staged.{0}', ' AND ')}"
        )
        return int(cursor.rowcount)


def _send_all(pgconn: Any) -> None:
    """A query may be longer than the socket's buffer, and the server starts only at its end."""
    with selectors.DefaultSelector() as selector:
        selector.register(pgconn.socket, selectors.EVENT_WRITE)
        # Whatever is left when the wait times out is sent with the wait for the answer.
        while pgconn.flush() and selector.select(SEND_SECONDS):
            pass


def _stage(target: Target, columns: FieldValues) -> str:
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


def _copy(
    target: Target, table: str, columns: FieldValues, meanwhile: Callable[[], object] | None = None
) -> int:
    connection = target.connection
    connection.validate_no_broken_transaction()
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with cursor.copy(f"COPY {table} ({_list(target, columns)}) FROM STDIN") as copy:
            # A table that Django has not made may keep a number as text, in which 007 is not 7.
            texts = [_printed(c if target.meta.managed else [*c]) for c in columns.values()]
            if all(texts):
                lines = map("\t".join, zip(*filter(None, texts), strict=True))
                # In pieces, so that the server parses one while the next is being printed.
                for piece in batched(lines, ROWS_PER_PIECE):
                    copy.write("\n".join(piece) + "\n")
            else:
                for row in zip(*columns.values(), strict=True):
                    copy.write_row(row)
            if meanwhile:
                connection.connection.pgconn.flush()
                meanwhile()
        return int(cursor.rowcount)


def _printed(column: Column) -> Iterable[str] | None:
    """Return the values as COPY's text, or None if that takes the driver."""
    kinds = kinds_of(column)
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
    return texts_of(column, kinds)


def _list(target: Target, fields: Iterable[Field], each: str = "{0}", between: str = ", ") -> str:
    return between.join(each.format(_quote(target, str(field.column))) for field in fields)


def _quote(target: Target, name: str) -> str:
    return target.connection.ops.quote_name(name)
