"""The values that `bulk_create` would send, worked out a column at a time."""

import copy
import math
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from types import NoneType, SimpleNamespace
from typing import Any, TypeAlias

from django.conf import settings
from django.db import models
from django.db.models.expressions import DatabaseDefault

from batchmeta.writers.model.cleaning import NATIVE_TYPES, UNSET, native_type
from batchmeta.writers.model.rows import Column, Row, Rows, kinds_of
from batchmeta.writers.model.target import Field, Target, has_own_pre_save, is_djangos, is_stamp
from batchmeta.writers.model.ways import NeedsPlainWay, noting_queries

FieldValues: TypeAlias = dict[Field, Column]


def with_defaults(target: Target, rows: Rows) -> Rows:
    """Return new rows with a value for every field but an automatic id."""
    columns, instances = dict[str, Column](), None
    with noting_queries() as queries:
        for field in target.fields:
            if has_own_pre_save(field):  # Only with `bulk=True`.
                instances = instances or build(target, rows.with_columns(columns))
                columns[field.attname] = [field.pre_save(each, True) for each in instances]
            elif not _is_left_to_sequence(field, rows):
                columns[field.attname] = _or_default(field, rows)
            if queries:
                raise NeedsPlainWay(f"the value of {field.name} takes a query")
    return Rows(rows.places, columns, rows.instances)


def build(target: Target, rows: Rows) -> list[models.Model]:
    """Return an instance for each row, which is never the job's own."""
    return [_built(target, row) for row in rows.by_place().values()]


def database_columns(
    target: Target, rows: Rows, fields: Sequence[Field], *, add: bool
) -> FieldValues | None:
    """Leave out what the database fills in. Return None if a value takes SQL to express."""
    columns = {}
    for field in fields:
        is_stamped = getattr(field, "auto_now", False) and not add
        if (values := _now(field, rows) if is_stamped else rows.columns.get(field.attname)) is None:
            continue
        kinds = kinds_of(values)
        if add and kinds == {NoneType if isinstance(field, models.AutoField) else DatabaseDefault}:
            continue
        if (column := _prepared(target, field, values, kinds)) is None:
            return None
        columns[field] = column
    return columns


def are_plain(target: Target, field: Field, values: Column) -> bool:
    """Whether the database would take the values as they are, and compare them as Python does."""
    kinds = kinds_of(values) - {NoneType}
    if float in kinds and not all(map(math.isfinite, filter(None, values))):
        return False
    is_exact = field.model._meta.managed and not field.db_parameters(target.connection).get(
        "collation"
    )
    return is_exact and _sent_as_they_are(target, field, values, kinds)


def placeholders(field: Field) -> list[Any]:
    """Return the field's methods that put SQL around each of its values."""
    hooks = (getattr(field, name, None) for name in ("get_placeholder", "get_placeholder_sql"))
    return list(filter(None, hooks))


def _built(target: Target, row: Row) -> models.Model:
    links = {field.attname for field in target.meta.many_to_many}
    values = {name: value for name, value in row.values.items() if name not in links}
    if row.instance is None:
        return target.model(**values)
    instance = copy.copy(row.instance)
    vars(instance).update(values)
    return instance


def _is_left_to_sequence(field: Field, rows: Rows) -> bool:
    is_counter = isinstance(field, models.AutoField) and not field.has_default()
    return is_counter and field.attname not in rows.columns


def _or_default(field: Field, rows: Rows) -> Column:
    if is_stamp(field):
        return _now(field, rows)
    values = rows.columns.get(field.attname) or [UNSET] * len(rows)
    if not rows.has_all([field]):
        default, is_computed = field.get_default, field.has_default() and callable(field.default)
        if is_computed or not is_djangos(type(field).get_default):
            values = [default() if value is UNSET else value for value in values]
        else:
            constant = default()
            values = [constant if value is UNSET else value for value in values]
    if field.primary_key and (field.has_default() or type(field) not in NATIVE_TYPES):
        fresh: Any = field.get_pk_value_on_save  # type: ignore[attr-defined]
        values = [fresh(None) if value is None else value for value in values]
    return values


def _now(field: Field, rows: Rows) -> Column:
    stand_in: Any = SimpleNamespace()
    return [field.pre_save(stand_in, True)] * len(rows)


def _prepared(target: Target, field: Field, values: Column, kinds: set[type]) -> Column | None:
    if _sent_as_they_are(target, field, values, kinds - {NoneType}):
        return values
    if any(hasattr(kind, "resolve_expression") for kind in kinds):
        return None
    connection = target.connection
    if is_stamp(field) and len(set(map(id, values))) == 1:
        values = [field.get_db_prep_save(values[0], connection)] * len(values)
    else:
        values = [field.get_db_prep_save(value, connection) for value in values]
    return None if any(hasattr(kind, "as_sql") for kind in set(map(type, values))) else values


def _sent_as_they_are(target: Target, field: Field, values: Column, kinds: set[type]) -> bool:
    if (native := native_type(field)) is None or not kinds <= {native}:
        return False
    if datetime in kinds:
        # Other databases store no zone, so Django converts to theirs.
        has_zones = settings.USE_TZ and target.connection.features.supports_timezones
        return has_zones and all(map(attrgetter("tzinfo"), filter(None, values)))
    if Decimal in kinds:
        return all(map(Decimal.is_finite, filter(None, values)))
    return True
