"""Passes each record that a job logs at INFO or above to that job's log.

No handler can do this. Python drops a record below the root logger's level, by default WARNING,
before any handler sees it, and a lower level would show those records on the site's own handlers.
So two methods of `logging.Logger` are wrapped. Outside a job they do what they did.
"""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache

from batchmeta import logs

# Their notes on each step and task would cost every job a statement, and say nothing new.
ROUTINE = {logs.logger.name, "django.tasks", "django_tasks"}

receiver: ContextVar[Callable[[logging.LogRecord], None] | None] = ContextVar(
    "receiver", default=None
)
"""Takes the records of the running job."""


@cache
def install() -> None:
    """Wrap the methods, once."""
    site_enables, site_handles = logging.Logger.isEnabledFor, logging.Logger.handle

    def is_enabled_for(self: logging.Logger, level: int) -> bool:
        return site_enables(self, level) or (receiver.get() is not None and _is_kept(self, level))

    def handle(self: logging.Logger, record: logging.LogRecord) -> None:
        if (receive := receiver.get()) is None:
            site_handles(self, record)
        elif not self.disabled and (passed := self.filter(record)):
            # From Python 3.12, a filter may return another record.
            record = passed if isinstance(passed, logging.LogRecord) else record
            logs.mask(record)
            if kept := _is_kept(self, record.levelno):
                receive(record)
            if not kept or site_enables(self, record.levelno):
                self.callHandlers(record)

    logging.Logger.isEnabledFor = is_enabled_for  # type: ignore[method-assign]
    logging.Logger.handle = handle  # type: ignore[method-assign]


def _is_kept(logger: logging.Logger, level: int) -> bool:
    """Whether a job's log takes a record. Only the root logger's level is overruled."""
    least = logging.WARNING if logger.name in ROUTINE else logging.INFO
    if level < least or logger.disabled or level <= logger.manager.disable:
        return False
    while logger.parent and not logger.level:
        logger = logger.parent
    return logger.parent is None or level >= logger.level
