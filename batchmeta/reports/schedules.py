"""The state of schedules: those in this process's code, and all that were made at run time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Q, Value
from django.db.models.functions import Concat, Lower

from batchmeta import conf
from batchmeta.definitions import middleware, relays
from batchmeta.exceptions import InvalidParameters, NotFound
from batchmeta.models import Job, Schedule, Tick, clock
from batchmeta.models.ticks import TickQuerySet
from batchmeta.queue.schedules import code, deadlines, ticks
from batchmeta.reports.ticks import TickState, by_id
from batchmeta.utils import text
from batchmeta.utils.batches import batched

OVERDUE_AFTER = timedelta(seconds=10)
ROWS_PER_QUERY = 500
KEYS_SHOWN = 5


@dataclass(frozen=True)
class ScheduleState:
    """A schedule, with its last job and whatever is wrong with it. Secrets are masked."""

    key: str
    name: str
    type: str
    in_code: bool
    expression: str
    zone: str
    params: dict[str, Any]
    labels: dict[str, str]
    expect_within: timedelta | None
    paused: bool
    next_tick: datetime | None
    """None while it is paused."""
    overdue: bool
    """Whether `next_tick` has passed, and no worker has enqueued it."""
    last_tick: datetime | None
    last_job_id: UUID | None
    last_status: str | None
    """Of the last job's latest attempt. None if there is no such job."""
    last_tick_detail: TickState | None
    refusal: str
    """Why the last tick has no job."""
    missed_tick: datetime | None
    """The tick that raises the alarm, as it did not complete within `expect_within`."""
    missed_tick_detail: TickState | None
    """That tick's record. It has none while no worker has got to it."""
    problem: str
    """Why it cannot run: its job is gone, or its parameters no longer fit."""

    @property
    def position(self) -> str:
        """The `after` that makes `Schedules` start with the next schedule."""
        return f"{self.name} {self.key}"

    @property
    def needs_attention(self) -> bool:
        """Whether it is missed, overdue or unable to run, and not paused."""
        return not self.paused and bool(self.missed_tick or self.overdue or self.problem)


class Schedules:
    """The schedules whose name or job contains `term`: those in code first, then by name.

    It can be counted and sliced, and reads only the rows that a slice asks for.
    """

    def __init__(self, term: str = "", *, after: str = "") -> None:
        conf.require_queue()
        after, _, after_key = after.partition(" ")
        self._term, self._after = term, after
        self._stored = Schedule.objects.filter(in_code=False).order_by("name", "key")
        if text.UNSTORABLE.search(term):
            self._stored = self._stored.none()
        elif term:
            # On MySQL these columns keep their case, even under `icontains`.
            lowered = self._stored.alias(words=Lower(Concat("name", Value(" "), "type")))
            self._stored = lowered.filter(words__icontains=term.lower())
        if after and not after.startswith(code.PREFIX):
            # Tenants may use the same name.
            tied = Q(name=after, key__gt=after_key) if after_key else Q(pk=None)
            self._stored = self._stored.filter(Q(name__gt=after) | tied)

    def __len__(self) -> int:
        return len(self._in_code) + self._stored.count()

    def __getitem__(self, part: slice) -> list[ScheduleState]:
        skipped = len(self._in_code)
        start = max((part.start or 0) - skipped, 0)
        stop = None if part.stop is None else max(part.stop - skipped, 0)
        return self._states([*self._in_code[part], *self._stored[start:stop]])

    def count_in_code(self) -> int:
        """Return how many of them the code defines."""
        return len(self._in_code)

    @cached_property
    def needing_attention(self) -> list[ScheduleState]:
        """Those that are missed, overdue or unable to run."""
        # Only this process's code can tell whether a schedule's parameters still fit.
        active = self._stored.filter(paused_at=None).iterator(ROWS_PER_QUERY)
        suspects = (
            row
            for row in active
            if clock.aware(row.next_tick) <= self._now
            or self._may_alarm(row)
            or ticks.problem_of(row, {})
        )
        return [s for s in self._states([*self._in_code, *suspects]) if s.needs_attention]

    @cached_property
    def missed(self) -> list[ScheduleState]:
        """Those that raise the alarm of a missed tick. It reads no sound schedule."""
        suspects = self._stored.filter(
            Q(next_tick__lte=clock.storable(self._now))
            | Q(missed_tick__isnull=False)
            | Q(key__in=self._passed_deadlines().values("schedule_key")),
            expect_within__isnull=False,
        )
        return [s for s in self._states([*self._in_code, *suspects]) if s.missed_tick]

    def summary(self, limit: int) -> list[ScheduleState]:
        """Return the first `limit`, starting with those that need attention."""
        states = {state.key: state for state in (*self.needing_attention, *self[:limit])}
        return list(states.values())[:limit]

    def problems(self, limit: int) -> Iterator[str]:
        """Yield a sentence for each of the first `limit` that should fail a health check."""
        # A live Celery worker is no proof that ticks are enqueued: that also takes its beat.
        needs_beat = bool(relays.installed)
        failing = [s for s in self.needing_attention if s.problem or s.missed_tick or needs_beat]
        yield from map(_problem, failing[:limit])
        if more := len(failing[limit:]):
            yield f"{more:,} more schedule(s) are missed or cannot run."

    def state(self, row: Schedule) -> ScheduleState:
        """Return the state of one row."""
        return self._states([row])[0]

    @cached_property
    def _now(self) -> datetime:
        return clock.aware(clock.now())

    @cached_property
    def _code(self) -> code.Code:
        return code.registered()

    @cached_property
    def _in_code(self) -> list[Schedule]:
        if not self._code or (self._after and not self._after.startswith(code.PREFIX)):
            return []
        rows = {row.key: row for row in Schedule.objects.filter(in_code=True)}
        found = (_row_of(each, rows.get(key), self._now) for key, each in self._code.items())
        term = self._term.casefold()
        matching = (row for row in found if term in f"{row.name} {row.type}".casefold())
        return sorted((row for row in matching if row.name > self._after), key=lambda r: r.name)

    def _states(self, rows: Sequence[Schedule]) -> list[ScheduleState]:
        states = []
        its_last = Tick.objects.filter(scheduled_for=OuterRef("last_tick"))
        for batch in batched(rows, ROWS_PER_QUERY):
            last = deadlines.newest([row.key for row in batch], its_last)
            alarms = deadlines.alarms([row.key for row in batch if self._may_alarm(row)], self._now)
            found = by_id([*last.values(), *alarms.values()], self._now)
            states += [
                self._state(row, found.get(last.get(row.key, 0)), found.get(alarms.get(row.key, 0)))
                for row in batch
            ]
        return states

    def _may_alarm(self, row: Schedule) -> bool:
        return bool(row.expect_within and (row.missed_tick or row.key in self._unchecked))

    @cached_property
    def _unchecked(self) -> set[str]:
        """The keys of the schedules with a deadline that has passed, and is not checked yet."""
        return set(self._passed_deadlines().values_list("schedule_key", flat=True))

    def _passed_deadlines(self) -> TickQuerySet:
        return Tick.objects.filter(due_at__lte=clock.storable(self._now))

    def _state(
        self, row: Schedule, last: TickState | None, missed: TickState | None
    ) -> ScheduleState:
        late = self._now - clock.aware(row.next_tick)
        missed_tick = clock.storable(missed.scheduled_for) if missed else None
        if row.expect_within and late > row.expect_within:
            missed_tick, missed = row.next_tick, None
        return ScheduleState(
            key=row.key,
            name=row.name,
            type=row.type,
            in_code=row.in_code,
            expression=row.expression,
            zone=row.zone,
            params=row.params,
            labels=row.labels,
            expect_within=row.expect_within,
            paused=row.paused_at is not None,
            next_tick=None if row.paused_at else row.next_tick,
            overdue=late > OVERDUE_AFTER,
            last_tick=row.last_tick,
            last_job_id=row.last_job_id,
            last_status=last.status if last else None,
            last_tick_detail=last,
            refusal="" if row.last_job_id else row.refusal,
            missed_tick=missed_tick,
            missed_tick_detail=missed,
            problem="" if row.in_code else ticks.problem_of(row, {}),
        )


def find(name: str) -> Schedule:
    """Return a schedule's row, or raise `NotFound`. One in code may not be saved yet.

    A tenant finds only its own. Any other caller finds the one with no tenant, or else the only one
    of that name. The schedule's key may stand for its name.
    """
    conf.require_queue()
    if in_code := code.named(name):
        return _row_of(
            in_code, Schedule.objects.filter(key=in_code.key).first(), clock.aware(clock.now())
        )
    tenant, shown = middleware.current_tenant(), text.clean(str(name), 200)
    stored = Schedule.objects.filter(Q(tenant=tenant) if tenant else Q(), in_code=False)
    matching = stored.filter(Q(key=shown) | Q(name=shown)) if shown == name else stored.none()
    tenants = dict(matching.order_by("tenant").values_list("key", "tenant"))
    keys = [name] if name in tenants else [k for k in tenants if not tenants[k]] or list(tenants)
    if len(keys) > 1:
        choices = ", ".join(f"{key} for {tenants[key]}" for key in keys[:KEYS_SHOWN])
        problem = f"{len(keys):,} tenants have a schedule of this name. Give its key, as {choices}"
        raise InvalidParameters({"name": problem})
    if row := stored.filter(key__in=keys).first():
        return row
    raise no_such_schedule(name)


def no_such_schedule(name: str) -> NotFound:
    """Return the error for a schedule that is not there."""
    return NotFound(f"There is no schedule named {text.clean(str(name), 200)!r}.")


def find_by_key(key: str) -> Schedule:
    """Do `find` for a schedule's key."""
    if in_code := code.registered().get(key):
        return find(in_code.name)
    if key.isalnum() and (row := Schedule.objects.filter(key=key, in_code=False).first()):
        return row
    raise NotFound("There is no such schedule.")


def of_job(job: Job) -> Schedule | None:
    """Return the schedule that enqueued a job, if it is still there and the caller may see it."""
    if not (key := ticks.plan_key_of(job)):
        return None
    if row := Schedule.objects.filter(key=key, in_code=False).first():
        return row
    in_code = (each for each in code.registered().values() if each.job_key == key)
    return next((find(each.name) for each in in_code), None)


def state_of(name: str) -> ScheduleState:
    """Return the state of one schedule, or raise `NotFound`."""
    return Schedules().state(find(name))


def _problem(state: ScheduleState) -> str:
    if state.problem:
        return f"The schedule {state.name} cannot run. {state.problem}"
    if not state.missed_tick:
        return f"The schedule {state.name} is overdue. Is `celery beat` running?"
    tick = clock.spelled_in(state.missed_tick, state.zone)
    return f"The schedule {state.name} has not completed its tick of {tick} in time."


def _row_of(schedule: code.InCode, row: Schedule | None, now: datetime) -> Schedule:
    return schedule.copy_to(row) if row else schedule.new_row(now)
