"""Decides when a job may be claimed. No other module writes `gate`.

A job waits for its due time (DELAYED), its concurrency key (BLOCKED), or its turn under
`max_parallel` (HELD). Only OPEN jobs are in the claim index, so waiting jobs never slow a claim.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import IntegrityError
from django.db.models import Value
from django.db.models.functions import Coalesce, Greatest

from batchmeta.databases import dialect
from batchmeta.definitions.options import MAX_DELAY
from batchmeta.definitions.statuses import UNCLAIMED, Gate
from batchmeta.exceptions import ConcurrencyKeyActive
from batchmeta.models import Job, clock
from batchmeta.queue import due, keys
from batchmeta.queue.wake import announce

CLASHES = 3

# Jobs that are about to be inserted


def admit_new(
    job: Job, run_after: datetime | timedelta | None, now: Callable[[], datetime]
) -> None:
    """Set the gate of a first attempt. `now` costs a query, so it is called only if needed."""
    if run_after is None and not job.concurrency_key:
        return
    after, moment = run_after or timedelta(), now()
    job.not_before = moment + after if isinstance(after, timedelta) else clock.storable(after)
    # A worker asks for the key when it promotes the job, so the caller waits for no lock.
    if job.concurrency_key or job.not_before > moment:
        job.gate = Gate.DELAYED


def admit_retry(job: Job, delay: timedelta | None, *, has_key: bool) -> None:
    """Delay a later attempt, unless it is due now and already holds any key that it needs."""
    delay = max(timedelta(), min(delay or timedelta(), MAX_DELAY))
    job.not_before = clock.now() + delay
    if delay or (job.concurrency_key and not has_key):
        job.gate = Gate.DELAYED.value


def admit_children(children: Sequence[Job], max_parallel: int | None) -> None:
    """Hold back all but the first `max_parallel` of a parent's new jobs."""
    for job in children[max_parallel:] if max_parallel else ():
        job.gate = Gate.HELD.value


# Jobs that are waiting


def admit_held(jobs: Sequence[Job]) -> None:
    """Let HELD jobs go on, now that their turn has come. Their own delay and limits still apply.

    Lock their parent first.
    """
    now = clock.now()
    for job in jobs:
        waits = job.concurrency_key or (job.not_before and job.not_before > now)
        job.gate = Gate.DELAYED if waits else Gate.OPEN
    _store(jobs, not_before=Greatest(Coalesce("not_before", Value(now)), Value(now)))


def promote_due() -> int:
    """Move one batch of due jobs on, to a worker or to their key's line. Return how many."""
    return _try_to_promote(due.oldest())


def promote_behind_backlogs() -> int:
    """Promote due jobs that `promote_due` would reach only after a backlog. Return how many."""
    return sum(map(_try_to_promote, due.behind_backlogs()))


def _try_to_promote(batch: due.Batch) -> int:
    return dialect().transact(partial(_promote, batch), 0) if batch else 0


def _promote(batch: due.Batch) -> int:
    # A holder that ends now waits for this lock, and so finds these jobs in line: no lost wake-up.
    postponed = keys.lock_holders({key for _, key in batch if key})
    locked = Job.objects.lock_at_gate(Gate.DELAYED, [pk for pk, _ in batch], skip_locked=True)
    jobs = []
    for pk, key in batch:
        if pk in locked and key not in postponed:
            jobs.append(locked[pk])
            locked[pk].gate = Gate.BLOCKED if key else Gate.OPEN
        elif key:
            postponed.add(key)  # No job may overtake one that another worker is promoting.
    _store(jobs)
    pass_keys(jobs)
    return len(jobs)


def serve_forgotten(after: str) -> str:
    """Give out the free keys among those that follow `after`. Return where to go on next time.

    A key is left free when its holder's row is deleted, or its line was locked for too long.
    """
    waiting = keys.next_lines(after)
    if forgotten := keys.without_holder(waiting):
        dialect().transact(partial(pass_keys, forgotten), 0)
    return keys.cursor_after(waiting)


def admit_now(job: Job) -> None:
    """Open a locked job's gate ahead of its turn, for `.run()`. A running job keeps its key."""
    if job.gate == Gate.OPEN:
        return
    if key := job.concurrency_key:
        for holder in Job.objects.holding(key).select_for_update():
            if holder.status not in UNCLAIMED or holder.execution_id:
                raise ConcurrencyKeyActive(
                    f"Job {holder.job_id} is running with the concurrency key {key!r}."
                )
            # The holder has not started, and without a worker never would. It goes next.
            Job.objects.filter(pk=holder.pk).update(gate=Gate.BLOCKED)
    Job.objects.filter(pk=job.pk).update(gate=Gate.OPEN)


# Jobs that have ended


def held_key(job: Job) -> str | None:
    """Return the concurrency key that a job holds, and is not just waiting for."""
    return job.concurrency_key if job.gate == Gate.OPEN else None


def pass_keys(jobs: Iterable[Job]) -> None:
    """Give each of these jobs' concurrency keys that is free to the first job in its line."""
    firsts = keys.lock_firsts(jobs)
    # After a clash with another worker, look at the holders again.
    for _ in range(CLASHES if firsts else 0):
        admitted = keys.without_holder(firsts)
        for job in admitted:
            job.gate = Gate.OPEN
        with suppress(IntegrityError), dialect().transaction():
            _store(admitted)
            return


def pass_turn(child: Job) -> None:
    """Give a finished child's place under `max_parallel` to the next. Lock their parent first."""
    held = Job.objects.at_gate(Gate.HELD).filter(parent=child.parent_id).order_by("pk")
    if child.gate != Gate.HELD and (following := held.for_admission().first()):
        admit_held([following])


def _store(jobs: Sequence[Job], **columns: Any) -> None:
    """Write the gates that are set on locked jobs, and tell workers."""
    for gate in {job.gate for job in jobs}:
        ids = [job.pk for job in jobs if job.gate == gate]
        Job.objects.filter(pk__in=ids).update(gate=gate, **columns)
    announce(*(job for job in jobs if job.gate != Gate.BLOCKED))
