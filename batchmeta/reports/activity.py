"""How jobs have ended lately. Each answer comes from an index on the completion time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import TruncHour

from batchmeta.definitions.statuses import FINISHED, BatchStatus, JobStatus
from batchmeta.models import Job, JobExecution, clock
from batchmeta.models.base import Slice
from batchmeta.reports import capped
from batchmeta.reports.capped import Capped

FAILURES_CONSIDERED = 100
TRIED_AGAIN = "TRIED_AGAIN"


@dataclass(frozen=True)
class HourlyCounts:
    """How many attempts completed and failed in one hour."""

    start: datetime
    completed: int
    failed: int


def hourly(hours: int = 24) -> list[HourlyCounts]:
    """Count the attempts that completed and that failed in each hour, up to the current one."""
    now = clock.now()
    current = (now.astimezone(UTC) if now.tzinfo else now).replace(
        minute=0, second=0, microsecond=0
    )
    starts = [current - timedelta(hours=back) for back in reversed(range(hours))]
    completed, failed = JobStatus.COMPLETED.value, JobStatus.FAILED.value
    ended = Job.objects.filter(status__in=[completed, failed], completion_time__gte=starts[0])
    groups = ended.order_by().values_list(TruncHour("completion_time", tzinfo=UTC), "status")
    counts = {(start, status): jobs for start, status, jobs in groups.annotate(jobs=Count("*"))}
    return [
        HourlyCounts(s, counts.get((s, completed), 0), counts.get((s, failed), 0)) for s in starts
    ]


def latest_failures(limit: int) -> Capped[tuple[Job, bool]]:
    """Return the attempts that failed last, each with whether it was tried again.

    Those that were not come first, so that routine retries do not hide them.
    """
    # Show a finished parent and not its partitions, which would crowd out other failures.
    parent_ended = Exists(Job.objects.filter(pk=OuterRef("parent"), status__in=FINISHED))
    abandoned = JobExecution.objects.filter(pk=OuterRef("execution"), status=BatchStatus.ABANDONED)
    failed = Job.objects.filter(
        ~parent_ended, ~Exists(abandoned), status=JobStatus.FAILED, completion_time__isnull=False
    )
    failed = failed.defer("payload", "secrets").order_by("-completion_time")
    # Bounded by time, as every failure in history may have been tried again.
    of_today = failed.filter(completion_time__gte=clock.now() - timedelta(days=1))
    still_open = of_today.filter(~_later_attempt(), ~_later_execution())[: limit + 1]
    jobs = list(dict.fromkeys([*still_open, *failed[:FAILURES_CONSIDERED]]))
    again = tried_again(jobs)
    pairs = [(job, job.pk in again) for job in jobs]
    return capped.first(sorted(pairs, key=itemgetter(1)), limit)


def tried_again(jobs: Iterable[Job]) -> set[int]:
    """Return the ids of those that failed, and whose work has been taken up since."""
    found = Job.objects.filter(pk__in=[job.pk for job in jobs]).values_list(
        "pk", "status", _later_attempt(), _later_execution()
    )
    return {pk for pk, status, *went_on in found if status == JobStatus.FAILED and any(went_on)}


def _later_attempt() -> Exists:
    later = Job.objects.filter(
        root_job_id=OuterRef("root_job_id"), attempt_number__gt=OuterRef("attempt_number")
    )
    never_ran = Q(execution_time=None) | Q(instance_key__isnull=False, execution=None)
    return Exists(later.exclude(never_ran, status=JobStatus.CANCELLED))


def _later_execution() -> Exists:
    of_instance = JobExecution.objects.filter(job_instance=OuterRef("execution__job_instance"))
    return Exists(of_instance.filter(pk__gt=OuterRef("execution")))


def latest_finished(types: Collection[str], limit: int) -> dict[str, list[Job]]:
    """Return the attempts of each name that finished last, oldest first."""
    ended = Job.objects.filter(completion_time__isnull=False).order_by("-completion_time")
    columns = ("type", "status", "execution", "execution_time", "completion_time")
    brief = with_start(Job.objects.only(*columns))
    parts = [
        brief.filter(pk__in=Slice(ended.filter(type=type, status=status).values("pk")[:limit]))
        for type in types
        for status in FINISHED
    ]
    finished: dict[str, list[Job]] = {type: [] for type in types}
    if parts:
        for job in parts[0].union(*parts[1:], all=True).order_by("completion_time"):
            finished[job.type].append(job)
    return {type: jobs[-limit:] for type, jobs in finished.items()}


def with_start(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Annotate jobs with their execution's start time, which `start` needs."""
    executions = JobExecution.objects.filter(pk=OuterRef("execution"))
    return jobs.annotate(execution_start=Subquery(executions.values("start_time")))


def start(job: Any) -> datetime | None:
    """Return when an attempt first ran. A parent's `execution_time` is when it last resumed."""
    return min(filter(None, (job.execution_time, job.execution_start)), default=None)


def latest_successes(types: Collection[str]) -> QuerySet[Job]:
    """Return the attempt of each name that completed last."""
    completed = Job.objects.filter(status=JobStatus.COMPLETED).order_by("-completion_time")
    latest = [Subquery(completed.filter(type=type).values("pk")[:1]) for type in types]
    jobs = Job.objects.filter(pk__in=latest).only("type", "execution_time", "completion_time")
    return with_start(jobs)
