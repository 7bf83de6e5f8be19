"""What an operator can do. Each admin action, route and command is one call to this module.

An operation that the state does not allow raises `IllegalTransition` or a `Refusal`, and an unknown
id raises `NotFound`. `rules` has the table of when each is allowed.
"""

from batchmeta.imports.uploads import upload
from batchmeta.operations.executions import abandon, recover, restart, stop
from batchmeta.operations.importing import confirm
from batchmeta.operations.jobs import cancel, follow, retry
from batchmeta.operations.launching import enqueue, enqueue_many, request, unfinished_import
from batchmeta.operations.messages import send
from batchmeta.operations.pruning import prune
from batchmeta.operations.queues import pause, resume
from batchmeta.operations.schedules import (
    pause_schedule,
    resume_schedule,
    run_schedule,
    schedule,
    unschedule,
)
from batchmeta.operations.undoing import undo
from batchmeta.reports.steps import outcomes

__all__ = [
    "abandon",
    "cancel",
    "confirm",
    "enqueue",
    "enqueue_many",
    "follow",
    "outcomes",
    "pause",
    "pause_schedule",
    "prune",
    "recover",
    "request",
    "restart",
    "resume",
    "resume_schedule",
    "retry",
    "run_schedule",
    "schedule",
    "send",
    "stop",
    "undo",
    "unfinished_import",
    "unschedule",
    "upload",
]
