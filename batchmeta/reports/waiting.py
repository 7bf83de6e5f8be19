"""Why a job is not running."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from django.db.models import Q, Subquery

from batchmeta.definitions.statuses import UNCLAIMED, Gate, JobStatus
from batchmeta.models import Job, Queue, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.reports.overview import live_workers

MOST_COUNTED = 10_000

Cause = Literal[
    "partitions",
    "max_parallel",
    "not_due",
    "paused",
    "key_held",
    "no_worker",
    "unknown_name",
    "in_line",
]


@dataclass(frozen=True)
class Reason:
    """One thing that keeps a job from starting."""

    cause: Cause
    holder: Job | None = None
    """The job that has the concurrency key."""
    ahead: int = 0
    """The jobs before it in line for the key or for a worker, up to MOST_COUNTED."""

    @property
    def capped(self) -> bool:
        """Whether more jobs may be ahead than were counted."""
        return self.ahead == MOST_COUNTED


def reasons(job: Job) -> list[Reason]:
    """Return everything that holds a job up. A running or ended job has no reasons."""
    if job.status == JobStatus.WAITING:
        return [Reason("partitions")]
    if job.status not in UNCLAIMED:
        return []
    ready = Job.objects.at_gate(Gate.OPEN).filter(queue=job.queue)
    return list(_obstacles(job)) or [Reason("in_line", ahead=_count_ahead(job, ready))]


def held_up(job: Job) -> Job | None:
    """Return the job or partition that a started execution waits for, if nothing is running."""
    if job.status != JobStatus.WAITING:
        return job if job.status in UNCLAIMED else None
    live = Job.objects.live().filter(parent=job.pk)
    return None if live.leased().exists() else live.exclude(gate=Gate.HELD).order_by("pk").first()


def _obstacles(job: Job) -> Iterator[Reason]:
    # Only a worker opens gates, so the gate does not tell whether the job is due.
    early = job.not_before is not None and job.not_before > clock.now()
    if early:
        yield Reason("not_due")
    if job.gate == Gate.HELD:
        yield Reason("max_parallel")
    if Queue.objects.filter(name=job.queue, paused_at__isnull=False).exists():
        yield Reason("paused")
    if job.concurrency_key and job.gate != Gate.OPEN and not early:
        line = Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key=job.concurrency_key)
        for holder in Job.objects.holding(job.concurrency_key):
            yield Reason("key_held", holder, _count_ahead(job, line))
    workers = [worker for worker in live_workers() if worker.serves(job.queue)]
    if not workers:
        yield Reason("no_worker")
    elif not any(job.type in worker.types for worker in workers):
        yield Reason("unknown_name")


def _count_ahead(job: Job, line: JobQuerySet) -> int:
    # The stored value: SQLite compares times as text, and writes fewer digits than Python.
    queued_at = Subquery(Job.objects.filter(pk=job.pk).values("queued_at")[:1])
    earlier = Q(queued_at__lt=queued_at) | Q(queued_at=queued_at, pk__lt=job.pk)
    ahead = line.filter(Q(priority__gt=job.priority) | Q(earlier, priority=job.priority))
    return ahead.in_claim_order().values("pk")[:MOST_COUNTED].count()
