"""The status that people are shown, in the admin, the API and the commands.

A stored status can mislead: history says STARTED while the worker is dead, and the queue says
CANCELLED of a job that can be resumed. Any number of rows takes a fixed number of queries.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Case,
    CharField,
    Exists,
    F,
    Field,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    When,
)

from batchmeta import conf
from batchmeta.definitions.statuses import (
    FINISHED,
    RESTARTABLE,
    RUNNING,
    UNCLAIMED,
    BatchStatus,
    JobStatus,
)
from batchmeta.engine import waits
from batchmeta.models import Job, JobExecution, StepExecution, Wait
from batchmeta.reports.undoing import is_undone
from batchmeta.repository.records import Execution, Instance, StepRecord

LOST = "LOST"
RESTART_QUEUED = "RESTART_QUEUED"
TIMED_OUT = waits.TIMED_OUT
UNDONE = "UNDONE"

Subject = Job | Execution | JobExecution | StepRecord | StepExecution


class StatusCount(NamedTuple):
    """How many attempts show a status, and the stored one by which a list finds them."""

    shown: str
    stored: str
    attempts: int


class LostAttempt(NamedTuple):
    """An attempt whose worker has stopped renewing its lease."""

    ids: tuple[int, ...]
    """Its own, and its parent's if it is a partition."""
    execution_id: int | None
    partition: str

    def runs(self, step_name: str) -> bool:
        """Whether a running step of its execution depends on it."""
        # The names of a partition's steps start with the partition's, and that with its step's.
        step, partition = f"{step_name}:", f"{self.partition}:"
        return not self.partition or step.startswith(partition) or partition.startswith(step)


def of(subject: Subject) -> str:
    """Return the status of a job's attempt, an execution or a step."""
    # Spare the API's enqueues and polls of plain jobs any query.
    is_plain = isinstance(subject, Job) and not subject.instance_key
    if is_plain and subject.status in (*UNCLAIMED, JobStatus.COMPLETED):
        return str(subject.status)
    return of_each([subject])[0]


def of_each(subjects: Iterable[Subject]) -> list[str]:
    """Do `of` for subjects of one kind, in their order."""
    rows: list[Any] = list(subjects)
    ids = [row.id if isinstance(row, Execution | StepRecord) else row.pk for row in rows]
    if not (rows and conf.has_queue()):
        shown = {}
    elif isinstance(rows[0], Job):
        shown = of_jobs(Job.objects.filter(pk__in=ids))
    elif isinstance(rows[0], Execution | JobExecution):
        shown = of_executions(ids)
    else:
        shown = _of_steps(rows)
    stored = (row.status or BatchStatus.UNKNOWN for row in rows)
    return [str(shown.get(id, status)) for id, status in zip(ids, stored, strict=True)]


def of_jobs(jobs: QuerySet[Job]) -> dict[int, str]:
    """Return the status of each of these attempts, by its id."""
    return {pk: shown for pk, shown, _ in _read(jobs)}


def counted(jobs: QuerySet[Job]) -> list[StatusCount]:
    """Count these attempts by status."""
    counts = Counter((shown, stored) for _, shown, stored in _read(jobs))
    return sorted(StatusCount(*statuses, attempts) for statuses, attempts in counts.items())


def of_executions(ids: Sequence[int]) -> dict[int, str]:
    """Return the status of each execution, by its id. An instance has that of its latest."""
    later = JobExecution.objects.filter(
        job_instance=OuterRef("job_instance"), pk__gt=OuterRef("pk")
    )
    found = JobExecution.objects.filter(pk__in=ids).values_list(
        *("pk", "status", Exists(later)),
        *("job_instance", "job_instance__job_name", "job_instance__job_key"),
    )
    rows = [(pk, status, went_on, Instance(*instance)) for pk, status, went_on, *instance in found]
    if not conf.has_queue():
        return {pk: status or BatchStatus.UNKNOWN for pk, status, *_ in rows}
    lost, waiting = {attempt.execution_id for attempt in _lost()}, _in_waits(ids)
    continued = _having_live_jobs([instance for *_, instance in rows])
    shown = {}
    for pk, status, went_on, instance in rows:
        if status in RUNNING:
            shown[pk] = LOST if pk in lost else JobStatus.WAITING.value if pk in waiting else status
        elif is_undone(instance):
            shown[pk] = UNDONE
        elif status in RESTARTABLE and not went_on and (instance.name, instance.key) in continued:
            shown[pk] = RESTART_QUEUED
        else:
            shown[pk] = status or BatchStatus.UNKNOWN
    return shown


def _read(jobs: QuerySet[Job]) -> list[tuple[int, str, str]]:
    """Return each attempt's id, its status, and its stored status."""
    lost = {pk for attempt in _lost() for pk in attempt.ids}
    rows = jobs.order_by().annotate(
        ran=_of_its_execution("status", CharField()),
        instance=_of_its_execution("job_instance", BigIntegerField()),
        key=_of_its_execution("job_instance__job_key", CharField()),
    )
    columns = ("pk", "status", "type", "partition", "execution_time", "error_type")
    found = rows.values_list(*columns, "ran", "instance", "key", named=True)
    return [(row.pk, _of_job(row, row.pk in lost), row.status) for row in found]


def _of_job(job: Any, is_lost: bool) -> str:
    if is_lost:
        return LOST
    if job.status in FINISHED and job.ran:
        if is_undone(Instance(job.instance, job.type, job.key)):
            return UNDONE
        if job.ran == BatchStatus.ABANDONED:
            return BatchStatus.ABANDONED.value
    is_resumable = job.ran or (job.partition and job.execution_time)
    if job.status == JobStatus.CANCELLED:
        was_interrupted = job.error_type.endswith(KeyboardInterrupt.__name__)
        return BatchStatus.STOPPED.value if is_resumable or was_interrupted else str(job.status)
    if job.ran == BatchStatus.STOPPING or (
        job.status == JobStatus.CANCEL_REQUESTED and is_resumable
    ):
        return BatchStatus.STOPPING.value
    return str(job.status)


def _of_steps(steps: Sequence[StepRecord | StepExecution]) -> dict[int, str]:
    """Return the statuses that differ from the stored ones, by the step's id."""
    rows = [
        (step.id, step.status, step.execution_id, step.name)
        if isinstance(step, StepRecord)
        else (step.pk, step.status, step.job_execution_id, step.step_name)
        for step in steps
    ]
    lost, waiting = _lost(), _in_waits({execution_id for _, _, execution_id, _ in rows})
    shown = {}
    for step, (pk, status, execution_id, name) in zip(steps, rows, strict=True):
        if status == BatchStatus.COMPLETED and step.exit_code == TIMED_OUT:
            shown[pk] = TIMED_OUT
        if status not in RUNNING:
            continue
        if any(each.execution_id == execution_id and each.runs(name) for each in lost):
            shown[pk] = LOST
        elif execution_id in waiting:
            shown[pk] = JobStatus.WAITING.value
    return shown


def _of_its_execution(column: str, kind: "Field[Any, Any]") -> Case:
    """Select from an attempt's execution or, if it was cancelled before it had one, the last."""
    column = f"execution__{column}"
    earlier = Job.objects.filter(
        root_job_id=OuterRef("root_job_id"),
        attempt_number__lt=OuterRef("attempt_number"),
        execution__isnull=False,
    )
    last = Subquery(earlier.order_by("-attempt_number").values(column)[:1])
    never_ran = Q(status=JobStatus.CANCELLED, execution=None, instance_key__isnull=False)
    return Case(When(never_ran, then=last), default=F(column), output_field=kind)


def _lost() -> list[LostAttempt]:
    columns = ("pk", "execution", "parent", "parent__execution", "partition")
    return [
        LostAttempt((pk, parent), parents, partition) if partition else LostAttempt((pk,), own, "")
        for pk, own, parent, parents, partition in Job.objects.lost().values_list(*columns)
    ]


def _in_waits(execution_ids: Iterable[int]) -> set[int]:
    """Return those of the executions that sleep or wait for a message."""
    waits = Wait.objects.filter(waiter__execution__in=execution_ids)
    return set(waits.values_list("waiter__execution", flat=True))


def _having_live_jobs(instances: Sequence[Instance]) -> set[tuple[str, str | None]]:
    """Return the name and the key of each instance that has an unfinished job."""
    names, keys = {each.name for each in instances}, {each.key for each in instances}
    jobs = Job.objects.live().filter(type__in=names, instance_key__in=keys)
    return set(jobs.values_list("type", "instance_key"))
