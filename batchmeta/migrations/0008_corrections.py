from typing import Any

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import AddColumn, PinnedMigration


def _rename(model: str, name: str, **options: Any) -> migrations.AlterModelOptions:
    """Set a model's verbose names. Django wants its other options said again."""
    names = {"verbose_name": name, "verbose_name_plural": f"{name}s"}
    kept = {"base_manager_name": "objects", "default_permissions": ("view",), **options}
    return migrations.AlterModelOptions(model, names | kept)


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0007_child_jobs")]

    operations = [
        _rename("jobinstance", "instance"),
        _rename("stepexecution", "step"),
        _rename(
            "jobexecution",
            "execution",
            permissions=[
                (f"{verb}_jobexecution", f"Can {verb} execution")
                for verb in ("stop", "restart", "abandon", "recover")
            ],
        ),
        _rename(
            "job",
            "job",
            permissions=[
                ("launch_job", "Can launch any job"),
                ("cancel_job", "Can cancel job"),
                ("retry_job", "Can retry job"),
            ],
        ),
        _rename(
            "schedule",
            "schedule",
            default_permissions=("add", "change", "delete", "view"),
            permissions=[
                ("pause_schedule", "Can pause schedule"),
                ("resume_schedule", "Can resume schedule"),
                ("run_schedule", "Can run schedule now"),
            ],
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32)),
                (
                    "instance",
                    models.ForeignKey(
                        "batchmeta.jobinstance",
                        models.DO_NOTHING,
                        related_name="+",
                        db_constraint=False,
                        db_index=False,
                    ),
                ),
            ],
            options={
                "db_table": table("job_corrections"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["key"], name=index("corrections_key")),
                    models.Index(fields=["instance"], name=index("corrections_of")),
                ],
            },
        ),
        AddColumn("skippeditem", "errors", models.JSONField(default=dict, db_default={})),
        AddColumn("skippeditem", "rows", models.TextField(null=True)),
        AddColumn("worker", "stopping", models.BooleanField(default=False, db_default=False)),
        AddColumn(
            "queue",
            "paused_by",
            models.CharField(max_length=150, blank=True, default="", db_default=""),
        ),
        AddColumn("job", "accepts_changes", models.BooleanField(default=False, db_default=False)),
    ]
