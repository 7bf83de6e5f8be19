"""Compares every table after an import with every table after the app's own code."""

import csv
import io

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db import connection, models, transaction

OURS = ("batchmeta", "sessions")
FIXED = ("auth.Permission", "contenttypes.ContentType")


def tables():
    """Return all rows, with their places in their tables for the ids that the database chose."""
    every = [m for m in apps.get_models(include_auto_created=True) if m._meta.app_label not in OURS]
    rows = {m: list(models.QuerySet(m).order_by("pk").values()) for m in every if m._meta.managed}
    entries = rows[apps.get_model("admin.LogEntry")]
    ours = ContentType.objects.filter(app_label="batchmeta").values_list("pk", flat=True)
    entries[:] = [entry for entry in entries if entry["content_type_id"] not in ours]
    return {
        model._meta.label: [_without_chance(model, row, rows) for row in found]
        for model, found in rows.items()
        if model._meta.label not in FIXED
    }


def after(change):
    """Return what `change` leaves in the tables, and undo it."""
    with transaction.atomic():
        change()
        connection.check_constraints()
        left = tables()
        transaction.set_rollback(True)
    return left


def as_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _without_chance(model, row, rows):
    kept = {}
    for field in model._meta.concrete_fields:
        value = row[field.attname]
        if isinstance(field, models.DateTimeField) and field.name != "checked":
            value = bool(value)
        elif field.is_relation and value is not None:
            related = field.related_model._meta.concrete_model
            ids = [each[field.target_field.attname] for each in rows[related]]
            value = ids.index(value)
        elif field.primary_key or field.name in ("id", "object_id", "object_pk"):
            continue
        elif field.name == "changes":  # An audit log's, which has the id among them.
            value = {name: pair for name, pair in value.items() if name != "id"}
        kept[field.name] = value
    return kept
