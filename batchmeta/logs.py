"""The `batchmeta` logger, whose records say which job, execution and step they belong to."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, Token
from types import MappingProxyType

from batchmeta.utils import masked, text

__all__ = ["JobFilter"]

_OUTSIDE = MappingProxyType(dict.fromkeys(["job", "job_id", "execution", "step"]))
_fields: ContextVar[Mapping[str, object]] = ContextVar("fields", default=_OUTSIDE)
_NEVER_MASKED = {*vars(logging.makeLogRecord({})), *_OUTSIDE} - {"stack_info"}


class JobFilter(logging.Filter):
    """Adds `job`, `job_id`, `execution` and `step` to a record, and masks the job's secrets.

    Put it on a handler to get these fields for what job code logs.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        for name, value in _fields.get().items():
            vars(record).setdefault(name, value)
        mask(record)
        return True


def mask(record: logging.LogRecord) -> None:
    """Take the running job's secrets out of a record's message, exception and extra fields."""
    if not text.secrets.get():
        return
    # Structured loggers pass a dict as the message, which has to stay one.
    if isinstance(record.msg, dict) and not record.args:
        record.msg = masked.data(record.msg)
    else:
        record.msg, record.args = text.mask(message_of(record)), None
    for name in vars(record).keys() - _NEVER_MASKED:
        setattr(record, name, masked.data(getattr(record, name)))
    if record.exc_info and record.exc_info[1] is not None:
        copy = masked.exception(record.exc_info[1])
        record.exc_info = type(copy), copy, copy.__traceback__
        # A traceback also quotes lines of source, which the copy cannot mask.
        record.exc_text = text.mask("".join(traceback.format_exception(copy))).rstrip()


def message_of(record: logging.LogRecord) -> str:
    """Return a record's message. Arguments that do not fit it must not fail a job."""
    try:
        return record.getMessage()
    except Exception as error:
        return f"A message cannot be printed. {text.summarise(error)}"


def fields() -> Mapping[str, object]:
    """Return the `job`, `job_id`, `execution` and `step` that are running."""
    return _fields.get()


def tag(**fields: object) -> Token[Mapping[str, object]]:
    """Add these fields to each record that is logged from now on in this context."""
    return _fields.set({**_fields.get(), **fields})


@contextmanager
def tagged(**fields: object) -> Iterator[None]:
    """Add these fields to each record that is logged within the block."""
    token = tag(**fields)
    try:
        yield
    finally:
        _fields.reset(token)


def show(level: int) -> None:
    """Log to standard error, unless the site's LOGGING already sends these records somewhere."""
    if not logger.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logger.addHandler(handler)
        logger.setLevel(level)


logger = logging.getLogger("batchmeta")
logger.addFilter(JobFilter())
# Django logs the errors of signal receivers to this logger.
logging.getLogger("django.dispatch").addFilter(JobFilter())
