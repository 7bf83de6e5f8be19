"""Makes one run of a burst: the enqueues of one job under one debounce key.

An enqueue `join`s a job of its burst that is waiting for the quiet time, and postpones it. It never
waits for a lock: if another transaction has that row, or the job has come due, it adds a row. The
worker that claims one of a burst's rows `merge`s the others into it.

A concurrency key keeps the next run from overlapping the one before.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import DatabaseError, transaction
from django.db.backends.utils import truncate_name

from batchmeta.databases import dialect
from batchmeta.definitions.debounce import Debounce
from batchmeta.definitions.labels import USER
from batchmeta.definitions.statuses import UNCLAIMED, Gate, JobStatus
from batchmeta.exceptions import JobCancelled
from batchmeta.models import Job, clock
from batchmeta.models.compiled import Compiled, Update
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import admission, hooks, transitions
from batchmeta.queue.columns import OPTIONS
from batchmeta.queue.endings import end_attempt
from batchmeta.queue.labels import replace_labels
from batchmeta.queue.wake import announce

LOCKED_PAUSE = timedelta(seconds=1)
_FROM_THE_LAST = ("payload", "secrets", "defaulted", "follows", "labels", "debounced_at", *OPTIONS)
_NAMING = ("type", "tenant", "labels", "debounce_key")

Burst = tuple[str | None, ...]


def turn_key(debounce: Debounce, tenant: str) -> str:
    """Return the concurrency key of a debounced job that has none of its own."""
    return truncate_name(f"debounce:{tenant}:{debounce.key}".replace('"', "'"), 255, hash_len=16)


def mark(job: Job, debounce: Debounce, now: datetime) -> None:
    """Make an unsaved job part of a burst, unless its caller relies on a job of its own."""
    if job.idempotency_key or job.instance_key or job.parent_id:
        return
    job.debounce_key, job.debounced_at = debounce.key, now
    if debounce.at_most is not None:
        job.debounce_until = now + timedelta(seconds=debounce.at_most)
    admission.admit_new(job, timedelta(seconds=debounce.seconds), lambda: now)


def join(jobs: Sequence[Job]) -> list[Job]:
    """Return for each unsaved job the one that will run for it. The caller inserts any new one."""
    joinable, chosen = _joinable(jobs), {}
    for burst, members in _by_burst(jobs).items():
        if job := next(filter(None, map(_lock, joinable.get(burst, ()))), None):
            due_before = job.not_before
            # The caller's parameters win, even if the clock has been set back.
            members[-1].debounced_at = max(_order(job), _order(members[-1]))[0]
            _store(job, _merged_columns(job, members))
            if job.not_before and due_before and job.not_before < due_before:
                announce(job)
        else:
            job = members[0]
            vars(job).update(_merged_columns(job, members))
        chosen[burst] = job
    return [chosen[_burst(job)] for job in jobs]


def merge(claimed: list[Job]) -> list[Job]:
    """Have each claimed job stand for the rest of its burst. Return those that are to run now."""
    # An instance that resumes has done a part of its work with the parameters that it has.
    if not (debounced := [job for job in claimed if job.debounce_key and not job.instance_key]):
        return claimed
    waiting = _by_burst(_unclaimed(debounced).loaded(["id", *_NAMING]))
    postponed = [
        job
        for job in debounced
        if (others := waiting.get(_burst(job)))
        and not dialect().transact(partial(_merge, job, [other.pk for other in others]))
    ]
    return [job for job in claimed if job not in postponed]


def _joinable(jobs: Sequence[Job]) -> dict[Burst, list[Job]]:
    """Return the jobs that wait for their quiet time under these jobs' keys, the latest first."""
    if dialect().stale_lock_ends_transaction():
        return {}
    # Workers wait for the lock of a job at a later gate. Past `at_most`, callers must let it go.
    open_rows = _unclaimed(jobs).filter(gate=Gate.DELAYED, attempt_number=1, execution=None)
    open_rows = open_rows.exclude(debounce_until__lte=jobs[0].debounced_at)
    return _by_burst(open_rows.order_by("-debounced_at", "-pk").loaded(["id", *_NAMING]))


def _lock(found: Job) -> Job | None:
    """Lock and return a job if it is free, and still waits for its quiet time."""
    alias = dialect().connection.alias
    try:
        with transaction.atomic(alias):
            job = Compiled(Job, pk=found.pk).lock(_unless_locked)
            if job and job.gate == Gate.DELAYED and job.status in UNCLAIMED:
                return job
            transaction.set_rollback(True, alias)  # Releases the lock.
    except DatabaseError as error:
        # Above READ COMMITTED, PostgreSQL refuses a row that has changed since the snapshot.
        if not dialect().is_contention(error) or dialect().is_broken():
            raise
    return None


def _unless_locked(pk: Any) -> JobQuerySet:
    # By id alone: under REPEATABLE READ, MySQL would lock the gaps of another index.
    return Job.objects.filter(pk=pk).select_for_update(skip_locked=True)


def _merge(claimed: Job, ids: list[int]) -> bool:
    """Merge the other jobs of a burst into a claimed one. Say whether that is to run now."""
    owned = Job.objects.owned_by(claimed).having([JobStatus.RUNNING])
    if not (job := owned.select_for_update().first()):
        return True
    rows = Job.objects.filter(pk__in=ids, status__in=UNCLAIMED, execution=None).order_by("pk")
    free, now = list(rows.select_for_update(skip_locked=True)), clock.now()
    busy = [_order(other) for other in rows.exclude(pk__in=[other.pk for other in free])]
    # The caller that has locked a job may roll back, and its parameters must not run after later
    # ones. A retry leaves the later ones too: an enqueue while it ran causes a run of its own.
    is_retry = job.attempt_number > 1
    if bounds := [*busy, _order(job)] if is_retry else busy:
        free = [other for other in free if _order(other) < min(bounds)]

    merged = _cancel_merged(job, free)
    is_overdue = merged["debounce_until"] and merged["debounce_until"] <= now
    if busy and (min(busy) < _order(job) or not (is_retry or is_overdue)):
        merged["not_before"] = max(merged["not_before"], now + LOCKED_PAUSE)
    # Other options may name other limits, which the job has yet to pass.
    runs_now = merged["not_before"] <= now and all(merged[n] == getattr(job, n) for n in OPTIONS)
    if not runs_now:
        no_lease = dict.fromkeys(["worker_id", "lease_expires_at", "execution_time"])
        transitions.move(job, transitions.unclaimed_status(job.attempt_number), **no_lease)
        admission.start_over(job)
    _store(job, merged)
    vars(claimed).update(merged)
    return runs_now


def _cancel_merged(job: Job, others: Sequence[Job]) -> dict[str, Any]:
    """Cancel the locked jobs that `job` will run for, and return the columns that it needs."""
    unstarted = [other for other in others if other.attempt_number == 1]
    merged, last = _merged_columns(job, unstarted), max(map(_order, [job, *unstarted]))
    for other in others:
        if other.attempt_number == 1:
            reason = JobCancelled(f"It was merged into job {job.root_job_id}, which runs for it.")
            end_attempt(other, JobStatus.CANCELLED, reason, None, on_finish=None)
        elif _order(other) < last:
            reason = JobCancelled(f"Job {job.root_job_id} runs with later parameters instead.")
            end_attempt(other, JobStatus.CANCELLED, reason, None)
    return merged


def _merged_columns(job: Job, others: Collection[Job]) -> dict[str, Any]:
    """Return the columns with which a job stands for others too."""
    members = sorted([job, *others], key=_order)
    last = members[-1]
    until = min((each.debounce_until for each in members if each.debounce_until), default=None)
    return {
        **{name: getattr(last, name) for name in _FROM_THE_LAST},
        "on_finish": hooks.combined(*(each.on_finish for each in members)),
        "debounce_until": until,
        "not_before": min(filter(None, [last.not_before, until])),
    }


def _store(job: Job, columns: dict[str, Any]) -> None:
    Compiled(Job, pk=job.pk).update(_moved, **columns)
    labels_before = job.labels
    vars(job).update(columns)
    if job.labels != labels_before:
        replace_labels(job, labels_before)


def _moved(pk: Any, **columns: Any) -> Update:
    return Job.objects.filter(pk=pk), {**columns, "placed_by": clock.TransactionId()}


def _unclaimed(jobs: Iterable[Job]) -> JobQuerySet:
    keys = {job.debounce_key for job in jobs}
    return Job.objects.filter(debounce_key__in=keys, status__indexed_in=UNCLAIMED)


def _by_burst(jobs: Iterable[Job]) -> dict[Burst, list[Job]]:
    bursts = defaultdict(list)
    for job in jobs:
        bursts[_burst(job)].append(job)
    return bursts


def _burst(job: Job) -> Burst:
    # A launcher may follow the job that it gets, so it must not hold another user's parameters.
    return job.type, job.tenant, job.labels.get(USER), job.debounce_key


def _order(job: Job) -> tuple[Any, ...]:
    """Sort by the last enqueue. At the same time, a stored job is before an unsaved one."""
    return job.debounced_at, job.pk is None, job.pk or 0
