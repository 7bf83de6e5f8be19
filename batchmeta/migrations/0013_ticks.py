"""Makes the table of deadlines the record of all ticks."""

from typing import Any

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import AddColumn, AddIndexOnline, PinnedMigration, RemoveIndexOnline

NEVER = "'9000-01-01 00:00:00'"
UNRECORDED = (
    "NOT EXISTS (SELECT 1 FROM {deadlines} d WHERE d.schedule_key = s.{key} AND d.tick = s.%s)"
)
OF_SCHEDULE = "FROM {schedules} s WHERE s.{key} = {deadlines}.schedule_key"
FORWARDS = (
    "UPDATE {deadlines} SET deadline = due_at, "
    "kind = CASE WHEN root_job_id IS NULL THEN 'LEFT_OUT' ELSE 'ENQUEUED' END, "
    f"reason = COALESCE((SELECT s.refusal {OF_SCHEDULE} "
    "AND s.last_tick = {deadlines}.tick), ''), "
    f"tenant = COALESCE((SELECT s.tenant {OF_SCHEDULE}), '') "
    "WHERE deadline IS NULL AND due_at < '8999-01-01'",
    # Of earlier ticks, a schedule knew only its last and the latest that it had missed.
    "INSERT INTO {deadlines} (schedule_key, tick, root_job_id, due_at, kind, reason, tenant) "
    "SELECT s.{key}, s.last_tick, s.last_job_id, {never}, "
    "CASE WHEN s.last_job_id IS NULL THEN 'LEFT_OUT' ELSE 'ENQUEUED' END, s.refusal, s.tenant "
    f"FROM {{schedules}} s WHERE s.last_tick IS NOT NULL AND {UNRECORDED % 'last_tick'}",
    "INSERT INTO {deadlines} (schedule_key, tick, due_at, tenant) "
    "SELECT s.{key}, s.missed_tick, {never}, s.tenant "
    f"FROM {{schedules}} s WHERE s.missed_tick IS NOT NULL AND {UNRECORDED % 'missed_tick'}",
    "UPDATE {deadlines} SET is_missed = TRUE "
    f"WHERE EXISTS (SELECT 1 {OF_SCHEDULE} AND s.missed_tick = {{deadlines}}.tick)",
)


class RecordKnownTicks(migrations.RunSQL):
    """Runs `FORWARDS`. They are SQL so that `batch schema --upgrade-from` prints them too."""

    def __init__(self) -> None:
        super().__init__(self.noop, self.noop)

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        quote = schema_editor.quote_name
        names = {name: quote(table(name)) for name in ("schedules", "deadlines")}
        for statement in FORWARDS:
            schema_editor.execute(statement.format(key=quote("key"), never=NEVER, **names), None)


def _text(max_length: int) -> Any:
    return models.CharField(max_length=max_length, blank=True, default="", db_default="")


def _index(name: str, *fields: str) -> AddIndexOnline:
    return AddIndexOnline("deadline", models.Index(fields=fields, name=index(name)))


class Migration(PinnedMigration):
    # A change that is already made is left out, so this can run again after an interruption.
    atomic = False

    dependencies = [("batchmeta", "0012_journal")]

    operations = [
        AddColumn(
            "deadline",
            "kind",
            models.CharField(max_length=10, default="ENQUEUED", db_default="ENQUEUED"),
        ),
        AddColumn("deadline", "count", models.IntegerField(null=True, default=1, db_default=1)),
        AddColumn("deadline", "reason", _text(500)),
        AddColumn("deadline", "deadline", models.DateTimeField(null=True)),
        AddColumn("deadline", "is_missed", models.BooleanField(default=False, db_default=False)),
        AddColumn("deadline", "pruned_status", _text(20)),
        AddColumn("deadline", "pruned_ended_at", models.DateTimeField(null=True)),
        AddColumn("deadline", "tenant", _text(200)),
        RecordKnownTicks(),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("deadline", "tick", "scheduled_for"),
                migrations.AlterField(
                    "deadline", "scheduled_for", models.DateTimeField(db_column="tick")
                ),
            ]
        ),
        _index("deadlines_tick", "schedule_key", "scheduled_for"),
        _index("deadlines_job", "root_job_id"),
        RemoveIndexOnline("deadline", index("deadlines_key")),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.RenameModel("Deadline", "Tick")]
        ),
    ]
