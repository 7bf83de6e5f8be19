"""Validating and enqueueing jobs by name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.labels import TENANT
from batchmeta.definitions.middleware import launcher_label
from batchmeta.imports.earlier import Upload
from batchmeta.models import Job
from batchmeta.operations.permissions import VIEW_EXECUTION
from batchmeta.queue.enqueue import submit, submit_many
from batchmeta.queue.labels import tenant_for
from batchmeta.repository.identity import identify
from batchmeta.repository.records import Execution


def request(
    name: str,
    parameters: Mapping[str, Any],
    options: Mapping[str, Any] | None = None,
    *,
    user: Any = None,
) -> Request:
    """Validate a job's parameters and `.using()` options, ready to enqueue. Nothing is stored.

    `user` is who launches the job, whose primary key becomes the label `user`.

    Raise `UnknownJob` if no job has the name, and `InvalidParameters` if a value does not fit.
    """
    validated = registry.get(name).using(**(options or {})).request(parameters)
    if isinstance(validated.definition, BatchDefinition):
        # Called only to refuse values that history cannot store.
        identify(validated.definition, validated.arguments.values)
    if getattr(user, "pk", None) is None:
        return validated
    if TENANT in validated.options.labels:  # The job's tenant may differ from the user's.
        return replace(validated, user=launcher_label(user, tenant_for(validated)))
    return replace(validated, user=str(user.pk))


def unfinished_import(request: Request, user: Any = None) -> Execution | None:
    """Return the job's latest import of another file that has written rows and is unfinished.

    If the request's file is a correction of that one, launching it would write those rows again.
    `restart` can give that import the new file instead. Imports with other identifying parameters
    do not count, nor another tenant's, nor those that `user` may not follow.
    """
    sees_all = user is None or user.has_perm(VIEW_EXECUTION)
    upload = Upload.of(request)
    found = upload.unfinished(launched_by=None if sees_all else user) if upload else None
    return found.execution if found else None


def enqueue(request: Request) -> tuple[Job, bool]:
    """Queue a request in the caller's transaction. Return the job, and whether it is new.

    A repeated idempotency key, or a batch instance that is under way, returns the existing job.
    """
    return submit(request)


def enqueue_many(requests: Iterable[Request]) -> list[tuple[Job, bool]]:
    """Queue all of the requests, or none. Return for each what `enqueue` would."""
    return submit_many(requests)
