"""Lets an import name the earlier ones whose rows it leaves out."""

from django.db import models

from batchmeta.migrations._base import AddColumn, PinnedMigration


class Migration(PinnedMigration):
    atomic = False

    dependencies = [("batchmeta", "0007_partitions_in_fan_outs")]

    operations = [AddColumn("job", "follows", models.JSONField(null=True, editable=False))]
