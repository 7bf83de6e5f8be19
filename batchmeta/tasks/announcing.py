"""Tells Django's receivers that a task has started or finished.

A signal needs a `TaskResult`, which costs two queries, and `task_finished` has to wait until the
completion is stored. Usually the only receiver is Django's own, which logs one line. Then the line
is logged here, and the task is completed in bulk like any plain job.
"""

import logging
import weakref
from typing import Any
from uuid import UUID

from batchmeta.tasks import compat

_LOGGING = [
    weakref.ref(compat.signals.log_task_started),
    weakref.ref(compat.signals.log_task_finished),
]


def site_listens(signal: Any) -> bool:
    """Whether the signal's receivers are anything but Django's logging one alone."""
    return not (len(signal.receivers) == 1 and signal.receivers[0][1] in _LOGGING)


def log(task: Any, root_job_id: UUID, status: str) -> None:
    """Log what Django's receiver would."""
    if (logger := compat.signals.logger).isEnabledFor(logging.INFO):
        logger.info("Task id=%s path=%s state=%s", root_job_id, task.module_path, status)
