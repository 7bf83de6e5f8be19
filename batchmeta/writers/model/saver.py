"""Validates and saves one row through the model's own code."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import IntegrityError, models

from batchmeta.tables.cells.choices import Choices
from batchmeta.tables.conversion import choices_of
from batchmeta.writers.model import ways
from batchmeta.writers.model.prefetch import Prefetch
from batchmeta.writers.model.relations import may_dangle, reference_to, takes_names
from batchmeta.writers.model.rows import Reference, Row
from batchmeta.writers.model.target import Field, Target, is_required
from batchmeta.writers.step import StepWrites

Action = Literal["add", "change", "delete"]


@dataclass
class Edit:
    """A valid change to one row, which has not been saved yet."""

    instance: models.Model
    save: Callable[[], object]
    links: Mapping[Field, Sequence[Any]] = field(default_factory=dict)
    """All that each many-to-many field is to hold."""
    is_changed: bool | None = None
    """Whether it changes a stored row. None leaves that to a comparison."""
    deferred: list[Any] = field(default_factory=list)
    """Work that `save` has postponed to `Saver.after_rows`."""


class Saver:
    """How the plain way saves a row, and whether the bulk way would give the same."""

    may_add = may_change = True
    """False if `edit` refuses new rows, or changes to stored ones."""
    after_bulk: Callable[[Mapping[Any, Sequence[str] | None]], None] | None = None
    """Is told which attributes the bulk way has changed in each row, and None for a new row."""
    sends_signals = takes_instances = True
    checks_required = False
    """Whether `edit` itself refuses a row that lacks a value."""
    keeps_blanks = False
    """Whether a field that an item lacks stays NULL or empty, where a form would swap the two."""

    def __init__(self, target: Target, clean: bool | None = None) -> None:
        self.target, self.name = target, target.model.__name__
        self._clean = clean

    @cached_property
    def required(self) -> Sequence[Field]:
        """The fields without which there is no new row."""
        return [*filter(is_required, self.target.fields)]

    def why_plain(self, *, for_instances: bool = False) -> str | None:
        """Say why the bulk way would not give the same, whatever the rows are."""
        target = self.target
        return (
            ways.code_on_save(target)
            or self._own_validation(for_instances)
            or ways.by_table(target)
        )

    def runs_site_code(self) -> bool:
        """Whether saving a row may do what a rollback does not undo."""
        links = self.target.meta.many_to_many
        return bool(ways.code_on_save(self.target) or any(map(ways.by_link, links)))

    def fills_while_validating(self) -> bool:
        """Whether a required field that an item lacks may have a value once it is validated."""
        return self.fills_while_saving() or bool(self._own_validation(False))

    def fills_while_saving(self) -> bool:
        """Whether `save()` or a receiver may fill in a required field."""
        return bool(ways.code_before_write(self.target))

    def other_names(self) -> Collection[str]:
        """Return what an item may set besides the model's fields, such as a property."""
        model = self.target.model
        found = ((name, inspect.getattr_static(model, name, None)) for name in dir(model))
        return [
            name
            for name, each in found
            if hasattr(each, "__set__") and getattr(each, "fset", True) is not None
            if not (name.startswith("_") or name == "pk" or name in self.target.positions)
            if not type(each).__module__.startswith("django.db.")
        ]

    def converts(self, field: Field) -> bool:
        """Whether the field's cells are to be converted to its own type."""
        return True

    def accepts(self, field: Field) -> bool:
        """Whether a column may name the field."""
        return True

    def takes_empty_as_null(self, field: Field) -> bool:
        """Whether empty text is NULL in this nullable field, even outside a unique constraint."""
        return False

    def choices(self, name: str) -> Choices | None:
        """Return what a user may choose from in the field of that name, unless it is a relation."""
        field = self.target.field_named(name)
        return choices_of(field) if field else None

    def validators(self, name: str) -> Sequence[Any]:
        """Return the validators of the field of that name."""
        return getattr(self.target.field_named(name), "validators", ())

    def takes_lines(self, field: Field) -> bool:
        """Whether a user may type several lines into this `CharField`."""
        return False

    def check(self, row: Row, stored: models.Model | None, prefetch: Prefetch) -> None:
        """Validate an item that leaves its stored row as it is."""
        self._values(row, stored, (), prefetch)

    def edit(
        self,
        row: Row,
        stored: models.Model | None,
        names: Collection[str],
        prefetch: Prefetch,
        step: StepWrites,
        update_fields: Sequence[Field] = (),
    ) -> Edit:
        """Give a new or a stored row the item's values for `names`, and validate it."""
        values = self._values(row, stored, names, prefetch)
        given = [each for each in self.target.meta.many_to_many if each.name in values]
        links: dict[Field, Any] = {each: values.pop(each.name) for each in given}
        instance = self._instance(row, stored, values, update_fields)
        self._validate(row, instance, values)
        for link in () if stored is None else links:
            links[link] = [*links[link], *self._unnamed_links(instance, link)]
        columns = (
            [each for each in update_fields if not each.many_to_many] if update_fields else None
        )
        return Edit(instance, partial(self._save, instance, links, columns), links)

    def after_rows(self, deferred: Sequence[Any]) -> None:
        """Do the work that the rows of one chunk have postponed."""

    def require_permission(self, action: Action, rows: Sequence[models.Model]) -> None:
        """Raise `PermissionDenied` unless `put` or `delete` may be called for these rows."""

    def put(
        self, row: models.Model, values: Mapping[str, Any], links: Mapping[Field, Sequence[Any]]
    ) -> None:
        """Save a row with values that need no validation, since they have been stored before."""
        assign(self.target, row, {} if row._state.adding else values)
        self._save(row, links, None)

    def deletes_singly(self) -> bool:
        """Whether some of the site's code has to see each row that is deleted."""
        return bool(ways.code_on_delete(self.target))

    def delete(self, rows: Sequence[models.Model]) -> None:
        """Delete one row or, unless `deletes_singly`, many."""
        if not self.deletes_singly():
            self.target.table.filter(pk__in=[row.pk for row in rows]).delete()
        elif alias := self.target.chosen_alias:
            rows[0].delete(using=alias)
        else:
            rows[0].delete()

    def cannot_undo(self) -> list[str]:
        """Return a sentence for each thing that an undo would lack the rights for."""
        return []

    def _values(
        self, row: Row, stored: models.Model | None, names: Collection[str], prefetch: Prefetch
    ) -> dict[str, Any]:
        """Return what to assign, with related rows for their keys. Validate the other values."""
        values, errors = {}, {}
        for name, value in row.values.items():
            field = self.target.by_attname.get(name)
            try:
                if field and field.is_relation and self._is_looked_up(field):
                    related = self._related(field, value, row, prefetch)
                    if name in names:
                        is_row = field.many_to_many or isinstance(related, models.Model)
                        values[field.name if is_row else name] = related
                elif name in names:
                    values[name] = value
                elif field and _is_validated(self.target, field, row, value):
                    field.clean(value, stored)
            except ValidationError as error:
                errors[field.name if field else name] = error
        if errors:
            raise ValidationError(errors)
        return values

    def _is_looked_up(self, field: Field) -> bool:
        return field in self.target.relations and field not in self.target.scope.values

    def _related(self, field: Field, value: Any, row: Row, prefetch: Prefetch) -> Any:
        if field.many_to_many:
            find = partial(prefetch.related, field)
            return [find(each) if isinstance(each, Reference) else each for each in value]
        if isinstance(value, models.Model) or (
            row.instance is not None and may_dangle(self.target, field)
        ):
            return value
        if (reference := reference_to(field, value)) is None:
            return value
        related = prefetch.related(field, reference)
        # An instance keeps the related object that it has.
        return related if row.instance is None else value

    def _instance(
        self,
        row: Row,
        stored: models.Model | None,
        values: dict[str, Any],
        update_fields: Sequence[Field],
    ) -> models.Model:
        target, given = self.target, row.instance
        if stored is None and given is None:
            fields = target.positions.keys()
            instance = target.model(**{k: values[k] for k in values if k in fields})
            instance._state.db = target.chosen_alias
            assign(target, instance, {k: v for k, v in values.items() if k not in fields})
        elif stored is None:
            assert given is not None
            if deferred := given.get_deferred_fields() & {f.attname for f in target.fields}:
                given.refresh_from_db(fields=deferred)
            instance = copy.copy(given)
            instance._state.adding = True
            assign(target, instance, target.scope.by_name)
        elif given is not None and _stands_for(given, stored, target, update_fields):
            instance = copy.copy(given)
            instance._state.adding = False
            assign(target, instance, {"pk": stored.pk, **target.scope.by_name})
        else:
            for name in assign(target, instance := stored, values):
                del values[name]  # Validation would assign it again.
        return instance

    def _validate(self, row: Row, instance: models.Model, values: Mapping[str, Any]) -> None:
        target = self.target
        exclude = {
            each.name
            for each in target.meta.fields
            if each.attname not in values
            or not _is_validated(target, each, row, values[each.attname])
        }
        if self._cleans(for_instances=row.instance is not None):
            # The database checks the constraints, for every row at the moment that it is written.
            instance.full_clean(exclude, validate_unique=False, validate_constraints=False)
        elif row.instance is None:
            instance.clean_fields(exclude)

    def _cleans(self, *, for_instances: bool) -> bool:
        return not for_instances if self._clean is None else self._clean

    def _own_validation(self, for_instances: bool) -> str | None:
        methods = ["full_clean", "clean"] if self._cleans(for_instances=for_instances) else []
        return ways.overrides(self.target.model, *methods, *["clean_fields"] * (not for_instances))

    def _unnamed_links(self, instance: models.Model, link: Field) -> Sequence[Any]:
        """Keep the links to rows that the file is not allowed to name."""
        if takes_names(link):
            return ()
        allowed = self.target.related(link, for_instances=False)
        if not allowed.query.has_filters():
            return ()
        return [*getattr(instance, link.name).exclude(pk__in=allowed.values("pk"))]

    def _save(
        self,
        instance: models.Model,
        links: Mapping[Field, Sequence[Any]],
        update_fields: Sequence[Field] | None,
    ) -> None:
        # As the admin does, pass no argument that an override would have to know.
        options: dict[str, Any] = {}
        if alias := self.target.chosen_alias:
            options["using"] = alias
        if update_fields is not None:
            options["update_fields"] = [each.name for each in update_fields]
        if instance._state.adding and has_given_pk(self.target, instance):
            if ways.overrides(self.target.model, "save"):
                require_free_pk(self.target, instance)
            else:
                options["force_insert"] = (models.Model,)
        instance.save(**options)
        for link, members in links.items():
            link.save_form_data(instance, members)


def assign(target: Target, instance: models.Model, values: Mapping[str, Any]) -> list[str]:
    """Set attributes in the order of the model's fields, as `__init__` does.

    Return the names of those that are read-only, and have the value already.
    """
    kept = []
    for name in sorted(values, key=lambda name: target.positions.get(name, len(target.fields))):
        try:
            setattr(instance, name, values[name])
        except AttributeError as error:
            # That is how a descriptor says that it is read-only.
            if name not in target.by_attname or not ways.own_descriptor(target.by_attname[name]):
                raise
            if getattr(instance, name) != values[name]:
                raise ValidationError({name: ValidationError(str(error), "read_only")}) from error
            kept.append(name)
    return kept


def has_given_pk(target: Target, instance: models.Model) -> bool:
    """Whether a new row has a primary key that `save()` would update a stored row by."""
    keys = [each for each in target.fields if each.primary_key] or target.meta.pk_fields
    # With a default, Django itself only ever inserts.
    return any(getattr(instance, f.attname) is not None and not f.has_default() for f in keys)


def require_free_pk(target: Target, instance: models.Model) -> None:
    """Raise if a stored row has a new row's primary key."""
    for model in (target.concrete_model, *target.meta.get_parent_list()):
        key = {each.attname: getattr(instance, each.attname) for each in model._meta.pk_fields}
        if models.QuerySet[Any](model, using=target.using).filter(**key).exists():
            raise DuplicateKey(f"There is a {model._meta.verbose_name} with that primary key.")


class DuplicateKey(IntegrityError):
    """A unique key is taken, which was found without the database's own error."""


def _is_validated(target: Target, field: Field, row: Row, value: Any) -> bool:
    """Instances are taken as they are, and relations have been looked up."""
    is_null = value is None and (field.null or field.blank or not field.editable)
    return row.instance is None and not (
        is_null or field.is_relation or field in target.scope.values
    )


def _stands_for(
    given: models.Model, stored: models.Model, target: Target, update_fields: Sequence[Field]
) -> bool:
    """Whether an instance can be saved itself, which keeps what it holds besides its fields."""
    if update_fields:
        return not target.inserts
    return not (given._state.adding or given.get_deferred_fields()) and given.pk == stored.pk
