"""A worker's part in schedules: it enqueues the ticks and checks the deadlines that are due."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

from batchmeta.databases import dialect
from batchmeta.exceptions import BatchError
from batchmeta.models import Job, Schedule, Tick
from batchmeta.models.clock import aware, storable
from batchmeta.queue.poll import Poll
from batchmeta.queue.schedules import code, deadlines, ticks, unserved

BATCH = 50
"""The most ticks and deadlines in one pass, so that claims go on in between."""

Task = Callable[[], object]


class Scheduler:
    """Finds what is due. Each task that it yields is one transaction, which can fail alone."""

    def __init__(self, started_at: datetime | None = None) -> None:
        self._code = code.registered()
        self._started_at = started_at
        self._last_pass: datetime | None = None
        self._still_due: dict[str, tuple[datetime, datetime | None] | None] = {}
        """The rows that the last pass did not move on. For a tick that this worker cannot enqueue,
        its `next_tick` and `unserved_from`."""

    def declare(self, now: datetime) -> None:
        """Make sure that the schedules in this worker's code have rows. Call it in every pass."""
        # After a long silence, other workers may have taken its schedules for removed.
        if not self._last_pass or now - self._last_pass > unserved.WAIT_FOR_OTHERS:
            code.declare(self._code, self._last_pass or now)
        self._started_at, self._last_pass = self._started_at or now, now

    def tasks(self, found: Poll) -> Iterator[Task]:
        """Yield what a poll found due. With nothing due, this asks the database nothing."""
        if found.next_tick and found.next_tick <= found.now:
            yield from self.due_ticks(aware(found.now))
        if found.next_deadline and found.next_deadline <= found.now:
            yield from self.due_deadlines(aware(found.now))

    def due_ticks(self, now: datetime) -> Iterator[Task]:
        """Yield a task for each tick that is due. It returns a true value if it moved on."""
        due = Schedule.objects.filter(next_tick__lte=storable(now)).order_by("next_tick")
        rows = due.values_list("key", "next_tick", "unserved_from")
        before, self._still_due = self._still_due, {}
        # Those that are locked, failing or left to others must not hide the rest.
        for key, tick, unserved_from in rows[: len(before) + BATCH]:
            waits = unserved_from and now <= aware(unserved_from) + unserved.WAIT_FOR_OTHERS
            # A schedule that this worker brought back has ticks after the one that it leaves.
            if waits and before.get(key) == (tick, unserved_from) and key not in self._code:
                self._still_due[key] = tick, unserved_from
            else:
                self._still_due[key] = None
                yield partial(dialect().transact, partial(self._tick, key, now), 0)

    def due_deadlines(self, now: datetime) -> Iterator[Task]:
        """Yield a task for each deadline that has passed."""
        passed = Tick.objects.filter(due_at__lte=storable(now)).order_by("due_at")
        for tick in passed[:BATCH]:
            yield partial(deadlines.check, tick)

    def _tick(self, key: str, now: datetime) -> Job | bool:
        due = Schedule.objects.filter(key=key, next_tick__lte=storable(now))
        if not (row := due.select_for_update(skip_locked=True).first()):
            return False
        started_at = self._started_at or now
        known = {} if unserved.was_away(row, started_at, now) else self._code
        try:
            plan = ticks.plan_for(row, known)
        except BatchError as error:
            before = row.next_tick, row.unserved_from
            row.abandoned &= key not in self._code
            unserved.wait_or_leave_out(row, str(error), started_at, now)
            self._still_due[key] = row.next_tick, row.unserved_from
            return self._still_due[key] != before
        if row.in_code:
            self._code[key].copy_to(row).abandoned = False
        job = ticks.enqueue_due(row, plan, now)
        del self._still_due[key]
        return job or True
