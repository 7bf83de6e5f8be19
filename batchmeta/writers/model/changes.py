"""Whether an update would change a stored row, for `skip_unchanged`.

Values are compared here and not in SQL, which may take `a` for `A`, and cannot see through a field
that encrypts. In doubt, a row counts as changed.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import compress
from operator import ne
from types import NoneType
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.timezone import get_default_timezone, make_naive

from batchmeta.writers.model.cleaning import native_type
from batchmeta.writers.model.rows import Column, Rows, distinct, is_expression, kinds_of
from batchmeta.writers.model.target import Field, Target, is_derived


def compared(fields: Sequence[Field]) -> list[Field]:
    """Leave out the fields that only say when the row was last written."""
    return [field for field in fields if not getattr(field, "auto_now", False)]


def are_changed(target: Target, rows: Rows, stored: dict[Field, Column]) -> list[bool]:
    """Say of each row whether a field that it updates differs from the stored one."""
    instances = rows.build(target.model) if target.derives else None
    kinds, changed = distinct(rows.updates), [False] * len(rows)
    for field in compared([f for f in target.fields if any(f in kind for kind in kinds)]):
        new, old = _new_values(field, rows, instances), stored[field]
        if not settings.USE_TZ and datetime in kinds_of(new):
            # Such a site reads every time back in its own zone, and without one.
            zone = get_default_timezone()
            new = [make_naive(v, zone) if getattr(v, "tzinfo", None) else v for v in new]
        if not kinds_of(new) <= {native_type(field), NoneType}:
            new, old = ([as_stored(field, value) for value in each] for each in (new, old))
        for index in compress(range(len(rows)), map(ne, new, old)):
            changed[index] = changed[index] or field in rows.updates[index]
    return changed


def _new_values(field: Field, rows: Rows, instances: list[models.Model] | None) -> Column:
    if instances is None:
        return rows.column(field)
    if is_derived(field) and not isinstance(field, models.FileField):
        return [field.pre_save(instance, False) for instance in instances]
    return [getattr(instance, field.attname) for instance in instances]


def as_stored(field: Field, value: Any) -> Any:
    """Return a form in which two values are equal only if they are stored alike."""
    is_new_file = isinstance(field, models.FileField) and not getattr(value, "_committed", True)
    if is_expression(value) or is_new_file:
        return object()
    if value is None:
        return None
    if isinstance(field, models.JSONField):
        # To Python, true is equal to 1. Keys are sorted once they are text.
        return json.dumps(json.loads(json.dumps(value, cls=field.encoder)), sort_keys=True)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    # A field of your own may prepare equal values differently, as one that encrypts does.
    if type(field).get_prep_value.__module__.startswith("django."):
        return field.get_prep_value(value)
    return type(value), value
