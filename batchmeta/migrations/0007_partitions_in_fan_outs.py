"""Gives a fan-out to each job that release 0.1 or 0.2 left waiting for its partitions."""

from typing import Any

from django.db import migrations, models

from batchmeta.conf import table
from batchmeta.migrations._adoption import Adoption
from batchmeta.migrations._base import AddColumn, PinnedMigration

LIVE_PARTITION = (
    "p.parent_id = j.id AND p.{partition} <> '' "
    "AND p.status IN ('QUEUED', 'RETRY_PENDING', 'RUNNING', 'CANCEL_REQUESTED')"
)
FORWARDS = (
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
BACKWARDS = (
    "DELETE FROM {job_children} "
    "WHERE fan_out_id IN (SELECT id FROM {job_fan_outs} WHERE of_partitions)",
    "DELETE FROM {job_fan_outs} WHERE of_partitions",
)


class AddFanOuts(migrations.RunSQL):
    """Runs `FORWARDS`. They are SQL so that `batch schema --upgrade-from` prints them too."""

    def __init__(self) -> None:
        super().__init__(self.noop, self.noop)

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        _execute(FORWARDS, schema_editor)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        # The tables may have been dropped by hand, with the SQL of `batch schema --drop`.
        if schema_editor.collect_sql or Adoption(schema_editor).exists(table("job_fan_outs")):
            _execute(BACKWARDS, schema_editor)


def _execute(statements: tuple[str, ...], schema_editor: Any) -> None:
    quote = schema_editor.quote_name
    tables = ("jobs", "step_execution", "job_fan_outs", "job_children")
    names = {name: quote(table(name)) for name in tables}
    names |= {column: quote(column) for column in ("partition", "position")}
    for statement in statements:
        schema_editor.execute(statement.format(**names), None)


class Migration(PinnedMigration):
    # A change that is already made is left out, so this can run again after an interruption.
    atomic = False

    dependencies = [("batchmeta", "0006_order_of_due_jobs")]

    operations = [
        AddColumn("fanout", "of_partitions", models.BooleanField(default=False, db_default=False)),
        AddFanOuts(),
    ]
