"""Passes each record that a job logs at INFO or above to that job's log.

Python makes no record below the root logger's level, by default WARNING. So that level is lowered
while jobs run, and a filter drops the extra records once the job's log has them.

The filter goes on loggers. A handler would miss those with `propagate=False`, and its presence
would switch off `logging.lastResort` and `basicConfig()`. A logger's filter sees only that
logger's own records, so a record factory adds it to each logger that is used.
"""

import logging
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from batchmeta import logs

# These log every step and task, which would cost each job a statement and say nothing new.
ROUTINE_LOGGERS = {logs.logger.name, "django.tasks", "django_tasks"}
# Not INFO itself, so that it can be told from a level that the site sets while jobs run.
LOWERED = logging.INFO - 1
BELOW_SITE_LEVEL = "_batchmeta_below_site_level"

receiver: ContextVar[Callable[[logging.LogRecord], None] | None] = ContextVar(
    "receiver", default=None
)
"""Takes the records of the running job."""


class _Capture:
    """A context manager, within which records reach `receiver`. Threads may enter it together."""

    def __init__(self) -> None:
        self.site_level = LOWERED
        """The root logger's level before it was lowered."""
        self._root = logging.getLogger()
        self._lock = threading.Lock()
        self._entered = 0

    def __enter__(self) -> None:
        # Check on every entry, since an earlier job may have configured logging.
        with self._lock:
            self._entered += 1
            if not isinstance(factory := logging.getLogRecordFactory(), _RecordFactory):
                logging.setLogRecordFactory(_RecordFactory(factory))
            if self._root.level > logging.INFO:
                self.site_level = self._root.level
                self._root.setLevel(LOWERED)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._entered -= 1
            if not self._entered and self._root.level == LOWERED:
                self._root.setLevel(self.site_level)


capture = _Capture()


class _RecordFactory:
    """Marks the records that only the lowered level lets through, and adds the logger's filter."""

    def __init__(self, previous: Callable[..., logging.LogRecord]) -> None:
        self._previous = previous

    def __call__(self, name: str | None, level: int, *args: Any, **kwargs: Any) -> Any:
        record = self._previous(name, level, *args, **kwargs)
        if name is None:  # From makeLogRecord(), for a record that was made elsewhere.
            return record
        logger = logging.getLogger(name)
        if level < capture.site_level and logger.getEffectiveLevel() == LOWERED:
            setattr(record, BELOW_SITE_LEVEL, True)
        elif receiver.get() is None:
            return record
        if logger.filters[-1:] != [_filter]:
            # Last, after the site's filters. A new list, since other threads may be reading it.
            logger.filters = [*(each for each in logger.filters if each is not _filter), _filter]
        return record


def _filter(record: logging.LogRecord) -> bool:
    """Give a record to the running job's log, and say whether the site's handlers get it."""
    if receive := receiver.get():
        logs.mask(record)
        if record.levelno >= (logging.WARNING if record.name in ROUTINE_LOGGERS else logging.INFO):
            receive(record)
    return not hasattr(record, BELOW_SITE_LEVEL)
