"""Writes the end of an attempt, and adds the next. `lifecycle.finish` decides what they are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction

from batchmeta import conf, signals
from batchmeta.definitions import middleware
from batchmeta.definitions.statuses import UNCLAIMED, JobStatus
from batchmeta.exceptions import StepFailed
from batchmeta.models import Job, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import admission, transitions
from batchmeta.queue.columns import INHERITED
from batchmeta.queue.hooks import queue_hooks
from batchmeta.queue.wake import announce
from batchmeta.utils import text


@dataclass(frozen=True)
class NextAttempt:
    """When a lineage's next attempt is due, and the columns that it does not just inherit."""

    delay: timedelta | None = None
    columns: dict[str, Any] = field(default_factory=dict)


def end_attempt(
    job: Job,
    status: JobStatus,
    error: BaseException | None,
    following: NextAttempt | None,
    **columns: Any,
) -> None:
    """End a locked attempt, add the one `following` it or else its hooks, and pass on its key."""
    columns |= {"completion_time": clock.now(), "lease_expires_at": None, **_error_columns(error)}
    transitions.move(job, status, **columns)
    if following is None:
        queue_hooks([job])
        transaction.on_commit(partial(_announce_end, job, error), conf.get().DATABASE)
    has_key = bool(admission.held_key(job))
    admission.pass_on(job, add_attempt(job, following, has_key=has_key) if following else None)


def add_attempt(job: Job, following: NextAttempt, *, has_key: bool = False) -> Job:
    """Insert the attempt after `job`. `has_key` says that `job` held its concurrency key."""
    successor = successor_of(job, following.columns)
    admission.admit_retry(successor, following.delay, has_key=has_key)
    successor.save()
    announce(successor)
    return successor


def successor_of(job: Job, columns: Mapping[str, Any]) -> Job:
    """Return the attempt after `job`, not yet admitted or saved."""
    number = job.attempt_number + 1
    return Job(
        **{name: getattr(job, name) for name in INHERITED} | dict(columns),
        attempt_number=number,
        status=transitions.unclaimed_status(number).value,
    )


def _announce_end(job: Job, error: BaseException | None) -> None:
    sent = (
        [signals.lineage_finished, signals.lineage_failed] if error else [signals.lineage_finished]
    )
    for signal in (each for each in sent if each.is_heard(job.type)):
        middleware.announce(job, partial(signal.emit, job.type, job=job, error=error))


def cancel_many(jobs: JobQuerySet, error: BaseException, limit: int) -> list[Job]:
    """Do `end_attempt` for up to `limit` unclaimed jobs that have no execution, and return them."""
    unclaimed = jobs.filter(status__in=UNCLAIMED, execution=None)
    if not (found := list(unclaimed.select_for_update(skip_locked=True)[:limit])):
        return []
    ended = {"completion_time": clock.now(), **_error_columns(error)}
    cancelled = transitions.change(UNCLAIMED, JobStatus.CANCELLED, **ended)
    Job.objects.filter(pk__in=[job.pk for job in found]).update(**cancelled)
    for job in found:
        vars(job).update(cancelled)
        transaction.on_commit(partial(_announce_end, job, error), conf.get().DATABASE)
    queue_hooks(found)
    admission.pass_on_many(found)
    return found


def _error_columns(error: BaseException | None) -> dict[str, str]:
    if error is None:
        return {"error": "", "error_type": ""}
    kind = type(StepFailed.unwrap(error))
    path = text.clean(f"{kind.__module__}.{kind.__qualname__}", 255)
    return {"error": text.describe(error), "error_type": path}
