"""Writes the record of a locked schedule's ticks, and keeps it short."""

from datetime import UTC, datetime
from itertools import islice, takewhile

from django.db.models import Q

from batchmeta.definitions.statuses import LIVE
from batchmeta.models import Job, Schedule, Tick
from batchmeta.models.clock import aware, storable
from batchmeta.models.schedules import NEVER, REFUSAL_LENGTH
from batchmeta.models.ticks import KEPT, MOST_COUNTED, TickKind
from batchmeta.utils import text

ROWS_PER_DELETE = 500


def add(
    row: Schedule,
    kind: TickKind,
    tick: datetime,
    job: Job | None = None,
    reason: str = "",
    count: int | None = 1,
) -> Tick:
    """Record a tick, with the deadline that the schedule gives it now."""
    expected = None if kind == TickKind.EXTRA or row.abandoned else row.expect_within
    deadline = storable(tick.astimezone(UTC) + expected) if expected else None
    recorded = Tick.objects.create(
        schedule_key=row.key,
        tenant=row.tenant,
        kind=kind,
        scheduled_for=storable(tick),
        count=count,
        root_job_id=job.root_job_id if job else None,
        reason=text.clean(reason, REFUSAL_LENGTH),
        deadline=deadline,
        due_at=deadline or storable(NEVER),
    )
    _trim(row)
    return recorded


def drop(row: Schedule, before: datetime, reason: str) -> None:
    """Record as one row the ticks from `next_tick` that are before a time, if there are any."""
    if (first := aware(row.next_tick)) >= before:
        return
    cron = row.cron()
    later = takewhile(lambda tick: tick < before, cron.ticks(first) if cron else ())
    count = 1 + len(list(islice(later, MOST_COUNTED)))
    add(row, TickKind.DROPPED, first, None, reason, count if count <= MOST_COUNTED else None)


def delete_schedule(row: Schedule) -> None:
    """Delete a schedule and its record."""
    Tick.objects.filter(schedule_key=row.key).delete()
    row.delete()


def _trim(row: Schedule) -> None:
    """Delete the oldest rows, but none that is yet to be checked or that raises the alarm."""
    ticks = Tick.objects.filter(schedule_key=row.key)
    times = ticks.order_by("-scheduled_for").values_list("scheduled_for", flat=True)
    if edge := times[KEPT:].first():
        old = ticks.filter(scheduled_for__lte=edge).checked().with_outcome()
        ended = old.exclude(Q(is_missed=True, status__in=LIVE)).values_list("pk", flat=True)
        Tick.objects.filter(pk__in=list(ended[:ROWS_PER_DELETE])).delete()
