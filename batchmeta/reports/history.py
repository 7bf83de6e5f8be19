"""Executions and instances for lists. A page takes a fixed number of queries."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Coalesce, StrIndex, Substr

from batchmeta.definitions.statuses import BatchStatus
from batchmeta.exceptions import NotFound
from batchmeta.models import Job, JobExecution, JobInstance, StepExecution
from batchmeta.reports import statuses
from batchmeta.repository import get_repository, row_counts, rows
from batchmeta.repository.records import (
    SPLIT_MARKER,
    Execution,
    Instance,
    Parameter,
)
from batchmeta.results.counters import COUNTERS, Counters

PARTITIONED = Q(context__short_context__contains=SPLIT_MARKER) | Q(
    context__serialized_context__contains=SPLIT_MARKER
)


@dataclass(frozen=True, kw_only=True)
class ExecutionSummary(Execution):
    """An execution, with the attempt that made it and the sum of its steps' counters."""

    job_id: UUID | None
    counters: Counters


@dataclass(frozen=True)
class InstanceSummary(Instance):
    """An instance, with the status and identifying parameters of its latest execution."""

    last_execution_id: int | None = None
    status: str | None = None
    shown_status: str | None = None
    parameters: Sequence[Parameter] = ()


def find_execution(execution_id: int) -> Execution:
    """Return an execution with its steps, or raise `NotFound`."""
    if execution := get_repository().execution(execution_id):
        return execution
    raise no_such_execution(execution_id)


def no_such_execution(execution_id: int) -> NotFound:
    """Return the error for an execution that is not in history."""
    return NotFound(f"There is no execution {execution_id}.")


def latest_executions() -> QuerySet[JobExecution]:
    """Return the latest execution of each instance."""
    later = JobExecution.objects.filter(
        job_instance=OuterRef("job_instance"), pk__gt=OuterRef("pk")
    )
    return JobExecution.objects.filter(~Exists(later))


def totals(execution_ids: Iterable[int]) -> dict[int, Counters]:
    """Return `Execution.totals` of each execution that has steps, without loading the steps."""
    steps = StepExecution.objects.filter(job_execution__in=execution_ids).exclude(PARTITIONED)
    sums = steps.values_list("job_execution").annotate(*map(Sum, COUNTERS))
    found = {
        id: Counters(**{name: n or 0 for name, n in zip(COUNTERS, counts, strict=True)})
        for id, *counts in sums
    }
    context = Coalesce(
        "context__serialized_context", "context__short_context", output_field=TextField()
    )
    start = StrIndex(context, Value(row_counts.MARKER))
    counted = steps.alias(start=start).filter(start__gt=0)
    entry = Substr(context, start, row_counts.MAX_LENGTH)
    for id, step_id, text in counted.values_list("job_execution", "pk", entry):
        found[id] = found.get(id, Counters()) + Counters(**row_counts.read(step_id, text))
    return found


def execution_page(ids: Iterable[int]) -> list[ExecutionSummary]:
    """Summarise executions, newest first. Their steps are left out, as there may be thousands."""
    found = JobExecution.objects.filter(pk__in=ids).select_related("job_instance", "context")
    page = found.prefetch_related("parameters").order_by("-pk")
    return executions(rows.to_execution(row, []) for row in page)


def executions(found: Iterable[Execution]) -> list[ExecutionSummary]:
    """Add its job and its totals to each execution."""
    records = {record.id: record for record in found}
    jobs = dict(Job.objects.filter(execution__in=records).values_list("execution", "job_id"))
    sums = totals(records)
    return [
        ExecutionSummary(
            **{field.name: getattr(record, field.name) for field in fields(record)},
            job_id=jobs.get(id),
            counters=sums.get(id, Counters()),
        )
        for id, record in records.items()
    ]


def instances(found: Sequence[JobInstance]) -> list[InstanceSummary]:
    """Add the facts of its latest execution to each instance."""
    of_page = JobExecution.objects.filter(job_instance__in=found).values("job_instance")
    newest = JobExecution.objects.filter(pk__in=of_page.annotate(id=Max("pk")).values("id"))
    newest = newest.only("job_instance", "status").prefetch_related("parameters")
    last = {row.job_instance_id: row for row in newest}
    shown = statuses.of_executions([row.pk for row in last.values()])
    summaries = []
    for row in found:
        summary = InstanceSummary(**vars(rows.to_instance(row)))
        if execution := last.get(row.pk):
            summary = replace(
                summary,
                last_execution_id=execution.pk,
                status=execution.status or BatchStatus.UNKNOWN,
                shown_status=shown.get(execution.pk),
                parameters=[p for p in rows.to_parameters(execution) if p.identifying],
            )
        summaries.append(summary)
    return summaries
