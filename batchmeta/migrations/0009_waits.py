"""The tables that hold a job's waits and its messages."""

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
    dependencies = [("batchmeta", "0008_followed_imports")]

    operations = [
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
    ]
