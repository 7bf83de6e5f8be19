"""The tables that release 0.2 adds.

They come last because a worker does not start without them, and so waits for the whole upgrade.
"""

from typing import Any

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import PinnedMigration

ROLES = [("OWN", "Own"), ("HELD", "Held"), ("TURN", "Turn"), ("SHARED", "Shared")]


def _id() -> Any:
    return models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


def _reference(model: str) -> Any:
    return models.ForeignKey(
        f"batchmeta.{model}",
        models.DO_NOTHING,
        related_name="+",
        db_constraint=False,
        db_index=False,
    )


def _index(name: str, *fields: str) -> models.Index:
    return models.Index(fields=list(fields), name=index(name))


def _options(name: str, **options: Any) -> dict[str, Any]:
    shared = {"default_permissions": (), "base_manager_name": "objects"}
    return {"db_table": table(name), **shared, **options}


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0002_columns_and_indexes")]

    operations = [
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", _id()),
                ("root_job_id", models.UUIDField()),
                ("name", models.CharField(max_length=50)),
                ("value", models.CharField(max_length=200)),
            ],
            options=_options(
                "job_labels", indexes=[_index("labels_value", "name", "value", "root_job_id")]
            ),
        ),
        migrations.CreateModel(
            name="LogLine",
            fields=[
                ("id", _id()),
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
            options=_options(
                "job_logs",
                constraints=[
                    models.UniqueConstraint(
                        fields=("root_job_id", "attempt_number", "number"), name=index("logs_line")
                    )
                ],
            ),
        ),
        migrations.CreateModel(
            name="RateWindow",
            fields=[
                ("key", models.CharField(primary_key=True, max_length=255, serialize=False)),
                ("admitted", models.JSONField(default=dict)),
                ("started", models.JSONField(default=list)),
                ("last_turns", models.JSONField(default=list)),
                ("due_at", models.DateTimeField(null=True)),
            ],
            options=_options("rate_windows", indexes=[_index("rate_windows_due", "due_at")]),
        ),
        migrations.CreateModel(
            name="Deadline",
            fields=[
                ("id", _id()),
                ("schedule_key", models.CharField(max_length=32)),
                ("tick", models.DateTimeField()),
                (
                    "root_job_id",
                    models.UUIDField(help_text="Empty if the tick was left out.", null=True),
                ),
                ("due_at", models.DateTimeField()),
            ],
            options=_options(
                "deadlines",
                indexes=[
                    _index("deadlines_due", "due_at"),
                    _index("deadlines_key", "schedule_key"),
                ],
            ),
        ),
        migrations.CreateModel(
            name="FanOut",
            fields=[
                ("id", _id()),
                ("name", models.CharField(max_length=100)),
                ("step", _reference("stepexecution")),
                ("parent", _reference("job")),
                ("waiter", _reference("job")),
                ("max_parallel", models.IntegerField(null=True)),
                ("active_since", models.DateTimeField(null=True)),
            ],
            options=_options(
                "job_fan_outs",
                indexes=[
                    _index("fan_outs_parent", "parent"),
                    _index("fan_outs_waiter", "waiter"),
                    _index("fan_outs_active", "active_since"),
                ],
            ),
        ),
        migrations.CreateModel(
            name="Child",
            fields=[
                ("id", _id()),
                ("fan_out", _reference("fanout")),
                ("position", models.IntegerField()),
                ("root_job_id", models.UUIDField(null=True)),
                ("role", models.CharField(max_length=10, choices=ROLES)),
            ],
            options=_options(
                "job_children",
                indexes=[
                    _index("children_order", "fan_out", "position"),
                    _index("children_role", "fan_out", "role", "position"),
                    _index("children_job", "root_job_id"),
                ],
            ),
        ),
        migrations.CreateModel(
            name="InstanceAlias",
            fields=[
                ("id", _id()),
                ("job_name", models.CharField(max_length=100)),
                ("content_key", models.CharField(max_length=32)),
                ("instance_key", models.CharField(max_length=32)),
            ],
            options=_options(
                "instance_aliases",
                indexes=[_index("aliases_instance", "instance_key")],
                constraints=[
                    models.UniqueConstraint(
                        fields=("content_key", "job_name"), name=index("aliases_content")
                    )
                ],
            ),
        ),
    ]
