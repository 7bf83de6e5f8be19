"""`expect_within`: one worker checks each tick's deadline, and a missed tick raises an alarm.

A missed tick stays so in the record. Its alarm lasts while its job is live, and after that until
its own job or that of a later tick has completed.
"""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from django.db.models import Exists, OuterRef, Subquery

from batchmeta import signals
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.logs import logger
from batchmeta.models import Job, Schedule, Tick
from batchmeta.models.clock import in_utc, storable
from batchmeta.models.schedules import NEVER
from batchmeta.models.ticks import TickQuerySet


def check(tick: Tick) -> bool:
    """Send `schedule_missed` if a tick's deadline was not met. Say if this worker checked it."""
    checked, row = dialect().transact(partial(_store_verdict, tick), 0)
    if row:
        at = in_utc(tick.scheduled_for)
        job = Job.objects.attempts(tick.root_job_id).last() if tick.root_job_id else None
        logger.error("The tick of %s at %s has not completed in time", row, at)
        signals.schedule_missed.emit(row.type, schedule=row, tick=at, job=job)
    return checked


def withdraw(row: Schedule, now: datetime) -> None:
    """Expect nothing more of a locked schedule's past ticks. The caller saves the row."""
    unchecked = Tick.objects.filter(schedule_key=row.key).unchecked()
    unchecked.unmet(now).update(is_missed=True)
    unchecked.filter(due_at__gt=storable(now)).update(deadline=None)
    unchecked.update(due_at=storable(NEVER))
    row.missed_tick = None


def alarms(keys: Collection[str], now: datetime) -> dict[str, int]:
    """Return the id of the latest tick that raises the alarm, for each schedule that has one."""
    missed = Tick.objects.missed(now, since=OuterRef("missed_tick"))
    latest = newest(keys, missed)
    completed_since = Tick.objects.with_status(JobStatus.COMPLETED).filter(
        schedule_key=OuterRef("schedule_key"),
        scheduled_for__gte=OuterRef("scheduled_for"),
    )
    overtaken = Tick.objects.filter(Exists(completed_since), pk__in=latest.values())
    recovered = set(overtaken.values_list("schedule_key", flat=True))
    standing = {key: pk for key, pk in latest.items() if key not in recovered}
    return standing | newest(recovered, missed.with_status(*LIVE))


def newest(keys: Collection[str], ticks: TickQuerySet) -> dict[str, int]:
    """Return the id of each schedule's newest among `ticks`, which may refer to its columns."""
    own = ticks.filter(schedule_key=OuterRef("key")).newest_first().values("pk")[:1]
    found = Schedule.objects.filter(key__in=keys).values_list("key", Subquery(own))
    return {key: pk for key, pk in found if pk}


def _store_verdict(tick: Tick) -> tuple[bool, Schedule | None]:
    """Store the verdict. Return whether this call did, and the schedule if the tick is missed."""
    schedule = Schedule.objects.filter(key=tick.schedule_key)
    row = schedule.select_for_update(skip_locked=True).first()
    if not row and schedule.exists():
        return False, None
    unchecked = Tick.objects.filter(pk=tick.pk).unchecked()
    if not row:
        return bool(unchecked.delete()[0]), None
    is_missed = unchecked.unmet(tick.due_at).exists()
    if not unchecked.update(is_missed=is_missed, due_at=storable(NEVER)):
        return False, None
    if is_missed:
        row.missed_tick = min(tick.scheduled_for, row.missed_tick or tick.scheduled_for)
        schedule.update(missed_tick=row.missed_tick)
    elif row.missed_tick and not alarms([row.key], tick.due_at):
        schedule.update(missed_tick=None)
    return True, row if is_missed else None
