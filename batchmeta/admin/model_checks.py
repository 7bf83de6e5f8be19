"""The system checks of an admin that has `ImportExportMixin`."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.core import checks
from django.core.exceptions import FieldDoesNotExist, FieldError
from django.db.models.constants import LOOKUP_SEP


def check_fields(owner: Any) -> Iterator[checks.CheckMessage]:
    """Report a column that cannot be imported or exported."""
    try:
        owner.model._base_manager.values(*owner.import_fields, *owner.export_fields)
        if missing := set(owner.import_key).difference(owner.import_fields):
            raise FieldError(f"import_key has {min(missing)!r}, which import_fields lacks.")
        for name in owner.import_fields:
            field = owner.opts.get_field(name.partition(LOOKUP_SEP)[0])
            if name.count(LOOKUP_SEP) > 1 or field not in (
                *owner.opts.fields,
                *owner.opts.many_to_many,
            ):
                raise FieldError(f"import_fields has {name!r}, which no file can set.")
    except (FieldDoesNotExist, FieldError) as error:
        yield checks.Error(str(error), obj=type(owner), id="batchmeta.E009")


def check_limits(owner: Any, mixin: type) -> Iterator[checks.CheckMessage]:
    """Report what the admin limits for each request, and a job would not."""
    relations = {f.name for f in (*owner.opts.fields, *owner.opts.many_to_many) if f.is_relation}
    imported = relations.intersection(n.partition(LOOKUP_SEP)[0] for n in owner.import_fields)
    choosers = ["formfield_for_foreignkey", "formfield_for_manytomany"] if imported else []
    needs = {"get_queryset": "get_batch_scope", **dict.fromkeys(choosers, "get_batch_related")}
    for method, hook in needs.items():
        limits = getattr(type(owner), method) is not getattr(admin.ModelAdmin, method)
        if limits and getattr(type(owner), hook) is getattr(mixin, hook):
            yield checks.Error(
                f"{type(owner).__name__} overrides {method}(), which its jobs cannot call.",
                hint=f"Define {hook}(), and return {{}} from it if nothing is to be limited.",
                obj=type(owner),
                id="batchmeta.E010",
            )
