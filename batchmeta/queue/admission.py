"""Decides when a job may be claimed. No other module writes `gate`.

A job waits for its due time (DELAYED), its concurrency key (BLOCKED), or its turn under
`max_parallel` (HELD). Only OPEN jobs are in the claim index, so waiting jobs never slow a claim.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby, takewhile
from operator import itemgetter

from django.db import IntegrityError

from batchmeta.databases import dialect
from batchmeta.definitions.options import MAX_DELAY
from batchmeta.definitions.statuses import UNCLAIMED, Gate
from batchmeta.exceptions import ConcurrencyKeyActive
from batchmeta.models import Job, clock
from batchmeta.queue.wake import announce, wake

PROMOTIONS_PER_PASS = 500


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


def promote_due() -> int:
    """Move one batch of due jobs on, to a worker or to their key's line. Return how many."""
    due = Job.objects.at_gate(Gate.DELAYED).filter(not_before__lte=clock.Now())
    found = due.order_by("not_before").values_list("concurrency_key", "pk")[:PROMOTIONS_PER_PASS]
    promoted = 0
    for key, rows in groupby(sorted((key or "", pk) for key, pk in found), itemgetter(0)):
        # Another worker gave the key away at the same moment. The next pass sees the new holder.
        with suppress(IntegrityError):
            promoted += dialect().transact(partial(_promote, key, [pk for _, pk in rows]), 0)
    return promoted


def _promote(key: str, ids: list[int]) -> int:
    # A holder that ends now waits for this lock, and so finds these jobs in line: no lost wake-up.
    held = key and list(Job.objects.holding(key).select_for_update().values_list("pk"))
    delayed = Job.objects.at_gate(Gate.DELAYED).filter(pk__in=ids)
    queues = dict(delayed.select_for_update(skip_locked=True).values_list("pk", "queue"))
    if key:
        # No job may overtake an earlier one that another worker is promoting.
        queues = {pk: queues[pk] for pk in takewhile(queues.__contains__, ids)}
    Job.objects.filter(pk__in=queues).update(gate=Gate.BLOCKED if key else Gate.OPEN)
    if not key:
        wake(*queues.values())
    elif queues and not held:
        pass_key(key)
    return len(queues)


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


def pass_key(key: str) -> None:
    """Give a free concurrency key to the first job in line for it."""
    line = Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key=key).in_claim_order()
    if first := line.select_for_update().only("queue").first():
        _open(first)


def pass_turn(child: Job) -> None:
    """Give a finished child's place under `max_parallel` to the next. Lock their parent first."""
    held = Job.objects.at_gate(Gate.HELD).filter(parent=child.parent_id).order_by("pk")
    if child.gate != Gate.HELD and (following := held.only("queue").first()):
        _open(following, not_before=clock.now())


def _open(job: Job, **columns: datetime) -> None:
    job.gate = Gate.OPEN
    Job.objects.filter(pk=job.pk).update(gate=Gate.OPEN, **columns)
    announce(job)
