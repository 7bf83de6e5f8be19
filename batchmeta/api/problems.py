"""Errors as the problem details of RFC 9457, each with a stable code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from django.core import exceptions as django
from django.db import DatabaseError
from django.http import Http404, JsonResponse
from rest_framework import exceptions as drf

from batchmeta import exceptions
from batchmeta.databases import dialect
from batchmeta.utils import text

MEDIA_TYPE = "application/problem+json"
MAX_ERRORS = 100


class TooLarge(Exception):
    """The request is past one of the API's limits."""


class LengthRequired(Exception):
    """The body has no Content-Length, so Django would read it as empty."""


# The first class that matches gives the status and the code.
KINDS: Mapping[type[Exception], tuple[int, str]] = {
    exceptions.ParametersTooLarge: (413, "too_large"),
    TooLarge: (413, "too_large"),
    django.RequestDataTooBig: (413, "too_large"),
    django.TooManyFieldsSent: (413, "too_large"),
    django.TooManyFilesSent: (413, "too_large"),
    exceptions.InvalidParameters: (400, "invalid"),
    drf.ValidationError: (400, "invalid"),
    drf.ParseError: (400, "malformed"),
    drf.NotAuthenticated: (401, "not_authenticated"),
    drf.AuthenticationFailed: (401, "not_authenticated"),
    drf.PermissionDenied: (403, "permission_denied"),
    django.PermissionDenied: (403, "permission_denied"),
    exceptions.NotFound: (404, "not_found"),
    Http404: (404, "not_found"),
    drf.MethodNotAllowed: (405, "method_not_allowed"),
    exceptions.IllegalTransition: (409, "illegal_transition"),
    exceptions.IdempotencyConflict: (409, "idempotency_conflict"),
    exceptions.ConcurrencyKeyActive: (409, "concurrency_key_active"),
    exceptions.JobAlreadyRunning: (409, "job_already_running"),
    exceptions.JobAbandoned: (409, "job_abandoned"),
    exceptions.JobAlreadyComplete: (409, "job_already_complete"),
    exceptions.JobNotRestartable: (409, "job_not_restartable"),
    exceptions.JobStateUnknown: (409, "job_state_unknown"),
    exceptions.InvalidContext: (409, "invalid_context"),
    LengthRequired: (411, "length_required"),
    drf.UnsupportedMediaType: (415, "unsupported_media_type"),
    exceptions.Unsupported: (501, "unsupported"),
}
BUSY = (503, "busy")
CODES = list(dict.fromkeys(code for _, code in (*KINDS.values(), BUSY)))


def respond(error: Exception, context: Any = None) -> JsonResponse | None:
    """Turn a known error into a response. Any other error is a bug, and is left to Django."""
    if isinstance(error, DatabaseError) and dialect().is_contention(error):
        return _response(*BUSY, "The database is busy. Try again.", {}, {"Retry-After": "1"})
    kind = next((kind for base, kind in KINDS.items() if isinstance(error, base)), None)
    if kind is None:
        return None
    found = _errors(error)
    first = list(found.items())[:MAX_ERRORS]
    errors = {text.clean(field, 200): text.clean(message, 500) for field, message in first}
    detail = "; ".join(f"{field}: {message}" for field, message in errors.items()) or str(error)
    if len(found) > MAX_ERRORS:
        detail = f"Only the first {MAX_ERRORS} of {len(found):,} errors are listed. {detail}"
    challenge = getattr(error, "auth_header", None)
    # DRF turns a 401 into a 403 where the authentication class has no challenge to offer.
    status = getattr(error, "status_code", kind[0])
    headers = {"WWW-Authenticate": challenge} if challenge else {}
    plan = error.plan if isinstance(error, exceptions.BatchError) else None
    earlier = plan and {"case": plan.case, "safe": plan.safe, "choices": plan.choices}
    more = {"earlier_import": earlier} if earlier else {}
    return _response(status, kind[1], detail, errors, headers, **more)


@contextmanager
def within(prefix: str) -> Iterator[None]:
    """Name the fields that fail in the block by their place in the request."""
    try:
        yield
    except exceptions.InvalidParameters as error:
        raise type(error)({f"{prefix}.{f}": m for f, m in error.errors.items()}) from None


@contextmanager
def advising(how: str) -> Iterator[None]:
    """Add to the refusal of an import in the block how its sender can make a choice."""
    try:
        yield
    except exceptions.BatchError as error:
        if error.plan and (choices := ", ".join(error.plan.choices)):
            error.args = (f"{error} {how}, with `earlier_import` set to one of: {choices}.",)
        raise


def field_errors(detail: Any, path: str = "") -> dict[str, str]:
    """Flatten the errors of a serializer or a form to the first message of each field."""
    if not isinstance(detail, Mapping):
        return {path: str(detail[0])}
    inner = (field_errors(value, f"{path}.{key}".lstrip(".")) for key, value in detail.items())
    return {field: message for errors in inner for field, message in errors.items()}


def _errors(error: Exception) -> Mapping[str, str]:
    if isinstance(error, exceptions.InvalidParameters):
        return error.errors
    return field_errors(error.detail) if isinstance(error, drf.ValidationError) else {}


def _response(
    status: int,
    code: str,
    detail: str,
    errors: dict[str, str],
    headers: dict[str, str],
    **more: Any,
) -> JsonResponse:
    body = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": text.clean(detail, 1000),
        "errors": errors,
        **more,
    }
    return JsonResponse(body, status=status, headers=headers, content_type=MEDIA_TYPE)
