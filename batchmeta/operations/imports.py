"""The operations that keep a file from being loaded twice: correcting, confirming and checking."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef

from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, PreviewDefinition, Request
from batchmeta.definitions.labels import TENANT_PARAMETER, USER
from batchmeta.definitions.middleware import launcher_label
from batchmeta.definitions.statuses import CLOSED, UNSUCCESSFUL, BatchStatus, JobStatus
from batchmeta.engine.history import History
from batchmeta.exceptions import IllegalTransition, InvalidParameters, JobAlreadyRunning, UnknownJob
from batchmeta.models import InstanceAlias, Job, JobExecution, JobParameter
from batchmeta.operations import permissions
from batchmeta.queue import lineages
from batchmeta.queue.enqueue import submit
from batchmeta.queue.instances import (
    add_alias,
    find_instance,
    identity_of,
    live_job_of_instance,
    locate,
)
from batchmeta.queue.labels import tenant_for
from batchmeta.reports import contexts
from batchmeta.reports.launches import Launch, confirmation_key
from batchmeta.repository import get_repository
from batchmeta.repository.identity import Identity, identify
from batchmeta.repository.records import Execution
from batchmeta.repository.rules import check_launch
from batchmeta.tables.table import file_in

RECENT_EXECUTIONS = 20


def follow(job_id: UUID | str, user: Any = None) -> Launch:
    """Return how a job is going, with its counters, skipped items and files.

    Given a `user`, raise `NotFound` unless they launched the job or may view all such jobs.
    """
    job = lineages.find(job_id)
    if user is not None and not permissions.may_follow(user, job):
        raise lineages.no_such_job(job_id)
    return Launch(job.current())


def confirm(job_id: UUID | str) -> tuple[Job, bool]:
    """Launch the job that a completed preview tried. Return it, and whether it is new.

    However often a preview is confirmed, it launches one job.
    """
    launch = follow(job_id)
    if launch.confirmed:
        return launch.confirmed, False
    if launch.is_preview and launch.status != JobStatus.COMPLETED:
        raise IllegalTransition(f"The preview is {launch.status}. It has to complete first.")
    return submit(previewed_request(launch.job))


def previewed_request(preview: Job) -> Request:
    """Return the request that confirming a preview enqueues."""
    request = _as_previewed(preview).request(_given(preview))
    key = request.options.idempotency_key or confirmation_key(preview)
    options = request.options.merge({"idempotency_key": key})
    return replace(request, options=options, user=preview.labels.get(USER), is_labelled=True)


def corrected_preview(preview: Job, parameters: Mapping[str, Any], user: Any) -> Request:
    """Return the request for another preview, with the same options and some other parameters."""
    definition = _as_previewed(preview).using(preview=True)
    request = definition.request({**_given(preview), **parameters})
    return replace(request, user=launcher_label(user, preview.tenant), is_labelled=True)


def _as_previewed(preview: Job) -> BatchDefinition:
    """Return the job that a preview tried, with the options that the preview was given."""
    if not (definition := registry.previewed(preview.type)):
        raise IllegalTransition(f"Job {preview.job_id} is not a preview.")
    labels = {name: value for name, value in preview.labels.items() if name != USER}
    chosen = definition.using(queue=preview.queue, priority=preview.priority, labels=labels)
    # Of its limits, a preview that release 0.2 stored has only the fair key.
    return chosen.as_previewed(preview.confirm_options or {"fair_key": preview.fair_key or None})


def check_not_done(request: Request) -> None:
    """Raise the refusal that enqueueing a batch job, or the one that it previews, would meet."""
    if (definition := _batch_job(request)) and not definition.repeatable:
        identity = identify(definition, request.arguments.values, tenant=tenant_for(request))
        instance = find_instance(definition, identity)
        if not live_job_of_instance(*instance):
            check_launch(get_repository().history(*instance), restartable=definition.restartable)


def unfinished_import(request: Request, user: Any = None) -> Execution | None:
    """Return the job's latest import of another file that has written rows and is unfinished.

    If the request's file is a correction of that one, launching it would write those rows again.
    `restart` can give that import the new file instead. Imports with other identifying parameters
    do not count, nor another tenant's, nor those that `user` may not follow.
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
    if user is not None and not user.has_perm(permissions.VIEW_EXECUTION):
        own = Job.objects.labelled(**{USER: launcher_label(user, identity.tenant)}).filter(
            type=definition.name
        )
        similar = similar.filter(pk__in=own.values("execution"))
    own_key = find_instance(definition, identity)[1]
    recent = similar.order_by("-pk").values_list("job_instance", "status")[:RECENT_EXECUTIONS]
    for instance_id in dict.fromkeys(id for id, status in recent if status not in CLOSED):
        history = get_repository().executions(instance_id=instance_id)
        if history and history[0].status not in CLOSED and _has_written(history):
            return None if history[0].instance.key == own_key else history[0]
    return None


def corrected_request(job: Job, parameters: Mapping[str, Any]) -> Request:
    """Validate a batch job's parameters with other files, or other values that do not identify."""
    if not isinstance(definition := registry.runnable().get(job.type), BatchDefinition):
        raise UnknownJob(f"There is no batch job named {job.type!r}.")
    request = definition.request({**_given(job), **parameters})
    before = definition.signature.restore(job.parameters, job.defaulted) if parameters else {}
    for name in definition.identifying.intersection(parameters):
        old, new = before[name], request.arguments.values[name]
        if old != new and not (file_in(old) and file_in(new)):
            raise InvalidParameters({name: "It identifies the instance, so it cannot change"})
    _identity(job, request)  # Refuses values that history cannot store.
    return request


def correct(job: Job, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns of an attempt that follows the locked `job` with other parameters."""
    request = corrected_request(job, parameters)
    arguments, definition = request.arguments, request.definition
    assert isinstance(definition, BatchDefinition)
    files = [name for name in parameters if file_in(arguments.values[name])]
    if any(arguments.payload[name] != job.payload.get(name) for name in files):
        _require_no_split(job)
        _claim_key(job, definition, _identity(job, request))
    return {name: getattr(arguments, name) for name in ("payload", "secrets", "defaulted")}


def _require_no_split(job: Job) -> None:
    history = get_repository().history(job.type, job.instance_key or "")
    for step in History(contexts.decodable(history)).unfinished:
        if step.rows[-1].is_partitioned or step.rows[-1].has_children:
            raise IllegalTransition(
                f"Step {step.name!r} has handed its work to other jobs, which keep the file that "
                "they were given. Correct that file where it is, or abandon the instance."
            )


def _claim_key(job: Job, definition: BatchDefinition, identity: Identity) -> None:
    """Have the corrected parameters name this instance too, unless they name another."""
    name, key, identity = locate(definition, identity)
    if (name, key) == (job.type, job.instance_key):
        return
    history = get_repository().history(name, key)
    busy = JobAlreadyRunning(f"Another job is loading that file into {name} now.")
    if live_job_of_instance(name, key):
        raise busy
    if history and (history[0].status == JobStatus.COMPLETED or _has_written(history)):
        refusal = IllegalTransition(f"Execution {history[0].id} has already loaded that file.")
        refusal.execution_id = history[0].id
        raise refusal
    if history:
        # It wrote nothing, and must not be restarted beside this one.
        get_repository().change_status(history[0].id, UNSUCCESSFUL, BatchStatus.ABANDONED)
    former = {"content_key": identity.content_key, "job_name": name, "instance_key": key}
    InstanceAlias.objects.filter(**former).delete()
    if add_alias(identity, job.type, job.instance_key or "") != job.instance_key:
        raise busy


def _identity(job: Job, request: Request) -> Identity:
    assert isinstance(request.definition, BatchDefinition)
    return identity_of(job, request.definition, request.arguments.values)


def _given(job: Job) -> dict[str, Any]:
    """Return a job's parameters, without those that it took by default and a deploy has removed."""
    known = registry.runnable()[job.type].signature.parameters
    defaulted = job.defaulted or ()
    return {k: v for k, v in job.parameters.items() if k in known or k not in defaulted}


def _batch_job(request: Request) -> BatchDefinition | None:
    definition = request.definition
    definition = definition.of if isinstance(definition, PreviewDefinition) else definition
    return definition if isinstance(definition, BatchDefinition) else None


def _has_written(history: list[Execution]) -> bool:
    return any(step.write_count for execution in history for step in execution.steps)
