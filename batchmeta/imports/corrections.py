"""Restarting an import with a corrected file, in place of the one that it began with."""

from collections.abc import Mapping
from typing import Any

from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.statuses import UNSUCCESSFUL, BatchStatus
from batchmeta.engine.history import History
from batchmeta.exceptions import IllegalTransition, InvalidParameters, JobAlreadyRunning, UnknownJob
from batchmeta.imports import plans
from batchmeta.imports.earlier import Import, Upload
from batchmeta.models import InstanceAlias, Job
from batchmeta.queue.instances import (
    add_alias,
    identity_of,
    locate,
)
from batchmeta.reports import contexts
from batchmeta.repository import get_repository
from batchmeta.repository.identity import Identity
from batchmeta.tables.table import file_in


def corrected_request(job: Job, parameters: Mapping[str, Any]) -> Request:
    """Validate a batch job's parameters with other files, or other values that do not identify."""
    if not isinstance(definition := registry.runnable().get(job.type), BatchDefinition):
        raise UnknownJob(f"There is no batch job named {job.type!r}.")
    request = definition.request({**given_parameters(job), **parameters})
    before = definition.signature.restore(job.parameters, job.defaulted) if parameters else {}
    for name in definition.identifying.intersection(parameters):
        old, new = before[name], request.arguments.values[name]
        if old != new and not (file_in(old) and file_in(new)):
            raise InvalidParameters({name: "It identifies the instance, so it cannot change"})
    _identity(job, request)  # Refuses values that history cannot store.
    return request


def corrected_columns(job: Job, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns for the next attempt of the locked `job`, with other parameters."""
    request = corrected_request(job, parameters)
    arguments, definition = request.arguments, request.definition
    assert isinstance(definition, BatchDefinition)
    files = [name for name in parameters if file_in(arguments.values[name])]
    columns = {name: getattr(arguments, name) for name in ("payload", "secrets", "defaulted")}
    if any(arguments.payload[name] != job.payload.get(name) for name in files):
        _require_no_split(job)
        upload = Upload(definition, arguments.values, job.tenant)
        _require_whole_file(job, upload)
        columns["follows"] = plans.followed_by_correction(upload, job)
        _claim_key(job, definition, _identity(job, request))
    return columns


def _require_whole_file(job: Job, upload: Upload) -> None:
    if (name := upload.parameter) and plans.skipped_from(upload.values[name]):
        before = upload.definition.signature.restore(job.parameters, job.defaulted).get(name)
        if not (before and plans.skipped_from(before)):
            advice = "Start a new import with it, and resume this one with the whole file."
            if not Import(upload.definition, job.type, job.instance_key or "").written:
                advice = "None of the others was imported, so correct and upload the whole file."
            raise IllegalTransition(f"This file has only the skipped rows. {advice}")


def _require_no_split(job: Job) -> None:
    history = get_repository().history(job.type, job.instance_key or "")
    for step in History(contexts.decodable(history)).unfinished:
        if step.rows[-1].is_partitioned or step.rows[-1].has_children:
            raise IllegalTransition(
                f"Step {step.name!r} has handed its work to other jobs, which keep the file that "
                "they were given. Correct that file where it is, or abandon the instance."
            )


def _claim_key(job: Job, definition: BatchDefinition, identity: Identity) -> None:
    """Make the corrected parameters an alias of this instance. Refuse if another has used them."""
    name, key, identity = locate(definition, identity)
    if (name, key) == (job.type, job.instance_key):
        return
    other = Import(definition, name, key)
    history = other.history
    busy = JobAlreadyRunning(f"Another job is loading that file into {name} now.")
    if other.is_live:
        raise busy
    if other.execution and any(other.execution.id == id for id in job.follows or ()):
        return  # This import leaves out what that one wrote.
    if other.is_complete or other.written:
        refusal = IllegalTransition(f"Execution {history[0].id} has already loaded that file.")
        refusal.execution_id = history[0].id
        raise refusal
    if history:
        # The other instance wrote nothing, and must not be restarted beside this one.
        get_repository().change_status(history[0].id, UNSUCCESSFUL, BatchStatus.ABANDONED)
    former = {"content_key": identity.content_key, "job_name": name, "instance_key": key}
    InstanceAlias.objects.filter(**former).delete()
    if add_alias(identity, job.type, job.instance_key or "") != job.instance_key:
        raise busy


def _identity(job: Job, request: Request) -> Identity:
    assert isinstance(request.definition, BatchDefinition)
    return identity_of(job, request.definition, request.arguments.values)


def given_parameters(job: Job) -> dict[str, Any]:
    """Return a job's parameters, without those that it took by default and a deploy has removed."""
    known = registry.runnable()[job.type].signature.parameters
    defaulted = job.defaulted or ()
    return {k: v for k, v in job.parameters.items() if k in known or k not in defaulted}
