"""The system checks of an admin that has `ImportExportMixin`."""

import inspect
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.sites import all_sites
from django.core import checks
from django.core.exceptions import FieldDoesNotExist, FieldError
from django.db.models.constants import LOOKUP_SEP

from batchmeta.admin.import_export.exports import field_of
from batchmeta.writers import Missing
from batchmeta.writers.model.relations import name_field, takes_names

LISTS = ("import_fields", "import_key", "export_fields", "import_exclude_middleware")
SYNONYMS = {"import_id_fields": "import_key"}
"""django-import-export's names for the options."""


def check_order(mixin: type) -> list[checks.CheckMessage]:
    """Report an admin in which `ModelAdmin` hides the mixin, and with it the mixin's `check()`."""
    kinds = dict.fromkeys(
        type(site.get_model_admin(model))
        for site in all_sites
        for model in filter(site.is_registered, apps.get_models())
    )
    message = "ImportExportMixin has no effect after ModelAdmin. Put it first among the bases."
    return [
        checks.Error(message, obj=kind, id="batchmeta.E009")
        for kind in kinds
        if mixin in kind.__mro__[kind.__mro__.index(admin.ModelAdmin) :]
    ]


def check_fields(owner: Any, mixin: type) -> Iterator[checks.CheckMessage]:
    """Report a faulty option, or a column that cannot be imported or exported."""
    try:
        _check_spelling(owner, mixin)
        _check_types(owner)
        for name in owner.import_fields:
            _check_imported(owner, name)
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
        for name in owner.export_fields:
            if field_of(owner.model, name) or not hasattr(owner.model, name):
                owner.model._base_manager.values(name)
    except (FieldDoesNotExist, FieldError) as error:
        yield checks.Error(str(error), obj=type(owner), id="batchmeta.E009")


def _check_spelling(owner: Any, mixin: type) -> None:
    """A site may have attributes of its own, so report only the near miss of an unset option."""
    options = [name for name in mixin.__annotations__ if getattr(owner, name) == vars(mixin)[name]]
    for name in sorted({*dir(owner)} - {*dir(mixin)}):
        if name.startswith(("import", "export")):
            for meant in get_close_matches(SYNONYMS.get(name, name), options, n=1, cutoff=0.9):
                raise FieldError(f"{name} is not an option. Did you mean {meant}?")


def _check_types(owner: Any) -> None:
    for name in LISTS:
        value = getattr(owner, name)
        is_list = isinstance(value, Collection) and not isinstance(value, str)
        if not (is_list and all(isinstance(each, str) for each in value)):
            raise FieldError(f"{name} must be a list of names, not {value!r}.")
    if (missing := owner.import_missing) and not isinstance(missing, Missing):
        raise FieldError(
            'import_missing must be a batchmeta.writers.Missing, such as Missing(set={"active": '
            f"False}}) or Missing(delete=True), not {missing!r}."
        )
    if (limit := owner.import_skip_limit) is not None and not (type(limit) is int and limit >= 0):
        raise FieldError(f"import_skip_limit must be a number of rows or None, not {limit!r}.")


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
