"""The schedules of `schedule=Cron(…)`, and the rows that stand for them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from batchmeta.databases import dialect
from batchmeta.definitions import registry, tenants
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import Definition
from batchmeta.logs import logger
from batchmeta.models import Schedule
from batchmeta.models.clock import aware, storable
from batchmeta.models.schedules import NEVER, digest, tick_after
from batchmeta.queue.schedules import deadlines
from batchmeta.utils import text

PREFIX = "code:"
"""Starts the name of every schedule in code, and of no other."""
NOT_IN_NAMES = re.compile(r"[^\w.:@+-]")
ROWS_PER_INSERT = 500


@dataclass(frozen=True)
class InCode:
    """One `Cron` of one definition."""

    definition: Definition
    cron: Cron
    params: dict[str, Any]
    """As JSON, with secrets masked."""
    earlier: tuple[Cron, ...] = ()
    """The job's schedules before this one that have the same `params`."""

    @property
    def job_key(self) -> str:
        """Stands for the schedule without its times, so old and new code agree after an edit."""
        return _numbered(digest(self.definition.name, self.params), len(self.earlier))

    @property
    def key(self) -> str:
        """Names the schedule's row. An edited schedule gets a new row."""
        times = _times(self.cron)
        twins = sum(_times(other) == times for other in self.earlier)
        return _numbered(digest(digest(self.definition.name, self.params), *times), twins)

    @property
    def name(self) -> str:
        """The job's name after `PREFIX`, with a part of the key if that alone is ambiguous."""
        job = NOT_IN_NAMES.sub("_", self.definition.name)
        alone = job == self.definition.name and len(self.definition.schedules) == 1
        return f"{PREFIX}{job}" if alone else f"{PREFIX}{job}:{self.key[:8]}"

    def columns(self) -> dict[str, Any]:
        """Return what the row copies from the code."""
        return {
            "name": self.name,
            "type": self.definition.name,
            "expression": self.cron.expression,
            "zone": str(self.cron.tzinfo),
            "params": self.params,
            "expect_within": self.cron.expect_within,
        }

    def new_row(self, now: datetime, replaced: Iterable[Schedule] | None = None) -> Schedule:
        """Return an unsaved row that starts with the next tick, unless it replaces a paused one."""
        if replaced is None:
            stored = Schedule.objects.filter(in_code=True, type=self.definition.name)
            replaced = _replaced(stored, _of(self.definition))
        paused_at = self._inherited_pause(replaced)
        next_tick = storable(NEVER) if paused_at else tick_after(self.cron, now)
        return Schedule(self.key, next_tick=next_tick, paused_at=paused_at, **self.columns())

    def copy_to(self, row: Schedule) -> Schedule:
        """Make a row say what this code says, without saving it."""
        for name, value in self.columns().items():
            setattr(row, name, value)
        return row

    def _inherited_pause(self, replaced: Iterable[Schedule]) -> datetime | None:
        """Return the pause of the job's most similar replaced row. A paused one wins a tie."""

        def likeness(old: Schedule) -> tuple[bool, bool, bool]:
            same_times = (old.expression, old.zone) == _times(self.cron)
            return old.params == self.params, same_times, bool(old.paused_at)

        own = [old for old in replaced if old.type == self.definition.name and not old.abandoned]
        return max(own, key=likeness).paused_at if own else None


def _times(cron: Cron) -> tuple[str, str]:
    return cron.expression, str(cron.tzinfo)


def _numbered(key: str, number: int) -> str:
    """Tell apart schedules that look alike by their order, since no key may depend on a secret."""
    return digest(key, number) if number else key


Code = Mapping[str, InCode]


def registered() -> Code:
    """Return the schedules of every registered definition, by key. They are no tenant's."""
    found: dict[str, InCode] = {}
    for definition in [] if tenants.confined_to() else list(registry.definitions.values()):
        found |= _of(definition)
    return found


def _of(definition: Definition) -> Code:
    own: list[InCode] = []
    for cron in definition.schedules:
        try:
            payload = definition.request(cron.params).arguments.payload
        except Exception as error:
            reason = text.summarise(error)
            logger.error("A schedule of %s cannot run: %s", definition.name, reason)
            continue
        params = {name: payload[name] for name in cron.params}
        earlier = tuple(other.cron for other in own if other.params == params)
        own.append(InCode(definition, cron, params, earlier))
    return {schedule.key: schedule for schedule in own}


def named(name: object) -> InCode | None:
    """Return the schedule in code that has this name, if there is one."""
    if not (isinstance(name, str) and name.startswith(PREFIX)):
        return None
    return next((schedule for schedule in registered().values() if schedule.name == name), None)


def declare(code: Code, now: datetime) -> None:
    """Give each schedule its row. A worker does this when it starts."""
    if not code:
        return
    rows = {row.key: row for row in Schedule.objects.filter(in_code=True)}
    replaced = _replaced(rows.values(), code)
    new = []
    for key, schedule in code.items():
        if not (row := rows.get(key)):
            new.append(_taking_over(schedule, replaced, now))
        elif row.abandoned or any(getattr(row, n) != v for n, v in schedule.columns().items()):
            dialect().transact(partial(_refresh, schedule, now))
    if new:
        # In the order of the keys, so that workers which start together do not deadlock.
        new.sort(key=lambda row: row.key)
        insert = partial(Schedule.objects.bulk_create, new, ROWS_PER_INSERT, ignore_conflicts=True)
        dialect().transact(insert)
    # A paused row has no tick at which to be abandoned, and must not pass its pause on twice.
    jobs = {schedule.definition.name for schedule in code.values()}
    if keys := [old.key for old in replaced if old.paused_at and old.type in jobs]:
        paused = Schedule.objects.filter(key__in=keys, abandoned=False)
        dialect().transact(partial(paused.update, abandoned=True))


def lock(schedule: InCode, now: datetime) -> Schedule:
    """Lock and return a schedule's row, which is made if no worker has made it yet."""
    if not Schedule.objects.filter(key=schedule.key).exists():
        Schedule.objects.bulk_create([schedule.new_row(now)], ignore_conflicts=True)
    return schedule.copy_to(Schedule.objects.select_for_update().get(key=schedule.key))


def _replaced(rows: Iterable[Schedule], code: Code) -> list[Schedule]:
    return [row for row in rows if row.key not in code and not row.unserved_from]


def _refresh(schedule: InCode, now: datetime) -> None:
    row = lock(schedule, now)
    row.abandoned = False
    if not row.expect_within:
        deadlines.withdraw(row, now)
    row.save()


def _taking_over(schedule: InCode, replaced: list[Schedule], now: datetime) -> Schedule:
    """Return a new row. A tick that both versions have is kept, if it fell between them."""
    row = schedule.new_row(now, replaced)
    if row.paused_at:
        return row
    pending = (aware(old.next_tick) for old in replaced if old.type == row.type)
    if shared := [tick for tick in pending if tick <= now and schedule.cron.ticks_at(tick)]:
        row.next_tick = storable(min(shared))
    return row
