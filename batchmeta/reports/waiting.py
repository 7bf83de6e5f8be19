"""Why a job is not running."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.db.models import Exists, OuterRef, Q, Subquery

from batchmeta.definitions import tenants
from batchmeta.definitions.statuses import HOLDING, RUNNING, UNCLAIMED, Gate, JobStatus
from batchmeta.models import FanOut, Job, JobExecution, Message, Queue, Wait, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import messages
from batchmeta.queue.fanout import children
from batchmeta.queue.limits import keys, rates
from batchmeta.reports import capped, waits
from batchmeta.reports.capped import Capped
from batchmeta.reports.limits import rate_free_at
from batchmeta.reports.overview import serving_workers
from batchmeta.repository import rows
from batchmeta.repository.records import Execution

MOST_COUNTED = 10_000
MESSAGES_SHOWN = 20

Cause = Literal[
    "partitions",
    "children",
    "sleep",
    "message",
    "max_parallel",
    "not_due",
    "paused",
    "key_held",
    "rate",
    "fair_turn",
    "no_worker",
    "unknown_name",
    "in_line",
]


@dataclass(frozen=True)
class Reason:
    """One thing that keeps a job from starting."""

    cause: Cause
    holder: Job | None = None
    """A job that has the concurrency key, unless only other tenants' jobs have it."""
    ahead: int = 0
    """The jobs before it in line for the key or for a worker, up to MOST_COUNTED."""
    other_holders: int = 0
    free_at: datetime | None = None
    """When its rate next has room."""
    wait: Wait | None = None

    @property
    def capped(self) -> bool:
        """Whether more jobs may be ahead than were counted."""
        return self.ahead == MOST_COUNTED


def reasons(job: Job) -> list[Reason]:
    """Return everything that holds a job up. A running or ended job has no reasons."""
    if wait := wait_of(job):
        reason = Reason("message" if wait.name else "sleep", wait=wait)
        return [reason, *_unserved(job)] if waits.is_over(wait) else [reason]
    if job.status == JobStatus.WAITING:
        of_partitions = FanOut.objects.active().filter(waiter=job.pk, of_partitions=True).exists()
        return [Reason("partitions" if of_partitions else "children")]
    if job.status not in UNCLAIMED:
        return []
    ready = Job.objects.at_gate(Gate.FAIR if job.fair_key else Gate.OPEN).filter(queue=job.queue)
    ready = ready.in_turn_order() if job.fair_key else ready.in_claim_order()
    cause: Cause = "fair_turn" if job.fair_key else "in_line"
    return list(_obstacles(job)) or [Reason(cause, ahead=_count_ahead(job, ready))]


def wait_of(job: Job) -> Wait | None:
    """Return the sleep or the wait for a message that an attempt is in."""
    is_waiting = job.status == JobStatus.WAITING
    return Wait.objects.filter(waiter=job.pk).first() if is_waiting else None


def waits_of(jobs: Iterable[Job]) -> dict[int | None, Wait]:
    """Do `wait_of` for many attempts, and return the waits by the attempt's id."""
    ids = [job.pk for job in jobs if job.status == JobStatus.WAITING]
    return {wait.waiter_id: wait for wait in Wait.objects.filter(waiter__in=ids)}


def count_in_waits() -> int:
    """Count the jobs that sleep or wait for a message."""
    return Wait.objects.active().count()


def busy_executions(limit: int) -> list[Execution]:
    """Return the newest running executions, without those that sleep or wait for a message."""
    is_waiting = Exists(Wait.objects.filter(waiter__execution=OuterRef("pk")))
    busy = JobExecution.objects.filter(~is_waiting, status__in=RUNNING)
    return rows.executions(busy.order_by("-pk")[:limit])


def open_wait(job: Job) -> Wait | None:
    """Return the wait of an attempt that a message would end now."""
    wait = wait_of(job)
    return wait if wait and wait.name and not waits.is_over(wait) else None


def messages_to(job: Job) -> Capped[Message]:
    """Return the latest messages to a job."""
    sent = Message.objects.filter(root_job_id=messages.address_of(job)).for_display()
    return capped.first(sent.order_by("-pk"), MESSAGES_SHOWN)


def find_wait(job: Job, wait_id: int | None) -> Wait | None:
    """Return one of a job's waits, whether or not it has ended."""
    return Wait.objects.filter(root_job_id=messages.address_of(job), pk=wait_id or 0).first()


def held_up(job: Job) -> Job | None:
    """Return the job that a started execution waits for, if nothing is running."""
    if job.status != JobStatus.WAITING:
        return job if job.status in UNCLAIMED else None
    if wait_of(job):
        return job
    live = [jobs.live() for jobs in children.awaited_by(job.pk)]
    if any(jobs.leased().exists() for jobs in live):
        return None
    firsts = (jobs.exclude(gate=Gate.HELD).order_by("pk").first() for jobs in live)
    return next(filter(None, firsts), None)


def _obstacles(job: Job) -> Iterator[Reason]:
    # Only a worker opens gates, so the gate does not tell whether the job is due.
    early = job.not_before is not None and job.not_before > clock.now()
    if early:
        yield Reason("not_due")
    if job.gate == Gate.HELD:
        yield Reason("max_parallel")
    if is_paused := Queue.objects.filter(name=job.queue, paused_at__isnull=False).exists():
        yield Reason("paused")
    if job.concurrency_key and job.gate not in HOLDING and not early:
        holders = (
            Job.objects.holding(job.concurrency_key).defer("payload", "secrets").order_by("slot")
        )
        with tenants.unconfined():
            held = holders.count()
        if held and (job.gate == Gate.BLOCKED or held >= job.concurrency):
            ahead = _count_ahead(job, keys.waiting_for(job.concurrency_key).in_turn_order())
            yield Reason("key_held", holders.first(), ahead, other_holders=held - 1)
    # A paused queue's jobs wait at this gate even while their rate has room.
    if job.rate_key and job.gate == Gate.THROTTLED and not is_paused:
        ahead = _count_ahead(job, rates.waiting_for(job.rate_key).in_turn_order())
        yield Reason("rate", ahead=ahead, free_at=rate_free_at(job.rate_key))
    yield from _unserved(job)


def _unserved(job: Job) -> Iterator[Reason]:
    workers = [worker for worker in serving_workers() if worker.serves(job.queue)]
    if not workers:
        yield Reason("no_worker")
    elif not any(job.type in worker.types for worker in workers):
        yield Reason("unknown_name")


def _count_ahead(job: Job, waiting: JobQuerySet) -> int:
    # The stored value: SQLite compares times as text, and writes fewer digits than Python.
    queued_at = Subquery(Job.objects.filter(pk=job.pk).values("queued_at")[:1])
    earlier = Q(queued_at__lt=queued_at) | Q(queued_at=queued_at, pk__lt=job.pk)
    # Other fair keys take turns with this one, so their jobs are neither ahead nor behind.
    same_turn = Q(earlier, priority=job.priority, fair_key=job.fair_key)
    ahead = waiting.filter(Q(priority__gt=job.priority) | same_turn)
    return ahead.values("pk")[:MOST_COUNTED].count()
