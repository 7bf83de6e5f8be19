"""`batch definitions`, `batch jobs` and `batch history`."""

from typing import Any

from django.core.management.base import CommandError

from batchmeta import operations
from batchmeta.conf import require_queue
from batchmeta.definitions import labels, registry
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.results import split_result
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.exceptions import NotFound
from batchmeta.management.output import Output
from batchmeta.management.verbs import JSON, LABEL, LIMIT, argument, at_least, verb
from batchmeta.models import Job
from batchmeta.reports import capped, children, contexts, statuses, waiting, waits
from batchmeta.reports.capped import Capped
from batchmeta.reports.history import find_execution
from batchmeta.reports.jobs import find
from batchmeta.repository import get_repository
from batchmeta.repository.records import BaseRecord, Execution

JOB_FIELDS = (
    *("job_id", "root_job_id", "attempt_number", "type", "payload", "queue", "priority", "status"),
    *("queued_at", "not_before", "execution_time", "completion_time", "worker_id", "execution_id"),
    *("idempotency_key", "concurrency_key", "result", "progress", "reason", "error", "labels"),
    *("gate", "concurrency", "rate_key", "rate_limit", "rate_period", "fair_key"),
    *("debounce_key", "webhooks", "caused_by"),
)
NAME = argument("name", nargs="?", metavar="NAME")


@verb(JSON)
def definitions(output: Output, **_: Any) -> None:
    """List the registered jobs."""
    records = [
        {
            "name": name,
            "kind": "batch" if isinstance(definition, BatchDefinition) else "plain",
            "parameters": list(definition.signature.parameters),
            "schema": definition.signature.json_schema(),
            "summary": definition.description.partition("\n")[0],
        }
        for name, definition in sorted(registry.definitions.items())
    ]
    columns = ("name", "kind", "parameters", "summary")
    output.listing(records, *columns, empty="No app has a jobs.py that defines a job.")


@verb(
    NAME,
    argument("--status", type=str.upper, choices=JobStatus.values),
    argument("--queue"),
    argument("--parent", metavar="JOB_ID", help="Only that job's children, by latest attempt."),
    LABEL,
    LIMIT,
    JSON,
)
def jobs(output: Output, name: str | None, limit: int, **given: Any) -> None:
    """List the queue's attempts, newest first."""
    require_queue()
    filters = {"type": name, "status": given["status"], "queue": given["queue"]}
    found = children.of_job(find(given["parent"])[0]) if given["parent"] else Job.objects.all()
    found = found.filter(**{field: value for field, value in filters.items() if value})
    found = found.labelled(**labels.parse(given["label"] or (), "="))
    present = waiting.waits_of(listed := capped.first(found.order_by("-pk"), limit))
    records = [{field: getattr(job, field) for field in JOB_FIELDS} for job in listed]
    for job, record, shown in zip(listed, records, statuses.of_each(listed), strict=True):
        record["shown_status"] = shown
        record["result"], record["result_error"] = split_result(job.result)
        record["on_finish"] = job.hook_names
        if wait := present.get(job.pk):
            record["reason"] = waits.describe(wait)
    columns = ("job_id", "type", "attempt_number", "queue", "shown_status", "queued_at", "reason")
    output.listing(records, *columns, empty="No job matches.")
    _say_if_cut(output, listed)


@verb(
    argument("name", nargs="?", metavar="NAME", help="A job's name, in which * is any text."),
    argument("--status", type=str.upper, choices=BatchStatus.values),
    argument("--execution", type=at_least(0), metavar="ID", help="Show this one, with its steps."),
    argument("--skips", metavar="STEP", help="With --execution: print its skipped items as CSV."),
    LIMIT,
    JSON,
)
def history(
    output: Output, name: str | None, execution: int | None, skips: str | None, **given: Any
) -> None:
    """List executions, newest first."""
    if skips:
        _export(output, execution, skips)
    elif execution is not None:
        _detail(output, execution)
    else:
        wanted, limit = [given["status"]] if given["status"] else None, given["limit"]
        newest = get_repository().executions(name=name, statuses=wanted, limit=limit + 1)
        found = capped.first(newest, limit)
        columns = ["id", "name", "instance", "shown_status", "start_time", "duration"]
        columns += ["read", "written", "skipped", "parameters"]
        output.listing(_records(found), *columns, empty="Nothing has run.")
        _say_if_cut(output, found)


def _say_if_cut(output: Output, rows: Capped[Any]) -> None:
    if rows.is_cut:
        output.warning(f"Only the newest {len(rows):,} are listed. Raise --limit for more.")


def _detail(output: Output, execution_id: int) -> None:
    execution = find_execution(execution_id)
    instance, queued = execution.instance, any(step.has_children for step in execution.steps)
    counts = children.latest_counts(instance.name, instance.key) if queued else Capped()
    if counts.is_cut:
        output.warning(f"Only the child jobs of the last {len(counts)} steps are counted.")
    if output.as_json:
        output.json(_records([execution])[0] | {"children": {c.step: c.by_status for c in counts}})
        return
    output.line(f"Execution {execution.id} of {instance.name} is {statuses.of(execution)}.")
    for parameter in execution.parameters:
        output.line(f"  {parameter.name}={parameter.value}")
    output.steps(execution.steps, statuses.of_each(execution.steps))
    for each in counts:
        tally = ", ".join(f"{count:,} {status}" for status, _, count in each.shown)
        output.line(f"Child jobs of {each.step}: {tally or 'none'}.")
    output.line(execution.exit_message)


def _export(output: Output, execution_id: int | None, step: str) -> None:
    if execution_id is None:
        raise CommandError("--skips needs --execution.")
    outcomes = {outcome.name: outcome for outcome in operations.outcomes(execution_id)}
    if step not in outcomes:
        raise NotFound(f"There is no step {step!r}. Known: {', '.join(outcomes) or 'none'}.")
    outcomes[step].skips.write_csv(output.stream)


def _records(executions: list[Execution]) -> list[dict[str, Any]]:
    shown = zip(executions, statuses.of_each(executions), strict=True)
    return [_record(execution) | {"shown_status": status} for execution, status in shown]


def _record(execution: Execution) -> dict[str, Any]:
    steps, totals = execution.steps, execution.totals
    return {
        **_common_fields(execution),
        "name": execution.instance.name,
        "instance": execution.instance.id,
        "parameters": {parameter.name: parameter.value for parameter in execution.parameters},
        "read": totals.read_count,
        "written": totals.write_count,
        "skipped": totals.skip_count,
        "created": totals.created_count,
        "updated": totals.updated_count,
        "unchanged": totals.unchanged_count,
        "missing": totals.missing_count,
        "steps": [
            {"name": step.name, **_common_fields(step), **step.counts(), **step.row_counts()}
            for step in steps
        ],
    }


def _common_fields(record: BaseRecord) -> dict[str, Any]:
    names = ("id", "status", "exit_code", "exit_message", "start_time", "end_time", "duration")
    return {**{name: getattr(record, name) for name in names}, "context": contexts.as_json(record)}
