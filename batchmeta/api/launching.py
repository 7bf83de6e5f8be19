"""Turns the body of an HTTP request into validated job requests."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.http import QueryDict
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request as HttpRequest

from batchmeta import operations
from batchmeta.api import limits
from batchmeta.api.media import body_of
from batchmeta.api.problems import TooLarge, advising, field_errors, within
from batchmeta.api.serializers.requests import Launch, Restart
from batchmeta.definitions import labels, registry
from batchmeta.definitions.definition import Request
from batchmeta.definitions.options import Options
from batchmeta.definitions.signature import Signature
from batchmeta.exceptions import InvalidParameters
from batchmeta.imports import uploads
from batchmeta.imports.corrections import corrected_request
from batchmeta.imports.file_access import FileAccess
from batchmeta.imports.plans import Choice
from batchmeta.models import Job
from batchmeta.operations import importing, launch_checks
from batchmeta.operations.permissions import may_continue
from batchmeta.reports.downloads import uploads_among

KEY_HEADER = "Idempotency-Key"
CHOICE = "earlier_import"
PART = "payload."


def one(request: HttpRequest) -> tuple[Request, Choice | None]:
    """Read one job from a JSON or multipart body, and what to do about an earlier import.

    Uploads are stored only if all is valid.
    """
    (body, parts), key = _body_and_parts(request), key_of(request)
    if (choice := body.get(CHOICE)) not in (None, *Choice):
        raise InvalidParameters({CHOICE: f"It must be one of {', '.join(Choice)}"})
    body = {name: value for name, value in body.items() if name != CHOICE}
    if key and body.get("idempotency_key") not in (None, key):
        raise InvalidParameters({"idempotency_key": f"It differs from the {KEY_HEADER} header"})
    validated = _validate(request.user, {**body, "idempotency_key": key} if key else body, parts)
    return validated, Choice(choice) if choice else None


def many(request: HttpRequest) -> list[Request]:
    """Read a list of jobs. A job with no idempotency key gets the header's, plus its index."""
    body, key = body_of(request), key_of(request)
    if unknown := body.keys() - {"jobs"}:
        raise InvalidParameters(dict.fromkeys(unknown, "There is no such field"))
    jobs = body.get("jobs")
    if not isinstance(jobs, list) or not all(isinstance(job, dict) for job in jobs):
        raise InvalidParameters({"jobs": "It must be a list of objects"})
    if len(jobs) > limits.MAX_BULK_JOBS:
        raise TooLarge(f"One request may enqueue {limits.MAX_BULK_JOBS:,} jobs.")
    validated = []
    for number, job in enumerate(jobs):
        if key and job.get("idempotency_key") is None:
            job = {**job, "idempotency_key": f"{key}:{number}"}
        with within(f"jobs.{number}"):
            validated.append(_validate(request.user, job, {}))
        with advising(f"Send jobs.{number} by itself to `jobs/`"):
            importing.refuse_correction(validated[-1], request.user)
    return validated


def correction(request: HttpRequest, job: Job | None) -> tuple[dict[str, Any], set[str], bool]:
    """Read a restart. Return its parameters, the untrusted ones, and whether it accepts changes."""
    body, parts = _body_and_parts(request)
    restart = Restart(data=body)
    if not restart.is_valid():
        raise InvalidParameters(field_errors(restart.errors))
    given, accepts = (
        restart.validated_data.get("payload", {}),
        restart.validated_data["accept_changes"],
    )
    if not (job and (given or parts)):
        return {}, set(), accepts
    if not may_continue(request.user, job):
        raise PermissionDenied(f"You may not launch {job.type}.")
    validated, given = _with_parts(
        request.user, job.type, given, parts, partial(corrected_request, job), job.payload
    )
    values = {name: validated.arguments.values[name] for name in given}
    return values, labels.untrusted_among(validated.options.labels, given), accepts


def _body_and_parts(request: HttpRequest) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Return the body and, of a form, the parts that hold one parameter each."""
    if not isinstance(body := body_of(request), QueryDict):
        return body, {}
    parts = {n.removeprefix(PART): sent for n, sent in body.lists() if n.startswith(PART)}
    body = {name: sent for name, sent in body.items() if not name.startswith(PART)}
    for name in ("payload", "labels", "rate"):
        if isinstance(body.get(name), str):
            # Invalid JSON stays text, which the serializer refuses.
            with suppress(ValueError, RecursionError):
                body[name] = json.loads(body[name])
    return body, parts


def key_of(request: HttpRequest) -> str | None:
    """Return the idempotency key in the request's header."""
    if (key := request.headers.get(KEY_HEADER)) == "":
        raise InvalidParameters({KEY_HEADER: "It cannot be empty"})
    return key


def _validate(user: Any, body: dict[str, Any], parts: dict[str, list[Any]]) -> Request:
    if CHOICE in body:
        raise InvalidParameters({CHOICE: "A job in a list cannot have it"})
    launch = Launch(data=body)
    if not launch.is_valid():
        raise InvalidParameters(field_errors(launch.errors))
    options = dict(launch.validated_data)
    name, given = options.pop("type"), options.pop("payload", {})
    launch_checks.definition_for(user, name)
    # Validated separately, so that a bad option is not reported as a parameter.
    launch_checks.check_options(Options().merge(options))
    validate = partial(operations.request, name, options=options, user=user)
    return _with_parts(user, name, given, parts, validate)[0]


def _with_parts(
    user: Any,
    name: str,
    given: dict[str, Any],
    parts: dict[str, list[Any]],
    validate: Callable[[dict[str, Any]], Request],
    earlier: Mapping[str, Any] = {},
) -> tuple[Request, dict[str, Any]]:
    """Validate the parameters of a payload and of a form's parts, and then store the uploads."""
    signature = registry.get(name).signature
    with within("payload"):
        sent = {
            upload: uploads.reference_to(upload)
            for values in parts.values()
            for upload in values
            if not isinstance(upload, str)
        }
        if twice := given.keys() & {part.partition(".")[0] for part in parts}:
            raise InvalidParameters({min(twice): "It is given twice"})
        read = {p: _read_part(signature, p, [sent.get(v, v) for v in parts[p]]) for p in parts}
        given = given | signature.parse(read, earlier)
        validated = validate(given)
        kept = validated.arguments.payload | validated.arguments.secrets if earlier else None
        granted = [*sent.values(), *(each.file for each in uploads_among(earlier.values()))]
        access = FileAccess(user, granted)
        validated = launch_checks.with_permitted_files(validated, given, access, kept)
    for upload, file in sent.items():
        uploads.save(upload, file, user)
    return validated, given


def _read_part(signature: Signature, part: str, values: list[Any]) -> Any:
    name, is_option, _ = part.partition(".")
    parameter = signature.parameters.get(name)
    has_upload = not all(isinstance(value, str) for value in values)
    if parameter is None or (is_option and not parameter.is_table):
        raise InvalidParameters({part: "There is no such name"})
    if has_upload and (is_option or not parameter.is_file):
        raise InvalidParameters({part: "It takes no file"})
    if has_upload and not parameter.is_scalar:
        return values
    if len(values) > 1:
        raise InvalidParameters({part: "It is given twice"})
    return values[0]
