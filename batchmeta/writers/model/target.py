"""The table that is written, and what happens to a row that is already in it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from django.core.exceptions import FieldDoesNotExist, ImproperlyConfigured, ValidationError
from django.db import connections, models, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.constants import LOOKUP_SEP

from batchmeta.writers.model.constraints import Constraints
from batchmeta.writers.model.constraints import Field as Field
from batchmeta.writers.model.scope import Scope

ForeignKey: TypeAlias = "models.ForeignKey[Any, Any]"
ManyToMany: TypeAlias = "models.ManyToManyField[Any, Any]"
OnConflict: TypeAlias = Literal["update", "ignore"] | None

PLAIN_PRE_SAVES = {
    models.Field.pre_save,
    models.DateField.pre_save,
    models.DateTimeField.pre_save,
    models.TimeField.pre_save,
}


class Target:
    """A model, with the checked options that say how items are matched to its rows."""

    def __init__(
        self,
        model: type[models.Model],
        on_conflict: OnConflict,
        unique_fields: Iterable[str] | None,
        update_fields: Iterable[str] | None,
        using: str | None,
        copy: bool,
        skip_unchanged: bool,
        *,
        scope: Mapping[str, Any] | None = None,
        fields: Iterable[str] | None = None,
        related: Mapping[str, models.QuerySet[Any]] | None = None,
        clean: bool = False,
    ) -> None:
        self.model = model
        self.meta = model._meta
        self.concrete_model = self.meta.concrete_model or model
        self.on_conflict = on_conflict
        self.copy = copy
        self.skip_unchanged = skip_unchanged
        self._using = using
        self.fields: list[Field] = [
            field for field in self.meta.concrete_fields if not getattr(field, "generated", False)
        ]
        self.inserts = on_conflict is not None or update_fields is None
        self.updates = on_conflict == "update" or not self.inserts
        self.key = self._named("unique_fields", unique_fields or ["pk"] * self.updates)
        named = self._named("update_fields", update_fields or (), links=True)
        self.names_updates = bool(named)
        self.update_fields = tuple(field for field in named if not field.many_to_many)
        self.updated_links = [f for f in self.meta.many_to_many if f in named or not named]
        """The many-to-many fields that an item may change in a stored row."""
        self.settable = None if fields is None else self._settable(fields)
        """With `key`, the fields that a dict may set, each with its lookups. None allows all."""
        self.scope = self._scope(scope or {}, related or {})
        self.guards_scope = bool(self.key and self.scope.values.keys() - self.key)
        """Whether an item's key could match a row outside the scope."""
        self.runs_clean = clean and model.clean is not models.Model.clean
        self.constraints = Constraints(self.concrete_model)
        self.unique_key = self.constraints.key(self.key)
        """The constraint on `key`. An unmanaged model need not have one."""
        self.nulls_match = bool(self.unique_key and self.unique_key.nulls_match)
        self.parent_fields: list[ForeignKey] = [
            field
            for field in self.fields
            if isinstance(field, models.ForeignKey)
            and field.remote_field.model._meta.concrete_model is self.concrete_model
        ]
        """The foreign keys that point to other rows of this table."""
        self.derives = self.runs_clean or any(map(is_derived, named or self.fields))
        """Whether an update runs the model's own code, which may read the rest of the row."""
        self._check()

    @property
    def using(self) -> str:
        return self._using or router.db_for_write(self.model)

    @property
    def connection(self) -> BaseDatabaseWrapper:
        return connections[self.using]

    @property
    def objects(self) -> models.QuerySet[Any]:
        return self.model._base_manager.using(self.using)

    @property
    def in_scope(self) -> models.QuerySet[Any]:
        return self.objects.filter(**self.scope.by_name)

    def may_set(self, field: Field, by: "Field | None" = None) -> bool:
        """Whether a dict may set the field: for a relation, by that field of the related model."""
        if self.settable is None or field not in self.settable:
            return self.settable is None or field in self.key
        return by is None or not self.settable[field].isdisjoint(["", by.name])

    @property
    def spans_tables(self) -> bool:
        return any(field.model._meta.db_table != self.meta.db_table for field in self.fields)

    def updated_by(self, given: Iterable[Field]) -> tuple[Field, ...]:
        """Return the fields of an existing row that an item with the `given` fields changes."""
        if not self.updates:
            return ()
        given = set(given).difference(self.scope.values)
        if self.names_updates:
            named = (field for field in self.fields if field in self.update_fields)
            return tuple(field for field in named if field in given or fills_itself(field))
        fixed = {*self.key, *self.meta.pk_fields}
        return tuple(
            field
            for field in self.fields
            if (field in given or fills_itself(field))
            and not (field in fixed or getattr(field, "auto_now_add", False))
        )

    def field(self, option: str, name: str, *, links: bool = False) -> Field:
        """Return the column that an option names or, with `links`, the many-to-many field."""
        try:
            field = self.meta.get_field(name)
        except FieldDoesNotExist:
            field = None
        allowed = [*self.fields, *(self.meta.many_to_many if links else ())]
        if not isinstance(field, models.Field) or field not in allowed:
            raise self.misconfigured(f"{option}= names {name!r}, which is not one of its columns")
        return field

    def misconfigured(self, reason: str) -> ImproperlyConfigured:
        return ImproperlyConfigured(f"ModelWriter({self.model.__name__}): {reason}.")

    def _named(
        self, option: str, names: Iterable[str], *, links: bool = False
    ) -> tuple[Field, ...]:
        if isinstance(names, str):
            raise self.misconfigured(f"{option}= takes a list of names, not one string")
        fields: list[Field] = []
        for name in names:
            fields += (
                self.meta.pk_fields if name == "pk" else [self.field(option, name, links=links)]
            )
        return tuple(fields)

    def _settable(self, names: Iterable[str]) -> dict[Field, set[str]]:
        if isinstance(names, str):
            raise self.misconfigured("fields= takes a list of names, not one string")
        settable: dict[Field, set[str]] = {}
        for name, _, lookup in (each.partition(LOOKUP_SEP) for each in names):
            for field in self._named("fields", [name], links=True):
                settable.setdefault(field, set()).add(lookup)
        return settable

    def _scope(self, values: Mapping[str, Any], related: Mapping[str, Any]) -> Scope:
        querysets = {self.field("related", name, links=True): q for name, q in related.items()}
        for field, queryset in querysets.items():
            model = getattr(queryset, "model", object)
            if not (
                isinstance(field.related_model, type) and issubclass(model, field.related_model)
            ):
                raise self.misconfigured(
                    f"related= needs a queryset of what {field.name} points to"
                )
        try:
            scoped = {self.field("scope", name): value for name, value in values.items()}
            return Scope(scoped, {field: each.all() for field, each in querysets.items()})
        except ValidationError as error:
            raise self.misconfigured(f"in scope=, {error.messages[0].rstrip('.')}") from None

    def _check(self) -> None:
        if self.on_conflict not in (None, "update", "ignore"):
            raise self.misconfigured('on_conflict= takes "update" or "ignore"')
        if self.on_conflict == "ignore" and self.names_updates:
            raise self.misconfigured('on_conflict="ignore" updates nothing; drop update_fields=')
        if self.key and not (self.on_conflict or self.updates):
            raise self.misconfigured("unique_fields= needs on_conflict= or update_fields=")
        if self.skip_unchanged and not self.updates:
            raise self.misconfigured('skip_unchanged= needs on_conflict="update" or update_fields=')
        if not (self.inserts or self.names_updates):
            raise self.misconfigured("update_fields= is empty")
        if set(self.update_fields) & set(self.meta.pk_fields):
            raise self.misconfigured("update_fields= cannot hold the primary key")
        if self.inserts and self.spans_tables:
            raise self.misconfigured("a multi-table inherited model cannot be inserted in bulk")
        if self.key and self.meta.managed and not self.unique_key:
            names = ", ".join(field.name for field in self.key)
            raise self.misconfigured(f"no unique constraint covers exactly unique_fields= {names}")


def is_stamp(field: Field) -> bool:
    """Whether the field takes the current time."""
    return getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)


def fills_itself(field: Field) -> bool:
    """Whether `pre_save` may supply the field's value."""
    return is_stamp(field) or (is_derived(field) and not isinstance(field, models.FileField))


def is_derived(field: Field) -> bool:
    """Whether the field has code of its own that reads or sets other fields of the instance."""
    if isinstance(field, models.FileField):
        return bool(getattr(field, "width_field", None) or getattr(field, "height_field", None))
    return type(field).pre_save not in PLAIN_PRE_SAVES


def has_fallback(field: Field) -> bool:
    """Whether the field has a value of its own for a new row."""
    automatic = isinstance(field, models.AutoField) or fills_itself(field)
    return automatic or field.has_default() or field.db_default is not models.NOT_PROVIDED
