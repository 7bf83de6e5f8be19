"""Keeps every model on the `DATABASE` alias, whatever the site's routers say.

With `READ_ONLY` every write is refused here, and the tables that Spring Batch lacks read as empty.
Code that is confined to a tenant reads only the rows that `of_tenant` selects, and writes none.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypeVar

from django.core.checks import CheckMessage
from django.db import models
from django.db.models import Q
from django.db.models.fields.related_descriptors import ForwardManyToOneDescriptor
from django.db.models.signals import class_prepared
from django.dispatch import receiver

from batchmeta import conf
from batchmeta.databases import dialect, internals
from batchmeta.definitions import tenants

M = TypeVar("M", bound=models.Model, covariant=True)


class _TenantQuery(internals.RestrictedQuery):
    """Finds only the rows of the tenant that the code is confined to."""

    model: Any

    def restriction(self) -> Q | None:
        return self.model.of_tenant(tenant) if (tenant := tenants.confined_to()) else None


class PinnedQuerySet(internals.HookedQuerySet[M]):
    """A queryset on the `DATABASE` alias, which obeys `READ_ONLY`."""

    def __init__(self, model: Any = None, query: Any = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(model, query or _TenantQuery(model), *args, **kwargs)
        if conf.get().READ_ONLY and not getattr(self.model, "shared_with_spring", False):
            self.query.set_empty()

    def _default_alias(self) -> str:
        return conf.get().DATABASE

    def _before_write(self) -> None:
        _require_writable(self.model)

    def _fetch_unlocked(self, start: int, stop: int) -> list[Any] | None:
        rows = dialect(self.db).lock_first(self, stop)
        return rows and rows[start:]


class PinnedModel(models.Model):
    """A model on the `DATABASE` alias, which obeys `READ_ONLY`."""

    objects: ClassVar[models.Manager[Self]] = PinnedQuerySet.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"
        default_permissions: ClassVar[Sequence[str]] = ("view",)

    def save(self, *, using: str | None = None, **kwargs: Any) -> None:
        _require_writable(type(self))
        super().save(using=using or self._state.db or conf.get().DATABASE, **kwargs)

    def delete(self, using: str | None = None, keep_parents: bool = False) -> Any:
        _require_writable(type(self))
        return super().delete(using or self._state.db or conf.get().DATABASE, keep_parents)

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        """Return the condition for the rows that a tenant may see. By default there are none."""
        return Q(pk__in=[])

    @classmethod
    def check(cls, **kwargs: Any) -> list[CheckMessage]:
        # Django warns of conditions that it cannot create, and `models.indexes` creates them.
        emulated = ("models.W036", "models.W037")
        return [message for message in super().check(**kwargs) if message.id not in emulated]


def _require_writable(model: Any) -> None:
    conf.require_writable()
    if not getattr(model, "tenants_may_write", False):
        tenants.require_unconfined()


def related_to_tenant(model: type[PinnedModel], tenant: str, **link: str) -> Q:
    """Return the condition that the tenant has a row whose fields equal these of the outer one."""
    equal = {name: models.OuterRef(outer) for name, outer in link.items()}
    return Q(models.Exists(models.QuerySet(model).filter(model.of_tenant(tenant), **equal)))


class _PinnedRelation(ForwardManyToOneDescriptor):  # type: ignore[type-arg]
    """A foreign key that asks no router whether two of batchmeta's rows may be related."""

    def __set__(self, instance: models.Model, value: models.Model | None) -> None:
        setattr(instance, self.field.attname, value and value.pk)
        self.field.set_cached_value(instance, value)


@receiver(class_prepared)
def _pin_relations(sender: type[models.Model], **kwargs: Any) -> None:
    if issubclass(sender, PinnedModel):
        for field in sender._meta.local_fields:
            if isinstance(field, models.ForeignKey):
                setattr(sender, field.name, _PinnedRelation(field))


class SpringModel(PinnedModel):
    """A model whose table Spring Batch has too."""

    shared_with_spring = True

    class Meta(PinnedModel.Meta):
        abstract = True


class Slice(models.Subquery):
    """A sliced queryset for `__in`. MySQL takes a LIMIT there only inside a derived table."""

    def as_mysql(self, compiler: Any, connection: Any) -> Any:
        sql, params = self.as_sql(compiler, connection)
        return f"(SELECT * FROM {sql} AS slice)", params
