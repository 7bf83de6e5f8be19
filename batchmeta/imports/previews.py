"""Confirming a preview, or previewing again with a corrected file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.labels import USER
from batchmeta.definitions.middleware import launcher_label
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import (
    BatchError,
    IllegalTransition,
)
from batchmeta.imports.corrections import corrected_request, given_parameters
from batchmeta.models import Job
from batchmeta.queue import lineages
from batchmeta.queue.confirmations import confirmation_key
from batchmeta.reports.launches import Launch
from batchmeta.tables.table import file_in


def to_confirm(job_id: UUID | str) -> Job | Request:
    """Return the job that a preview has launched, or else the request that would launch it."""
    launch = Launch(lineages.find(job_id).current())
    if launch.confirmed:
        return launch.confirmed
    if launch.is_preview and launch.status != JobStatus.COMPLETED:
        raise IllegalTransition(f"The preview is {launch.status}. It has to complete first.")
    return replace(previewed_request(launch.job), follows=launch.job.follows)


def previewed_request(preview: Job) -> Request:
    """Return the request that confirming a preview enqueues."""
    request = _as_previewed(preview).request(given_parameters(preview))
    key = request.options.idempotency_key or confirmation_key(preview)
    options = request.options.merge({"idempotency_key": key})
    return replace(request, options=options, user=preview.labels.get(USER), is_labelled=True)


def corrected_preview(preview: Job, parameters: Mapping[str, Any], user: Any) -> Request:
    """Return the request for another preview, with the same options and some other parameters."""
    definition = _as_previewed(preview).using(preview=True)
    request = definition.request({**given_parameters(preview), **parameters})
    return replace(request, user=launcher_label(user, preview.tenant), is_labelled=True)


def _as_previewed(preview: Job) -> BatchDefinition:
    """Return the job that a preview tried, with the options that the preview was given."""
    if not (definition := registry.previewed(preview.type)):
        raise IllegalTransition(f"Job {preview.job_id} is not a preview.")
    labels = {name: value for name, value in preview.labels.items() if name != USER}
    chosen = definition.using(queue=preview.queue, priority=preview.priority, labels=labels)
    # Release 0.2 stored none of a preview's limits but the fair key.
    return chosen.as_previewed(preview.confirm_options or {"fair_key": preview.fair_key or None})


def request_of(launch: Launch) -> Request:
    """Return the request of a batch job, or of the job that a preview tried."""
    return previewed_request(launch.job) if launch.is_preview else corrected_request(launch.job, {})


def is_correctable(launch: Launch) -> bool:
    """Whether a batch job or a preview has a file, and can go on with another."""
    is_open = launch.finished and not launch.confirmed if launch.is_preview else launch.is_resumable
    try:
        return is_open and any(map(file_in, request_of(launch).arguments.values.values()))
    except BatchError:
        return False  # A deploy has changed the job's parameters.
