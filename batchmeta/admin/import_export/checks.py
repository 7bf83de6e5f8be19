"""The system checks of an admin that has `ImportExportMixin`."""

import inspect
from collections.abc import Iterator
from typing import Any

from django import forms
from django.core import checks
from django.core.exceptions import FieldDoesNotExist, FieldError
from django.db.models.constants import LOOKUP_SEP

from batchmeta.admin.import_export.exports import field_of
from batchmeta.writers.model.relations import name_field, takes_names


def check_fields(owner: Any) -> Iterator[checks.CheckMessage]:
    """Report a column that cannot be imported or exported."""
    try:
        if missing := set(owner.import_key).difference(owner.import_fields):
            raise FieldError(f"import_key has {min(missing)!r}, which import_fields lacks.")
        if owner.import_missing and not owner.import_key:
            raise FieldError("import_missing needs an import_key, by which a file names its rows.")
        for name in getattr(owner.import_missing, "set", None) or ():
            owner.opts.get_field(name)
        for name in owner.import_key:
            if field_of(owner.model, name) not in owner.opts.concrete_fields:
                raise FieldError(
                    f"import_key has {name!r}, which is not one of the model's columns."
                )
        for name in owner.import_fields:
            _check_imported(owner, name)
        for name in owner.export_fields:
            if field_of(owner.model, name) or not hasattr(owner.model, name):
                owner.model._base_manager.values(name)
    except (FieldDoesNotExist, FieldError) as error:
        yield checks.Error(str(error), obj=type(owner), id="batchmeta.E009")


def _check_imported(owner: Any, column: str) -> None:
    name, _, lookup = column.partition(LOOKUP_SEP)
    field = field_of(owner.model, column)
    if field is None and (name in _form_fields(owner) or _is_settable(owner.model, column)):
        return
    owner.model._base_manager.values(column)
    is_named_otherwise = field and takes_names(field) and lookup not in ("", name_field(field).name)  # type: ignore[union-attr]
    is_own = field in (*owner.opts.fields, *owner.opts.many_to_many)
    if LOOKUP_SEP in lookup or is_named_otherwise or not is_own:
        raise FieldError(f"import_fields has {column!r}, which no file can set.")


def _is_settable(model: Any, name: str) -> bool:
    attribute = inspect.getattr_static(model, name, None)
    return hasattr(attribute, "__set__") and getattr(attribute, "fset", True) is not None


def _form_fields(owner: Any) -> set[str]:
    """Return the fields of the forms that the admin names, such as `form` and `add_form`."""
    attributes = (inspect.getattr_static(owner, name, None) for name in dir(owner))
    classes: list[Any] = [each for each in attributes if isinstance(each, type)]
    return {
        name for each in classes if issubclass(each, forms.BaseForm) for name in each.base_fields
    }
