"""Lets a message carry the idempotency key of the request that sent it."""

from django.db import models

from batchmeta.migrations._base import AddColumn, PinnedMigration


class Migration(PinnedMigration):
    atomic = False

    dependencies = [("batchmeta", "0013_ticks")]

    operations = [
        AddColumn("message", "idempotency_key", models.CharField(max_length=255, null=True)),
    ]
