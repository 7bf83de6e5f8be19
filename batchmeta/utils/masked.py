"""Copies of data and of exceptions without the running job's secrets, for code that prints them."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from types import FrameType, FunctionType, TracebackType
from typing import Any

from batchmeta.utils import text

MAX_DEPTH = 8
MAX_CHAIN = 100
_ORIGINAL = "_batchmeta_original"


def data(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Mask the strings in nested data. Any other object that shows a secret becomes a string."""
    if isinstance(value, str):
        return text.mask(value)
    if value is None or isinstance(value, int | float | datetime):
        return value
    if depth and isinstance(value, dict):
        return {key: data(item, depth - 1) for key, item in value.items()}
    if depth and type(value) in (list, tuple):
        return type(value)(data(item, depth - 1) for item in value)
    with suppress(Exception):
        for shown in (repr(value), str(value)):
            if (masked := text.mask(shown)) != shown:
                return masked
    return value


def exception(error: BaseException) -> BaseException:
    """Return a copy that prints as the error does, but masked, and whose frames have no variables.

    The errors that it was raised from, or that it groups, are copied too.
    """
    return error if _ORIGINAL in vars(error) else _copy(error, {})


def _copy(error: BaseException, copies: dict[int, BaseException]) -> BaseException:
    if id(error) in copies:
        return copies[id(error)]
    if isinstance(error, BaseExceptionGroup):
        members = [_copy(member, copies) for member in error.exceptions]
        copy: BaseException = BaseExceptionGroup(text.mask(error.message), members)
    else:
        copy = _alike(error)
    copies[id(error)] = copy
    for link in ("__cause__", "__context__"):
        if (earlier := getattr(error, link)) is not None and len(copies) < MAX_CHAIN:
            setattr(copy, link, _copy(earlier, copies))
    copy.__suppress_context__ = error.__suppress_context__
    for note in getattr(error, "__notes__", ()):
        copy.add_note(text.mask(str(note)))
    # Behind a function, so that a handler which prints the copy's attributes does not print it.
    vars(copy)[_ORIGINAL] = lambda: error
    return copy.with_traceback(_bare_traceback(traceback.walk_tb(error.__traceback__)))


def original(error: BaseException) -> BaseException:
    """Return the error that `exception` copied, or the error itself if it is no copy."""
    found: BaseException = vars(error).get(_ORIGINAL, lambda: error)()
    return found


def traceback_of(thread: int) -> TracebackType | None:
    """Return a traceback, with no variables, of what another thread is doing."""
    frame = sys._current_frames().get(thread)
    return _bare_traceback(reversed(list(traceback.walk_stack(frame)))) if frame else None


def _bare_traceback(lines: Iterable[tuple[FrameType, int]]) -> TracebackType | None:
    """Return a traceback through the same lines, outermost first, with no variables."""
    built = None
    for frame, line in reversed(list(lines)):
        real = frame.f_code
        code = _no_variables.__code__.replace(co_filename=real.co_filename, co_name=real.co_name)
        generator = FunctionType(code, {"__name__": frame.f_globals.get("__name__")})()
        built = TracebackType(built, generator.gi_frame, -1, line or 0)
    return built


def _no_variables() -> Iterator[None]:
    """Lends its frame to `_bare_traceback`. Python has no other way to make a frame."""
    yield


def _alike(error: BaseException) -> BaseException:
    """Return an error of the same class if that prints the masked message, else of its name."""
    kind, message = type(error), "(its message cannot be printed)"
    with suppress(Exception):
        message = text.mask(str(error))
        copy = kind.__new__(kind)
        copy.args = data(error.args)
        if str(copy) == message:
            return copy
    names = {"__module__": kind.__module__, "__qualname__": kind.__qualname__}
    stand_in: BaseException = type(kind.__name__, (Exception,), names)(message)
    return stand_in
