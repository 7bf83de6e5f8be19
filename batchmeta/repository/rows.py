"""History's model instances as records."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

from django.db.models import Q, QuerySet

from batchmeta import models
from batchmeta.repository import contexts
from batchmeta.repository.records import SPLIT, Execution, Instance, Parameter, StepRecord
from batchmeta.results.counters import COUNTERS
from batchmeta.results.skips import Phase, Skipped

STEP_COLUMNS = (
    *("pk", "version", "job_execution_id", "step_name", "status", "exit_code", "exit_message"),
    *("create_time", "start_time", "end_time", "last_updated", *COUNTERS),
    *("context__short_context", "context__serialized_context"),
)


def to_instance(row: models.JobInstance) -> Instance:
    return Instance(row.pk, row.job_name, row.job_key)


def executions(found: QuerySet[models.JobExecution], *which: Q) -> list[Execution]:
    """Load executions whole, in three queries. `which` narrows their steps."""
    rows = list(found.select_related("job_instance", "context").prefetch_related("parameters"))
    steps = defaultdict(list)
    stored = models.StepExecution.objects.filter(*which, job_execution__in=rows).order_by("pk")
    # Not as instances, which for a thousand partitions would take most of a page's time.
    for step in stored.values_list(*STEP_COLUMNS, named=True):
        text = step.context__serialized_context or step.context__short_context or ""
        steps[step.job_execution_id].append(to_step(step, text))
    return [to_execution(row, steps[row.pk]) for row in rows]


def to_execution(row: models.JobExecution, steps: list[StepRecord]) -> Execution:
    return Execution(
        instance=to_instance(row.job_instance),
        parameters=tuple(sorted(map(to_parameter, row.parameters.all()), key=lambda p: p.name)),
        steps=steps,
        **lifetime(row),
    )


def to_parameter(row: models.JobParameter) -> Parameter:
    value = row.parameter_value or ""
    return Parameter(row.parameter_name, row.parameter_type, value, row.identifying == "Y")


def to_step(row: Any, context: str | None = None) -> StepRecord:
    counts: dict[str, Any] = {counter: getattr(row, counter) or 0 for counter in COUNTERS}
    return StepRecord(
        execution_id=row.job_execution_id,
        name=row.step_name,
        **counts,
        **lifetime(row, context),
    )


def counted_steps(execution_ids: Iterable[int]) -> QuerySet[models.StepExecution]:
    """The rows that hold each count once. A step that is split only repeats its partitions."""
    key = f'"{contexts.OURS}{SPLIT}":'
    short, long = "context__short_context__contains", "context__serialized_context__contains"
    steps = models.StepExecution.objects.filter(job_execution__in=execution_ids)
    return steps.exclude(Q(**{short: key}) | Q(**{long: key}))


def to_skipped(row: models.SkippedItem) -> Skipped:
    return Skipped(
        phase=cast(Phase, row.phase),
        source=row.source,
        line=row.line,
        item=json.loads(row.item),
        error=row.error,
    )


def lifetime(row: Any, context: str | None = None) -> dict[str, Any]:
    # Spring's schema lets nearly everything be null, and a context row be missing.
    if context is None:
        context = row.context.text if hasattr(row, "context") else ""
    return {
        "id": row.pk,
        "version": row.version or 0,
        "status": row.status or "UNKNOWN",
        "exit_code": row.exit_code or "",
        "exit_message": row.exit_message or "",
        "create_time": row.create_time,
        "start_time": row.start_time,
        "end_time": row.end_time,
        "last_updated": row.last_updated,
        "stored_context": context,
    }
