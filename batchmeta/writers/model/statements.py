"""The statements that write rows: by COPY on PostgreSQL, by plain SQL, or else by the ORM."""

from collections.abc import Iterable, Iterator
from types import NoneType
from typing import Any

from django.db.models import AutoField

from batchmeta.writers.model import postgresql
from batchmeta.writers.model.columns import Columns, database_columns, key_columns, placeholders
from batchmeta.writers.model.rows import Rows, kinds_of
from batchmeta.writers.model.target import Field, Target


def insert(target: Target, rows: Rows) -> None:
    """Insert the rows in order."""
    for run in _with_or_without_ids(target, rows):
        # COPY takes two round trips, and `executemany` one for each row on PostgreSQL.
        if target.connection.vendor == "postgresql" and len(run) > 1:
            is_done = postgresql.insert(target, run)
        else:
            is_done = _insert_without_orm(target, run)
        if not is_done:
            target.objects.bulk_create(run.build(target.model))


def insert_for_ids(target: Target, rows: Rows) -> list[Any]:
    """Insert the rows in order, and return their primary keys."""
    pks = []
    for run in _with_or_without_ids(target, rows):
        instances = run.build(target.model)
        if (
            target.connection.features.can_return_rows_from_bulk_insert
            or instances[0].pk is not None
        ):
            pks += [instance.pk for instance in target.objects.bulk_create(instances)]
            continue
        with target.connection.cursor() as cursor:
            for instance in instances:
                target.objects.bulk_create([instance])
                cursor.execute("SELECT LAST_INSERT_ID()")
                pks += cursor.fetchone()
    return pks


def insert_absent(target: Target, rows: Rows) -> int | None:
    """Insert the rows that meet no stored key, and count them. Return None if no statement does."""
    # Other databases' statement that ignores conflicts ignores other errors too.
    return postgresql.upsert(target, rows, ()) if _has_upsert_index(target) else None


def upsert(target: Target, rows: Rows, updates: tuple[Field, ...]) -> bool:
    """Insert rows, or update those whose key is stored. Return False if no statement does that."""
    names_key = target.connection.features.supports_update_conflicts_with_target
    if not _has_upsert_index(target) or (not names_key and _may_clash_elsewhere(target, rows)):
        return False
    for run in _with_or_without_ids(target, rows):
        if not postgresql.is_worth_staging(run) or postgresql.upsert(target, run, updates) is None:
            target.objects.bulk_create(
                run.build(target.model),
                update_conflicts=True,
                unique_fields=[field.name for field in target.key] if names_key else None,
                update_fields=[field.name for field in updates],
            )
    return True


def saves_round_trips(target: Target, rows: Rows) -> bool:
    """Whether one statement for these rows is quicker than one for each."""
    return target.connection.vendor != "sqlite" and postgresql.is_worth_staging(rows)


def update(target: Target, rows: Rows, fields: tuple[Field, ...], *, in_turn: bool) -> None:
    """Set `fields` in the rows that have these keys. `in_turn` keeps to the order given."""
    if not (fields := tuple(field for field in fields if field not in target.key)):
        return
    keys = None if target.spans_tables else key_columns(target, rows)
    values = keys and database_columns(target, rows, fields, add=False)
    if keys and values and not in_turn and postgresql.update(target, keys, values):
        return
    if keys and values and not any(map(placeholders, [*keys, *values])):
        changes, match = _list(target, values, "{} = %s"), _list(target, keys, "{} = %s", " AND ")
        sql = f"UPDATE {_quote(target, target.meta.db_table)} SET {changes} WHERE {match}"
        _execute_many(target, sql, values | keys)
        return
    # `bulk_update` matches primary keys only, and its CASE for each value costs as much as this.
    for row in rows.by_place().values():
        instance = row.build(target.model)
        stored = target.objects.filter(**{f.attname: row.values[f.attname] for f in target.key})
        stored.update(**{field.attname: field.pre_save(instance, False) for field in fields})


def _insert_without_orm(target: Target, rows: Rows) -> bool:
    """`bulk_create` spends ten times as long on each value as SQLite does."""
    if any(map(placeholders, target.fields)):
        return False
    if columns := database_columns(target, rows, target.fields, add=True):
        table, slots = _quote(target, target.meta.db_table), _list(target, columns, "%s")
        sql = f"INSERT INTO {table} ({_list(target, columns)}) VALUES ({slots})"
        _execute_many(target, sql, columns)
    return bool(columns)


def _execute_many(target: Target, sql: str, columns: Columns) -> None:
    records = list(zip(*columns.values(), strict=True))
    with target.connection.cursor() as cursor:
        if len(records) == 1:
            cursor.execute(sql, records[0])
        else:
            cursor.executemany(sql, records)


def _list(target: Target, fields: Iterable[Field], each: str = "{}", between: str = ", ") -> str:
    return between.join(each.format(_quote(target, str(field.column))) for field in fields)


def _quote(target: Target, name: str) -> str:
    return target.connection.ops.quote_name(name).replace("%", "%%")


def _with_or_without_ids(target: Target, rows: Rows) -> Iterator[Rows]:
    """Yield runs of one kind. Given both, `bulk_create` would write the rows with ids first."""
    has_ids = isinstance(pk := target.meta.pk, AutoField) and pk.attname in rows.columns
    ids = rows.column(pk) if has_ids else ()
    if NoneType in (kinds := kinds_of(ids)) and len(kinds) > 1:
        yield from rows.runs(each is None for each in ids)
    elif rows:
        yield rows


def _has_upsert_index(target: Target) -> bool:
    unique, features = target.unique_key, target.connection.features
    return not target.key or bool(unique and unique.has_upsert_index(features))


def _may_clash_elsewhere(target: Target, rows: Rows) -> bool:
    """Whether MySQL, which updates the row met on any unique index, could meet the wrong one."""
    primary, *others = target.constraints.keys
    has_ids = any(rows.keys(primary.fields))
    keys = [primary, *others] if has_ids or not isinstance(target.meta.pk, AutoField) else others
    return target.constraints.has_others or any(key != target.unique_key for key in keys)
