"""Validates and saves one row by submitting a `ModelForm`."""

import copy
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import models, router
from django.db.models.constants import LOOKUP_SEP

from batchmeta.tables.cells.choices import Choices
from batchmeta.tables.table import Table
from batchmeta.writers.model import changes, form_data, ids, ways
from batchmeta.writers.model.prefetch import Prefetch
from batchmeta.writers.model.relations import reference_to, takes_names
from batchmeta.writers.model.rows import Reference, Row, comparable
from batchmeta.writers.model.saver import Edit, Saver, assign, has_given_pk, require_free_pk
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.step import StepWrites

DJANGOS_UNIQUE_CHECK = forms.ModelForm.validate_unique


class FormSaver(Saver):
    """Opens the form for each row, types the item's values into it, and submits it.

    A field that the item lacks keeps the value that the form shows.
    """

    takes_instances = False
    checks_required = True

    def __init__(self, target: Target, form: Any) -> None:
        super().__init__(target)
        self.name, self.form_class = getattr(form, "__name__", ""), form
        model = getattr(getattr(form, "_meta", None), "model", None)
        if not (model and issubclass(target.model, model._meta.concrete_model)):
            raise target.misconfigured("form= needs a ModelForm class of that model")

    @cached_property
    def required(self) -> Sequence[Field]:
        return [
            field
            for name, entry in self.fields.items()
            if entry.required and (field := self.target.field_named(name)) and self.converts(field)
            if entry.initial is None or field.null
        ]

    @cached_property
    def identifying(self) -> set[Field]:
        """The fields that an item may give although the form lacks them."""
        return {*self.target.key, *filter(None, [ids.automatic_id(self.target)])}

    @cached_property
    def fields(self) -> Mapping[str, forms.Field]:
        """The fields that the form can have."""
        return self.open(None).fields

    def why_plain(self, *, for_instances: bool = False) -> str | None:
        return f"each row is submitted to {self.name}"

    def runs_site_code(self) -> bool:
        return True

    def fills_while_validating(self) -> bool:
        return bool(ways.code_before_write(self.target))

    def fills_while_saving(self) -> bool:
        return True

    def other_names(self) -> Collection[str]:
        names = []
        for name, field in self.fields.items():
            own = self.target.field_named(name)
            if own is None or not self.converts(own):
                names.append(name)
                model = getattr(getattr(field, "queryset", None), "model", None)
                lookups = model._meta.concrete_fields if model else ()
                names += (f"{name}{LOOKUP_SEP}{lookup.name}" for lookup in lookups)
        return names

    def converts(self, field: Field) -> bool:
        if self._has_several_choices(field):
            return False
        # A text input that the form declares has spellings of its own, whatever the model stores.
        declared = self.form_class.declared_fields.get(field.name)
        is_text = isinstance(field, models.CharField | models.TextField)
        return is_text or type(declared) is not forms.CharField

    def accepts(self, field: Field) -> bool:
        # A field that no form can have may still be set through one, as a price sets its currency.
        is_indirect = not field.editable or (not field.many_to_many and ways.own_descriptor(field))
        return field.name in self.fields or field in self.identifying or bool(is_indirect)

    def choices(self, name: str) -> Choices | None:
        field = self.target.field_named(name)
        own = None if field and field.is_relation else form_data.choices_of(self.fields.get(name))
        return own or super().choices(name)

    def validators(self, name: str) -> Sequence[Any]:
        return [*super().validators(name), *getattr(self.fields.get(name), "validators", ())]

    def takes_lines(self, field: Field) -> bool:
        return isinstance(getattr(self.fields.get(field.name), "widget", None), forms.Textarea)

    def check(self, row: Row, stored: models.Model | None, prefetch: Prefetch) -> None:
        pass

    def open(self, stored: models.Model | None) -> "forms.ModelForm[Any]":
        """Return the form for a new or a stored row. It is bound, to data that is added later."""
        return self.form_class({}, {}, instance=stored)  # type: ignore[no-any-return]

    def submit(self, form: "forms.ModelForm[Any]", deferred: list[Any], *, is_new: bool) -> None:
        """Save a valid form. Add to `deferred` what `after_rows` is to do."""
        form.save()

    def cannot_set(self, name: str, stored: models.Model | None) -> ValidationError | None:
        """Return the error for a value that the form has no input for, or None to pass it over."""
        return ValidationError("This field cannot be changed here.", "read_only")

    def edit(
        self,
        row: Row,
        stored: models.Model | None,
        names: Collection[str],
        prefetch: Prefetch,
        step: StepWrites,
        update_fields: Sequence[Field] = (),
    ) -> Edit:
        target, form = self.target, self.open(stored)
        instance, values = form.instance, {name: row.values[name] for name in names}
        if stored is None:
            self.prepare_new(form, values)
        # What the form would show for a row with these values is what a user would type.
        typed = copy.copy(instance)
        plain = [f.attname for f in target.fields if f.attname in values and not f.is_relation]
        plain = [name for name in plain if not self._has_several_choices(target.by_attname[name])]
        assign(target, typed, {name: values[name] for name in plain})
        entered, locked = self._entries(form, values, typed, stored, step.table)
        form_data.fill(form, entered)
        if self.keeps_blanks and stored is not None:
            form_data.keep_blanks(form, entered)
        if self._only_key_is_unique and type(form).validate_unique is DJANGOS_UNIQUE_CHECK:
            form.validate_unique = partial(self._validate_unique, form, row)  # type: ignore[method-assign]
        is_changed = stored is None or form.has_changed()
        errors: dict[str, Any] = {}
        # A row that is left as it is need not be valid.
        if (is_changed or not target.skip_unchanged) and not form.is_valid():
            raise ValidationError(form.errors.as_data())
        for name in (name for name in locked if not self._has(instance, name, values[name], typed)):
            label = field.name if (field := target.by_attname.get(name)) else name
            if error := self.cannot_set(label, stored):
                errors[label] = error
            else:
                step.note_read_only(label)
        if errors:
            raise ValidationError(errors)
        cleaned = getattr(form, "cleaned_data", {})
        changed = (f for f in target.meta.many_to_many if f.name in entered and f.name in cleaned)
        links: dict[Field, Any] = {field: [*cleaned[field.name]] for field in changed}
        deferred: list[Any] = []
        save = partial(self._submit, form, deferred, is_new=stored is None)
        return Edit(instance, save, links, is_changed, deferred)

    def _has_several_choices(self, field: Field) -> bool:
        entry = self.fields.get(field.name)
        return isinstance(entry, forms.MultipleChoiceField) and not field.is_relation

    @cached_property
    def _only_key_is_unique(self) -> bool:
        """Whether looking an item's key up shows all that Django's check of uniqueness would."""
        target = self.target
        others = [key for key in target.constraints.keys if key != target.unique_key]
        periods = ("unique_for_date", "unique_for_month", "unique_for_year")
        return (
            bool(target.unique_key)
            and all(key.fields == (ids.automatic_id(target),) for key in others)
            and not target.stored(for_instances=False).query.has_filters()
            and not any(getattr(field, name) for field in target.fields for name in periods)
            and not ways.overrides(target.model, "validate_unique", "_perform_unique_checks")
        )

    def _validate_unique(self, form: "forms.ModelForm[Any]", row: Row) -> None:
        """Spare the query, unless the form has changed the key that was looked up."""
        given = [row.values.get(field.attname) for field in self.target.key]
        cleaned = [getattr(form.instance, field.attname) for field in self.target.key]
        if given != cleaned or not all(part not in (None, "") for part in given):
            DJANGOS_UNIQUE_CHECK(form)

    def _entries(
        self,
        form: "forms.ModelForm[Any]",
        values: Mapping[str, Any],
        typed: models.Model,
        stored: models.Model | None,
        table: Table | None,
    ) -> tuple[dict[str, Any], list[str]]:
        """Return the data for the form's fields, and the names that it has no field for."""
        target, entered, locked, errors = self.target, {}, [], {}
        for name, value in values.items():
            field = target.by_attname.get(name)
            label, _, lookup = (field.name if field else name).partition(LOOKUP_SEP)
            try:
                if not form_data.is_open(form, label):
                    locked.append(name)
                elif field is None or self._has_several_choices(field):
                    entered[label] = form_data.from_cell(form.fields[label], value, lookup, table)
                else:
                    entered[label] = self._typed(form.fields[label], field, value, typed, stored)
            except ValidationError as error:
                errors[label] = error
        if errors:
            raise ValidationError(errors)
        # Assigning to one field may set another, as it does a translated field's translation.
        old, new = (
            changes.snapshot(target, each, ()) if locked else {} for each in (form.instance, typed)
        )
        for name, (_, value) in changes.differences(target, old, new).items():
            if name not in entered and form_data.is_open(form, name):
                entered[name] = form_data.from_value(form.fields[name], value)
        return entered, locked

    def sets_key(self, field: Field) -> bool:
        """Whether a new row takes this part of its key from the item, though the form lacks it."""
        return True

    def prepare_new(self, form: "forms.ModelForm[Any]", values: Mapping[str, Any]) -> None:
        """Give a new row what the form does not: its scope, and maybe its key."""
        target, instance = self.target, form.instance
        instance._state.db = target.chosen_alias
        if target.chosen_alias not in (None, router.db_for_write(target.model, instance=instance)):
            raise target.misconfigured("a form saves where the routers say; drop using=")
        key = {
            field.attname: values[field.attname]
            for field in self.identifying
            if field.attname in values and field.name not in form.fields
            if not field.is_relation and self.sets_key(field)
        }
        assign(target, instance, key | target.scope.by_name)

    def _submit(self, form: "forms.ModelForm[Any]", deferred: list[Any], *, is_new: bool) -> None:
        if is_new and has_given_pk(self.target, form.instance):
            require_free_pk(self.target, form.instance)
        self.submit(form, deferred, is_new=is_new)

    def _typed(
        self,
        entry: forms.Field,
        field: Field,
        value: Any,
        typed: models.Model,
        stored: models.Model | None,
    ) -> Any:
        """Return what to enter in the form for one of the model's fields."""
        if not field.is_relation:
            return form_data.from_value(entry, field.value_from_object(typed))
        if not isinstance(entry, forms.ModelChoiceField):
            return (
                form_data.Chosen(value) if field.many_to_many and value else _as_text(field, value)
            )
        choices: Any = entry.queryset
        if self.target.scope.limits(field):
            allowed = self.target.scope.related(field, field.related_model._base_manager)  # type: ignore[union-attr]
            choices = choices.filter(pk__in=allowed.values("pk"))
        if not field.many_to_many:
            reference = reference_to(field, value)
            return reference and form_data.Chosen(form_data.choose(choices, [reference])[0])
        members = form_data.choose(choices, value)
        if stored is not None and self.target.scope.limits(field):
            # Keep the links to rows that the file is not allowed to name.
            members += getattr(stored, field.name).exclude(pk__in=choices.values("pk"))
        return [entry.prepare_value(member) for member in members]

    def _has(self, instance: models.Model, name: str, value: Any, typed: models.Model) -> bool:
        """Whether a row has a value, although the form could not be given it."""
        field = self.target.by_attname.get(name)
        if field is None:
            return value in (None, "") or value == getattr(instance, name, None)
        if not field.is_relation:
            old, new = (field.value_from_object(each) for each in (instance, typed))
            is_blank = instance._state.adding and new in (None, "")
            return is_blank or not changes.differences(self.target, {name: old}, {name: new})
        if not field.many_to_many:
            reference = reference_to(field, value)
            if reference is None or getattr(instance, name) is None:
                return reference is None and getattr(instance, name) is None
            return _is_named(getattr(instance, field.name), reference)
        linked = [] if instance._state.adding else [*getattr(instance, field.name).all()]
        if takes_names(field):
            return set(map(str, linked)) == set(map(str, value))
        return len(linked) == len(value) and all(
            any(_is_named(e, r) for e in linked) for r in value
        )


def _is_named(instance: models.Model, reference: Reference) -> bool:
    key = (comparable(each, getattr(instance, each.attname)) for each in reference.lookups)
    return tuple(key) == reference.key


def _as_text(field: Field, value: Any) -> Any:
    reference = None if field.many_to_many else reference_to(field, value)
    return reference.key[0] if reference else ""
