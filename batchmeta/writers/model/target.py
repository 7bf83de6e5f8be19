"""The model that is written, and what happens to a row that is already stored."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, TypeAlias

from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import connections, models, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.constants import LOOKUP_SEP

from batchmeta.writers.model.constraints import Constraints
from batchmeta.writers.model.constraints import Field as Field
from batchmeta.writers.model.scope import Scope

ForeignKey: TypeAlias = "models.ForeignKey[Any, Any]"
OnConflict: TypeAlias = Literal["update", "ignore"] | None


class Target:
    """A model, with the checked options that say how items are matched to its rows."""

    def __init__(
        self,
        model: type[models.Model],
        *,
        on_conflict: OnConflict = None,
        unique_fields: Iterable[str] | None = None,
        update_fields: Iterable[str] | None = None,
        using: str | None = None,
        copy: bool = True,
        skip_unchanged: bool = False,
        scope: Mapping[str, Any] | None = None,
        fields: Iterable[str] | None = None,
        related: Mapping[str, models.QuerySet[Any]] | None = None,
        queryset: models.QuerySet[Any] | None = None,
    ) -> None:
        self.model = model
        self.meta = model._meta
        self.concrete_model = self.meta.concrete_model or model
        self.on_conflict = on_conflict
        self.copy = copy
        self.skip_unchanged = skip_unchanged
        self.chosen_alias = using
        self._queryset = queryset
        self.fields: list[Field] = [
            field for field in self.meta.concrete_fields if not getattr(field, "generated", False)
        ]
        self.by_attname: dict[str, Field] = {
            field.attname: field for field in (*self.fields, *self.meta.many_to_many)
        }
        self.positions = {n: at for at, f in enumerate(self.fields) for n in (f.name, f.attname)}
        self.inserts = on_conflict is not None or update_fields is None
        self.updates = on_conflict == "update" or not self.inserts
        self.key = self._named("unique_fields", unique_fields or ["pk"] * self.updates)
        self.ignores_any_conflict = on_conflict == "ignore" and not self.key
        self.update_fields = self._named("update_fields", update_fields or (), links=True)
        """The only fields that an item may change in a stored row. Empty allows all."""
        self.settable = None if fields is None else self._settable(fields)
        """With `key`, the names that a dict may set, each with its lookups. None allows all."""
        self.scope = self._scope(scope or {}, related or {})
        self.constraints = Constraints(self.concrete_model)
        self.unique_key = self.constraints.key(self.key)
        """The constraint on `key`, if there is one."""
        self.nulls_match = bool(self.unique_key and self.unique_key.nulls_match)
        self.foreign_keys: list[ForeignKey] = [
            field
            for field in self.fields
            if isinstance(field, models.ForeignKey) and not field.remote_field.parent_link
        ]
        self.relations: list[Field] = [*self.foreign_keys, *self.meta.many_to_many]
        self.parent_fields: list[Field] = [
            field
            for field in self.foreign_keys
            if issubclass(model, field.remote_field.model._meta.concrete_model)  # type: ignore[arg-type]
        ]
        """The foreign keys that can point to other rows of this model."""
        self._check()

    @property
    def using(self) -> str:
        return self.chosen_alias or router.db_for_write(self.model)

    @property
    def connection(self) -> BaseDatabaseWrapper:
        return connections[self.using]

    @property
    def table(self) -> models.QuerySet[Any]:
        """Every row, through none of the site's managers."""
        return models.QuerySet(self.model, using=self.using)

    @property
    def hides_rows(self) -> bool:
        """Whether there can be rows, even in the scope, that a dict's key does not find."""
        objects = self.model._default_manager if self._queryset is None else self._queryset
        return bool(objects.all().query.has_filters())

    def stored(self, *, for_instances: bool) -> models.QuerySet[Any]:
        """Return the rows that a key may find. As in `save()`, no manager hides an instance's."""
        default = self.model._base_manager if for_instances else self.model._default_manager
        objects = default if self._queryset is None else self._queryset
        return objects.using(self.using).filter(**self.scope.by_name)

    def related(self, field: Field, *, for_instances: bool) -> models.QuerySet[Any]:
        """Return the rows that a value of this relation may name."""
        model: Any = field.related_model
        using = self.chosen_alias or router.db_for_write(model)
        if for_instances:
            return self.scope.related(field, model._base_manager).using(using)
        objects = self.scope.related(field, model._default_manager).using(using)
        limit = field.get_limit_choices_to()  # type: ignore[attr-defined]
        return objects.complex_filter(limit) if limit else objects

    def may_set(self, name: str, by: str = "") -> bool:
        """Whether a dict may set `name`: for a relation, by that field of the related model."""
        if self.settable is None or name not in self.settable:
            return self.settable is None or any(field.name == name for field in self.key)
        return not (by and self.settable[name].isdisjoint(["", by]))

    @property
    def spans_tables(self) -> bool:
        return any(field.model._meta.db_table != self.meta.db_table for field in self.fields)

    def updated_by(self, given: Collection[str]) -> list[Field]:
        """Return the fields of a stored row that an item changes, given its attribute names."""
        fixed = {*self.key, *self.meta.pk_fields, *self.scope.values}
        return [
            field
            for field in self.by_attname.values()
            if field.attname in given and self.updates and field not in fixed
            if field in self.update_fields
            or not (self.update_fields or getattr(field, "auto_now_add", False))
        ]

    def written_by(self, given: Collection[str]) -> list[Field]:
        """Return the columns that such an update writes, with those that set themselves."""
        updated, fixed = self.updated_by(given), {*self.key, *self.meta.pk_fields}
        return [
            field
            for field in self.fields
            if field in updated
            or (
                (getattr(field, "auto_now", False) or has_own_pre_save(field))
                and (field in self.update_fields if self.update_fields else field not in fixed)
            )
        ]

    def field_named(self, name: str) -> "Field | None":
        """Return the column or the many-to-many field of that name, if there is one."""
        by_name = (field for field in self.by_attname.values() if field.name == name)
        return self.by_attname.get(name) or next(by_name, None)

    def field(self, option: str, name: str, *, links: bool = False) -> Field:
        """Return the column that an option names or, with `links`, the many-to-many field."""
        field = self.field_named(name)
        start = self.field_named(name.partition(LOOKUP_SEP)[0])
        if field is None and start and start.is_relation:
            raise self.misconfigured(
                f"{option}= takes fields, not lookups. Write {start.name!r} there. "
                f"The file's column can still be {name!r}"
            )
        if field is None or (field.many_to_many and not links):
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

    def _settable(self, names: Iterable[str]) -> dict[str, set[str]]:
        if isinstance(names, str):
            raise self.misconfigured("fields= takes a list of names, not one string")
        spellings = {field.attname: [field] for field in self.fields} | {"pk": self.meta.pk_fields}
        settable: dict[str, set[str]] = {}
        for name, _, lookup in (each.partition(LOOKUP_SEP) for each in names):
            for each in [field.name for field in spellings.get(name, ())] or [name]:
                settable.setdefault(each, set()).add(lookup)
        return settable

    def _scope(self, values: Mapping[str, Any], related: Mapping[str, Any]) -> Scope:
        querysets = {self.field("related", name, links=True): q for name, q in related.items()}
        for field, queryset in querysets.items():
            if not _is_queryset_of(queryset, field.related_model):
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
        if not (self._queryset is None or _is_queryset_of(self._queryset, self.concrete_model)):
            raise self.misconfigured("queryset= needs a queryset of that model")
        if self.key and self.meta.managed and not self.unique_key and self._queryset is None:
            names = ", ".join(field.name for field in self.key)
            raise self.misconfigured(
                f"no unique constraint covers exactly unique_fields= {names}. Add one, or give "
                "queryset= the rows among which that key is unique"
            )


def _is_queryset_of(given: object, model: Any) -> bool:
    return isinstance(model, type) and issubclass(getattr(given, "model", object), model)


def is_djangos(thing: object) -> bool:
    """Whether a class or a function is Django's own, and so none of the site's code."""
    return thing.__module__.startswith("django.")


def is_stamp(field: Field) -> bool:
    """Whether the field takes the current time."""
    return getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)


def has_own_pre_save(field: Field) -> bool:
    """Whether the field has code that may work its value out from the rest of the row."""
    return not is_djangos(type(field).pre_save)


def has_fallback(field: Field) -> bool:
    """Whether the field has a value of its own for a new row."""
    is_parent_link = getattr(field.remote_field, "parent_link", False)
    is_automatic = isinstance(field, models.AutoField | models.OrderWrt) or is_parent_link
    has_default = field.has_default() or field.db_default is not models.NOT_PROVIDED
    return is_automatic or has_default or is_stamp(field) or has_own_pre_save(field)


def is_required(field: Field) -> bool:
    """Whether a new row needs to be given a value for the field."""
    may_be_blank = field.empty_strings_allowed and (field.blank or not field.editable)
    return not (field.null or may_be_blank or has_fallback(field))


def tables_of(model: Any) -> set[str]:
    """Return the names of a model's own table and of those that it inherits."""
    return {each._meta.db_table for each in (model, *model._meta.get_parent_list())}
