"""Takes leases on jobs, and gives back those that were not started."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

from django.db.models import Case, Exists, F, Value, When

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.statuses import UNCLAIMED, Gate, JobStatus
from batchmeta.exceptions import ConcurrencyKeyActive
from batchmeta.models import Job, Queue
from batchmeta.models.clock import Now, from_now
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.wake import wake

MAX_CLAIM = 2000
# What running a job needs. AttemptOutcome one reads its row again, under a lock.
COLUMNS = (
    *("id", "job_id", "attempt_number", "type", "payload", "secrets", "queue", "worker_id"),
    *("fencing_token", "failures", "recoveries", "concurrency_key", "execution_id"),
    *("run_id", "scheduled_for", "root_job_id", "parent_id", "partition"),
)


class Claimer:
    """Claims for one worker, on the thread that made it."""

    def __init__(self, worker_id: str, definitions: Mapping[str, Definition]) -> None:
        self._names = list(definitions)
        self._changes = _lease(worker_id, definitions.values())
        self._for_queues = lru_cache(100)(self._prepare)

    def claim(self, queues: Collection[str], limit: int) -> list[Job]:
        """Lease up to `limit` ready jobs, in order across the queues."""
        return self._for_queues(frozenset(queues))(limit) if queues and self._names else []

    def _prepare(self, queues: frozenset[str]) -> Callable[[int], list[Job]]:
        ready = Job.objects.filter(gate=Gate.OPEN, type__in=self._names)
        paused = Queue.objects.filter(paused_at__isnull=False)
        # One line a queue, so that another queue's backlog is never read past.
        lines = [
            ready.filter(~Exists(paused.filter(name=queue)), queue=queue).lock_due(MAX_CLAIM)
            for queue in sorted(queues)
        ]
        return dialect().claimer(lines, self._changes, COLUMNS)


def claim(
    worker_id: str, queues: Collection[str], definitions: Mapping[str, Definition], limit: int
) -> list[Job]:
    return Claimer(worker_id, definitions).claim(queues, limit)


def claim_now(job: Job, worker_id: str, definition: Definition, **changes: Any) -> Job:
    """Lease an unclaimed job that the caller has locked, be it due or not."""
    if job.concurrency_key and job.gate != Gate.OPEN:
        for holder in Job.objects.holding(job.concurrency_key).select_for_update():
            if holder.status not in UNCLAIMED or holder.execution_id:
                raise ConcurrencyKeyActive(
                    f"Job {holder.job_id} is running with the concurrency key "
                    f"{job.concurrency_key!r}."
                )
            # It has not started, and with no worker about it never would. It is next in line.
            Job.objects.filter(pk=holder.pk).update(gate=Gate.BLOCKED)
    row = Job.objects.filter(pk=job.pk)
    row.update(gate=Gate.OPEN, **_lease(worker_id, [definition]), **changes)
    return row.get()


def hand_back(jobs: Collection[Job]) -> None:
    """Undo claims, at no cost. A job that was cancelled meanwhile stays claimed."""
    status = Case(When(attempt_number=1, then=Value("QUEUED")), default=Value("RETRY_PENDING"))
    for owned in still_owned(jobs):
        owned.filter(status=JobStatus.RUNNING).update(
            status=status, worker_id=None, lease_expires_at=None, execution_time=None
        )
    wake(*(job.queue for job in jobs))


def still_owned(jobs: Iterable[Job]) -> Iterator[JobQuerySet]:
    """Guard many claims with few querysets: nearly all share a worker and a token."""

    def owner(job: Job) -> tuple[str, int]:
        return job.worker_id or "", job.fencing_token

    for (worker_id, token), group in groupby(sorted(jobs, key=owner), owner):
        yield Job.objects.owned([job.pk for job in group], worker_id, token)


def _lease(worker_id: str, definitions: Iterable[Definition]) -> dict[str, Any]:
    own_length = [When(type=d.name, then=from_now(d.lease)) for d in definitions if d.lease]
    return {
        "status": JobStatus.RUNNING,
        "worker_id": worker_id,
        "fencing_token": F("fencing_token") + 1,
        "execution_time": Now(),
        "lease_expires_at": Case(*own_length, default=from_now(conf.get().LEASE_SECONDS)),
    }
