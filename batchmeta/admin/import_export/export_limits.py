"""Keeps an export to the rows and columns that the admin's pages show its user."""

import copy
import json
from collections.abc import Sequence
from contextlib import nullcontext
from tempfile import TemporaryFile
from typing import Any

from django.contrib.admin.utils import flatten_fieldsets
from django.core.files import File as DjangoFile
from django.core.files.base import ContentFile
from django.db import connections, transaction
from django.db.models import QuerySet
from django.db.models.constants import LOOKUP_SEP
from django.http import HttpRequest

from batchmeta import operations
from batchmeta.admin.import_export import listing
from batchmeta.admin.import_export.saver import LAYOUT, is_overridden
from batchmeta.files import File

VIEW_RIGHTS = ("has_view_permission", "has_view_or_change_permission")


def keys_file(owner: Any, request: HttpRequest, rows: QuerySet[Any]) -> File:
    """Store the primary keys of the rows whose pages the user may open, or how to find them."""
    if any(is_overridden(owner, name) for name in VIEW_RIGHTS):
        every = rows.iterator(chunk_size=2000)
        keys: Any = (row.pk for row in every if owner.has_view_or_change_permission(request, row))
    elif description := listing.describe(rows):
        return operations.upload(ContentFile(description.encode(), listing.NAME))
    else:
        keys = rows.prefetch_related(None).values_list("pk", flat=True).iterator()
    # Behind a pooler, PostgreSQL keeps a cursor only within a transaction.
    has_cursor = connections[rows.db].vendor == "postgresql"
    with TemporaryFile() as stream:
        with transaction.atomic(rows.db) if has_cursor else nullcontext():
            stream.writelines(b'{"pk": %s}\n' % json.dumps(str(pk)).encode() for pk in keys)
        return operations.upload(DjangoFile(stream, "keys.jsonl"))


def hidden_columns(owner: Any, request: HttpRequest, rows: QuerySet[Any]) -> list[str]:
    """Return the export's columns that a row's page shows a superuser, and not this user."""
    if not any(is_overridden(owner, name) for name in (*LAYOUT, "get_form")):
        return []
    user: Any = request.user
    as_superuser = copy.copy(request)
    as_superuser.user = superuser = copy.copy(user)
    superuser.is_superuser = True
    row = next(iter(rows[:1]), None)
    most, own = (flatten_fieldsets(owner.get_fieldsets(r, row)) for r in (as_superuser, request))
    hidden = set(most).difference(own, owner.get_list_display(request))
    columns: Sequence[str] = owner.export_fields or owner.import_fields
    return [column for column in columns if column.partition(LOOKUP_SEP)[0] in hidden]
