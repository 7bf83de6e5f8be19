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
    """Mask secrets, replace unstorable characters, and cut the middle out of long text."""
    text = UNSTORABLE.sub("\ufffd", mask(text))
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]} … {text[head + 3 - limit :]}"


def summarise(error: BaseException) -> str:
    """Return an error's class, message and notes on one line."""
    name = type(error).__name__
    try:
        message = _message(error)
        message += "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
    except Exception:
        message = "(its message cannot be printed)"
    return " ".join(clean(f"{name}: {message}" if message else name, 1000).split())


def _message(error: BaseException) -> str:
    if not isinstance(error, exceptions.ValidationError):
        return str(error)
    if not hasattr(error, "error_dict"):
        return " ".join(error.messages)
    return " ".join(f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())


def describe(error: BaseException) -> str:
    """Return the summary and, for an error that was raised, the traceback below it."""
    if error.__traceback__ is None:
        return summarise(error)
    return f"{summarise(error)}\n\n{clean(''.join(traceback.format_exception(error)), 20_000)}"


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
