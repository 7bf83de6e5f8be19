from typing import Any

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import PinnedMigration

ID: Any = {"auto_created": True, "primary_key": True, "serialize": False, "verbose_name": "ID"}
OPTIONS = {"default_permissions": (), "base_manager_name": "objects"}
ROLES = [("OWN", "Own"), ("HELD", "Held"), ("TURN", "Turn"), ("SHARED", "Shared")]


def _reference(model: str) -> Any:
    return models.ForeignKey(
        f"batchmeta.{model}",
        models.DO_NOTHING,
        related_name="+",
        db_constraint=False,
        db_index=False,
    )


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0006_schedule_indexes")]

    operations = [
        migrations.CreateModel(
            name="FanOut",
            fields=[
                ("id", models.BigAutoField(**ID)),
                ("name", models.CharField(max_length=100)),
                ("step", _reference("stepexecution")),
                ("parent", _reference("job")),
                ("waiter", _reference("job")),
                ("max_parallel", models.IntegerField(null=True)),
                ("active_since", models.DateTimeField(null=True)),
            ],
            options={
                **OPTIONS,
                "db_table": table("job_fan_outs"),
                "indexes": [
                    models.Index(fields=["parent"], name=index("fan_outs_parent")),
                    models.Index(fields=["waiter"], name=index("fan_outs_waiter")),
                    models.Index(fields=["active_since"], name=index("fan_outs_active")),
                ],
            },
        ),
        migrations.CreateModel(
            name="Child",
            fields=[
                ("id", models.BigAutoField(**ID)),
                ("fan_out", _reference("fanout")),
                ("position", models.IntegerField()),
                ("root_job_id", models.UUIDField(null=True)),
                ("role", models.CharField(max_length=10, choices=ROLES)),
            ],
            options={
                **OPTIONS,
                "db_table": table("job_children"),
                "indexes": [
                    models.Index(fields=["fan_out", "position"], name=index("children_order")),
                    models.Index(
                        fields=["fan_out", "role", "position"], name=index("children_role")
                    ),
                    models.Index(fields=["root_job_id"], name=index("children_job")),
                ],
            },
        ),
    ]
