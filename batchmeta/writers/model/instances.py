"""Turns model instances into rows. Their values are taken as they are."""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.databases import internals
from batchmeta.writers.model.cleaning import UNSET
from batchmeta.writers.model.relations import id_field
from batchmeta.writers.model.required import required
from batchmeta.writers.model.rows import Column, Rows, comparable, is_expression, with_gaps
from batchmeta.writers.model.target import Field, Target


def instance_rows(
    target: Target, places: Sequence[int], instances: Sequence[models.Model]
) -> tuple[Rows, dict[int, Exception]]:
    """Return the rows of the valid instances, and the errors of the others by place."""
    errors: dict[int, Exception] = {}
    for place, instance in zip(places, instances, strict=True):
        try:
            internals.take_related_ids(instance)
        except ValueError as error:
            errors[place] = error
    columns = _columns(target, instances)
    rows = Rows(places, columns, instances, with_gaps(columns, columns))
    for field in target.foreign_keys:
        for place, value in zip(places, rows.column(field), strict=True):
            if not _is_id(field, value):
                errors.setdefault(place, ValidationError({field.name: f"“{value}” is not an id."}))
    for part in () if target.inserts or target.nulls_match else target.key:
        for place, value in zip(places, rows.column(part), strict=True):
            if value is None:
                errors.setdefault(place, ValidationError(required(target.key)))
    return rows.without(errors), errors


def _columns(target: Target, instances: Sequence[models.Model]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for field in target.fields:
        name = field.attname
        if field in target.key or field in target.update_fields:
            columns[name] = [getattr(each, name) for each in instances]
        elif target.inserts and any(name in vars(each) for each in instances):
            # As with `save()`, a deferred field is not written.
            columns[name] = [getattr(e, name) if name in vars(e) else UNSET for e in instances]
    return columns | {name: [v] * len(instances) for name, v in target.scope.by_name.items()}


def _is_id(field: Field, value: Any) -> bool:
    try:
        if not is_expression(value):
            comparable(id_field(field), value)
    except (TypeError, ValueError, ValidationError):
        return False
    return True
