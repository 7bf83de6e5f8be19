"""Decides whether rows may be written in bulk: only where that passes over none of the site's code.

Each function returns the reason for writing row by row, or None.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connections, models
from django.db.models import signals
from django.db.models.expressions import DatabaseDefault

from batchmeta.writers.model.changes import is_new_file
from batchmeta.writers.model.lookups import is_compared_loosely
from batchmeta.writers.model.rows import Rows, is_expression, kinds_of
from batchmeta.writers.model.target import Field, Target, has_own_pre_save, is_djangos

BEFORE_WRITE = (
    *("__init__", "__setattr__", "from_db"),
    *("save", "save_base", "_save_table", "_do_insert", "_do_update"),
)


class NeedsPlainWay(Exception):
    """Some rows turn out not to suit the bulk way. The argument says why."""


def code_before_write(target: Target) -> str | None:
    """Name code of the site's that can change a row between its validation and its statement."""
    return (
        overrides(target.model, *BEFORE_WRITE)
        or _receivers(target.model, "pre_init", "post_init", "pre_save")
        or next(filter(None, map(own_descriptor, target.fields)), None)
    )


def code_on_save(target: Target) -> str | None:
    """Name code of the site's that saving a row would run."""
    if reason := code_before_write(target) or _receivers(target.model, "post_save"):
        return reason
    if any(meta.base_manager_name for meta in (target.meta, target.concrete_model._meta)):
        return f"{target.model.__name__} has a base manager of its own"
    custom = (field for field in target.fields if not is_djangos(type(field)))
    return next((f"{_label(field)} is a {type(field).__name__}" for field in custom), None)


def code_on_delete(target: Target) -> str | None:
    """Name code of the site's that deleting a row would run."""
    model = target.model
    return overrides(model, "delete") or _receivers(model, "pre_delete", "post_delete")


def by_table(target: Target) -> str | None:
    """Name what the model's table or key has that only Django's own statements handle."""
    if target.spans_tables:
        return f"{target.model.__name__} has more than one table"
    if target.meta.order_with_respect_to and target.inserts:
        return f"{target.model.__name__} has order_with_respect_to"
    if not target.unique_key and is_compared_loosely(target.key, target.using):
        return "the key has no unique constraint, and the database ignores its case"
    derived = [*target.key, *(target.written_by(()) if target.updates else ())]
    return next(
        (f"{_label(f)} has its own pre_save()" for f in derived if has_own_pre_save(f)), None
    )


def by_values(target: Target, rows: Rows, *, sends_signals: bool) -> str | None:
    """Name what these rows have that the bulk way does not write."""
    has_instances, are_instances = rows.has_instances, rows.are_instances
    for name, column in rows.columns.items():
        if (field := target.by_attname.get(name)) is None:
            return f"{name} is not a field of {target.model.__name__}"
        if field.many_to_many:
            reason = by_link(field) if sends_signals else None
        elif isinstance(field, models.FileField) and any(map(is_new_file, column)):
            reason = f"{_label(field)} is given files to store"
        elif has_instances and any(map(is_expression, kinds_of(column) - {DatabaseDefault})):
            reason = f"{_label(field)} is given expressions"
        else:
            reason = None if are_instances else own_descriptor(field)
        if reason:
            return reason
    return None


@contextmanager
def noting_queries() -> Iterator[list[object]]:
    """Yield a list of the block's queries. Code that queries needs earlier rows to be stored."""
    queries: list[object] = []

    def note(execute: Callable[..., Any], sql: object, *arguments: Any) -> Any:
        queries.append(sql)
        return execute(sql, *arguments)

    with ExitStack() as stack:
        for connection in connections.all():
            stack.enter_context(connection.execute_wrapper(note))
        yield queries


def overrides(model: type[models.Model], *names: str) -> str | None:
    """Name the first of these methods that the model does not take from Django."""
    for name in names:
        if inspect.getattr_static(model, name) is not inspect.getattr_static(models.Model, name):
            return f"{model.__name__} has its own {name}()"
    return None


def own_descriptor(field: Field) -> str | None:
    """Say so if the site's code sees each value that is assigned to the field."""
    descriptor = inspect.getattr_static(field.model, field.attname)
    return None if is_djangos(type(descriptor)) else f"{_label(field)} has its own descriptor"


def stores_own_links(link: Any) -> bool:
    """Whether a many-to-many field stores more for each link than one row with two ids."""
    if not isinstance(link, models.ManyToManyField) or link.remote_field.symmetrical:
        return True
    through: Any = link.remote_field.through
    others = [each for each in through._meta.fields if not (each.is_relation or each.primary_key)]
    return bool(through._meta.auto_created and others)


def by_link(link: Any) -> str | None:
    """Name code of the site's that setting a many-to-many field would run."""
    through = link.remote_field.through
    if stores_own_links(link) or not (is_djangos(type(link)) and through._meta.auto_created):
        return f"{_label(link)} stores its own links"
    return _receivers(through, "m2m_changed")


def _receivers(model: type[models.Model], *names: str) -> str | None:
    heard = (name for name in names if getattr(signals, name).has_listeners(model))
    return next((f"{model.__name__} has a receiver of {name}" for name in heard), None)


def _label(field: Field) -> str:
    return f"{field.model.__name__}.{field.name}"
