"""Prepares the admin's form for saving values that a row has had, or that `Missing` sets.

The site's rules for a change apply. The checks of each field do not, since the import may have
mended a value that they refuse. The form only informs the admin's code: the row gets exact values.
"""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from django.utils.translation import gettext as _

from batchmeta.writers.model import form_data
from batchmeta.writers.model.saver import assign
from batchmeta.writers.model.target import Field, Target


def fill(form: Any, entered: Mapping[str, Any] = {}) -> dict[str, list[ValidationError]]:
    """Make a form ready to be saved, with its row as it was. Return the errors that it had."""
    row = form.instance
    before = {each.attname: vars(row).get(each.attname) for each in row._meta.concrete_fields}
    form_data.fill(form, entered)
    errors = form.errors.as_data()
    form.errors.clear()
    vars(row).update(before)
    return errors  # type: ignore[no-any-return]


def enter(
    form: Any,
    target: Target,
    values: Mapping[str, Any],
    links: Mapping[Field, Sequence[Any]],
    locked: Collection[str],
) -> None:
    """Do `fill` and give the row these values. Raise if the change is not allowed."""
    fields = {target.by_attname[name]: value for name, value in values.items()} | dict(links)
    entered, typed = {}, copy.copy(form.instance)
    assign(target, typed, values)
    for field, value in fields.items():
        if form_data.is_open(form, field.name):
            shown = value if field.many_to_many else field.value_from_object(typed)
            entered[field.name] = _as_entered(form.fields[field.name], field, shown)
        elif field.name in locked and field.editable:
            raise PermissionDenied(
                _("You may not change its %(name)s.") % {"name": field.verbose_name}
            )
    errors = fill(form, entered)
    valid = (f.name for f in fields if f.name in entered and _is_valid(form, f, typed))
    if refusals := [error for name in (NON_FIELD_ERRORS, *valid) for error in errors.get(name, ())]:
        raise ValidationError(refusals)
    assign(target, form.instance, values)


def _as_entered(entry: forms.Field, field: Field, value: Any) -> Any:
    if not field.many_to_many:
        return form_data.from_value(entry, value)
    if isinstance(entry, forms.ModelChoiceField):
        return [entry.prepare_value(member) for member in value]
    return form_data.Chosen(value)


def _is_valid(form: Any, field: Field, typed: Any) -> bool:
    """Whether the field's own checks take a value, so that any error is by the site's rules."""
    entry = form.fields[field.name]
    try:
        entry.clean(form[field.name].data)
        if not field.is_relation:
            field.clean(getattr(typed, field.attname), typed)
    except ValidationError:
        return False
    return True
