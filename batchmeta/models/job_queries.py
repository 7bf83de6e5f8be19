"""The queue's queries. Each is answered from an index."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

from django.db.models import Expression, Max, Min, OuterRef, Q

from batchmeta.databases import long_write
from batchmeta.databases.base import CLAIM_ORDER
from batchmeta.databases.internals import instantiate
from batchmeta.definitions.middleware import current_tenant
from batchmeta.definitions.statuses import (
    CLAIMABLE,
    HOLDING,
    LEASED,
    LIVE,
    UNCLAIMED,
    Gate,
    JobStatus,
)
from batchmeta.models.base import PinnedQuerySet
from batchmeta.models.clock import Now, TransactionId, due_by
from batchmeta.models.lineage import Label
from batchmeta.utils.text import UNSTORABLE

if TYPE_CHECKING:
    from batchmeta.models.job import Job

Statuses = Iterable[str]
Moment = datetime | Expression

# Descending, so that jobs with no fair key come after the others.
TURN_ORDER = ("-priority", "-fair_key", "queued_at", "id")
FOR_ADMISSION = (
    *("id", "status", "gate", "queue", "priority", "not_before", "fair_key"),
    *("concurrency_key", "concurrency", "slot", "rate_key", "rate_limit", "rate_period"),
)
# These say which list a job is in, and where.
PLACE = {
    *("gate", "queue", "concurrency_key", "rate_key"),
    *("priority", "fair_key", "queued_at", "not_before", "lease_expires_at", "type"),
}


class JobQuerySet(PinnedQuerySet["Job"]):
    """The queries of `Job.objects`. The `lock_` methods need a transaction."""

    def update(self, **changes: Any) -> int:
        """Update the rows. If that moves jobs, note it for the workers that keep bookmarks."""
        if not PLACE.isdisjoint(changes) or changes.get("status") in UNCLAIMED:
            changes.setdefault("placed_by", TransactionId())
        return super().update(**changes)

    def live(self) -> Self:
        """Attempts that have not ended."""
        return self.filter(status__in=LIVE)

    def leased(self) -> Self:
        """Attempts that a worker has claimed."""
        return self.filter(status__in=LEASED)

    def partitions(self) -> Self:
        """Attempts at partitions."""
        return self.exclude(partition="")

    def children_of(self, parent_id: int | OuterRef) -> Self:
        """Attempts at the child jobs that an attempt queued."""
        return self.filter(parent=parent_id, partition="")

    def at_gate(self, gate: Gate) -> Self:
        """Unclaimed attempts at one gate. Those at OPEN are ready for a worker."""
        return self.filter(status__indexed_in=UNCLAIMED, gate=gate)

    def labelled(self, /, **labels: object) -> Self:
        """Attempts that have all of these labels. Each value is compared as a string."""
        jobs = self.all()
        for name, value in labels.items():
            if UNSTORABLE.search(f"{name}{value}"):
                return self.none()
            lineages = Label.objects.filter(name=name, value=str(value)).values("root_job_id")
            jobs = jobs.filter(root_job_id__in=lineages)
        return jobs

    def in_claim_order(self) -> Self:
        """By priority, and then by time in the queue."""
        return self.order_by(*CLAIM_ORDER)

    def in_turn_order(self) -> Self:
        """As waiting lists are indexed, with each fair key's jobs together."""
        return self.order_by(*TURN_ORDER)

    def due(self) -> Self:
        """Unclaimed attempts whose `not_before` has passed."""
        passed = Q(not_before__isnull=True) | Q(not_before__lte=due_by())
        return self.filter(passed, status__in=UNCLAIMED)

    def lock_due(self, limit: int) -> Self:
        """Lock the first due attempts in claim order, skipping those that are locked."""
        return self.due().in_claim_order().select_for_update(skip_locked=True)[:limit]

    def for_admission(self) -> Self:
        """With only the columns that decide when a job may start."""
        return self.only(*FOR_ADMISSION)

    def loaded(self, columns: Sequence[str]) -> list["Job"]:
        """Return attempts with only these columns, much faster than `only` would."""
        return [instantiate(self.model, values, self.db) for values in self.values(*columns)]

    def lock_at_gate(
        self, gate: Gate, ids: Iterable[int], *, skip_locked: bool = False
    ) -> dict[int, "Job"]:
        """Lock attempts, and return by id those that are still unclaimed at this gate."""
        # By id alone. Given the gate too, the planner may read through every job at that gate.
        rows = self.filter(pk__in=ids).order_by("pk").select_for_update(skip_locked=skip_locked)
        locked = rows.loaded(FOR_ADMISSION)
        return {job.pk: job for job in locked if job.gate == gate and job.status in UNCLAIMED}

    def lock_claimable(self, ids: Iterable[int]) -> set[int]:
        """Lock the attempts that nobody has locked, and return the ids of those that are ready."""
        # Without the order, MySQL may scan a covering index, and lock all of it.
        rows = self.filter(pk__in=ids).order_by("pk").select_for_update(skip_locked=True)
        locked = rows.values_list("pk", "gate", "status")
        return {pk for pk, gate, status in locked if gate in CLAIMABLE and status in UNCLAIMED}

    def having(self, statuses: Collection[str]) -> Self:
        """Attempts in these statuses, for a query by id. No index answers this condition.

        An index by status looks small to the planner, even when it is full of dead entries.
        """
        return self.exclude(status__in=[each for each in JobStatus.values if each not in statuses])

    def expired(self) -> Self:
        """Claimed attempts whose lease has run out, oldest first."""
        return self.leased().filter(lease_expires_at__lt=Now()).order_by("lease_expires_at", "id")

    def lost(self) -> Self:
        """Do as `expired`, but give none while a long write keeps all leases from renewal."""
        return self.none() if long_write.holder() else self.expired()

    def lock_expired(self, limit: int) -> Self:
        """Lock the first expired attempts, skipping those that are locked."""
        return self.expired().select_for_update(skip_locked=True)[:limit]

    def owned(self, ids: Iterable[int], worker_id: str | None, fencing_token: int) -> Self:
        """The guard of every fenced transition: those of `ids` that this claim still holds."""
        claimed = self.filter(pk__in=ids, worker_id=worker_id, fencing_token=fencing_token)
        return claimed.having(LEASED)

    def owned_by(self, claimed: "Job") -> Self:
        """The row of a claimed job, while that claim still holds."""
        return self.owned([claimed.pk], claimed.worker_id, claimed.fencing_token)

    def renew_lease(
        self, id: int, worker_id: str | None, fencing_token: int, lease_expires_at: Moment
    ) -> int:
        """Extend a lease. Return 1 while that claim holds, and otherwise 0."""
        return self.owned([id], worker_id, fencing_token).update(lease_expires_at=lease_expires_at)

    def by_job_id(self, job_id: UUID | str) -> "Job | None":
        """The attempt with this `job_id`, or None."""
        return self.filter(job_id=job_id).first()

    def lock_by_id(self, id: int) -> "Job | None":
        """Lock and return the attempt with this primary key, or return None."""
        return self.select_for_update().filter(pk=id).first()

    def lock_by_job_id(self, job_id: UUID | str) -> "Job | None":
        """Lock and return the attempt with this `job_id`, or return None."""
        return self.select_for_update().by_job_id(job_id)

    def by_idempotency_key(self, key: str, tenant: str | None = None) -> "Job | None":
        """The latest attempt of the lineage that has the key, by default the current tenant's.

        Where there is no current tenant, any tenant's will do if no job without one has the key.
        """
        keyed = self.filter(idempotency_key=key).order_by("-tenant", "attempt_number")
        if tenant is None and not (tenant := current_tenant()):
            return keyed.last()
        return keyed.filter(tenant=tenant).order_by("attempt_number").last()

    def attempts(self, root_job_id: UUID | str) -> Self:
        """The attempts of one lineage, in order."""
        return self.filter(root_job_id=root_job_id).order_by("attempt_number")

    def latest_attempt_numbers(self, root_job_ids: Iterable[UUID]) -> dict[UUID, int]:
        """Map each of these lineages to its highest attempt number."""
        lineages = self.filter(root_job_id__in=root_job_ids).order_by().values_list("root_job_id")
        latest: Any = lineages.annotate(Max("attempt_number"))
        return dict(latest)

    def holding(self, *keys: str) -> Self:
        """The jobs that hold a slot of one of these concurrency keys."""
        holders = self.filter(status__in=LIVE, gate__in=HOLDING)
        return holders.filter(concurrency_key__in=keys)

    def has_concurrency_key(self, key: str, statuses: Statuses) -> bool:
        """Whether any attempt in these statuses has the key."""
        return self.filter(concurrency_key=key, status__in=statuses).exists()

    def has_type(self, type: str, statuses: Statuses) -> bool:
        """Whether any attempt in these statuses has the name."""
        return self.filter(type=type, status__in=statuses).exists()

    def count_in(self, statuses: Statuses) -> int:
        """How many attempts are in these statuses."""
        return self.filter(status__in=statuses).count()

    def oldest_queued_at(self, statuses: Statuses) -> datetime | None:
        """When the oldest attempt in these statuses was queued, or None."""
        # Grouped, or the planner may walk the queued_at index through all of history.
        groups = self.filter(status__in=statuses).order_by().values("status")
        oldest: datetime | None = groups.annotate(at=Min("queued_at")).aggregate(v=Min("at"))["v"]
        return oldest

    def latest_completion_time(self, status: str, type: str) -> datetime | None:
        """When an attempt with this name last ended in this status, or None."""
        matching = self.filter(status=status, type=type)
        latest: datetime | None = matching.aggregate(at=Max("completion_time"))["at"]
        return latest

    def completed_before(self, statuses: Statuses, time: Moment) -> Self:
        """Attempts in these statuses that ended before `time`."""
        return self.filter(status__in=statuses, completion_time__lt=time)

    def started_before(self, statuses: Statuses, time: Moment) -> Self:
        """Attempts in these statuses that were claimed before `time`."""
        return self.filter(status__in=statuses, execution_time__lt=time)
