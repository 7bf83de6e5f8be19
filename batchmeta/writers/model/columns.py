"""The values that `bulk_create` would send, worked out a column at a time."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from types import NoneType, SimpleNamespace
from typing import Any, TypeAlias

from django.conf import settings
from django.db import models
from django.db.models.expressions import DatabaseDefault
from django.db.models.signals import post_init, pre_init

from batchmeta.writers.model.cleaning import NATIVE_TYPES, UNSET, native_type
from batchmeta.writers.model.plain_text import PlainText
from batchmeta.writers.model.rows import Column, Rows, kinds_of
from batchmeta.writers.model.target import PLAIN_PRE_SAVES, Field, Target, is_stamp

Columns: TypeAlias = dict[Field, Column]


def database_columns(
    target: Target, rows: Rows, fields: Sequence[Field], *, add: bool
) -> Columns | None:
    """Leave out what the database fills in. Return None if a value takes SQL to express."""
    instances = rows.build(target.model) if _runs_own_code(target) else None
    columns = {}
    for field in fields:
        if add and instances is None and _is_left_to_sequence(field, rows):
            continue
        if instances is None:
            values = _values(field, rows, add)
        else:
            values = [field.pre_save(instance, add) for instance in instances]
        if add and field.primary_key and (field.has_default() or type(field) not in NATIVE_TYPES):
            fresh: Any = field.get_pk_value_on_save  # type: ignore[attr-defined]
            values = [fresh(None) if value is None else value for value in values]
        kinds = kinds_of(values)
        if add and isinstance(field, models.AutoField) and NoneType in kinds:
            if len(kinds) > 1:
                return None
        elif add and kinds == {DatabaseDefault}:
            continue
        elif (column := _prepared(target, field, values, kinds)) is None:
            return None
        else:
            columns[field] = column
    return columns


def key_columns(target: Target, rows: Rows) -> Columns | None:
    """Return the rows' keys, or None if `=` would not find one, as it does not find NULL."""
    columns = {}
    for field in target.key:
        values = rows.column(field)
        kinds = kinds_of(values)
        if NoneType in kinds or (column := _prepared(target, field, values, kinds)) is None:
            return None
        columns[field] = column
    return columns


def placeholders(field: Field) -> list[Any]:
    """Return the field's methods that put SQL around each of its values."""
    hooks = (getattr(field, name, None) for name in ("get_placeholder", "get_placeholder_sql"))
    return list(filter(None, hooks))


def _is_left_to_sequence(field: Field, rows: Rows) -> bool:
    is_counter = type(field) in (models.AutoField, models.BigAutoField) and not field.has_default()
    return is_counter and field.attname not in rows.columns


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


def _values(field: Field, rows: Rows, add: bool) -> Column:
    if is_stamp(field) and (add or getattr(field, "auto_now", False)):
        stand_in: Any = SimpleNamespace()
        return [field.pre_save(stand_in, add)] * len(rows)
    if rows.has_all([field]):
        return rows.columns[field.attname]
    given, default = rows.columns.get(field.attname) or [UNSET] * len(rows), field.get_default
    computed = field.has_default() and callable(field.default)
    if not computed and type(field).get_default is models.Field.get_default:
        constant = default()
        return [constant if value is UNSET else value for value in given]
    return [default() if value is UNSET else value for value in given]


def _sent_as_they_are(target: Target, field: Field, values: Column, kinds: set[type]) -> bool:
    if (native := native_type(field)) is None or not kinds <= {native}:
        return False
    if datetime in kinds:
        # Other databases store no zone, so Django converts to theirs.
        has_zones = settings.USE_TZ and target.connection.features.supports_timezones
        return has_zones and (
            isinstance(values, PlainText) or all(v is None or v.tzinfo for v in values)
        )
    if Decimal in kinds and not isinstance(values, PlainText):
        return all(map(Decimal.is_finite, filter(None, values)))
    return True


def _runs_own_code(target: Target) -> bool:
    """Whether making or saving an instance can change its values. If not, none need be made."""
    return (
        target.runs_clean
        or target.model.__init__ is not models.Model.__init__
        or pre_init.has_listeners(target.model)
        or post_init.has_listeners(target.model)
        or any(
            type(field).pre_save not in PLAIN_PRE_SAVES
            or not type(getattr(target.model, field.attname)).__module__.startswith("django.")
            for field in target.fields
        )
    )
