"""Turns anything that job code produces into text that a database accepts, without secrets."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import Any
from urllib.parse import quote, quote_plus

from django.core import exceptions
from pydantic import ValidationError

MASK = "**********"
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
STORED_DIRECTORY = re.compile(r"storage://[^/\s]+/batchmeta-(?:uploads|exports)/[\w-]+/")
OWN_ERRORS = re.compile(
    r"\b(?:StepFailed|PartitionsFailed|ChildJobsFailed|SkipLimitExceeded|ReadError|InputError"
    r"|InputChanged|CorrectionDiffers|OutputError|ValidationError|JobCancelled|JobInterrupted"
    r"|IntegrityError|DataError|PermissionDenied|BadItems): "
)
# PostgreSQL quotes every column of a row that it refuses, even those that the uploader may not see.
FAILING_ROW = re.compile(
    r"\s?(?:DETAIL:\s+)?Failing row contains \("
    r"(?:(?:(?!\n\n(?:The above exception|During handling of)).)*\)\.|[^\n]*)",
    re.DOTALL,
)
COPIED_ROW = re.compile(r"\s?CONTEXT:\s+COPY [^\s,]+, line \d+: \"[^\n]*\"")
ROW_STATES = ("23502", "23514", "44000")

secrets: ContextVar[tuple[str, ...]] = ContextVar("secrets", default=())
"""The values of the running job's `Secret` parameters."""


def hide(values: Any) -> Token[tuple[str, ...]]:
    """Treat the text in some JSON values as secret, from now on in this context."""
    return secrets.set(tuple(sorted(set(_leaves(values)), key=len, reverse=True)) if values else ())


@contextmanager
def masking(values: Any) -> Iterator[None]:
    """Treat the text in some JSON values as secret within the block."""
    token = hide(values)
    try:
        yield
    finally:
        secrets.reset(token)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value not in (None, ""):
        yield str(value)
        # As it shows in the repr of a dict or of an exception's arguments.
        yield repr(str(value))[1:-1]
        # As it shows in the URL that an HTTP client's error quotes.
        yield from (quote(str(value)), quote(str(value), safe=""), quote_plus(str(value)))


def mask(text: str) -> str:
    """Replace the running job's secrets in some text."""
    for secret in secrets.get():
        text = text.replace(secret, MASK)
    return text


def clean(text: str, limit: int) -> str:
    """Drop secrets and failing rows, replace unstorable characters, and shorten long text."""
    if "Failing row contains" in text or "COPY " in text:
        text = FAILING_ROW.sub("", COPIED_ROW.sub("", text))
    text = UNSTORABLE.sub("\ufffd", mask(text))
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]} … {text[head + 3 - limit :]}"


def with_short_file_names(text: str) -> str:
    """Name the uploads and exports in some text as their users do, without where they are kept."""
    return STORED_DIRECTORY.sub("", text)


def plainly(summary: str) -> str:
    """Return an error's summary for a page: without class names that add nothing to its words."""
    summary = OWN_ERRORS.sub("", with_short_file_names(summary))
    return re.sub(r"(?<= )(\S{1,100}): (?=Step '\1')", "", summary)


def summarise(error: BaseException) -> str:
    """Return an error's class, message and notes on one line."""
    name = type(error).__name__
    try:
        message = _without_failing_row(_message(error), error)
        message += "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
    except Exception:
        message = "(its message cannot be printed)"
    return " ".join(clean(f"{name}: {message}" if message else name, 1000).split())


def _message(error: BaseException) -> str:
    if not isinstance(error, exceptions.ValidationError):
        return str(error)
    if not hasattr(error, "error_dict"):
        return " ".join(error.messages)
    parts = (f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())
    return " ".join(part.removeprefix(f"{exceptions.NON_FIELD_ERRORS}: ") for part in parts)


def _without_failing_row(text: str, error: BaseException) -> str:
    """Drop the row by what the driver says, which holds in any language of the server's."""
    for each in causes(error):
        report = getattr(each, "diag", None)
        if report and getattr(report, "sqlstate", None) in ROW_STATES and report.message_detail:
            text = re.sub(rf"(?:\n\w+ ?: +)?{re.escape(report.message_detail)}", "", text)
    return text


def errors_by_field(error: BaseException) -> dict[str, list[dict[str, str]]]:
    """Return the codes and messages of a `ValidationError` for each field, as a form does."""
    if not isinstance(error, exceptions.ValidationError):
        return {}
    by_field = getattr(error, "error_dict", None) or {exceptions.NON_FIELD_ERRORS: error.error_list}
    return {
        clean(str(field), 100): [
            {"code": clean(str(each.code or ""), 100), "message": clean(message, 500)}
            for each in errors
            for message in each.messages
        ]
        for field, errors in by_field.items()
    }


def describe(error: BaseException) -> str:
    """Return the summary and, for an error that was raised, the traceback below it."""
    if error.__traceback__ is None:
        return summarise(error)
    stack = _without_failing_row("".join(traceback.format_exception(error)), error)
    return f"{summarise(error)}\n\n{clean(stack, 20_000)}"


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and those that it was explicitly raised from."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def field_errors(error: ValidationError) -> dict[str, str]:
    """Return the first message for each field. The input is left out, as it may be a secret."""
    errors: dict[str, str] = {}
    for detail in error.errors():
        field, *inner = detail["loc"] or ["parameters"]
        message = detail["msg"].removeprefix("Value error, ")
        if detail["type"] == "extra_forbidden":
            message = "There is no such name"
        if inner:
            message += f" (at {'.'.join(map(str, inner))})"
        errors.setdefault(clean(str(field), 100), clean(message, 500))
    return errors
