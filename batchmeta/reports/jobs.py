"""A job, and the jobs and steps that are related to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Job, LogLine, StepExecution
from batchmeta.queue import lineages
from batchmeta.reports import statuses
from batchmeta.reports.statuses import StatusCount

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


@dataclass(frozen=True)
class Log:
    """The logs of some attempts, each of them whole."""

    lines: list[tuple[int, LogLine]]
    """Each line, after the number of lines before it that were not stored."""
    left_out: list[Job]
    """The attempts for whose logs there was no room."""


def log(attempts: Sequence[Job]) -> Log:
    """Return the logs of a lineage's attempts: the first two given, and the next that fit."""
    stored = LogLine.objects.filter(root_job_id=attempts[0].root_job_id).order_by()
    sizes = dict(stored.values_list("attempt_number").annotate(Count("pk")))
    by_number = {attempt.attempt_number: attempt for attempt in attempts}
    numbers = [number for number in by_number if number in sizes]
    totals = accumulate(sizes[number] for number in numbers)
    room = max(sum(total <= LOG_LINES_SHOWN for total in totals), 2)
    lines = []
    previous: dict[int, int] = {}
    for line in stored.filter(attempt_number__in=numbers[:room]).order_by(
        "attempt_number", "number"
    ):
        lines.append((line.number - previous.get(line.attempt_number, 0) - 1, line))
        previous[line.attempt_number] = line.number
    return Log(lines, [by_number[number] for number in sorted(numbers[room:])])


def partition_attempts(job: Job) -> list[StatusCount]:
    """Count the attempts at a job's partitions by status."""
    return statuses.counted(Job.objects.partitions().filter(parent=job.pk))


def cause(job: Job) -> Job | None:
    """Return the attempt whose end queued a job, unless that has been pruned."""
    return Job.objects.by_job_id(job.caused_by) if job.caused_by else None


def hooks(attempts: Iterable[Job]) -> list[Job]:
    """Return the latest attempt of each job that the end of one of these has queued."""
    ids = [job.job_id for job in attempts if job.on_finish or job.status == JobStatus.FAILED]
    found = Job.objects.filter(caused_by__in=ids).order_by("pk")
    return list({job.root_job_id: job for job in found}.values())
