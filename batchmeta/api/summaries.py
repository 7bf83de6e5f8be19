"""Completes a page of history with a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from uuid import UUID

from django.db.models import Max, Sum

from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.history import History
from batchmeta.models import Job, JobExecution, JobInstance, JobParameter
from batchmeta.reports import forecast
from batchmeta.repository import get_repository, rows
from batchmeta.repository.records import SPLIT, Execution, Instance, Parameter, StepRecord
from batchmeta.results.counters import COUNTERS, Counters


@dataclass(frozen=True, kw_only=True)
class ExecutionSummary(Execution):
    job_id: UUID | None
    counters: Counters


@dataclass(frozen=True)
class InstanceSummary(Instance):
    last_execution_id: int | None = None
    status: str | None = None
    parameters: Sequence[Parameter] = ()


def execution_page(ids: Iterable[int]) -> list[ExecutionSummary]:
    """Leave out the steps, of which a partitioned job has any number."""
    found = JobExecution.objects.filter(pk__in=ids).select_related("job_instance", "context")
    page = list(found.order_by("-pk"))
    parameters = _parameters(page)
    return executions(
        Execution(
            instance=rows.to_instance(row.job_instance),
            parameters=tuple(parameters[row.pk]),
            **rows.lifetime(row),
        )
        for row in page
    )


def executions(found: Iterable[Execution]) -> list[ExecutionSummary]:
    records = {record.id: record for record in found}
    jobs = dict(Job.objects.filter(execution__in=records).values_list("execution", "job_id"))
    steps = rows.counted_steps(records).values_list("job_execution")
    sums = {
        id: Counters(**{name: n or 0 for name, n in zip(COUNTERS, counts, strict=True)})
        for id, *counts in steps.annotate(*(Sum(counter) for counter in COUNTERS))
    }
    return [
        ExecutionSummary(
            **{field.name: getattr(record, field.name) for field in fields(record)},
            job_id=jobs.get(id),
            counters=sums.get(id, Counters()),
        )
        for id, record in records.items()
    ]


def instances(found: Sequence[JobInstance]) -> list[InstanceSummary]:
    of_page = JobExecution.objects.filter(job_instance__in=found).values("job_instance")
    newest = JobExecution.objects.filter(pk__in=of_page.annotate(id=Max("pk")).values("id"))
    last = {row.job_instance_id: row for row in newest.only("job_instance", "status")}
    parameters = _parameters(last.values())
    summaries = []
    for row in found:
        summary = InstanceSummary(**vars(rows.to_instance(row)))
        if execution := last.get(row.pk):
            summary = replace(
                summary,
                last_execution_id=execution.pk,
                status=execution.status or BatchStatus.UNKNOWN,
                parameters=[p for p in parameters[execution.pk] if p.identifying],
            )
        summaries.append(summary)
    return summaries


def parts(step: StepRecord) -> Sequence[StepRecord]:
    """Give the rows of a step's partitions, in its own execution."""
    is_split = SPLIT in forecast.checkpoint(step)
    execution = get_repository().execution(step.execution_id) if is_split else None
    return History(forecast.legible([execution])).step(step.name).parts if execution else ()


def _parameters(of: Iterable[JobExecution]) -> dict[int, list[Parameter]]:
    found = defaultdict(list)
    for row in JobParameter.objects.filter(job_execution__in=of).order_by("parameter_name"):
        found[row.job_execution_id].append(rows.to_parameter(row))
    return found
