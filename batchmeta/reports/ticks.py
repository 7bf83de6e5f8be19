"""What became of a schedule's ticks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.models import Job, Tick, clock
from batchmeta.models.children import latest_attempt
from batchmeta.models.ticks import TickQuerySet
from batchmeta.reports import statuses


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
    shown_status: str | None
    """That status as `statuses` shows it."""
    pruned: bool
    """Whether the job has been deleted."""
    completion_time: datetime | None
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
    found: list[Any] = list(ticks.with_outcome().annotate(attempt=latest_attempt("pk")))
    shown = statuses.of_jobs(Job.objects.filter(pk__in=[tick.attempt for tick in found]))
    return {
        tick.pk: _state(tick, shown.get(tick.attempt), tick.pk in missed, now) for tick in found
    }


def _state(tick: Tick, shown: str | None, missed: bool, now: datetime) -> TickState:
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
        shown_status=shown or tick.status or None,
        pruned=bool(tick.root_job_id and (tick.pruned_status or not tick.status)),
        completion_time=ended_at,
        took=ended_at - at if ended_at else None,
        expect_within=deadline - at if deadline else None,
        missed=missed,
        late_by=until - deadline if missed and deadline and until and until > deadline else None,
    )
