"""The table that is written, and what happens to a row that is already in it."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from django.core.exceptions import FieldDoesNotExist, ImproperlyConfigured
from django.db import connections, models, router
from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta.writers.model.constraints import Constraints
from batchmeta.writers.model.constraints import Field as Field

ForeignKey: TypeAlias = "models.ForeignKey[Any, Any]"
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
        self.update_fields = self._named("update_fields", update_fields or ())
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
        self.derives = any(map(is_derived, self.update_fields or self.fields))
        """Whether an update runs a field's own code, which may read the rest of the row."""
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
    def spans_tables(self) -> bool:
        return any(field.model._meta.db_table != self.meta.db_table for field in self.fields)

    def updated_by(self, given: Iterable[Field]) -> tuple[Field, ...]:
        """Return the fields of an existing row that an item with the `given` fields changes."""
        if not self.updates:
            return ()
        given = set(given)
        if self.update_fields:
            named = (field for field in self.fields if field in self.update_fields)
            return tuple(field for field in named if field in given or fills_itself(field))
        fixed = {*self.key, *self.meta.pk_fields}
        return tuple(
            field
            for field in self.fields
            if (field in given or fills_itself(field))
            and not (field in fixed or getattr(field, "auto_now_add", False))
        )

    def field(self, option: str, name: str) -> Field:
        """Return the column that an option names, or say that there is none."""
        try:
            field = self.meta.get_field(name)
        except FieldDoesNotExist:
            field = None
        if not isinstance(field, models.Field) or field not in self.fields:
            raise self.misconfigured(f"{option}= names {name!r}, which is not one of its columns")
        return field

    def misconfigured(self, reason: str) -> ImproperlyConfigured:
        return ImproperlyConfigured(f"ModelWriter({self.model.__name__}): {reason}.")

    def _named(self, option: str, names: Iterable[str]) -> tuple[Field, ...]:
        if isinstance(names, str):
            raise self.misconfigured(f"{option}= takes a list of names, not one string")
        fields: list[Field] = []
        for name in names:
            fields += self.meta.pk_fields if name == "pk" else [self.field(option, name)]
        return tuple(fields)

    def _check(self) -> None:
        if self.on_conflict not in (None, "update", "ignore"):
            raise self.misconfigured('on_conflict= takes "update" or "ignore"')
        if self.on_conflict == "ignore" and self.update_fields:
            raise self.misconfigured('on_conflict="ignore" updates nothing; drop update_fields=')
        if self.key and not (self.on_conflict or self.updates):
            raise self.misconfigured("unique_fields= needs on_conflict= or update_fields=")
        if self.skip_unchanged and not self.updates:
            raise self.misconfigured('skip_unchanged= needs on_conflict="update" or update_fields=')
        if not (self.inserts or self.update_fields):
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
