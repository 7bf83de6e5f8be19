"""Stores a row for a preview or a dry run, without calling any of the site's code.

The row is rolled back. It is stored only so that later rows and steps find it.
"""

import copy
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import IntegrityError, models, transaction
from django.utils import timezone

from batchmeta.databases import dialect_of, internals
from batchmeta.writers.model import ids
from batchmeta.writers.model.saver import DuplicateKey, Saver
from batchmeta.writers.model.target import Field, Target, has_own_pre_save, is_stamp


def rehearse(saver: Saver, instance: models.Model, given: Collection[str]) -> bool:
    """Write an instance as it is, and say whether that took made-up values.

    Raise only an error that the real write would meet too.
    """
    target, is_new = saver.target, instance._state.adding
    if is_new and target.spans_tables:
        _check_given(target, instance, given)
        return False
    row, is_made_up = copy.copy(instance), False
    for field in target.fields if is_new else ():
        if is_stamp(field):
            field.pre_save(row, True)
        elif _needs_stand_in(target, field, getattr(row, field.attname), given):
            vars(row)[field.attname], is_made_up = _stand_in(target, field), True
    try:
        _write(target, row, is_new=is_new)
    except IntegrityError:
        if not (saver.fills_while_saving() or any(map(has_own_pre_save, target.fields))):
            raise
        # The error may be about a value that the site's code would have set.
        _check_given(target, instance, given)
        return False
    instance.pk, instance._state.adding = row.pk, False
    return is_made_up


def _write(target: Target, row: models.Model, *, is_new: bool) -> None:
    try:
        with transaction.atomic(using=target.using):
            internals.write_raw(row, target.using, is_new=is_new)
    except IntegrityError as error:
        field = ids.automatic_id(target)
        if not (field and row.pk is None and dialect_of(target.connection).is_duplicate(error)):
            raise
        # The sequence may be behind, which only the real write puts right.
        row.pk = ids.largest_id(target, field) + 1
        _write(target, row, is_new=is_new)


def _check_given(target: Target, instance: models.Model, given: Collection[str]) -> None:
    unknown = {
        field.name
        for field in target.fields
        if field.attname not in given or getattr(instance, field.attname) == ""
    }
    try:
        instance.validate_unique(unknown)
    except ValidationError as error:
        raise DuplicateKey(" ".join(error.messages)) from None
    try:
        instance.validate_constraints(unknown)
    except ValidationError as error:
        raise IntegrityError(" ".join(error.messages)) from None


def _needs_stand_in(target: Target, field: Field, value: Any, given: Collection[str]) -> bool:
    if value is None:
        return not (field.null or field.primary_key or field.attname in given)
    return value == "" and field in target.constraints.unique_fields and field.attname not in given


def _stand_in(target: Target, field: Field) -> Any:
    """Return some value for a field that the site's code would fill in."""
    if isinstance(field, models.ForeignKey):
        rows = models.QuerySet[Any](field.remote_field.model, using=target.using)
        return rows.values_list(field.target_field.attname, flat=True).first()
    if isinstance(field, models.CharField | models.TextField):
        return uuid4().hex[: field.max_length]
    for value in (0, timezone.now()):
        with suppress(ValidationError, TypeError):
            return field.to_python(value)
    return None
