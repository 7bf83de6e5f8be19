"""The `batchmeta` logger, whose records say which job, execution and step they belong to."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

from batchmeta.utils import text

__all__ = ["JobFilter"]

_OUTSIDE = MappingProxyType(dict.fromkeys(["job", "job_id", "execution", "step"]))
_fields: ContextVar[Mapping[str, object]] = ContextVar("fields", default=_OUTSIDE)


class JobFilter(logging.Filter):
    """Adds `job`, `job_id`, `execution` and `step` to a record, and masks the job's secrets.

    Put it on a handler to get the same for what job code logs.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        for name, value in _fields.get().items():
            vars(record).setdefault(name, value)
        if text.secrets.get():
            record.msg, record.args = text.mask(record.getMessage()), None
            if record.exc_info:
                record.exc_text = text.mask("".join(traceback.format_exception(*record.exc_info)))
                record.exc_info = None
        return True


@contextmanager
def tagged(**fields: object) -> Iterator[None]:
    """Add these fields to each record that is logged within the block."""
    token = _fields.set({**_fields.get(), **fields})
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
