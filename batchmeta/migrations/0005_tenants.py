"""Gives jobs, schedules and history the tenant that release 0.2 kept only as a label."""

from typing import Any

from django.db import migrations, models
from django.db.models import Q

from batchmeta.conf import index, table
from batchmeta.migrations._base import AddColumn, AddIndexOnline, PinnedMigration, RemoveIndexOnline
from batchmeta.models.indexes import Index, UniqueConstraint

LABEL = {
    "postgresql": "labels ->> 'tenant'",
    "mysql": "JSON_UNQUOTE(JSON_EXTRACT(labels, '$.tenant'))",
    "sqlite": "json_extract(labels, '$.tenant')",
}
STATEMENTS = (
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


class CopyTenants(migrations.RunSQL):
    """Runs `STATEMENTS`. They are SQL so that `batch schema --upgrade-from` prints them too."""

    def __init__(self) -> None:
        super().__init__(self.noop, self.noop)

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        names = ("jobs", "schedules", "job_execution", "job_execution_params")
        tables = {name: schema_editor.quote_name(table(name)) for name in names}
        label = LABEL[schema_editor.connection.vendor]
        for statement in STATEMENTS:
            schema_editor.execute(statement.format(label=label, **tables), None)


def _text(max_length: int) -> Any:
    return models.CharField(max_length=max_length, blank=True, default="", db_default="")


class Migration(PinnedMigration):
    # A change that is already made is left out, so this can run again after an interruption.
    atomic = False

    dependencies = [("batchmeta", "0004_files")]

    operations = [
        AddColumn("job", "tenant", _text(200)),
        AddColumn("job", "schedule", _text(150)),
        AddColumn("job", "confirm_options", models.JSONField(null=True, editable=False)),
        AddColumn("schedule", "tenant", _text(200)),
        CopyTenants(),
        AddIndexOnline(
            "job",
            Index(
                fields=("tenant", "queued_at"),
                name=index("jobs_tenant"),
                condition=Q(tenant__gt=""),
            ),
        ),
        AddIndexOnline(
            "job",
            UniqueConstraint(
                fields=("idempotency_key", "attempt_number", "tenant"),
                name=index("jobs_tenant_key"),
                condition=Q(idempotency_key__isnull=False),
            ),
        ),
        RemoveIndexOnline("job", index("jobs_idempotency")),
    ]
