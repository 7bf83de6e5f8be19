from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import AddColumn, PinnedMigration


def _id() -> tuple[str, models.BigAutoField]:  # type: ignore[type-arg]
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Label",
            fields=[
                _id(),
                ("root_job_id", models.UUIDField()),
                ("name", models.CharField(max_length=50)),
                ("value", models.CharField(max_length=200)),
            ],
            options={
                "db_table": table("job_labels"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(
                        fields=["name", "value", "root_job_id"], name=index("labels_value")
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="LogLine",
            fields=[
                _id(),
                ("root_job_id", models.UUIDField()),
                ("attempt_number", models.IntegerField()),
                (
                    "number",
                    models.BigIntegerField(
                        help_text="From 1 in each attempt. A gap is lines left out."
                    ),
                ),
                ("time", models.DateTimeField()),
                ("level", models.CharField(max_length=20)),
                ("logger", models.CharField(max_length=200)),
                ("message", models.TextField()),
            ],
            options={
                "db_table": table("job_logs"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("root_job_id", "attempt_number", "number"), name=index("logs_line")
                    )
                ],
            },
        ),
        # Last, because the jobs table stays locked from here until the migration commits.
        AddColumn("job", "labels", models.JSONField(default=dict, db_default={})),
        AddColumn("job", "defaulted", models.JSONField(null=True, editable=False)),
    ]
