"""Takes leases on jobs, and gives back those that were not started."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

from django.db.models import Case, Exists, F, When

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.statuses import LEASED, UNCLAIMED, Gate, JobStatus
from batchmeta.exceptions import OwnershipLost
from batchmeta.models import Job, Queue
from batchmeta.models.clock import Now, from_now
from batchmeta.models.compiled import Compiled, Update
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import admission, bookmarks, bursts, transitions
from batchmeta.queue.columns import CLAIMED
from batchmeta.queue.two_step_claims import TwoStepClaimer
from batchmeta.queue.wake import POLL, wake

MAX_CLAIM = 2000


class Claimer:
    """Claims jobs for one worker. Use it only on the thread that made it."""

    def __init__(self, worker_id: str, definitions: Mapping[str, Definition]) -> None:
        self._names = list(definitions)
        self._changes = _lease(UNCLAIMED, worker_id, definitions.values())
        self._for_queues = lru_cache(100)(self._prepare)
        self._in_two_steps = TwoStepClaimer(self._names, self._changes)

    def claim(
        self, queues: Collection[str], limit: int, fair_queues: Collection[str] = ()
    ) -> list[Job]:
        """Lease up to `limit` ready jobs, in order across the queues.

        Jobs with a fair key are looked for only in `fair_queues`, so others pay nothing for them.
        """
        while claimed := self._take(queues, limit, fair_queues):
            # A debounced job goes back to wait if its burst has gone on.
            if jobs := bursts.merge(claimed):
                return jobs
        return []

    def _take(self, queues: Collection[str], limit: int, fair_queues: Collection[str]) -> list[Job]:
        if not (queues and self._names):
            return []
        if fair_queues or bookmarks.are_kept():
            return dialect().transact(lambda: self._in_two_steps.claim(queues, fair_queues, limit))
        return self._for_queues(frozenset(queues))(limit)

    def _prepare(self, queues: frozenset[str]) -> Callable[[int], list[Job]]:
        ready = Job.objects.filter(gate=Gate.OPEN, type__in=self._names)
        paused = Queue.objects.filter(paused_at__isnull=False)
        # One query for each queue, so that a claim never reads through another queue's backlog.
        by_queue = [
            ready.filter(~Exists(paused.filter(name=queue)), queue=queue).lock_due(MAX_CLAIM)
            for queue in sorted(queues)
        ]
        return dialect().claimer(by_queue, self._changes, CLAIMED)


def claim_now(job: Job, worker_id: str, definition: Definition, **columns: Any) -> Job:
    """Lease an unclaimed job that the caller has locked, even if it is not due."""
    admission.admit_now(job)
    row = Job.objects.filter(pk=job.pk)
    row.update(**_lease([job.status], worker_id, [definition]), **columns)
    return row.get()


def claim_of(job: Job) -> dict[str, Any]:
    """Return the values that tell a claim from any other, for a compiled statement."""
    return {"id": job.pk, "worker_id": job.worker_id, "fencing_token": job.fencing_token}


def lock_claim(job: Job) -> None:
    """Lock a claimed job's row, or raise `OwnershipLost` if the claim has been lost."""
    if not Compiled(Job, **claim_of(job)).lock(_owned_id):
        raise OwnershipLost


def lock_owned(job: Job) -> Job | None:
    """Lock and return a claimed job's whole row, or return None if the claim has been lost."""
    return Compiled(Job, **claim_of(job)).lock(_owned)


def link(job: Job, **columns: Any) -> bool:
    """Store which execution a claimed job has, unless it has been lost or asked to stop."""
    return bool(Compiled(Job, **claim_of(job)).update(_still_running, **columns))


def _owned(id: Any, worker_id: Any, fencing_token: Any) -> JobQuerySet:
    return Job.objects.owned([id], worker_id, fencing_token)


def _owned_id(**claim: Any) -> JobQuerySet:
    return _owned(**claim).only("pk")


def _still_running(id: Any, worker_id: Any, fencing_token: Any, **columns: Any) -> Update:
    return _owned(id, worker_id, fencing_token).having([JobStatus.RUNNING]), columns


def hand_back(jobs: Collection[Job]) -> None:
    """Undo claims, at no cost to the jobs. A job that is cancelled or locked stays claimed."""
    no_lease = dict.fromkeys(["worker_id", "lease_expires_at", "execution_time"])
    for status in UNCLAIMED:
        released = transitions.change([JobStatus.RUNNING], status, **no_lease)
        these = (job for job in jobs if transitions.unclaimed_status(job.attempt_number) == status)
        for owned in still_owned(these):
            dialect().update_unlocked(owned.having([JobStatus.RUNNING]), **released)
    wake(POLL, *(job.queue for job in jobs))


def still_owned(jobs: Iterable[Job]) -> Iterator[JobQuerySet]:
    """Select the jobs whose claims still hold, with one queryset for each worker and token."""

    def owner(job: Job) -> tuple[str, int]:
        return job.worker_id or "", job.fencing_token

    for (worker_id, token), group in groupby(sorted(jobs, key=owner), owner):
        yield Job.objects.owned([job.pk for job in group], worker_id, token)


def still_claimed(jobs: Collection[Job], *statuses: str, **conditions: Any) -> list[Job]:
    """Return those of the jobs whose claims still hold, and whose rows are as given."""
    rows = (owned.having(statuses or LEASED).filter(**conditions) for owned in still_owned(jobs))
    ids = {pk for owned in rows for pk in owned.values_list("pk", flat=True)}
    return [job for job in jobs if job.pk in ids]


def _lease(old: Iterable[str], worker_id: str, definitions: Iterable[Definition]) -> dict[str, Any]:
    own_length = [When(type=d.name, then=from_now(d.lease)) for d in definitions if d.lease]
    return transitions.change(
        old,
        JobStatus.RUNNING,
        worker_id=worker_id,
        fencing_token=F("fencing_token") + 1,
        execution_time=Now(),
        lease_expires_at=Case(*own_length, default=from_now(conf.get().LEASE_SECONDS)),
    )
