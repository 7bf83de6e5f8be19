"""The child jobs of an instance's `run.jobs` steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Child, FanOut, Job
from batchmeta.models.children import FanOutQuerySet
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.fanout.results import StoredChildren

STEPS_SHOWN = 20
FAILURES_SHOWN = 10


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

    def first_failures(self) -> Sequence[Job]:
        """Return the children that failed for good, as many as a page has room for."""
        if JobStatus.FAILED not in self.by_status:
            return []
        failed = latest_attempts([self.fan_out_id]).filter(status=JobStatus.FAILED)
        return list(failed.defer("secrets", "result").order_by("root_job_id")[:FAILURES_SHOWN])


def fan_outs(name: str, instance_key: str | None) -> FanOutQuerySet:
    """Return the `run.jobs` steps of an instance, in order. A plain job's key, None, has none."""
    if instance_key is None:
        return FanOut.objects.none()
    return FanOut.objects.filter(
        parent__execution__job_instance__job_name=name,
        parent__execution__job_instance__job_key=instance_key,
        of_partitions=False,
    ).order_by("pk")


def latest_counts(name: str, instance_key: str | None) -> list[ChildCounts]:
    """Count the children of an instance's last steps."""
    last = list(fan_outs(name, instance_key).reverse()[:STEPS_SHOWN])
    return [ChildCounts.of(fan_out) for fan_out in reversed(last)]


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
