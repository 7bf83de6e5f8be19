"""What became of a schedule's ticks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.models import Tick, clock
from batchmeta.models.ticks import TickQuerySet


@dataclass(frozen=True)
class TickState:
    """A tick, or a run of dropped ones, with its job's outcome. Times are in UTC."""

    scheduled_for: datetime
    kind: str
    count: int | None
    """How many ticks it stands for. None if they were too many to count."""
    reason: str
    """Why it has no job."""
    job_id: UUID | None
    status: str | None
    """Of the job's latest attempt. None if there is no job, or its end is not known."""
    pruned: bool
    """Whether the job has been deleted."""
    ended_at: datetime | None
    took: timedelta | None
    """From the tick until its job ended."""
    expect_within: timedelta | None
    """As the schedule had it at this tick."""
    missed: bool
    late_by: timedelta | None
    """How long after its deadline the job completed, or has been live."""


def of_schedule(key: str, *, only_missed: bool = False) -> TickQuerySet:
    """Return a schedule's ticks, newest first. Give a slice of them to `states`."""
    ticks = Tick.objects.filter(schedule_key=key).newest_first()
    return ticks.missed(clock.now()) if only_missed else ticks


def states(ticks: Iterable[Tick]) -> list[TickState]:
    """Return the state of each of these ticks, in their order."""
    ids = [tick.pk for tick in ticks]
    found = by_id(ids, clock.aware(clock.now()))
    return [found[pk] for pk in ids if pk in found]


def by_id(ids: Iterable[int], now: datetime) -> dict[int, TickState]:
    """Return the states of these ticks."""
    ticks = Tick.objects.filter(pk__in=list(ids))
    missed = set(ticks.missed(now).values_list("pk", flat=True))
    return {tick.pk: _state(tick, tick.pk in missed, now) for tick in ticks.with_outcome()}


def _state(tick: Tick, missed: bool, now: datetime) -> TickState:
    at = clock.aware(tick.scheduled_for).astimezone(UTC)
    deadline, ended_at = clock.in_utc(tick.deadline), clock.in_utc(tick.ended_at)
    until = now if tick.status in LIVE else ended_at if tick.status == JobStatus.COMPLETED else None
    return TickState(
        scheduled_for=at,
        kind=tick.kind,
        count=tick.count,
        reason=tick.reason,
        job_id=tick.root_job_id,
        status=tick.status or None,
        pruned=bool(tick.root_job_id and (tick.pruned_status or not tick.status)),
        ended_at=ended_at,
        took=ended_at - at if ended_at else None,
        expect_within=deadline - at if deadline else None,
        missed=missed,
        late_by=until - deadline if missed and deadline and until and until > deadline else None,
    )
