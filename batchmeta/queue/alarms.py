"""Wakes the jobs that sleep or wait for a message. Any worker may; there is no leader.

A new message and a new wait for one are each checked once they have committed, so of two that
commit together at least one check sees both. After that a wait costs nothing until its deadline.

A job that finds a sender's transaction open at the deadline waits on. A commit wakes it as any
message does. A rollback leaves no trace, so that is looked for here, without running the job.
"""

from datetime import datetime, timedelta

from django.db.models import F, Q

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Job, Message, Wait, clock
from batchmeta.models.waits import AWAITS_SENDER, WaitQuerySet, is_answered
from batchmeta.queue import messages, waiting

BATCH_SIZE = 500
SENDERS_BATCH_SIZE = 50
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=1), timedelta(seconds=10)
"""Between two looks at a sender's open transaction."""


def set_for(job: Job, wait_id: int) -> None:
    """Have a locked job wait until a sleep or a wait for a message is over."""
    waiting.wait(job)
    wait, now = Wait.objects.get(pk=wait_id), clock.now()
    check_at = wait.deadline
    if wait.name:
        check_at = now + SHORTEST_PAUSE if wait.deadline and wait.deadline <= now else now
    Wait.objects.filter(pk=wait_id).update(waiter=job.pk, check_at=check_at)


def clear(job: Job) -> bool:
    """Take a locked job out of its sleep or its wait for a message. Say whether it was in one."""
    return job.status == JobStatus.WAITING and bool(_clear(Wait.objects.filter(waiter=job.pk)))


def wake_due() -> bool:
    """Check a batch of new messages and of due waits. Say whether any was checked."""
    looked = _look_at_senders()
    return dialect().transact(_check, patience=0) or looked


def hurry(waits: WaitQuerySet) -> int:
    """For tests: have the time of these waits run out, unless they are over. Return how many."""
    passed = clock.now() - timedelta.resolution
    running = waits.active().filter(~is_answered(), deadline__gt=passed)
    ids = list(running.values_list("pk", flat=True))
    return Wait.objects.filter(pk__in=ids).update(deadline=passed, check_at=passed)


def _look_at_senders() -> bool:
    """Put off the waits whose sender is still open, and make the others due."""
    held = Wait.objects.filter(AWAITS_SENDER, check_at__lte=clock.now())
    checks = {wait.pk: _next_check(wait) for wait in held.order_by("check_at")[:SENDERS_BATCH_SIZE]}

    def store() -> bool:
        waits = list(held.filter(pk__in=checks).select_for_update(skip_locked=True))
        for wait in waits:
            wait.check_at = checks[wait.pk]
        return bool(Wait.objects.bulk_update(waits, ["check_at"]))

    return bool(checks) and dialect().transact(store, patience=0)


def _next_check(wait: Wait) -> datetime:
    assert wait.deadline
    if not messages.is_on_its_way(wait.root_job_id, wait.name):
        return wait.deadline
    now = clock.now()
    return now + min(max(now - wait.deadline, SHORTEST_PAUSE), LONGEST_PAUSE)


def _check() -> bool:
    now = clock.now()
    unchecked = Message.objects.filter(check_at__isnull=False).order_by("check_at")
    new = dict(
        unchecked.select_for_update(skip_locked=True).values_list("pk", "root_job_id")[:BATCH_SIZE]
    )
    due = Wait.objects.filter(~AWAITS_SENDER, check_at__lte=now).order_by("check_at")
    addressed = Wait.objects.filter(root_job_id__in=new.values())
    columns = ("waiter", "root_job_id")
    found = [*due.values_list(*columns)[:BATCH_SIZE], *addressed.values_list(*columns)]
    addresses = {waiter: address for waiter, address in found if waiter}

    jobs = Job.objects.filter(pk__in=addresses).order_by("pk").only("status", "queue", "gate")
    locked = {job.pk: job for job in jobs.select_for_update(skip_locked=True)}
    skipped = Job.objects.filter(pk__in=addresses.keys() - locked.keys())
    busy = set(skipped.values_list("pk", flat=True))
    # That leaves the locked jobs, and any whose row was deleted.
    waits = Wait.objects.filter(waiter__in=addresses.keys() - busy)
    is_over = Q(is_answered()) | Q(deadline__lte=now)
    over = list(waits.filter(is_over).values_list("waiter", flat=True))
    _clear(Wait.objects.filter(waiter__in=over))
    waits.update(check_at=F("deadline"))
    woken = (locked[pk] for pk in over if pk in locked)
    waiting.wake(*(job for job in woken if job.status == JobStatus.WAITING))

    put_off = {addresses[pk] for pk in busy}
    checked = [pk for pk, address in new.items() if address not in put_off]
    Message.objects.filter(pk__in=checked).update(check_at=None)
    return bool(checked or addresses.keys() - busy)


def _clear(waits: WaitQuerySet) -> int:
    return waits.update(waiter=None, check_at=None)
