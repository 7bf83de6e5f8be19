"""The bulk way's statements: COPY on PostgreSQL, plain SQL, or else the ORM's.

Each returns how many rows it wrote, which a trigger can make fewer than it was given.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from batchmeta.databases import dialect_of
from batchmeta.writers.model import postgresql
from batchmeta.writers.model.columns import Columns, build, database_columns, placeholders
from batchmeta.writers.model.ids import automatic_id
from batchmeta.writers.model.rows import Rows, is_expression, kinds_of
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.model.ways import NeedsPlainWay


def insert(target: Target, rows: Rows) -> int:
    """Insert rows in order. Either all have an id, or none has."""
    columns = database_columns(target, rows, target.fields, add=True)
    # COPY takes two round trips, and `executemany` one for each row on PostgreSQL.
    if target.connection.vendor == "postgresql" and len(rows) > 1:
        if columns and postgresql.can_copy(target, columns):
            return postgresql.insert(target, columns)
    elif columns and (sql := _insert_sql(target, columns)):
        # `bulk_create` spends ten times as long on each value as SQLite does.
        return _execute_many(target, sql, columns)
    return _bulk_create(target, rows)


def insert_for_ids(target: Target, rows: Rows) -> Sequence[Any]:
    """Insert rows as `insert` does, and return their primary keys. All must be written."""
    field = automatic_id(target)
    if field and rows.column(field)[0] is None:
        if not (drawn := dialect_of(target.connection).draw_ids(field, len(rows))):
            return _insert_each(target, rows)
        rows = rows.with_columns({field.attname: drawn})
    if any(map(is_expression, kinds_of(pks := pks_of(target, rows)))):
        raise NeedsPlainWay("the database works out the primary key")
    if insert(target, rows) != len(rows):
        raise NeedsPlainWay("a trigger drops rows")
    return pks


def update(target: Target, rows: Rows, fields: Sequence[Field]) -> int:
    """Set `fields` in the rows that have these primary keys, in any order."""
    keys = database_columns(target, rows, target.meta.pk_fields, add=False)
    values = database_columns(target, rows, fields, add=False)
    is_many = postgresql.is_worth_staging(rows)
    if keys and values and is_many and postgresql.can_copy(target, keys | values):
        return postgresql.update(target, keys, values)
    if not (keys and values) or any(map(placeholders, keys | values)):
        raise NeedsPlainWay("a value takes SQL to express")
    changes, match = _list(target, values, "{} = %s"), _list(target, keys, "{} = %s", " AND ")
    sql = f"UPDATE {_quote(target, target.meta.db_table)} SET {changes} WHERE {match}"
    return _execute_many(target, sql, values | keys)


def pks_of(target: Target, rows: Rows) -> Sequence[Any]:
    """Return the primary keys of rows that have them."""
    columns = [*map(rows.column, target.meta.pk_fields)]
    return columns[0] if len(columns) == 1 else [*zip(*columns, strict=True)]


def _insert_sql(target: Target, columns: Columns) -> str | None:
    if any(map(placeholders, columns)):
        return None
    table, slots = _quote(target, target.meta.db_table), _list(target, columns, "%s")
    return f"INSERT INTO {table} ({_list(target, columns)}) VALUES ({slots})"


def _bulk_create(target: Target, rows: Rows) -> int:
    counts: list[int] = []

    def count(execute: Callable[..., Any], *arguments: Any) -> Any:
        result = execute(*arguments)
        counts.append(arguments[-1]["cursor"].rowcount)
        return result

    instances = build(target, rows)
    if target.connection.vendor != "postgresql":
        return len(target.table.bulk_create(instances))
    try:
        with target.connection.execute_wrapper(count):
            target.table.bulk_create(instances)
    except AssertionError as error:  # Django expects an id back for each row.
        raise NeedsPlainWay("a trigger drops rows") from error
    return sum(counts)


def _insert_each(target: Target, rows: Rows) -> list[int]:
    columns, ids = database_columns(target, rows, target.fields, add=True), []
    sql = columns and target.connection.vendor != "postgresql" and _insert_sql(target, columns)
    if not (columns and sql):
        raise NeedsPlainWay(
            "the ids of new rows are needed, and only an INSERT for each tells them"
        )
    with target.connection.cursor() as cursor:
        for record in zip(*columns.values(), strict=True):
            cursor.execute(sql, record)
            if not cursor.rowcount:
                raise NeedsPlainWay("a trigger drops rows")
            ids.append(cursor.lastrowid)
    return ids


def _execute_many(target: Target, sql: str, columns: Columns) -> int:
    records = list(zip(*columns.values(), strict=True))
    with target.connection.cursor() as cursor:
        if len(records) == 1:
            cursor.execute(sql, records[0])
        else:
            cursor.executemany(sql, records)
        return int(cursor.rowcount)


def _list(target: Target, fields: Iterable[Field], each: str = "{}", between: str = ", ") -> str:
    return between.join(each.format(_quote(target, str(field.column))) for field in fields)


def _quote(target: Target, name: str) -> str:
    return target.connection.ops.quote_name(name).replace("%", "%%")
