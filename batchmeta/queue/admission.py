"""Decides when a job may be claimed. No other module writes `gate`.

A job passes the gates that apply to it in this order: its turn under `max_parallel` (HELD), its
due time (DELAYED), its concurrency key (BLOCKED), and its rate (THROTTLED). Then it is OPEN, or
FAIR if it has a fair key. A claim's index has none of the jobs at the earlier gates.

The modules in `queue.limits` choose which jobs go on. This module moves them.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import IntegrityError
from django.db.models import Q, Value
from django.db.models.functions import Coalesce, Greatest

from batchmeta.databases import dialect
from batchmeta.definitions.options import MAX_DELAY
from batchmeta.definitions.statuses import (
    CLAIMABLE,
    HOLDING,
    UNCLAIMED,
    WAITING_LISTS,
    Gate,
    JobStatus,
)
from batchmeta.exceptions import ConcurrencyKeyActive
from batchmeta.models import Job, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.limits import due, keys, rates
from batchmeta.queue.limits.lists import lists_at
from batchmeta.queue.wake import POLL, announce, wake

CLASHES = 3
RATE_PATIENCE = 0.5
WAITING_JOBS_PER_PASS = 500
LONG_WAITING_LIST = 100


# The order of the gates


def _once_due(job: Job) -> str:
    return Gate.BLOCKED.value if job.concurrency_key else _once_it_has_its_key(job)


def _once_it_has_its_key(job: Job) -> str:
    return Gate.THROTTLED.value if job.rate_key else _last_gate(job)


def _last_gate(job: Job) -> str:
    return Gate.FAIR.value if job.fair_key else Gate.OPEN.value


def _first_gate(job: Job, *, is_early: bool) -> str:
    # A worker asks for the key and the rate when it promotes the job. The caller waits for no lock.
    waits = is_early or job.concurrency_key or job.rate_key
    return Gate.DELAYED.value if waits else _last_gate(job)


# Jobs that are about to be inserted


def admit_new(
    job: Job, run_after: datetime | timedelta | None, now: Callable[[], datetime]
) -> None:
    """Set the gate of a first attempt. `now` costs a query, so it is called only if needed."""
    if run_after is not None or job.concurrency_key or job.rate_key:
        after, moment = run_after or timedelta(), now()
        job.not_before = moment + after if isinstance(after, timedelta) else clock.storable(after)
        job.gate = _first_gate(job, is_early=job.not_before > moment)
    elif job.fair_key:
        job.gate = _last_gate(job)


def join_waiting_lists(jobs: Iterable[Job], now: datetime) -> None:
    """Put many new jobs straight on the waiting list of their key or rate, to save promoting them.

    The last job of each list stays DELAYED, so that the worker that promotes it serves the list.
    """
    lists = defaultdict(list)
    for job in jobs:
        is_due = job.gate == Gate.DELAYED and job.not_before and job.not_before <= now
        if is_due and (gate := Gate(_once_due(job))) in WAITING_LISTS:
            lists[gate, getattr(job, WAITING_LISTS[gate])].append(job)
    for (gate, key), waiting in lists.items():
        # They must not overtake an earlier job of their key that is yet to be promoted.
        if len(waiting) >= LONG_WAITING_LIST and not (gate == Gate.BLOCKED and due.has_key(key)):
            for job in waiting[:-1]:
                job.gate = gate.value


def admit_retry(job: Job, delay: timedelta | None, *, has_key: bool) -> None:
    """Set the gate of a later attempt. If it is due now, it keeps its concurrency key."""
    delay = max(timedelta(), min(delay or timedelta(), MAX_DELAY))
    job.not_before = clock.now() + delay
    keeps_key = has_key and not delay
    job.gate = _once_it_has_its_key(job) if keeps_key else _first_gate(job, is_early=bool(delay))


def hold_new(job: Job) -> None:
    """Have a new job wait for its turn under `max_parallel`, before it waits for anything else."""
    job.gate = Gate.HELD.value


# Jobs that are waiting


def admit_held(jobs: Sequence[Job]) -> None:
    """Let HELD jobs go on, now that their turn has come. Their own delay and limits still apply.

    Lock their fan-out first.
    """
    now = clock.now()
    for job in jobs:
        job.gate = _first_gate(job, is_early=bool(job.not_before and job.not_before > now))
    _store(jobs, not_before=Greatest(Coalesce("not_before", Value(now)), Value(now)))


def promote_due() -> int:
    """Move one batch of due jobs on, as far as their limits allow. Return how many."""
    return _promote(due.oldest())


def promote_behind_backlogs() -> int:
    """Promote due jobs that `promote_due` would reach only after a backlog. Return how many."""
    return sum(map(_promote, due.behind_backlogs()))


def _promote(batch: due.DueJobs) -> int:
    def promote() -> tuple[list[Job], list[Job]]:
        # A holder that ends now waits for this lock, and so finds these jobs on the waiting list.
        postponed = keys.lock_holders({key for _, key in batch if key})
        locked = Job.objects.lock_at_gate(Gate.DELAYED, [pk for pk, _ in batch], skip_locked=True)
        jobs = []
        for pk, key in batch:
            if pk in locked and key not in postponed:
                jobs.append(locked[pk])
                locked[pk].gate = _once_due(locked[pk])
            elif key:
                postponed.add(key)  # No job may overtake one that another worker is promoting.
        _store(jobs)
        return jobs, _give_slots(jobs)

    jobs, holders = dialect().transact(promote, 0) if batch else ([], [])
    _serve_rates(_rate_keys(job for job in jobs + holders if job.gate == Gate.THROTTLED))
    return len(jobs)


def serve_due_rates() -> int:
    """Let jobs through the rates that have room again. Return how many rates were looked at."""
    _serve_rates(rate_keys := rates.due_keys())
    return len(rate_keys)


def note_starts(seconds_ago: Mapping[Job, float]) -> None:
    """Tell their rates how long ago these jobs really started."""
    _serve_rates(_rate_keys(seconds_ago), seconds_ago)


def note_pause() -> None:
    """Call it when a queue is paused or resumed. A paused queue's jobs use none of their rate."""
    rates.review_all()
    wake(POLL)


def serve_waiting_lists(gate: Gate, after: str = "") -> str:
    """Release jobs whose key or rate is free, for one page of the keys that sort after `after`.

    Return the last key seen, or "" after the last page. Jobs are left waiting for a free key when
    a holder's row is deleted, a process dies just after a commit, or the job that
    `join_waiting_lists` left to be promoted is cancelled first.
    """
    ids = lists_at(gate).page(after, WAITING_JOBS_PER_PASS)
    by_id = Job.objects.for_admission().in_bulk(ids)
    waiting = [by_id[pk] for pk in ids if pk in by_id]
    if gate == Gate.THROTTLED:
        _serve_rates(_rate_keys(waiting))
    elif releasable := keys.with_room(waiting):
        dialect().transact(partial(pass_keys, releasable), 0)
    is_full = waiting and len(ids) == WAITING_JOBS_PER_PASS
    return getattr(waiting[-1], WAITING_LISTS[gate]) if is_full else ""


def hold(jobs: Sequence[Job]) -> None:
    """Do `hold_new` for jobs that this transaction has just inserted."""
    Job.objects.filter(pk__in=[job.pk for job in jobs]).update(gate=Gate.HELD)


def start_over(job: Job) -> None:
    """Have a locked job that was handed back wait for its due time and its limits again."""
    Job.objects.filter(pk=job.pk).update(gate=Gate.DELAYED)
    pass_on(job, None)
    job.gate = Gate.DELAYED.value
    announce(job)


def admit_now(job: Job) -> None:
    """Open a locked job's gate ahead of its turn, for `.run()`. A running job keeps its key.

    The start counts against the job's rate, but does not wait for it.
    """
    if job.gate not in CLAIMABLE:
        if job.concurrency_key and not held_key(job):
            _take_slot_now(job, job.concurrency_key)
        Job.objects.filter(pk=job.pk).update(gate=_last_gate(job), slot=job.slot)
    if job.rate_key and not job.execution_id:
        windows = rates.Windows([job.rate_key])
        windows.note_admission(job)
        windows.note_start(job, 0)
        _admit_within(windows)


def _take_slot_now(job: Job, key: str) -> None:
    holders = list(Job.objects.holding(key).select_for_update())
    taken = {holder.slot: holder.concurrency for holder in holders}
    unstarted = [each for each in holders if each.status in UNCLAIMED and not each.execution_id]
    running = [each for each in holders if each not in unstarted]
    while not keys.room(job, taken):
        if not unstarted:
            raise ConcurrencyKeyActive(
                f"Job {running[0].job_id} is running with the concurrency key {key!r}."
            )
        # The holder has not started, and may have no worker. It returns to the waiting list.
        displaced = unstarted.pop()
        Job.objects.filter(pk=displaced.pk).update(gate=Gate.BLOCKED)
        del taken[displaced.slot]
    keys.take_slot(job, taken)


# Jobs that have ended


def held_key(job: Job) -> str | None:
    """Return the concurrency key that a job holds, and is not just waiting for."""
    return job.concurrency_key if job.gate in HOLDING else None


def pass_on(job: Job, successor: Job | None) -> None:
    """Release an ended attempt's key and its place in a rate, unless `successor` keeps them."""
    if held_key(job) and not (successor and held_key(successor)):
        pass_keys([job])
    # Workers report starts to the rate. This job may never have started, or its worker died first.
    if job.rate_key and job.status != JobStatus.COMPLETED:
        _serve_rates_on_commit([job])


def pass_on_many(cancelled: Collection[Job]) -> None:
    """Do `pass_on` for unclaimed attempts that were cancelled together."""
    pass_keys(list(filter(held_key, cancelled)))
    _serve_rates_on_commit(cancelled)


def holding_nothing(jobs: JobQuerySet) -> JobQuerySet:
    """Narrow jobs to the unclaimed ones that have nothing to pass on when they end."""
    unlimited = Q(concurrency_key=None, rate_key=None)
    waiting = Q(concurrency_key=None, gate=Gate.THROTTLED) | ~Q(gate__in=HOLDING)
    return jobs.filter(unlimited | waiting, status__in=UNCLAIMED)


def pass_keys(jobs: Iterable[Job]) -> None:
    """Give the free slots of these jobs' concurrency keys to the next jobs that wait for them."""
    _serve_rates_on_commit(_give_slots(jobs))


# Moving jobs


def _give_slots(jobs: Iterable[Job]) -> list[Job]:
    lists = keys.lock_waiting_lists(jobs)
    # After a clash with another worker, look at the holders again.
    for _ in range(CLASHES if lists else 0):
        if not (admitted := keys.next_holders(lists)):
            break
        for job in admitted:
            job.gate = _once_it_has_its_key(job)
        with suppress(IntegrityError), dialect().transaction():
            _store(admitted)
            return admitted
    return []


def _serve_rates_on_commit(jobs: Iterable[Job]) -> None:
    # The transaction may be a job's or a caller's, and must not keep a rate locked.
    def serve() -> None:
        _serve_rates(rate_keys)

    if rate_keys := _rate_keys(jobs):
        dialect().connection.on_commit(serve, robust=True)


def _serve_rates(rate_keys: Collection[str], starts: Mapping[Job, float] | None = None) -> None:
    def serve() -> None:
        windows = rates.Windows(rate_keys)
        for job, seconds_ago in (starts or {}).items():
            windows.note_start(job, seconds_ago)
        _admit_within(windows)

    if rate_keys:
        dialect().transact(serve, RATE_PATIENCE)


def _admit_within(windows: rates.Windows) -> None:
    withdrawn, admitted = windows.review_admitted(), windows.next_admitted()
    for job in withdrawn:
        job.gate = Gate.THROTTLED
    for job in admitted:
        job.gate = _last_gate(job)
    _store(withdrawn + admitted)
    windows.save()


def _rate_keys(jobs: Iterable[Job]) -> set[str]:
    return {job.rate_key for job in jobs if job.rate_key}


def _store(jobs: Sequence[Job], **columns: Any) -> None:
    """Write the gates and slots that are set on locked jobs, and tell workers."""
    alike = defaultdict(list)
    for job in jobs:
        alike[job.gate, job.slot].append(job.pk)
    for (gate, slot), ids in alike.items():
        Job.objects.filter(pk__in=ids).update(gate=gate, slot=slot, **columns)
    announce(*(job for job in jobs if job.gate not in WAITING_LISTS))
