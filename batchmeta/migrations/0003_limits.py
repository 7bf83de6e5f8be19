from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import AddColumn, PinnedMigration

GATES = ["DELAYED", "BLOCKED", "HELD", "OPEN", "THROTTLED", "FAIR"]


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0002_labels_and_logs")]

    operations = [
        migrations.CreateModel(
            name="RateWindow",
            fields=[
                ("key", models.CharField(primary_key=True, max_length=255, serialize=False)),
                ("admitted", models.JSONField(default=dict)),
                ("started", models.JSONField(default=list)),
                ("last_turns", models.JSONField(default=list)),
                ("due_at", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": table("rate_windows"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [models.Index(fields=["due_at"], name=index("rate_windows_due"))],
            },
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "job",
                    "gate",
                    models.CharField(
                        max_length=10,
                        choices=[(gate, gate.title()) for gate in GATES],
                        default="OPEN",
                    ),
                )
            ]
        ),
        # Last, because the jobs table stays locked from here until the migration commits.
        AddColumn("job", "concurrency", models.IntegerField(default=1, db_default=1)),
        AddColumn("job", "slot", models.IntegerField(default=0, db_default=0)),
        AddColumn("job", "rate_key", models.CharField(max_length=255, null=True)),
        AddColumn("job", "rate_limit", models.IntegerField(null=True)),
        AddColumn("job", "rate_period", models.FloatField(null=True)),
        AddColumn(
            "job",
            "fair_key",
            models.CharField(max_length=255, blank=True, default="", db_default=""),
        ),
    ]
