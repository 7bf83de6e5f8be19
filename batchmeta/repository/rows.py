"""Loads rows of the history tables as records."""

from collections import defaultdict
from typing import Any

from django.db.models import Q, QuerySet

from batchmeta import models
from batchmeta.models.history import StoredContext
from batchmeta.repository.records import Execution, Instance, Parameter, StepRecord
from batchmeta.results.counters import COUNTERS
from batchmeta.results.skips import Skipped

STEP_COLUMNS = (
    *("pk", "version", "job_execution_id", "step_name", "status", "exit_code", "exit_message"),
    *("create_time", "start_time", "end_time", "last_updated", *COUNTERS),
    *("context__short_context", "context__serialized_context"),
)


def to_instance(row: models.JobInstance) -> Instance:
    """Return an instance's record."""
    return Instance(row.pk, row.job_name, row.job_key)


def executions(found: QuerySet[models.JobExecution], *which: Q) -> list[Execution]:
    """Load executions whole, in three queries. `which` narrows their steps."""
    rows = list(found.select_related("job_instance", "context").prefetch_related("parameters"))
    stored = models.StepExecution.objects.filter(*which, job_execution__in=rows).order_by("pk")
    by_execution = defaultdict(list)
    for step in steps(stored):
        by_execution[step.execution_id].append(step)
    return [to_execution(row, by_execution[row.pk]) for row in rows]


def steps(found: QuerySet[models.StepExecution]) -> list[StepRecord]:
    """Load steps with their contexts, in one query."""
    # Not as model instances, which for a thousand partitions would take most of a page's time.
    return [_to_step(row) for row in found.values_list(*STEP_COLUMNS, named=True)]


def _to_step(row: Any) -> StepRecord:
    counts: dict[str, Any] = {counter: getattr(row, counter) or 0 for counter in COUNTERS}
    context = StoredContext.text_of(row.context__short_context, row.context__serialized_context)
    return StepRecord(
        execution_id=row.job_execution_id,
        name=row.step_name,
        **counts,
        **_common_fields(row, context),
    )


def to_execution(row: models.JobExecution, steps: list[StepRecord]) -> Execution:
    """Return an execution's record, with these steps."""
    # Spring Batch's schema lets the context's row be missing.
    context = row.context.text if hasattr(row, "context") else ""
    return Execution(
        instance=to_instance(row.job_instance),
        parameters=to_parameters(row),
        steps=steps,
        **_common_fields(row, context),
    )


def to_parameters(row: models.JobExecution) -> tuple[Parameter, ...]:
    """Return an execution's parameters, in the order of their names."""
    return tuple(
        Parameter(p.parameter_name, p.parameter_type, p.parameter_value or "", p.identifying == "Y")
        for p in sorted(row.parameters.all(), key=lambda p: p.parameter_name)
    )


def to_skipped(row: models.SkippedItem) -> Skipped:
    """Return a skipped item's record."""
    return Skipped.from_stored(vars(row))


def _common_fields(row: Any, context: str) -> dict[str, Any]:
    # Spring Batch's schema lets nearly every column be null.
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
