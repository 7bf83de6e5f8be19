"""What release 0.2 changes in the tables of 0.1, while they are in use.

Every column has a default in the database, or is nullable, since 0.1 inserts rows without it.
"""

from typing import Any

from django.db import migrations, models
from django.db.models import Q

from batchmeta.conf import index
from batchmeta.migrations._base import AddColumn, AddIndexOnline, PinnedMigration, RemoveIndexOnline
from batchmeta.models.indexes import Index, UniqueConstraint

GATES = ["DELAYED", "BLOCKED", "HELD", "OPEN", "THROTTLED", "FAIR"]
UNCLAIMED = ["QUEUED", "RETRY_PENDING"]
LIVE = [*UNCLAIMED, "WAITING", "RUNNING", "CANCEL_REQUESTED"]


def _text(max_length: int) -> Any:
    return models.CharField(max_length=max_length, blank=True, default="", db_default="")


def _dict(**options: Any) -> Any:
    return models.JSONField(default=dict, db_default={}, **options)


def _boolean(default: bool) -> Any:
    return models.BooleanField(default=default, db_default=default)


def _line(name: str, column: str, gate: str) -> Index:
    return Index(
        fields=(column, "-priority", "-fair_key", "queued_at", "id"),
        name=index(f"jobs_{name}"),
        condition=Q(gate=gate, status__in=UNCLAIMED),
    )


def _options(model: str, name: str, **options: Any) -> migrations.AlterModelOptions:
    """Set a model's verbose names. Django wants its other options said again."""
    names = {"verbose_name": name, "verbose_name_plural": f"{name}s"}
    kept = {"base_manager_name": "objects", "default_permissions": ("view",), **options}
    return migrations.AlterModelOptions(model, names | kept)


class Migration(PinnedMigration):
    # In one transaction, the jobs table would stay locked from its first new column to the end.
    # A change that is already made is left out, so this can run again after an interruption.
    atomic = False

    dependencies = [("batchmeta", "0001_initial")]

    operations = [
        AddColumn("job", "labels", _dict()),
        AddColumn("job", "defaulted", models.JSONField(null=True, editable=False)),
        AddColumn("job", "concurrency", models.IntegerField(default=1, db_default=1)),
        AddColumn("job", "slot", models.IntegerField(default=0, db_default=0)),
        AddColumn("job", "rate_key", models.CharField(max_length=255, null=True)),
        AddColumn("job", "rate_limit", models.IntegerField(null=True)),
        AddColumn("job", "rate_period", models.FloatField(null=True)),
        AddColumn("job", "fair_key", _text(255)),
        AddColumn("job", "accepts_changes", _boolean(False)),
        AddColumn("schedule", "name", _text(150)),
        AddColumn("schedule", "in_code", _boolean(True)),
        AddColumn("schedule", "expression", _text(1000)),
        AddColumn("schedule", "zone", _text(100)),
        AddColumn("schedule", "params", _dict()),
        AddColumn("schedule", "secrets", _dict(editable=False)),
        AddColumn("schedule", "labels", _dict()),
        AddColumn("schedule", "expect_within", models.DurationField(null=True)),
        AddColumn("schedule", "paused_at", models.DateTimeField(null=True)),
        AddColumn("schedule", "refusal", _text(500)),
        AddColumn("schedule", "missed_tick", models.DateTimeField(null=True)),
        AddColumn("schedule", "unserved_from", models.DateTimeField(null=True)),
        AddColumn("schedule", "abandoned", _boolean(False)),
        AddColumn("skippeditem", "errors", _dict()),
        AddColumn("skippeditem", "rows", models.TextField(null=True)),
        AddColumn("worker", "stopping", _boolean(False)),
        AddColumn("queue", "paused_by", _text(150)),
        AddIndexOnline("schedule", models.Index(fields=["next_tick"], name=index("schedules_due"))),
        AddIndexOnline("schedule", models.Index(fields=["name"], name=index("schedules_name"))),
        AddIndexOnline(
            "job",
            UniqueConstraint(
                fields=("concurrency_key", "slot"),
                name=index("jobs_key_slot"),
                condition=Q(
                    gate__in=["OPEN", "FAIR", "THROTTLED"],
                    status__in=LIVE,
                    concurrency_key__isnull=False,
                ),
            ),
        ),
        AddIndexOnline(
            "job",
            Index(
                fields=("concurrency_key", "status", "gate"),
                name=index("jobs_key_gate"),
                condition=Q(concurrency_key__isnull=False),
            ),
        ),
        AddIndexOnline("job", _line("key_turns", "concurrency_key", "BLOCKED")),
        AddIndexOnline("job", _line("rate_turns", "rate_key", "THROTTLED")),
        AddIndexOnline("job", _line("fair_turns", "queue", "FAIR")),
        # Each goes only now that the index that replaces it is there.
        RemoveIndexOnline("job", index("jobs_key_holder")),
        RemoveIndexOnline("job", index("jobs_key_line")),
        RemoveIndexOnline("job", index("jobs_key")),
        # The rest changes no table.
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
        _options("jobinstance", "instance"),
        _options("stepexecution", "step"),
        _options(
            "jobexecution",
            "execution",
            permissions=[
                (f"{verb}_jobexecution", f"Can {verb} execution")
                for verb in ("stop", "restart", "abandon", "recover")
            ],
        ),
        _options(
            "job",
            "job",
            permissions=[
                ("launch_job", "Can launch any job"),
                ("cancel_job", "Can cancel job"),
                ("retry_job", "Can retry job"),
            ],
        ),
        _options(
            "schedule",
            "schedule",
            default_permissions=("add", "change", "delete", "view"),
            permissions=[
                ("pause_schedule", "Can pause schedule"),
                ("resume_schedule", "Can resume schedule"),
                ("run_schedule", "Can run schedule now"),
            ],
        ),
    ]
