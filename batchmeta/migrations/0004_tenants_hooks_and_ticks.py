"""What release 0.3 changes in the tables of 0.2 and in their rows, while they are in use."""

from collections.abc import Sequence
from typing import Any

from django.db import migrations, models
from django.db.models import Q

from batchmeta.conf import index, table
from batchmeta.databases.schema import schema_of
from batchmeta.migrations._adoption import Adoption
from batchmeta.migrations._base import AddColumn, AddIndexOnline, PinnedMigration, RemoveIndexOnline
from batchmeta.models.clock import TransactionId
from batchmeta.models.indexes import Index, UniqueConstraint

UNCLAIMED = ["QUEUED", "RETRY_PENDING"]
TABLES = (
    "jobs",
    "job_fan_outs",
    "job_children",
    "job_execution",
    "job_execution_params",
    "step_execution",
    "schedules",
    "deadlines",
)
RESERVED_WORDS = ("key", "partition", "position")

LABEL = {
    "postgresql": "labels ->> 'tenant'",
    "mysql": "JSON_UNQUOTE(JSON_EXTRACT(labels, '$.tenant'))",
    "sqlite": "json_extract(labels, '$.tenant')",
}

# The tenant of jobs, schedules and history, which was only a label.
TENANTS = (
    "UPDATE {jobs} SET tenant = {label} WHERE tenant = '' AND {label} <> ''",
    "UPDATE {schedules} SET tenant = {label} WHERE tenant = '' AND {label} <> ''",
    # The parameter does not identify, since the instance keeps the key that it has.
    "INSERT INTO {job_execution_params} "
    "(job_execution_id, parameter_name, parameter_type, parameter_value, identifying) "
    "SELECT e.job_execution_id, 'run.tenant', 'java.lang.String', j.tenant, 'N' "
    "FROM {jobs} j JOIN {job_execution} e ON e.job_execution_id = j.execution_id "
    "WHERE j.tenant <> '' AND NOT EXISTS (SELECT 1 FROM {job_execution_params} p "
    "WHERE p.job_execution_id = e.job_execution_id AND p.parameter_name = 'run.tenant')",
)

LIVE_PARTITION = (
    "p.parent_id = j.id AND p.{partition} <> '' "
    "AND p.status IN ('QUEUED', 'RETRY_PENDING', 'RUNNING', 'CANCEL_REQUESTED')"
)

# A fan-out for each job that is waiting for its partitions.
FAN_OUTS = (
    # `max_parallel` was not stored. While any partition is held, it is how many others are live.
    # The waiting step is the oldest that runs, since its partitions' steps started after it.
    "INSERT INTO {job_fan_outs} "
    "(name, step_id, parent_id, waiter_id, max_parallel, active_since, of_partitions) "
    "SELECT COALESCE(s.step_name, ''), COALESCE(s.step_execution_id, 0), j.id, j.id, "
    "(SELECT CASE WHEN COUNT(*) > COUNT(NULLIF(p.gate, 'HELD')) "
    "THEN COALESCE(NULLIF(COUNT(NULLIF(p.gate, 'HELD')), 0), 1) END "
    f"FROM {{jobs}} p WHERE {LIVE_PARTITION}), j.queued_at, TRUE "
    "FROM {jobs} j LEFT JOIN {step_execution} s ON s.step_execution_id = "
    "(SELECT MIN(r.step_execution_id) FROM {step_execution} r "
    "WHERE r.job_execution_id = j.execution_id AND r.end_time IS NULL) "
    f"WHERE j.status = 'WAITING' AND EXISTS (SELECT 1 FROM {{jobs}} p WHERE {LIVE_PARTITION}) "
    "AND NOT EXISTS (SELECT 1 FROM {job_fan_outs} f "
    "WHERE f.waiter_id = j.id AND f.active_since IS NOT NULL)",
    # Partitions that have ended need no row: nothing waits for them, and they have no turn.
    "INSERT INTO {job_children} (fan_out_id, {position}, root_job_id, role) "
    "SELECT f.id, ROW_NUMBER() OVER (PARTITION BY f.id ORDER BY p.id) - 1, p.root_job_id, "
    "CASE WHEN p.gate = 'HELD' THEN 'HELD' WHEN f.max_parallel IS NULL THEN 'OWN' ELSE 'TURN' END "
    f"FROM {{job_fan_outs}} f JOIN {{jobs}} j ON j.id = f.waiter_id "
    f"JOIN {{jobs}} p ON {LIVE_PARTITION} "
    "WHERE f.of_partitions "
    "AND NOT EXISTS (SELECT 1 FROM {job_children} c WHERE c.fan_out_id = f.id)",
)
REMOVE_FAN_OUTS = (
    "DELETE FROM {job_children} "
    "WHERE fan_out_id IN (SELECT id FROM {job_fan_outs} WHERE of_partitions)",
    "DELETE FROM {job_fan_outs} WHERE of_partitions",
)

UNRECORDED = (
    "NOT EXISTS (SELECT 1 FROM {deadlines} d WHERE d.schedule_key = s.{key} AND d.tick = s.%s)"
)
OF_SCHEDULE = "FROM {schedules} s WHERE s.{key} = {deadlines}.schedule_key"

# The table of deadlines becomes the record of all ticks.
TICKS = (
    "UPDATE {deadlines} SET deadline = due_at, "
    "kind = CASE WHEN root_job_id IS NULL THEN 'LEFT_OUT' ELSE 'ENQUEUED' END, "
    f"reason = COALESCE((SELECT s.refusal {OF_SCHEDULE} "
    "AND s.last_tick = {deadlines}.tick), ''), "
    f"tenant = COALESCE((SELECT s.tenant {OF_SCHEDULE}), '') "
    "WHERE deadline IS NULL AND due_at < '8999-01-01'",
    # Of earlier ticks, a schedule knew only its last and the latest that it had missed.
    "INSERT INTO {deadlines} (schedule_key, tick, root_job_id, due_at, kind, reason, tenant) "
    "SELECT s.{key}, s.last_tick, s.last_job_id, '9000-01-01 00:00:00', "
    "CASE WHEN s.last_job_id IS NULL THEN 'LEFT_OUT' ELSE 'ENQUEUED' END, s.refusal, s.tenant "
    f"FROM {{schedules}} s WHERE s.last_tick IS NOT NULL AND {UNRECORDED % 'last_tick'}",
    "INSERT INTO {deadlines} (schedule_key, tick, due_at, tenant) "
    "SELECT s.{key}, s.missed_tick, '9000-01-01 00:00:00', s.tenant "
    f"FROM {{schedules}} s WHERE s.missed_tick IS NOT NULL AND {UNRECORDED % 'missed_tick'}",
    "UPDATE {deadlines} SET is_missed = TRUE "
    f"WHERE EXISTS (SELECT 1 {OF_SCHEDULE} AND s.missed_tick = {{deadlines}}.tick)",
)


class ChangeRows(migrations.RunSQL):
    """Runs statements that name tables in braces. As SQL, `batch schema` can print them."""

    def __init__(self, forwards: Sequence[str], backwards: Sequence[str] = ()) -> None:
        super().__init__(self.noop, self.noop)
        self.forwards, self.backwards = forwards, backwards

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        self._execute(self.forwards, schema_editor)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        # The tables may have been dropped by hand, with the SQL of `batch schema --drop`.
        if schema_editor.collect_sql or Adoption(schema_editor).exists(table("job_fan_outs")):
            self._execute(self.backwards, schema_editor)

    def _execute(self, statements: Sequence[str], schema_editor: Any) -> None:
        quote = schema_editor.quote_name
        names = {name: quote(table(name)) for name in TABLES}
        names |= {word: quote(word) for word in RESERVED_WORDS}
        label = LABEL[schema_editor.connection.vendor]
        for statement in statements:
            schema_editor.execute(statement.format(label=label, **names), None)


class SetDefault(migrations.AlterField):
    """Gives the column its default afterwards, or every job in history would enter the index."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        def alter() -> None:
            super(SetDefault, self).database_forwards(app_label, schema_editor, *states)

        # Elsewhere the default is NULL, and SQLite would copy the table to say so.
        if schema_editor.connection.vendor != "postgresql":
            return
        if schema_editor.collect_sql:
            alter()
            return
        connection = schema_editor.connection
        table = states[1].apps.get_model(app_label, self.model_name)._meta.db_table
        with connection.cursor() as cursor:
            columns = connection.introspection.get_table_description(cursor, table)
        # A DBA may have set it, on a table that this role cannot alter.
        if not any(column.default for column in columns if column.name == self.name):
            schema_of(connection).alter_table(table, alter)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        """The default goes with its column."""


def _text(max_length: int) -> Any:
    return models.CharField(max_length=max_length, blank=True, default="", db_default="")


def _json() -> Any:
    return models.JSONField(null=True, editable=False)


def _flag() -> Any:
    return models.BooleanField(default=False, db_default=False)


def _job_index(name: str, *fields: str, **condition: Any) -> AddIndexOnline:
    partial = Index(fields=fields, name=index(f"jobs_{name}"), condition=Q(**condition))
    return AddIndexOnline("job", partial)


def _tick_index(name: str, *fields: str) -> AddIndexOnline:
    return AddIndexOnline("deadline", models.Index(fields=fields, name=index(f"deadlines_{name}")))


class Migration(PinnedMigration):
    # In one transaction, the jobs table would stay locked from its first new column to the end.
    # A change that is already made is left out, so this can run again after an interruption.
    atomic = False

    dependencies = [("batchmeta", "0003_tables")]

    operations = [
        AddColumn("job", "tenant", _text(200)),
        AddColumn("job", "schedule", _text(150)),
        AddColumn("job", "confirm_options", _json()),
        AddColumn("job", "follows", _json()),
        AddColumn("job", "debounce_key", models.CharField(max_length=255, null=True)),
        AddColumn("job", "debounced_at", models.DateTimeField(null=True)),
        AddColumn("job", "debounce_until", models.DateTimeField(null=True)),
        AddColumn("job", "on_finish", _json()),
        AddColumn("job", "caused_by", models.UUIDField(null=True)),
        AddColumn("job", "placed_by", models.BigIntegerField(null=True, editable=False)),
        SetDefault(
            "job",
            "placed_by",
            models.BigIntegerField(null=True, editable=False, db_default=TransactionId()),
        ),
        AddColumn("schedule", "tenant", _text(200)),
        AddColumn("fanout", "of_partitions", _flag()),
        AddColumn(
            "deadline",
            "kind",
            models.CharField(max_length=10, default="ENQUEUED", db_default="ENQUEUED"),
        ),
        AddColumn("deadline", "count", models.IntegerField(null=True, default=1, db_default=1)),
        AddColumn("deadline", "reason", _text(500)),
        AddColumn("deadline", "deadline", models.DateTimeField(null=True)),
        AddColumn("deadline", "is_missed", _flag()),
        AddColumn("deadline", "pruned_status", _text(20)),
        AddColumn("deadline", "pruned_ended_at", models.DateTimeField(null=True)),
        AddColumn("deadline", "tenant", _text(200)),
        ChangeRows(TENANTS),
        ChangeRows(FAN_OUTS, REMOVE_FAN_OUTS),
        ChangeRows(TICKS),
        _job_index("tenant", "tenant", "queued_at", tenant__gt=""),
        _job_index("delayed_id", "not_before", "id", gate="DELAYED", status__in=UNCLAIMED),
        _job_index("debounce", "debounce_key", debounce_key__isnull=False, status__in=UNCLAIMED),
        _job_index("caused_by", "caused_by", caused_by__isnull=False),
        _job_index("placed", "placed_by", placed_by__isnull=False),
        AddIndexOnline(
            "job",
            UniqueConstraint(
                fields=("idempotency_key", "attempt_number", "tenant"),
                name=index("jobs_tenant_key"),
                condition=Q(idempotency_key__isnull=False),
            ),
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("deadline", "tick", "scheduled_for"),
                migrations.AlterField(
                    "deadline", "scheduled_for", models.DateTimeField(db_column="tick")
                ),
            ]
        ),
        _tick_index("tick", "schedule_key", "scheduled_for"),
        _tick_index("job", "root_job_id"),
        # Each goes only now that the index that replaces it is there.
        RemoveIndexOnline("job", index("jobs_idempotency")),
        RemoveIndexOnline("job", index("jobs_delayed")),
        RemoveIndexOnline("deadline", index("deadlines_key")),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.RenameModel("Deadline", "Tick")]
        ),
    ]
