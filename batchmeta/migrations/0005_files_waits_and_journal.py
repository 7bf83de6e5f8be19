"""The tables that release 0.3 adds, and the permission to undo an import."""

from typing import Any

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import PinnedMigration

OPTIONS = {"default_permissions": (), "base_manager_name": "objects"}


def _id() -> Any:
    return models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


def _reference(model: str) -> Any:
    return models.OneToOneField(
        model, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0004_tenants_hooks_and_ticks")]

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("key", models.CharField(primary_key=True, max_length=32, serialize=False)),
                ("directory_key", models.CharField(max_length=32)),
                ("name", models.TextField()),
                ("size", models.BigIntegerField()),
                ("version", models.UUIDField()),
                ("modified_at", models.DateTimeField()),
            ],
            options={
                **OPTIONS,
                "db_table": table("files"),
                "permissions": [("use_any_file", "Can have a job read any stored file")],
                "indexes": [models.Index(fields=["directory_key"], name=index("files_directory"))],
            },
        ),
        migrations.CreateModel(
            name="FileBlock",
            fields=[
                ("id", _id()),
                ("file_key", models.CharField(max_length=32)),
                ("number", models.IntegerField()),
                ("version", models.UUIDField()),
                ("data", models.BinaryField()),
            ],
            options={
                **OPTIONS,
                "db_table": table("file_blocks"),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("file_key", "number"), name=index("blocks_order")
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", _id()),
                ("root_job_id", models.UUIDField()),
                ("name", models.CharField(max_length=90)),
                (
                    "number",
                    models.IntegerField(help_text="From 1 among the job's messages of this name."),
                ),
                ("value", models.TextField(editable=False)),
                ("sent_at", models.DateTimeField()),
                ("sent_by", models.CharField(max_length=150, blank=True)),
                ("check_at", models.DateTimeField(null=True)),
                ("idempotency_key", models.CharField(max_length=255, null=True)),
            ],
            options={
                **OPTIONS,
                "db_table": table("job_messages"),
                "permissions": [("send_message", "Can send a message to a job")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("root_job_id", "name", "number"), name=index("messages_order")
                    )
                ],
                "indexes": [models.Index(fields=["check_at"], name=index("messages_check"))],
            },
        ),
        migrations.CreateModel(
            name="Wait",
            fields=[
                ("id", _id()),
                ("root_job_id", models.UUIDField()),
                ("step_name", models.CharField(max_length=100)),
                ("name", models.CharField(max_length=90, blank=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("message", _reference("batchmeta.message")),
                ("waiter", _reference("batchmeta.job")),
                ("check_at", models.DateTimeField(null=True)),
            ],
            options={
                **OPTIONS,
                "db_table": table("job_waits"),
                "indexes": [
                    models.Index(fields=["root_job_id"], name=index("waits_job")),
                    models.Index(fields=["check_at"], name=index("waits_check")),
                ],
            },
        ),
        migrations.CreateModel(
            name="JournalRow",
            fields=[
                ("id", _id()),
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
                **OPTIONS,
                "db_table": table("journal"),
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
