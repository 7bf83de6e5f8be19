"""Makes sure that an import sees no more rows on a worker than its user did in the admin.

The launch records a digest of the SQL of the admin's queryset, and of each imported relation's
choices. A worker uses those querysets only if it gets the same SQL. If it does not, as when they
rest on the session or on a thread's own state, it needs `get_batch_scope` or `get_batch_related`.
"""

import copy
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.core.exceptions import EmptyResultSet, ImproperlyConfigured, PermissionDenied
from django.core.serializers.json import DjangoJSONEncoder
from django.db import router
from django.db.models import QuerySet
from django.db.models.constants import LOOKUP_SEP
from django.http import HttpRequest
from django.utils.translation import gettext as _

from batchmeta.admin.import_export.worker_request import Launcher, NeedsRealRequest
from batchmeta.writers.model.target import Target

ROWS = ""
"""The name of the admin's own queryset among its relations'."""
CHOOSERS = ("formfield_for_foreignkey", "formfield_for_manytomany")


def scope_of(owner: Any, request: HttpRequest) -> str:
    """Return the user's scope as a job stores it."""
    return json.dumps(owner.get_batch_scope(request), cls=DjangoJSONEncoder, sort_keys=True)


def form_class(owner: Any, request: HttpRequest, stored: Any = None) -> Any:
    """Return the form that the admin's own page would use for a new or a stored row."""
    fields = flatten_fieldsets(owner.get_fieldsets(request, stored))
    return owner.get_form(request, stored, change=stored is not None, fields=fields)


def record(owner: Any, request: HttpRequest) -> Launcher:
    """Note what a real request may see."""
    scope = json.loads(scope_of(owner, request))
    target = Target(owner.model, scope=scope, related=owner.get_batch_related(scope))
    seen = {ROWS: owner.get_queryset(request), **_choices(owner, request)}
    by_hooks = {ROWS: target.stored(for_instances=False)} if scope else {}
    for field in target.relations:
        if field.name in seen and target.scope.limits(field):
            by_hooks[field.name] = target.related(field, for_instances=False)
    hooked = [
        name
        for name, rows in by_hooks.items()
        if not rows.exclude(pk__in=seen[name].using(rows.db).values("pk")).exists()
    ]
    return Launcher.of(request, {name: digest(rows) for name, rows in seen.items()}, hooked)


def digest(rows: QuerySet[Any]) -> str:
    """Return the same text for querysets that select the same rows, in any process."""
    alias = router.db_for_write(rows.model)
    try:
        sql, params = rows.order_by().values("pk").query.get_compiler(alias).as_sql()
    except EmptyResultSet:
        return "none"
    # Leave out times, which change, and sort, as each process orders a set differently.
    values = sorted(str(each) for each in params if not _is_time(each))
    return hashlib.sha256(json.dumps([alias, sql, values]).encode()).hexdigest()[:16]


class Limits:
    """The rows that a worker's request may see. Raises if they may be more than the user saw."""

    def __init__(self, owner: Any, request: HttpRequest, launcher: Launcher, scope: str) -> None:
        self._launcher, self._name = launcher, type(owner).__name__
        _require_same_scope(owner, request, json.loads(scope))
        self.original, self.owner = owner, copy.copy(owner)
        """The admin, and a copy with Django's own choices where its own cannot be worked out."""
        for name in CHOOSERS:
            stock = partial(getattr(admin.ModelAdmin, name), owner)
            setattr(self.owner, name, partial(_either, getattr(owner, name), stock))
        try:
            rows = owner.get_queryset(request)
        except Exception as error:
            self._require_hook(ROWS, error)
            rows = None
        if rows is None or self._differs(ROWS, rows):
            rows = owner.model._default_manager.all()
        self.rows: QuerySet[Any] = rows
        choices = _choices(self.owner, request)
        self.unknown_choices = [
            name
            for name in (launcher.limits or choices)
            if name != ROWS and self._differs(name, choices.get(name))
        ]
        """The relations that only the hooks limit."""

    def _differs(self, name: str, rows: QuerySet[Any] | None) -> bool:
        limits = self._launcher.limits
        if not limits or (rows is not None and digest(rows) == limits[name]):
            return False
        self._require_hook(name)
        return True

    def _require_hook(self, name: str, cause: Exception | None = None) -> None:
        # Release 0.2 launched no import unless the admin had the hooks.
        if self._launcher.limits is None or name in self._launcher.hooked:
            return
        message = _(
            "The import cannot tell which rows you may see. If your rights "
            "have just changed, start the import again. Otherwise %(admin)s needs %(hook)s(), "
            "giving no more rows than its pages do."
        )
        hook = "get_batch_scope" if name == ROWS else "get_batch_related"
        raise ImproperlyConfigured(message % {"admin": self._name, "hook": hook}) from cause


def _choices(owner: Any, request: HttpRequest) -> dict[str, QuerySet[Any]]:
    fields = form_class(owner, request)().fields
    names: Iterator[str] = (each.partition(LOOKUP_SEP)[0] for each in owner.import_fields)
    found = {name: getattr(fields.get(name), "queryset", None) for name in names}
    return {name: rows for name, rows in found.items() if rows is not None}


def _either(own: Callable[..., Any], stock: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    # The stock choices have another digest, so they too are used only within the hooks' limits.
    try:
        return own(*args, **kwargs)
    except (NeedsRealRequest, AttributeError, LookupError, TypeError, ValueError):
        return stock(*args, **kwargs)


def _require_same_scope(owner: Any, request: HttpRequest, scope: Mapping[str, Any]) -> None:
    now = scope
    with suppress(Exception):  # get_batch_scope() may need the real request.
        now = json.loads(scope_of(owner, request))
    if now != scope and now and None not in now.values():
        raise PermissionDenied(
            _("Your rights have changed, or do not cover the rows of this import.")
        )


def _is_time(value: object) -> bool:
    """SQLite and MySQL are given times as text."""
    if isinstance(value, str) and value[4:5] == "-":
        with suppress(ValueError):
            value = date.fromisoformat(value[:10])
    return isinstance(value, date)
