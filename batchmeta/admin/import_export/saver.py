"""Saves an imported row as the admin's own pages would."""

import inspect
import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import models
from django.db.models.constants import LOOKUP_SEP
from django.http import HttpRequest
from django.utils import translation
from django.utils.translation import gettext as _

from batchmeta.admin.import_export import change_page, former_values, history
from batchmeta.admin.import_export.history import Entry
from batchmeta.admin.import_export.import_limits import CHOOSERS, Limits, form_class
from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.writers.model.form_saver import FormSaver
from batchmeta.writers.model.saver import Action, Saver
from batchmeta.writers.model.target import Field, Target

LAYOUT = ("get_fieldsets", "get_fields", "get_exclude", "get_readonly_fields")
HOOKS = (
    *("get_form", *LAYOUT, "get_changeform_initial_data", "get_field_queryset"),
    *("formfield_for_dbfield", "formfield_for_choice_field", *CHOOSERS, "formfield_overrides"),
    *("has_change_permission", "save_form", "save_model", "save_related", "form"),
    "save_formset",
    *("construct_change_message", "log_addition", "log_change"),
)
"""What the admin's pages use to add or change a row."""
DELETE_HOOKS = ("has_delete_permission", "delete_model", "delete_queryset")


class AdminSaver(FormSaver):
    """Goes through the admin's form, permissions, `save_model`, `save_related` and history."""

    def __init__(
        self, target: Target, limits: Limits, request: HttpRequest, may_add: bool, may_change: bool
    ) -> None:
        self._admin, self._limits, self._request = limits.owner, limits, request
        super().__init__(target, form_class(self._admin, request))
        self.name = type(self._admin).__name__
        self.may_add, self.may_change = may_add, may_change
        self.after_bulk = None if is_rehearsal() else self._log_bulk
        self._own_hooks = [name for name in HOOKS if is_overridden(limits.original, name)]
        views = change_page.own_views(self._admin)
        self._views = change_page.Views(self._admin, request) if views else None
        self._own_hooks += views
        self._reads_inlines = not {"save_related", "save_formset"}.isdisjoint(self._own_hooks)
        own_log = {"log_addition", "log_change"}.intersection(self._own_hooks)
        self._logs_itself = bool(own_log or history.site_code())
        self._change_forms: dict[str, Any] = {}
        self._empty_form: Any = forms.modelform_factory(target.model, fields=[])

    def why_plain(self, *, for_instances: bool = False) -> str | None:
        if self._own_hooks:
            return f"{self.name} has its own {self._own_hooks[0]}"
        for name in (each.partition(LOOKUP_SEP)[0] for each in self._admin.import_fields):
            field, entry = self.target.field_named(name), self.fields.get(name)
            is_typed = entry and not isinstance(entry, forms.FileField)
            if not (field and (is_typed or (field in self.identifying and self.sets_key(field)))):
                return f"the admin's form does not take {name}"
        return Saver.why_plain(self) or history.site_code()

    def runs_site_code(self) -> bool:
        return bool(self.why_plain())

    def other_names(self) -> Collection[str]:
        fields = {
            n: self.target.field_named(n.partition(LOOKUP_SEP)[0])
            for n in self._admin.import_fields
        }
        return [name for name, field in fields.items() if not (field and self.converts(field))]

    def accepts(self, field: Field) -> bool:
        return True

    def takes_empty_as_null(self, field: Field) -> bool:
        return not isinstance(field, models.TextField)  # As its form field does.

    def sets_key(self, field: Field) -> bool:
        return not field.editable or isinstance(field, models.AutoField)

    def open(self, stored: models.Model | None) -> "forms.ModelForm[Any]":
        owner, request = self._admin, self._request
        if stored is None:
            form = self.form_class({}, {}, initial=owner.get_changeform_initial_data(request))
        elif self._may_change(stored):
            form = self._change_form(stored)({}, {}, instance=stored)
        elif owner.has_view_or_change_permission(request, stored):
            form = self._empty_form({}, {}, instance=stored)  # It may stay as it is.
        else:
            raise self._may_not_change()
        for name in filter(form.fields.__contains__, self._limits.unknown_choices):
            entry = form.fields[name]
            entry.queryset = entry.queryset.model._default_manager.all()
        return form  # type: ignore[no-any-return]

    def prepare_new(self, form: "forms.ModelForm[Any]", values: Mapping[str, Any]) -> None:
        if not self.may_add:
            message = _("There is no such %(name)s, and you may not add one.")
            raise ValidationError(message, "permission", {"name": self.target.meta.verbose_name})
        super().prepare_new(form, values)

    def cannot_set(self, name: str, stored: models.Model | None) -> ValidationError | None:
        if stored is not None and not self._may_change(stored):
            raise self._may_not_change()
        # Without its key, the row would be added again by each import.
        if self.target.field_named(name) in self.target.key:
            return super().cannot_set(name, stored)
        return None

    def submit(self, form: "forms.ModelForm[Any]", deferred: list[Any], *, is_new: bool) -> None:
        def save() -> None:
            with change_page.posted(self._request, form):
                self._save_page(form, deferred, is_new=is_new)

        if self._views:
            self._views.around(save, None if is_new else form.instance.pk)
        else:
            save()

    def after_rows(self, deferred: Sequence[Entry]) -> None:
        history.write(self._request.user, deferred)

    def require_permission(self, action: Action, rows: Sequence[models.Model]) -> None:
        owner, request = self._admin, self._request
        if action == "add" and not owner.has_add_permission(request):
            raise PermissionDenied(_("You may not add it again."))
        if action == "change" and not all(map(self._may_change, rows)):
            raise PermissionDenied(_("You may not change it."))
        if action == "delete":
            if not all(owner.has_delete_permission(request, row) for row in rows):
                raise PermissionDenied(_("You may not delete it."))
            if lacking := owner.get_deleted_objects(rows, request)[2]:
                message = _("You may not delete what would go with it: %(rows)s.")
                raise PermissionDenied(message % {"rows": ", ".join(sorted(map(str, lacking)))})

    def put(
        self, row: models.Model, values: Mapping[str, Any], links: Mapping[Field, Sequence[Any]]
    ) -> None:
        is_new, deferred = row._state.adding, list[Entry]()
        form = self._change_form(row)({}, {}, instance=row)
        if is_new:
            former_values.fill(form)
        else:
            columns = {name.partition(LOOKUP_SEP)[0] for name in self._admin.import_fields}
            locked = columns.intersection(self._admin.get_readonly_fields(self._request, row))
            former_values.enter(form, self.target, values, links, locked)
        self.submit(form, deferred, is_new=is_new)
        for link, members in links.items():
            link.save_form_data(row, members)
        self.after_rows(deferred)

    def deletes_singly(self) -> bool:
        own = any(is_overridden(self._limits.original, name) for name in DELETE_HOOKS)
        return own or super().deletes_singly()

    def delete(self, rows: Sequence[models.Model]) -> None:
        self._admin.log_deletions(self._request, rows)
        if self.deletes_singly():
            self._admin.delete_model(self._request, rows[0])
        else:
            super().delete(rows)

    def cannot_undo(self) -> list[str]:
        if self._admin.has_delete_permission(self._request):
            return []
        message = _("You may not delete %(rows)s, so Undo would keep those that this import adds.")
        return [message % {"rows": self.target.meta.verbose_name_plural}]

    def _save_page(
        self, form: "forms.ModelForm[Any]", deferred: list[Any], *, is_new: bool
    ) -> None:
        owner, request, inlines = self._admin, self._request, []
        saved = owner.save_form(request, form, change=not is_new)
        if self._reads_inlines:
            inlines = change_page.untouched_inlines(owner, request, form, is_new=is_new)
        owner.save_model(request, saved, form, not is_new)
        owner.save_related(request, form, inlines, not is_new)
        message = owner.construct_change_message(request, form, inlines, is_new)
        if self._logs_itself:
            (owner.log_addition if is_new else owner.log_change)(request, saved, message)
        else:
            deferred.append(Entry.of(saved, is_new, message))

    def _may_change(self, stored: models.Model) -> bool:
        return self.may_change and bool(self._admin.has_change_permission(self._request, stored))

    def _may_not_change(self) -> ValidationError:
        message = _("This %(name)s exists already, and you may not change it.")
        return ValidationError(message, "permission", {"name": self.target.meta.verbose_name})

    def _change_form(self, stored: models.Model) -> Any:
        """Making a form's class is slow, so rows that are laid out alike share one."""
        owner, request = self._admin, self._request
        if "get_form" in self._own_hooks:
            return form_class(owner, request, stored)
        layout = repr([getattr(owner, n)(request, stored) for n in LAYOUT if n in self._own_hooks])
        if layout not in self._change_forms:
            self._change_forms[layout] = form_class(owner, request, stored)
        return self._change_forms[layout]

    def _log_bulk(self, changed: Mapping[Any, Sequence[str] | None]) -> None:
        rows = history.fetch(self.target, [*changed])
        kinds = [names and tuple(names) for names in changed.values()]
        messages = {names: self._message(names) for names in set(kinds)}
        entries = map(Entry.of, rows, [names is None for names in kinds], map(messages.get, kinds))
        history.write(self._request.user, entries)

    def _message(self, attributes: Sequence[str] | None) -> str:
        if attributes is None:
            return json.dumps([{"added": {}}])
        names = {self.target.by_attname[each].name for each in attributes}
        with translation.override(None):  # The history's page translates them.
            labels = [str(entry.label) for name, entry in self.fields.items() if name in names]
        return json.dumps([{"changed": {"fields": labels}}])


def is_overridden(owner: Any, name: str) -> bool:
    """Whether an admin has its own version of one of `ModelAdmin`'s attributes."""
    if name == "formfield_overrides":  # Each admin has its own copy, merged with Django's.
        return bool(type(owner).formfield_overrides)
    return inspect.getattr_static(owner, name) is not inspect.getattr_static(admin.ModelAdmin, name)
