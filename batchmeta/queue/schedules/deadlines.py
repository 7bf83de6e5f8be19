"""`expect_within`: each tick gets a deadline, which one worker checks and deletes."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from uuid import UUID

from batchmeta import signals
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import JobStatus
from batchmeta.logs import logger
from batchmeta.models import Deadline, Job, Schedule
from batchmeta.models.clock import aware, in_utc, storable


def expect(row: Schedule, tick: datetime, job: Job | None) -> None:
    """Give a tick its deadline. Earlier ticks that no worker saw share one more deadline."""
    if not row.expect_within:
        return
    ticks = {in_utc(row.next_tick) or tick: None, tick: job.root_job_id if job else None}
    Deadline.objects.bulk_create(
        Deadline(
            schedule_key=row.key,
            tick=storable(at),
            root_job_id=root_job_id,
            due_at=storable(at + row.expect_within),
        )
        for at, root_job_id in ticks.items()
    )


def forget(row: Schedule) -> None:
    """Delete the deadlines of a locked schedule's past ticks. The caller saves the row."""
    Deadline.objects.filter(schedule_key=row.key).delete()
    row.missed_tick = None


def check(deadline: Deadline) -> bool:
    """Send `schedule_missed` if a deadline was not met. Say whether this worker checked it."""
    checked, row, job = dialect().transact(partial(_settle, deadline), 0)
    if row:
        tick = in_utc(deadline.tick)
        logger.error("The tick of %s at %s has not completed in time", row, tick)
        signals.schedule_missed.emit(row.type, schedule=row, tick=tick, job=job)
    return checked


def is_met(deadline: Deadline, job: Job | None) -> bool:
    """Whether the tick's latest attempt completed in time. A pruned job counts as in time."""
    if job is None:
        return deadline.root_job_id is not None
    ended = job.completion_time if job.status == JobStatus.COMPLETED else None
    return ended is not None and aware(ended) <= aware(deadline.due_at)


def has_completed(root_job_id: UUID) -> bool:
    """Whether a lineage has completed, or is so old that it was pruned."""
    job = latest_attempts([root_job_id]).get(root_job_id)
    return job is None or job.status == JobStatus.COMPLETED


def latest_attempts(root_job_ids: Iterable[UUID | None]) -> dict[UUID | None, Job]:
    """Return the latest attempt of each of these lineages that is not pruned."""
    attempts = Job.objects.filter(root_job_id__in=[id for id in root_job_ids if id])
    return {job.root_job_id: job for job in attempts.order_by("attempt_number")}


def _settle(deadline: Deadline) -> tuple[bool, Schedule | None, Job | None]:
    """Delete a deadline. Return whether this call did, and the schedule and job if it is missed."""
    schedule = Schedule.objects.filter(key=deadline.schedule_key)
    row = schedule.select_for_update(skip_locked=True).first()
    if not row and schedule.exists():
        return False, None, None
    deleted, _ = Deadline.objects.filter(pk=deadline.pk).delete()
    if not (deleted and row):
        return bool(deleted), None, None
    job = latest_attempts([deadline.root_job_id]).get(deadline.root_job_id)
    if not is_met(deadline, job):
        row.missed_tick = max(deadline.tick, row.missed_tick or deadline.tick)
        schedule.update(missed_tick=row.missed_tick)
        return True, row, job
    if row.missed_tick and row.missed_tick < deadline.tick:
        schedule.update(missed_tick=None)
    return True, None, None
