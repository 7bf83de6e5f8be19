"""The statements that write rows: by COPY on PostgreSQL where that works, or else by the ORM."""

from collections.abc import Iterator
from itertools import groupby

from django.db.models import AutoField

from batchmeta.writers.model import postgresql
from batchmeta.writers.model.columns import database_columns, key_columns, placeholders
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import Field, Target


def insert(target: Target, rows: list[Row]) -> None:
    """Insert the rows in order."""
    for run in _with_or_without_ids(target, rows):
        if not postgresql.insert(target, run):
            target.objects.bulk_create([row.build(target.model) for row in run])


def upsert(target: Target, rows: list[Row], updates: tuple[Field, ...]) -> bool:
    """Insert rows, or update those whose key is stored. Return False if no statement does that."""
    features = target.connection.features
    if target.key and not (target.unique_key and target.unique_key.has_upsert_index(features)):
        return False
    if not updates:
        # Elsewhere the statement that ignores conflicts ignores other errors too.
        return postgresql.upsert(target, rows, updates)
    names_key = features.supports_update_conflicts_with_target
    if not names_key and _may_clash_elsewhere(target, rows):
        return False
    for run in _with_or_without_ids(target, rows):
        if not postgresql.upsert(target, run, updates):
            target.objects.bulk_create(
                [row.build(target.model) for row in run],
                update_conflicts=True,
                unique_fields=[field.name for field in target.key] if names_key else None,
                update_fields=[field.name for field in updates],
            )
    return True


def update(target: Target, rows: list[Row], fields: tuple[Field, ...], *, in_turn: bool) -> None:
    """Set `fields` in the rows that have these keys. `in_turn` keeps to the order given."""
    if not (fields := tuple(field for field in fields if field not in target.key)):
        return
    keys = None if target.spans_tables else key_columns(target, rows)
    values = keys and database_columns(target, rows, fields, add=False)
    if keys and values and not in_turn and postgresql.update(target, keys, values):
        return
    if keys and values and not any(map(placeholders, [*keys, *values])):
        table = target.connection.ops.quote_name(target.meta.db_table).replace("%", "%%")
        changes, match = ", ".join(_equals(target, values)), " AND ".join(_equals(target, keys))
        with target.connection.cursor() as cursor:
            parameters = list(zip(*values.values(), *keys.values(), strict=True))
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE {match}", parameters)
        return
    # `bulk_update` matches primary keys only, and its CASE for each value costs as much as this.
    for row in rows:
        instance = row.build(target.model)
        stored = target.objects.filter(**{f.attname: row.values[f.attname] for f in target.key})
        stored.update(**{field.attname: field.pre_save(instance, False) for field in fields})


def _equals(target: Target, fields: dict[Field, list[object]]) -> Iterator[str]:
    for field in fields:
        yield target.connection.ops.quote_name(str(field.column)).replace("%", "%%") + " = %s"


def _with_or_without_ids(target: Target, rows: list[Row]) -> Iterator[list[Row]]:
    """Yield runs of one kind. Given both, `bulk_create` would write the rows with ids first."""
    name = target.meta.pk.attname if isinstance(target.meta.pk, AutoField) else ""
    for _, run in groupby(rows, lambda row: row.values.get(name) is None):
        yield list(run)


def _may_clash_elsewhere(target: Target, rows: list[Row]) -> bool:
    """Whether MySQL, which updates the row met on any unique index, could meet the wrong one."""
    primary, *others = target.constraints.keys
    has_ids = any(row.key(primary.fields) for row in rows)
    keys = [primary, *others] if has_ids or not isinstance(target.meta.pk, AutoField) else others
    return target.constraints.has_others or any(key != target.unique_key for key in keys)
