"""Chooses the jobs that each rate lets through, for many rate keys in a few statements.

A job counts against its rate from its admission until one period after it really started. So
jobs that are admitted and then wait, for a worker or in a worker, never make a burst.

Everything here happens under the lock of the key's `RateWindow`, which is the last lock to take.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import CLAIMABLE, LEASED, UNCLAIMED, Gate
from batchmeta.models import Job, Queue, RateWindow, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.limits import turns
from batchmeta.queue.limits.lists import lists_at

KEYS_PER_PASS = 500
MOST_ADMITTED = 1000
"""How many of a key's jobs may be admitted and not yet started."""
CHECK_SECONDS = 30
"""How often to look for admitted jobs whose start nobody has reported."""
# A job's first line runs a moment after its start is noted, so the start counts a little longer.
MARGIN, MAX_MARGIN_SECONDS = 0.03, 0.1
PAIRS_PER_PERIOD = 50
"""Starts that are close together are stored as one pair, which keeps a window's row small."""


def waiting_for(key: str) -> JobQuerySet:
    """Return the jobs that wait for a rate."""
    return Job.objects.at_gate(Gate.THROTTLED).filter(rate_key=key)


def due_keys() -> list[str]:
    """Return the keys whose windows are due for a review."""
    due = RateWindow.objects.filter(due_at__lte=clock.due_by()).order_by("due_at")
    return list(due.values_list("key", flat=True)[:KEYS_PER_PASS])


def review_all(*, forget_starts: bool = False) -> None:
    """Make every window due for a review."""
    RateWindow.objects.update(due_at=clock.due_by(), **({"started": []} if forget_starts else {}))


class Windows:
    """Some rate keys' windows, locked until the transaction ends. Call `save` at the end."""

    def __init__(self, keys: Collection[str]) -> None:
        self._windows = _lock(keys)
        self._now = clock.aware(clock.now()).timestamp()
        paused = Queue.objects.filter(paused_at__isnull=False)
        self._paused = list(paused.values_list("name", flat=True))
        self._waited_for: set[str] = set()
        self._first_was_locked: set[str] = set()

    def note_start(self, job: Job, seconds_ago: float) -> None:
        """Count the start of a job, if it is still listed as admitted."""
        window = self._windows[job.rate_key or ""]
        if period := window.admitted.pop(str(job.pk), None):
            _count(window, self._now - seconds_ago, period)

    def note_admission(self, job: Job) -> None:
        """List a job as admitted."""
        self._windows[job.rate_key or ""].admitted[str(job.pk)] = job.rate_period

    def review_admitted(self) -> list[Job]:
        """Settle the admitted jobs that ended or went unreported.

        Lock and return those on a paused queue, which must not keep other queues from the rate.
        """
        window_of = {int(pk): window for window in self._windows.values() for pk in window.admitted}
        columns = ("status", "gate", "queue", "execution_id", "execution_time", "completion_time")
        rows: Any = Job.objects.filter(pk__in=window_of).values_list("pk", *columns, named=True)
        jobs, paused = {job.pk: job for job in rows}, defaultdict(list)
        for pk, window in window_of.items():
            job = jobs.get(pk)
            is_unstarted = job and job.status in UNCLAIMED and not job.execution_id
            if job and is_unstarted and job.gate in CLAIMABLE:
                if job.queue in self._paused:
                    paused[job.gate].append(pk)
            elif not job or job.status not in LEASED:
                period = window.admitted.pop(str(pk))
                if not job or job.execution_time:
                    ended = job and job.completion_time
                    _count(window, clock.aware(ended).timestamp() if ended else self._now, period)
        withdrawn: list[Job] = []
        for gate, ids in paused.items():
            withdrawn += Job.objects.lock_at_gate(gate, ids, skip_locked=True).values()
        for each in withdrawn:
            del window_of[each.pk].admitted[str(each.pk)]
        return withdrawn

    def next_admitted(self) -> list[Job]:
        """Lock and return the waiting jobs for which their rates have room."""
        firsts = turns.firsts(Gate.THROTTLED, self._windows, passing=self._paused)
        ids = [first.pk for first in firsts.values()]
        locked = Job.objects.lock_at_gate(Gate.THROTTLED, ids, skip_locked=True)
        admitted = []
        for key, first in firsts.items():
            taken = self._take(self._windows[key], locked.get(first.pk), first.has_more)
            if first.has_more or not taken:
                self._waited_for.add(key)
            if first.pk not in locked:
                self._first_was_locked.add(key)
            admitted += taken
        return admitted

    def save(self) -> None:
        """Store the windows, each with the time of its next review. Delete empty ones."""
        kept = []
        for key, window in self._windows.items():
            window.started = [pair for pair in window.started if pair[0] > self._now]
            if due := self._next_look(window):
                window.due_at = clock.storable(datetime.fromtimestamp(due, UTC))
            elif self._paused and lists_at(Gate.THROTTLED).first(key):
                window.due_at = None  # Resuming a queue makes every window due.
            else:
                continue
            kept.append(window)
        RateWindow.objects.filter(key__in=self._windows.keys() - {w.key for w in kept}).delete()
        names_target = dialect().connection.features.supports_update_conflicts_with_target
        RateWindow.objects.bulk_create(
            kept,
            update_conflicts=True,
            unique_fields=["key"] if names_target else None,
            update_fields=["admitted", "started", "last_turns", "due_at"],
        )

    def _next_look(self, window: RateWindow) -> float | None:
        """A rate that is only full costs nothing until it has room, however many there are."""
        ends = [until for until, _ in window.started]
        is_unsettled = window.admitted or window.key in self._first_was_locked
        check = [self._now + CHECK_SECONDS] if is_unsettled else []
        if window.key in self._waited_for:
            return min(ends + check, default=self._now + CHECK_SECONDS)
        return max(check or ends, default=None)

    def _take(self, window: RateWindow, first: Job | None, has_more: bool) -> list[Job]:
        def lock_next(wanted: int) -> list[Job]:
            waiting = lists_at(Gate.THROTTLED).without(queue__in=self._paused)
            return turns.lock_next(waiting, window.key, wanted, last)

        last = dict(window.last_turns)
        # If another transaction has locked the first job, use the next one's rate.
        if not (candidates := [first] if first else lock_next(1)):
            return []
        used = window.used(self._now)
        free = min((candidates[0].rate_limit or 0) - used, MOST_ADMITTED - len(window.admitted))
        if free > 0 and has_more:
            candidates = lock_next(free)
        taken: list[Job] = []
        for job in candidates[: max(free, 0)]:
            if used + len(taken) >= (job.rate_limit or 0):
                break
            self.note_admission(job)
            taken.append(job)
        window.last_turns = list(turns.after(last, taken).items())
        return taken


def _lock(keys: Iterable[str]) -> dict[str, RateWindow]:
    windows: dict[str, RateWindow] = {}
    missing = sorted(keys)
    while missing:
        rows = RateWindow.objects.filter(key__in=missing).order_by("key").select_for_update()
        windows |= {window.key: window for window in rows}
        missing = [key for key in missing if key not in windows]
        new = [RateWindow(key=key) for key in missing]
        RateWindow.objects.bulk_create(new, ignore_conflicts=True)
    return windows


def _count(window: RateWindow, start: float, period: float) -> None:
    until = start + period + min(period * MARGIN, MAX_MARGIN_SECONDS)
    width = period / PAIRS_PER_PERIOD
    for pair in reversed(window.started):
        if pair[0] // width == until // width:
            pair[:] = max(pair[0], until), pair[1] + 1
            return
    window.started.append([until, 1])
