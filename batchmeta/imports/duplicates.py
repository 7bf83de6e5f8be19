"""Finds an earlier import whose rows a new one would write again."""

from typing import Any

from django.db.models import Exists, OuterRef

from batchmeta.definitions.definition import BatchDefinition, PreviewDefinition, Request
from batchmeta.definitions.labels import TENANT_PARAMETER, USER
from batchmeta.definitions.middleware import launcher_label
from batchmeta.definitions.statuses import CLOSED
from batchmeta.models import Job, JobExecution, JobParameter
from batchmeta.queue.instances import (
    find_instance,
    live_job_of_instance,
)
from batchmeta.queue.labels import tenant_for
from batchmeta.repository import get_repository
from batchmeta.repository.identity import identify
from batchmeta.repository.records import Execution
from batchmeta.repository.rules import check_launch
from batchmeta.tables.table import file_in

RECENT_EXECUTIONS = 20


def check_not_done(request: Request) -> None:
    """Raise the refusal that enqueueing a batch job, or the one that it previews, would meet."""
    if (definition := _batch_job(request)) and not definition.repeatable:
        identity = identify(definition, request.arguments.values, tenant=tenant_for(request))
        instance = find_instance(definition, identity)
        if not live_job_of_instance(*instance):
            check_launch(get_repository().history(*instance), restartable=definition.restartable)


def find_unfinished(request: Request, launched_by: Any = None) -> Execution | None:
    """Return the job's latest unfinished import of another file, if it has written rows.

    With `launched_by`, only that user's imports count.
    """
    values, definition = request.arguments.values, _batch_job(request)
    files = {name for name, value in values.items() if file_in(value)}
    if not (definition and files & definition.identifying):
        return None
    identity = identify(definition, values, tenant=tenant_for(request))
    similar = JobExecution.objects.filter(job_instance__job_name=definition.name)
    for p in identity.parameters:
        if p.identifying and p.name not in files:
            same = {"parameters__parameter_name": p.name, "parameters__parameter_value": p.value}
            similar = similar.filter(**same)
    if not identity.tenant:
        tenants = JobParameter.objects.filter(
            parameter_name=TENANT_PARAMETER, parameter_value__gt=""
        )
        similar = similar.exclude(Exists(tenants.filter(job_execution=OuterRef("pk"))))
    if launched_by is not None:
        label = launcher_label(launched_by, identity.tenant)
        own = Job.objects.labelled(**{USER: label}).filter(type=definition.name)
        similar = similar.filter(pk__in=own.values("execution"))
    own_key = find_instance(definition, identity)[1]
    recent = similar.order_by("-pk").values_list("job_instance", "status")[:RECENT_EXECUTIONS]
    for instance_id in dict.fromkeys(id for id, status in recent if status not in CLOSED):
        history = get_repository().executions(instance_id=instance_id)
        if history and history[0].status not in CLOSED and has_written(history):
            return None if history[0].instance.key == own_key else history[0]
    return None


def _batch_job(request: Request) -> BatchDefinition | None:
    definition = request.definition
    definition = definition.of if isinstance(definition, PreviewDefinition) else definition
    return definition if isinstance(definition, BatchDefinition) else None


def has_written(history: list[Execution]) -> bool:
    """Whether any of an instance's executions has written an item."""
    return any(step.write_count for execution in history for step in execution.steps)
