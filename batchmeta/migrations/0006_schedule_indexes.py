from django.db import models

from batchmeta.conf import index
from batchmeta.migrations._base import AddIndexOnline, PinnedMigration


class Migration(PinnedMigration):
    atomic = False

    dependencies = [("batchmeta", "0005_schedules")]

    operations = [
        AddIndexOnline("schedule", models.Index(fields=["next_tick"], name=index("schedules_due"))),
        AddIndexOnline("schedule", models.Index(fields=["name"], name=index("schedules_name"))),
    ]
