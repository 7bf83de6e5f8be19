"""The record of the rows that a step has touched, and the permission to undo it."""

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import PinnedMigration


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0011_placed_by")]

    operations = [
        migrations.CreateModel(
            name="JournalRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "step_execution",
                    models.ForeignKey(
                        "batchmeta.StepExecution",
                        models.DO_NOTHING,
                        related_name="+",
                        db_constraint=False,
                        db_index=False,
                    ),
                ),
                ("entry", models.TextField()),
            ],
            options={
                "db_table": table("journal"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["step_execution", "id"], name=index("journal_step"))
                ],
            },
        ),
        migrations.AlterModelOptions(
            name="jobexecution",
            options={
                "base_manager_name": "objects",
                "default_permissions": ("view",),
                "permissions": [
                    ("stop_jobexecution", "Can stop execution"),
                    ("restart_jobexecution", "Can restart execution"),
                    ("abandon_jobexecution", "Can abandon execution"),
                    ("recover_jobexecution", "Can recover execution"),
                    ("undo_jobexecution", "Can undo execution"),
                ],
                "verbose_name": "execution",
                "verbose_name_plural": "executions",
            },
        ),
    ]
