"""Model instances for the queue's hot paths, where `Model.__init__` is the largest cost."""

from functools import cache
from typing import Any, TypeVar

from django.db.models import Model
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)


@cache
def generated(model: type[Model]) -> list[str]:
    """The attributes that the database fills in."""
    # Not `db_returning`, which asks the default database what it can return.
    fields: Any = model._meta.concrete_fields
    return [f.attname for f in fields if f is model._meta.auto_field or f.has_db_default()]


def instantiate(model: type[M], values: dict[str, Any], alias: str | None = None) -> M:
    """Make an instance that owns `values`, as unpickling does. Other fields are deferred."""
    instance = model.__new__(model)
    state = values["_state"] = ModelState()
    state.db, state.adding = alias, alias is None
    instance.__dict__ = values
    return instance
