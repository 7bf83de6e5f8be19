"""Cancels an attempt, and with it its execution, its partitions and its child jobs."""

import time
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import LIVE, RUNNING, UNCLAIMED, BatchStatus, JobStatus
from batchmeta.exceptions import IllegalTransition, JobCancelled
from batchmeta.lifecycle import fanout, recovery
from batchmeta.lifecycle.finish import end_locked, end_owned, log_end
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import FanOut, Job
from batchmeta.models.clock import Now
from batchmeta.queue import admission, alarms, claims, lineages, transitions
from batchmeta.queue.endings import cancel_many
from batchmeta.queue.fanout import children
from batchmeta.queue.waiting import lock_waiting
from batchmeta.repository import get_repository

CANCEL_SECONDS = 10
CANCELS_IN_BULK = 2000
CANCELS_ONE_BY_ONE = 100
WHILE_WAITING = "It was cancelled while waiting."
PARENT_STOPPED = "Its parent was stopped."


def cancel_lineage(job: Job) -> Job:
    """Cancel the latest attempt of a job's lineage, and return it."""
    # Recover first: a dead worker would never answer a request to stop.
    recovery.sweep(Job.objects.attempts(job.root_job_id))
    recovery.sweep(Job.objects.filter(parent__root_job_id=job.root_job_id))
    latest = dialect().transact(lambda: cancel_locked(lineages.lock_latest(job)))
    if latest.instance_key and FanOut.objects.filter(waiter__root_job_id=job.root_job_id).active():
        # Workers finish what is left, so that a request to cancel is answered soon.
        give_up = time.monotonic() + CANCEL_SECONDS
        while stop_children() and time.monotonic() < give_up:
            pass
        latest.refresh_from_db()
    return latest


def cancel_together(jobs: Collection[Job]) -> list[Job]:
    """Do `cancel_lineage` in a few statements, for the attempts that have no history to end.

    Return those. The others, and any whose row is locked, are left as they are.
    """
    # A batch job's later attempt may have inherited children, which have to be stopped.
    ids = [job.pk for job in jobs if not (job.instance_key and job.attempt_number > 1)]
    rows = Job.objects.filter(pk__in=ids, execution=None)

    def cancel() -> tuple[list[Job], list[Job]]:
        ended = cancel_many(rows, JobCancelled(WHILE_WAITING), len(ids))
        fanout.tell_parents(ended)
        # A dead worker would never answer, and a partition is stopped through its execution.
        running = rows.filter(status=JobStatus.RUNNING, lease_expires_at__gte=Now(), partition="")
        asked = list(running.select_for_update(skip_locked=True))
        request = transitions.change([JobStatus.RUNNING], JobStatus.CANCEL_REQUESTED)
        Job.objects.filter(pk__in=[job.pk for job in asked]).update(**request)
        for job in asked:
            vars(job).update(request)
        return ended, asked

    ended, asked = dialect().transact(cancel) if ids else ([], [])
    for job in ended:
        log_end(job)
    return ended + asked


def check_cancel(job: Job) -> None:
    """Raise `IllegalTransition` if the attempt has already ended."""
    if job.status not in LIVE:
        raise IllegalTransition(f"Job {job.job_id} is {job.status}, and has nothing to cancel.")


def cancel_locked(job: Job, reason: str = WHILE_WAITING, *, is_routine: bool = False) -> Job:
    """End a locked attempt that no worker has, or else ask it to stop.

    A waiting parent ends once `stop_children` has ended its children.
    """
    check_cancel(job)
    if job.status in UNCLAIMED or alarms.clear(job):
        end_locked(job, replace(AttemptOutcome.cancelled(reason), is_routine=is_routine))
    else:
        if job.status == JobStatus.RUNNING:
            transitions.move(job, JobStatus.CANCEL_REQUESTED)
        _ask_execution_to_stop(job)
    return job


def stop_children() -> bool:
    """Cancel some children of each job that is stopping or has ended. Say whether any changed."""
    stopping = list(FanOut.objects.stopping().values_list("pk", flat=True))
    changed = [dialect().transact(partial(_stop_children, pk), patience=1) for pk in stopping]
    return any(changed)


def _stop_children(fan_out_id: int) -> bool:
    fan_out = FanOut.objects.select_for_update(skip_locked=True).filter(pk=fan_out_id).first()
    # Check again now that we have the lock: a restart may have come first.
    if not (fan_out and FanOut.objects.stopping().filter(pk=fan_out_id).exists()):
        return False
    live = fan_out.own_jobs().live()
    # Those first that hold no key, or it would pass to a sibling, which might start.
    waiting = admission.holding_nothing(live)
    cancelled = cancel_many(waiting, JobCancelled(PARENT_STOPPED), CANCELS_IN_BULK)
    if len(cancelled) == CANCELS_IN_BULK:
        return True
    unasked = live.exclude(children.being_stopped())
    rest = list(unasked.select_for_update(skip_locked=True)[:CANCELS_ONE_BY_ONE])
    for child in rest:
        cancel_locked(child, PARENT_STOPPED)
    if live.exists():
        return bool(cancelled or rest)
    waiter = lock_waiting(fan_out.waiter_id)
    fanout.close(fan_out, waiter)
    if waiter:
        end_locked(waiter, AttemptOutcome.cancelled())
    return True


def release_unstarted(jobs: Collection[Job]) -> list[Job]:
    """Put claimed jobs that never started back in the queue, or end them if they were cancelled.

    Return those that have to wait, because another transaction has locked their rows.
    """
    claims.hand_back(jobs)
    for owned in claims.still_owned(jobs):
        for job in owned.having([JobStatus.CANCEL_REQUESTED]):
            end_owned(job, AttemptOutcome.cancelled("It had not started."))
    return claims.still_claimed(jobs)


def _ask_execution_to_stop(job: Job) -> None:
    if job.execution_id is not None:
        get_repository().change_status(job.execution_id, RUNNING, BatchStatus.STOPPING)
