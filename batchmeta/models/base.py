"""Keeps every model on the `DATABASE` alias, with no router to configure.

With `READ_ONLY` every write is refused here, and the tables that Spring Batch lacks read as empty.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypeVar

from django.core.checks import CheckMessage
from django.db import models
from django.db.models.sql import Query

from batchmeta import conf
from batchmeta.databases import dialect

M = TypeVar("M", bound=models.Model, covariant=True)


class PinnedQuerySet(models.QuerySet[M]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if conf.get().READ_ONLY and not getattr(self.model, "shared_with_spring", False):
            self.query.set_empty()

    @property
    def db(self) -> str:
        if getattr(self, "_for_write", False):
            conf.require_writable()
        return getattr(self, "_db", None) or conf.get().DATABASE

    def _fetch_all(self) -> None:
        query: Any = self.query
        first_unlocked = query.select_for_update_skip_locked and query.high_mark
        if first_unlocked and self._result_cache is None:
            self._result_cache = dialect(self.db).lock_first(self)
        super()._fetch_all()


class PinnedModel(models.Model):
    objects: ClassVar[models.Manager[Self]] = PinnedQuerySet.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"
        default_permissions: ClassVar[Sequence[str]] = ("view",)

    def save(self, *, using: str | None = None, **kwargs: Any) -> None:
        conf.require_writable()
        super().save(using=using or self._state.db or conf.get().DATABASE, **kwargs)

    @classmethod
    def check(cls, **kwargs: Any) -> list[CheckMessage]:
        # Django warns of conditions that it cannot create, and `models.indexes` creates them.
        emulated = ("models.W036", "models.W037")
        return [message for message in super().check(**kwargs) if message.id not in emulated]


class SpringModel(PinnedModel):
    shared_with_spring = True

    class Meta(PinnedModel.Meta):
        abstract = True


class Slice(models.Subquery):
    """A sliced queryset for `__in`. MySQL takes a LIMIT there only inside a derived table."""

    def as_mysql(self, compiler: Any, connection: Any) -> Any:
        sql, params = self.as_sql(compiler, connection)
        return f"(SELECT * FROM {sql} AS slice)", params


def select(*expressions: Any) -> list[Any]:
    """Evaluate expressions, subqueries among them, in one query with no table of its own."""
    query = Query(None)
    for number, expression in enumerate(expressions):
        query.add_annotation(expression, f"value{number}")
    [row] = query.get_compiler(conf.get().DATABASE).results_iter()
    return list(row)
