"""A job, and the jobs and steps that are related to it."""

from collections import Counter
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Case, CharField, Q, QuerySet, Value, When

from batchmeta.definitions.statuses import LEASED, JobStatus
from batchmeta.models import Job, LogLine, StepExecution, clock
from batchmeta.queue import lineages

LOG_LINES_SHOWN = 1000


def find(job_id: UUID | str) -> tuple[Job, Job | None]:
    """Return an attempt and its `parent`, or raise `NotFound`."""
    job = lineages.find(job_id)
    return job, parent(job)


def names() -> list[str]:
    """Return the names that stored jobs have, with one lookup in an index for each."""
    ordered, found = Job.objects.order_by("type").values_list("type", flat=True), [""]
    while name := ordered.filter(type__gt=found[-1]).first():
        found.append(name)
    return found[1:]


def parent(job: Job) -> Job | None:
    """Return the attempt that started a partition or a child job, unless that has been pruned."""
    return Job.objects.filter(pk=job.parent_id).first() if job.parent_id else None


def steps_of_partition(job: Job, parent: Job) -> QuerySet[StepExecution]:
    """Return the steps that a partition ran in its parent's execution."""
    named = Q(step_name=job.partition) | Q(step_name__startswith=f"{job.partition}:")
    return StepExecution.objects.filter(named, job_execution=parent.execution_id).order_by("pk")


def log(root_job_id: UUID, attempt_number: int | None = None) -> list[tuple[int, LogLine]]:
    """Return the last lines of a lineage or of one attempt, each after the number left out."""
    lines = LogLine.objects.filter(root_job_id=root_job_id)
    if attempt_number is not None:
        lines = lines.filter(attempt_number=attempt_number)
    shown = []
    previous: dict[int, int] = {}
    for line in reversed(list(lines.order_by("-attempt_number", "-number")[:LOG_LINES_SHOWN])):
        shown.append((line.number - previous.get(line.attempt_number, 0) - 1, line))
        previous[line.attempt_number] = line.number
    return shown


def partition_attempts(job: Job) -> list[tuple[str, int]]:
    """Count the attempts at a job's partitions by status, with LOST for an expired lease."""
    attempts = Job.objects.partitions().filter(parent=job.pk)
    lost = Q(status__in=LEASED, lease_expires_at__lt=clock.Now())
    shown = attempts.annotate(
        shown=Case(When(lost, then=Value("LOST")), default="status", output_field=CharField())
    )
    return sorted(Counter(shown.values_list("shown", flat=True)).items())


def cause(job: Job) -> Job | None:
    """Return the attempt whose end queued a job, unless that has been pruned."""
    return Job.objects.by_job_id(job.caused_by) if job.caused_by else None


def hooks(attempts: Iterable[Job]) -> list[Job]:
    """Return the latest attempt of each job that the end of one of these has queued."""
    ids = [job.job_id for job in attempts if job.on_finish or job.status == JobStatus.FAILED]
    found = Job.objects.filter(caused_by__in=ids).order_by("pk")
    return list({job.root_job_id: job for job in found}.values())
