"""Lets a job be debounced, and name the jobs that its end queues."""

from django.db import models
from django.db.models import Q

from batchmeta.conf import index
from batchmeta.migrations._base import AddColumn, AddIndexOnline, PinnedMigration
from batchmeta.models.indexes import Index


class Migration(PinnedMigration):
    atomic = False

    dependencies = [("batchmeta", "0009_waits")]

    operations = [
        AddColumn("job", "debounce_key", models.CharField(max_length=255, null=True)),
        AddColumn("job", "debounced_at", models.DateTimeField(null=True)),
        AddColumn("job", "debounce_until", models.DateTimeField(null=True)),
        AddColumn("job", "on_finish", models.JSONField(null=True, editable=False)),
        AddColumn("job", "caused_by", models.UUIDField(null=True)),
        AddIndexOnline(
            "job",
            Index(
                fields=("debounce_key",),
                name=index("jobs_debounce"),
                condition=Q(debounce_key__isnull=False, status__in=["QUEUED", "RETRY_PENDING"]),
            ),
        ),
        AddIndexOnline(
            "job",
            Index(
                fields=("caused_by",),
                name=index("jobs_caused_by"),
                condition=Q(caused_by__isnull=False),
            ),
        ),
    ]
