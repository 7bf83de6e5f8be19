"""Reads what became of a step's child jobs, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from batchmeta.definitions.results import split_result
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.exceptions import ResultNotStored
from batchmeta.models import Child, Job
from batchmeta.models.children import latest_attempt
from batchmeta.results.children import ChildFailure

PAGE = 500
DELETED = "Its job has been deleted."
ABANDONED = "It was abandoned, and cannot run again."


def is_abandoned() -> Exists:
    """Return the condition that an attempt's lineage has an abandoned execution."""
    lineage = Job.objects.filter(root_job_id=OuterRef("root_job_id"))
    return Exists(lineage.filter(execution__status=BatchStatus.ABANDONED))


@dataclass(frozen=True)
class StoredChildren:
    """The children of one fan-out."""

    fan_out_id: int
    last_attempt_id: int | None = None
    """Later attempts are left out, so that retrying a child does not change a step's outcome."""

    def counts(self) -> dict[str, int]:
        """Count the children by the status of their latest attempt."""
        groups = Child.objects.filter(fan_out=self.fan_out_id).values_list(
            latest_attempt("status", self.last_attempt_id)
        )
        counts = dict.fromkeys(JobStatus.values, 0)
        for status, children, with_job in groups.annotate(Count("pk"), Count("root_job_id")):
            counts[status or JobStatus.FAILED] += with_job
            counts[JobStatus.COMPLETED] += children - with_job
        return {status: count for status, count in counts.items() if count}

    def newest_attempt_id(self) -> int:
        """Return the highest id of any attempt so far. Later attempts get higher ones."""
        return Job.objects.values_list("pk", flat=True).latest("pk")

    def results(self) -> Iterator[Any]:
        """Yield the result of each completed child, in order."""
        for page in self._pages():
            completed = Job.objects.filter(pk__in=[child.attempt_id for child in page])
            results = dict(completed.values_list("pk", "result"))
            for child in page:
                if child.status == JobStatus.COMPLETED or child.root_job_id is None:
                    result, reason = split_result(results.get(child.attempt_id))
                    if reason:
                        raise ResultNotStored(
                            f"Child {child.position} (job {child.root_job_id}) completed, but its "
                            f"result was not stored. {reason}"
                        )
                    yield result

    def failures(self) -> Iterator[ChildFailure]:
        """Yield each child that failed or was cancelled, in order."""
        failed = Q(status__in=[JobStatus.FAILED, JobStatus.CANCELLED]) | Q(status__isnull=True)
        for page in self._pages(failed, Q(root_job_id__isnull=False)):
            attempts = Job.objects.defer("secrets").annotate(is_abandoned=is_abandoned())
            jobs: dict[int, Job] = dict(attempts.in_bulk([child.attempt_id for child in page]))
            for child in page:
                job = jobs.get(child.attempt_id) or Job(
                    job_id=child.root_job_id, status=JobStatus.FAILED.value, error=DELETED
                )
                yield ChildFailure(
                    position=child.position,
                    job_id=job.job_id,
                    status=job.status,
                    parameters=job.payload,
                    error_type=job.error_type,
                    reason=ABANDONED if vars(job).get("is_abandoned") else job.reason,
                )

    def _pages(self, *conditions: Q) -> Iterator[list[Any]]:
        # Paged by position, as a server-side cursor would not survive PgBouncer.
        children = Child.objects.filter(fan_out=self.fan_out_id).annotate(
            attempt_id=latest_attempt("pk", self.last_attempt_id),
            status=latest_attempt("status", self.last_attempt_id),
        )
        rows = children.filter(*conditions).values_list(
            "position", "root_job_id", "attempt_id", "status", named=True
        )
        last = Child.objects.filter(fan_out=self.fan_out_id).order_by("position").last()
        for start in range(0, last.position + 1 if last else 0, PAGE):
            page = rows.filter(position__range=(start, start + PAGE - 1)).order_by("position")
            if found := list(page):
                yield found
