"""The careful Django loop that `ModelWriter` has to agree with. It uses nothing of batchmeta's."""

import copy
from collections import Counter

from django.core.exceptions import FieldError, ValidationError
from django.db import IntegrityError, models, transaction

ITEM_ERRORS = (FieldError, IntegrityError, ValidationError, ValueError)


class Loop:
    """`null_if_empty` names the text fields in a unique key, and `nulls_match` is that key's."""

    def __init__(self, model, *, null_if_empty=(), nulls_match=False, **options):
        self.model, self.null_if_empty, self.nulls_match = model, null_if_empty, nulls_match
        self.on_conflict = options.get("on_conflict")
        self.update_fields = options.get("update_fields")
        self.skip_unchanged = options.get("skip_unchanged")
        self.counts = Counter(created_count=0, updated_count=0, unchanged_count=0)
        self.natural_keys = options.get("natural_keys", {})
        self.inserts = bool(self.on_conflict) or not self.update_fields
        self.updates = self.on_conflict == "update" or not self.inserts
        primary = [field.name for field in model._meta.pk_fields]
        self.key = options.get("unique_fields") or (primary if self.updates else [])

    def run(self, items):
        """Save the items in turn, and return the places of those that fail."""
        failed = []
        for place, item in enumerate(items):
            before, self.has_updated, self.has_expression = self.table(), False, False
            try:
                with transaction.atomic():
                    self.save(item)
            except ITEM_ERRORS:
                failed.append(place)
            else:
                self.counts[self.effect(before, self.table())] += 1
        return failed

    def table(self):
        return list(self.model.objects.order_by("pk").values())

    def effect(self, before, after):
        if len(after) > len(before):
            return "created_count"
        is_spared = self.skip_unchanged and before == after and not self.has_expression
        return "updated_count" if self.has_updated and not is_spared else "unchanged_count"

    def save(self, item):
        if isinstance(item, dict):
            wanted = item if self.inserts else {*self.key, *self.update_fields} & item.keys()
            values = {name: self.clean(name, item[name]) for name in wanted}
        else:
            values = {f.name: getattr(item, f.attname) for f in self.model._meta.concrete_fields}
        parents = {name: values.pop(name) for name in list(values) if self.field(name).is_relation}
        if self.updates and not values.keys() >= set(self.key):
            raise ValidationError("It has no key.")
        # A row may name itself, so a parent that is not there yet is looked for again.
        early = {name: self.parent(name, value) for name, value in parents.items()}
        ids = {f"{name}_id": parent and parent.pk for name, parent in early.items()}
        stored, changed = self.write(item, values | ids)
        for name, value in parents.items():
            if value is not None and not early[name]:
                if not self.names_itself(name, value, values):
                    raise ValidationError("There is no such parent.")
                if not (parent := self.parent(name, value)):
                    raise ValidationError("It was not written under that name.")
                if f"{name}_id" in changed:
                    self.model.objects.filter(pk=stored.pk).update(**{name: parent})

    def write(self, item, values):
        """Return the row, and the names of the values that were written."""
        is_dict, stored = isinstance(item, dict), self.find(values)
        if is_dict and not (stored and self.updates):
            absent = [f for f in self.model._meta.fields if f.attname not in values]
            if not self.inserts or any(map(is_required, absent)):
                raise ValidationError("It cannot be a new row.")
        if stored and self.updates:
            return stored, self.update(stored, item, values)
        if stored or not self.inserts:
            return stored, ()
        instance, takes_any_conflict = self.model(**values), self.on_conflict and not self.key
        if takes_any_conflict and self.has_taken_key(instance):
            return None, ()
        try:
            with transaction.atomic():
                instance.save(force_insert=True)
        except IntegrityError as error:
            is_duplicate = "unique" in str(error).lower() or "duplicate" in str(error).lower()
            if not (takes_any_conflict and is_duplicate):
                raise
            return None, ()
        return instance, values

    def has_taken_key(self, instance):
        try:
            instance.validate_unique()
            for constraint in self.model._meta.total_unique_constraints:
                constraint.validate(self.model, instance)
        except ValidationError:
            return True
        return False

    def update(self, stored, item, values):
        fixed = {*self.key, *(field.name for field in self.model._meta.pk_fields)}
        named = self.update_fields and [self.field(name).attname for name in self.update_fields]
        changed = [name for name in values if name in (named or values) and name not in fixed]
        if not (self.inserts or changed or any(map(is_derived, map(self.field, named)))):
            raise ValidationError("It has nothing to update.")
        if not (self.inserts or isinstance(item, dict)):
            instance = copy.copy(item)
            instance.pk, instance._state.adding = stored.pk, False
            stored = instance
        for name in changed:
            setattr(stored, name, values[name])
        stored.save(update_fields=self.update_fields)
        self.has_updated = True
        self.has_expression = any(hasattr(values[name], "resolve_expression") for name in changed)
        return changed

    def find(self, values):
        instance = self.model(**values)
        key = {name: self.field(name).pre_save(instance, True) for name in self.key}
        if not key or (None in key.values() and not self.nulls_match):
            if key and not self.inserts:
                raise ValidationError("It has no key.")
            return None
        return self.model.objects.filter(**key).first()

    def clean(self, name, value):
        field = self.field(name)
        if value is None or (value == "" and name in self.null_if_empty):
            if field.null:
                return None
        elif field.is_relation:
            return value or None
        elif value == "" and field.null and field.empty_strings_allowed:
            return ""
        return field.formfield().clean(value) if field.formfield() else field.clean(value, None)

    def parent(self, name, value):
        lookup = {self.natural_keys.get(name, "pk"): value}
        return None if value is None else self.model.objects.filter(**lookup).first()

    def names_itself(self, name, value, values):
        return str(values.get(self.natural_keys.get(name, "id"))) == str(value)

    def field(self, name):
        return self.model._meta.get_field(name)


def is_derived(field):
    return type(field).pre_save is not models.Field.pre_save


def is_required(field):
    has_value = field.null or field.blank or field.has_default() or is_derived(field)
    return field.concrete and not has_value
