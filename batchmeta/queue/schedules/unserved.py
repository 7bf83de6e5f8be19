"""Due ticks that this worker cannot enqueue: it lacks the schedule or the job, or has another form.

During a deploy another worker can, so the tick is first only marked, with `unserved_from`. If it is
still there `WAIT_FOR_OTHERS` later, it is left out. The mark also tells "no worker was running",
after which a tick is made up for, from "the schedule was out of the code", after which it is not.
"""

from datetime import datetime, timedelta

from batchmeta.definitions import registry
from batchmeta.models import Schedule
from batchmeta.models.clock import aware, storable
from batchmeta.queue.schedules import record, ticks

WAIT_FOR_START = timedelta(minutes=5)
"""How long a worker that can enqueue the tick has to start, where one may be on its way."""
WAIT_FOR_OTHERS = timedelta(seconds=30)
"""How long after that the workers which were running by then have to enqueue it."""


def marked(row: Schedule) -> datetime | None:
    """Return the mark on a row's due tick, if it has one."""
    # A stored mark may be of an earlier tick, as release 0.1 did not clear it.
    if row.unserved_from and row.unserved_from > row.next_tick:
        return aware(row.unserved_from)
    return None


def was_away(row: Schedule, started_at: datetime, now: datetime) -> bool:
    """Whether a schedule was out of the code at its due tick, and this worker brought it back."""
    mark, cron = marked(row), row.cron()
    if not (row.in_code and mark and cron and mark < started_at):
        return False
    return cron.latest_tick(aware(row.next_tick), now) < started_at


def wait_or_leave_out(row: Schedule, reason: str, started_at: datetime, now: datetime) -> None:
    """Mark a locked row's due tick, or leave it out if the other workers have had their time."""
    if not (mark := marked(row)):
        row.unserved_from = storable(_mark(row, started_at, now))
        row.save()
    elif now > mark + WAIT_FOR_OTHERS:
        _leave_out(row, reason, now)


def _mark(row: Schedule, started_at: datetime, now: datetime) -> datetime:
    if not row.in_code:
        return now + WAIT_FOR_START
    if row.type in registry.definitions and started_at <= aware(row.next_tick):
        # This worker ran at the tick, with a version of the job that lacks the schedule.
        return now + timedelta(microseconds=1)  # A mark must be later than its tick.
    cron = row.cron()
    return min(now + WAIT_FOR_START, cron.next_tick(now)) if cron else now + WAIT_FOR_START


def _leave_out(row: Schedule, reason: str, now: datetime) -> None:
    if row.in_code and (row.abandoned or not row.cron()):
        # The second tick in a row that no worker has: the schedule has left the code for good.
        record.delete_schedule(row)
    else:
        row.abandoned = row.in_code
        ticks.leave_out(row, now, reason)
