"""Finds the attempt that an operation on a lineage acts on, and starts a lineage again."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID

from django.db import IntegrityError

from batchmeta import exceptions
from batchmeta.conf import require_queue
from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Job, clock
from batchmeta.queue import admission
from batchmeta.queue.endings import NextAttempt, add_attempt, successor_of
from batchmeta.queue.enqueue import check_history, check_key_is_free
from batchmeta.queue.instances import live_job_of_instance
from batchmeta.queue.wake import insert_and_announce
from batchmeta.utils import text

RETRIABLE = (JobStatus.FAILED, JobStatus.CANCELLED)
FRESH = {"failures": 0, "recoveries": 0, "accepts_changes": False}


def find(job_id: UUID | str) -> Job:
    """Return the attempt with this `job_id`, or raise `NotFound`."""
    require_queue()
    try:
        job = Job.objects.by_job_id(UUID(str(job_id)))
    except ValueError:
        job = None
    if job is None:
        raise no_such_job(job_id)
    return job


def no_such_job(job_id: UUID | str) -> exceptions.NotFound:
    """Return the error for a job that is not there."""
    return exceptions.NotFound(f"There is no job {text.clean(str(job_id), 100)}.")


def lock_latest(job: Job) -> Job:
    """Lock a lineage's latest attempt, which may change while we wait for the lock."""
    attempts = Job.objects.attempts(job.root_job_id).values_list("pk", flat=True)
    locked = None
    while (latest := attempts.last()) is not None:
        if locked and locked.pk == latest:
            return locked
        locked = Job.objects.lock_by_id(latest)
    raise no_such_job(job.job_id)


def start_again(latest: Job, **columns: Any) -> Job:
    """Add an attempt after a lineage's locked last one. Failures and recoveries start at 0."""
    check_start_again(latest)
    try:
        with dialect().transaction():
            return add_attempt(latest, NextAttempt(columns=FRESH | columns))
    except IntegrityError:
        _check_alone(latest)
        raise


def start_many_again(ended: Sequence[Job]) -> list[Job]:
    """Do `start_again` for locked attempts, leaving out any that it refuses. Return the new."""
    latest = Job.objects.latest_attempt_numbers(job.root_job_id for job in ended)
    checked, unchecked, now = [], [], cache(clock.now)
    for job in ended:
        if job.attempt_number != latest[job.root_job_id]:
            continue
        if job.instance_key or job.if_active == "reject":
            with suppress(exceptions.Refusal, exceptions.IllegalTransition):
                checked.append(start_again(job))
        else:
            unchecked.append(successor_of(job, FRESH))
            admission.admit_new(unchecked[-1], timedelta(), now)
    if unchecked:
        insert_and_announce(unchecked)
    return checked + unchecked


def check_start_again(latest: Job) -> None:
    """Raise the refusal, if any, that `start_again` would meet."""
    if latest.status not in RETRIABLE:
        raise exceptions.IllegalTransition(
            f"Job {latest.job_id} is {latest.status}. "
            "Only a failed or cancelled one can be retried."
        )
    if latest.partition:
        raise exceptions.IllegalTransition(
            f"Job {latest.job_id} is a partition. Retrying its parent reruns the unfinished ones."
        )
    _check_alone(latest)
    check_history(latest, registry.runnable().get(latest.type))


def _check_alone(latest: Job) -> None:
    if live := live_job_of_instance(latest.type, latest.instance_key):
        raise exceptions.IllegalTransition(f"Job {live.job_id} already continues this instance.")
    check_key_is_free(latest)
