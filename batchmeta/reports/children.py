"""The child jobs of an instance's `run.jobs` steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef, Q

from batchmeta.definitions import registry
from batchmeta.definitions.statuses import LEASED, JobStatus
from batchmeta.models import Child, FanOut, Job
from batchmeta.models.children import FanOutQuerySet
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.fanout.results import StoredChildren, is_abandoned
from batchmeta.queue.lineages import RETRIABLE
from batchmeta.reports import capped, statuses
from batchmeta.reports.capped import Capped
from batchmeta.reports.statuses import StatusCount

STEPS_SHOWN = 20
FAILURES_SHOWN = 10
UNSETTLED = (JobStatus.WAITING, *RETRIABLE)


@dataclass(frozen=True)
class ChildCounts:
    """How one step's children stand now, each by its latest attempt."""

    fan_out_id: int
    step: str
    by_status: dict[str, int]

    @classmethod
    def of(cls, fan_out: FanOut) -> "ChildCounts":
        """Count a fan-out's children."""
        return cls(fan_out.pk, fan_out.name, StoredChildren(fan_out.pk).counts())

    @property
    def total(self) -> int:
        """How many children the step has."""
        return sum(self.by_status.values())

    @cached_property
    def shown(self) -> list[StatusCount]:
        """The counts by the status that people are shown."""
        # Only these can show another status than the stored one.
        unsure = Q(status__in=LEASED) | Q(instance_key__isnull=False, status__in=UNSETTLED)
        exact = []
        if not self.by_status.keys().isdisjoint([*LEASED, *UNSETTLED]):
            exact = statuses.counted(latest_attempts([self.fan_out_id]).filter(unsure))
        counts = []
        for stored, total in self.by_status.items():
            others = [each for each in exact if each.stored == stored != each.shown]
            if (rest := total - sum(each.attempts for each in others)) > 0:
                counts.append(StatusCount(stored, stored, rest))
            counts += others
        return counts

    @cached_property
    def closed(self) -> int:
        """How many cannot run again, as they were abandoned or their job is not restartable."""
        fixed = [
            n for n, job in registry.definitions.items() if not getattr(job, "restartable", True)
        ]
        started = Job.objects.filter(root_job_id=OuterRef("root_job_id"), execution__isnull=False)
        is_closed = Q(Exists(started), type__in=fixed) | Q(is_abandoned())
        return latest_attempts([self.fan_out_id]).filter(is_closed, status__in=RETRIABLE).count()

    @property
    def retriable(self) -> int:
        """How many of those that have not completed may still do so."""
        return self.total - self.by_status.get(JobStatus.COMPLETED, 0) - self.closed

    def first_failures(self) -> Capped[Job]:
        """Return the children that failed for good, as many as a page has room for."""
        if JobStatus.FAILED not in self.by_status:
            return Capped()
        failed = latest_attempts([self.fan_out_id]).filter(status=JobStatus.FAILED)
        return capped.first(
            failed.defer("secrets", "result").order_by("root_job_id"), FAILURES_SHOWN
        )


def fan_outs(name: str, instance_key: str | None) -> FanOutQuerySet:
    """Return the `run.jobs` steps of an instance, in order. A plain job's key, None, has none."""
    if instance_key is None:
        return FanOut.objects.none()
    return FanOut.objects.filter(
        parent__execution__job_instance__job_name=name,
        parent__execution__job_instance__job_key=instance_key,
        of_partitions=False,
    ).order_by("pk")


def latest_counts(name: str, instance_key: str | None) -> Capped[ChildCounts]:
    """Count the children of an instance's last steps."""
    last = capped.first(fan_outs(name, instance_key).reverse(), STEPS_SHOWN)
    return Capped(map(ChildCounts.of, reversed(last)), is_cut=last.is_cut)


def latest_attempts(fan_out_ids: Sequence[int]) -> JobQuerySet:
    """Return the latest attempt of each child of these fan-outs."""
    lineages = Child.objects.filter(fan_out__in=fan_out_ids).values("root_job_id")
    later = Job.objects.filter(
        root_job_id=OuterRef("root_job_id"), attempt_number__gt=OuterRef("attempt_number")
    )
    return Job.objects.filter(~Exists(later), root_job_id__in=lineages)


def of_job(job: Job, step: str | None = None) -> JobQuerySet:
    """Return the latest attempt of each child of a job's instance, or of one of its steps."""
    steps = fan_outs(job.type, job.current().instance_key)
    return latest_attempts([each.pk for each in steps if step in (None, each.name)])
