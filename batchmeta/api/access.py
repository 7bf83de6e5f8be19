"""The admin's permissions, applied to routes."""

from typing import Any

from rest_framework.permissions import BasePermission

from batchmeta.definitions import registry
from batchmeta.models import Job
from batchmeta.operations.permissions import (
    LAUNCH_ANY,
    VIEW_JOB,
    is_own,
    launch_name,
    may_continue,
    may_launch,
)
from batchmeta.reports.undoing import undone_instance

WITHHELD: dict[str, Any] = {
    **dict.fromkeys(["result", "result_error", "progress", "wait"]),
    **dict.fromkeys(["error_type", "reason", "error"], ""),
    "payload": {},
    "labels": {},
}


class Permitted(BasePermission):
    """An operation needs the permission to view its subject, and a permission of its own."""

    def has_permission(self, request: Any, view: Any) -> bool:
        user, verb = request.user, view.operation_permission()
        if not (user and user.is_authenticated and view.allows(user)):
            return False
        return verb is None or bool(user.has_perm(verb))


def may_launch_any(user: Any) -> bool:
    """Whether a user may launch at least one job."""
    return user.has_perm(LAUNCH_ANY) or any(may_launch(user, n) for n in registry.definitions)


def may_read_definition(user: Any, name: str) -> bool:
    """Whoever may launch a name may read its definition."""
    return user.has_perm(VIEW_JOB) or may_launch(user, name)


def may_poll(user: Any, job: Job) -> bool:
    """A user may read a job that they have launched, for as long as they could launch it."""
    if user.has_perm(VIEW_JOB):
        return True
    if undone_instance(job) is not None:
        return is_own(user, job) and may_continue(user, job)
    return may_launch(user, launch_name(job)) and is_own(user, job)


def withhold(shown: dict[str, Any]) -> None:
    """Empty the contents of a serialized job, for a caller who joins it but may not poll it."""
    for attempt in (shown, shown["latest"]):
        attempt.update({name: empty for name, empty in WITHHELD.items() if name in attempt})


def may_poll_any(user: Any) -> bool:
    """Whether `may_poll` holds for at least one name."""
    return user.has_perm(VIEW_JOB) or may_launch_any(user)
