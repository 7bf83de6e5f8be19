"""The values that `bulk_create` would send, worked out a column at a time."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import repeat
from operator import itemgetter
from types import NoneType, SimpleNamespace
from typing import Any, TypeAlias

from django.conf import settings
from django.db import models
from django.db.models.expressions import DatabaseDefault
from django.db.models.signals import post_init, pre_init

from batchmeta.writers.model.cleaning import NATIVE_TYPES
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import PLAIN_PRE_SAVES, Field, Target, is_stamp

Columns: TypeAlias = dict[Field, list[Any]]


def database_columns(
    target: Target, rows: list[Row], fields: Sequence[Field], *, add: bool
) -> Columns | None:
    """Leave out what the database fills in. Return None if a value takes SQL to express."""
    instances = [row.build(target.model) for row in rows] if _runs_own_code(target) else None
    given = [row.values for row in rows]
    columns = {}
    for field in fields:
        if instances is None:
            values = _values(field, given, add)
        else:
            values = [field.pre_save(instance, add) for instance in instances]
        if add and field.primary_key and (field.has_default() or type(field) not in NATIVE_TYPES):
            fresh: Any = field.get_pk_value_on_save  # type: ignore[attr-defined]
            values = [fresh(None) if value is None else value for value in values]
        kinds = set(map(type, values))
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


def key_columns(target: Target, rows: list[Row]) -> Columns | None:
    """Return the rows' keys, or None if `=` would not find one, as it does not find NULL."""
    columns = {}
    for field in target.key:
        values = [row.values[field.attname] for row in rows]
        kinds = set(map(type, values))
        if NoneType in kinds or (column := _prepared(target, field, values, kinds)) is None:
            return None
        columns[field] = column
    return columns


def placeholders(field: Field) -> list[Any]:
    """Return the field's methods that put SQL around each of its values."""
    hooks = (getattr(field, name, None) for name in ("get_placeholder", "get_placeholder_sql"))
    return list(filter(None, hooks))


def _prepared(
    target: Target, field: Field, values: list[Any], kinds: set[type]
) -> list[Any] | None:
    if _sent_as_they_are(field, values, kinds - {NoneType}):
        return values
    if any(hasattr(kind, "resolve_expression") for kind in kinds):
        return None
    connection = target.connection
    values = [field.get_db_prep_save(value, connection) for value in values]
    return None if any(hasattr(kind, "as_sql") for kind in set(map(type, values))) else values


def _values(field: Field, rows: list[dict[str, Any]], add: bool) -> list[Any]:
    if is_stamp(field) and (add or getattr(field, "auto_now", False)):
        stand_in: Any = SimpleNamespace()
        return [field.pre_save(stand_in, add)] * len(rows)
    name, default = field.attname, field.get_default
    with suppress(KeyError):
        return list(map(itemgetter(name), rows))
    computed = field.has_default() and callable(field.default)
    if not computed and type(field).get_default is models.Field.get_default:
        constant = default()
        return list(map(dict.get, rows, repeat(name), repeat(constant)))
    return [row[name] if name in row else default() for row in rows]


def _sent_as_they_are(field: Field, values: list[Any], kinds: set[type]) -> bool:
    while isinstance(field, models.ForeignKey) and kinds <= {int}:
        field = field.target_field
    if not kinds <= {NATIVE_TYPES.get(type(field))} or type(field) not in NATIVE_TYPES:
        return False
    if datetime in kinds:
        return settings.USE_TZ and all(value is None or value.tzinfo for value in values)
    if Decimal in kinds:
        return all(map(Decimal.is_finite, filter(None, values)))
    return True


def _runs_own_code(target: Target) -> bool:
    """Whether making or saving an instance can change its values. If not, none need be made."""
    return (
        target.model.__init__ is not models.Model.__init__
        or pre_init.has_listeners(target.model)
        or post_init.has_listeners(target.model)
        or any(
            type(field).pre_save not in PLAIN_PRE_SAVES
            or not type(getattr(target.model, field.attname)).__module__.startswith("django.")
            for field in target.fields
        )
    )
