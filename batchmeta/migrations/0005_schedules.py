from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import AddColumn, PinnedMigration


def _text(name: str, max_length: int) -> AddColumn:
    text = models.CharField(max_length=max_length, blank=True, default="", db_default="")  # type: ignore[var-annotated]
    return AddColumn("schedule", name, text)


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0004_limit_indexes")]

    operations = [
        migrations.CreateModel(
            name="Deadline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("schedule_key", models.CharField(max_length=32)),
                ("tick", models.DateTimeField()),
                (
                    "root_job_id",
                    models.UUIDField(help_text="Empty if the tick was left out.", null=True),
                ),
                ("due_at", models.DateTimeField()),
            ],
            options={
                "db_table": table("deadlines"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["due_at"], name=index("deadlines_due")),
                    models.Index(fields=["schedule_key"], name=index("deadlines_key")),
                ],
            },
        ),
        migrations.AlterModelOptions(
            name="schedule",
            options={
                "base_manager_name": "objects",
                "default_permissions": ("add", "change", "delete", "view"),
                "permissions": [
                    ("pause_schedule", "Can pause schedule"),
                    ("resume_schedule", "Can resume schedule"),
                    ("run_schedule", "Can run schedule now"),
                ],
            },
        ),
        _text("name", 150),
        AddColumn("schedule", "in_code", models.BooleanField(default=True, db_default=True)),
        _text("expression", 1000),
        _text("zone", 100),
        AddColumn("schedule", "params", models.JSONField(default=dict, db_default={})),
        AddColumn(
            "schedule", "secrets", models.JSONField(default=dict, db_default={}, editable=False)
        ),
        AddColumn("schedule", "labels", models.JSONField(default=dict, db_default={})),
        AddColumn("schedule", "expect_within", models.DurationField(null=True)),
        AddColumn("schedule", "paused_at", models.DateTimeField(null=True)),
        _text("refusal", 500),
        AddColumn("schedule", "missed_tick", models.DateTimeField(null=True)),
        AddColumn("schedule", "unserved_from", models.DateTimeField(null=True)),
        AddColumn("schedule", "abandoned", models.BooleanField(default=False, db_default=False)),
    ]
