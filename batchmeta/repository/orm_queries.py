"""The half of the ORM's repository that reads and deletes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from batchmeta.databases import dialect
from batchmeta.models import (
    InstanceAlias,
    Job,
    JobExecution,
    JobExecutionContext,
    JobInstance,
    JobParameter,
    JournalRow,
    SkippedItem,
    StepExecution,
    StepExecutionContext,
)
from batchmeta.models.compiled import Compiled
from batchmeta.repository import rows
from batchmeta.repository.base import name_pattern
from batchmeta.repository.records import Execution, Instance, StepRecord
from batchmeta.results.skips import Skipped
from batchmeta.writers.journal_entry import JournalEntry

ENTRIES_PER_QUERY = 5
SKIPS_PER_QUERY = 1000


class OrmQueries:
    """The methods of `OrmRepository` that read and delete."""

    def status(self, execution_id: int) -> str | None:
        status: str | None = Compiled(JobExecution, pk=execution_id).get("status")
        return status

    def job_names(self) -> list[str]:
        # One index lookup a name, where DISTINCT would read every instance.
        ordered = JobInstance.objects.order_by("job_name").values_list("job_name", flat=True)
        names = [""]
        while name := ordered.filter(job_name__gt=names[-1]).first():
            names.append(name)
        return sorted(names[1:])

    def instances(self, name: str = "*", *, start: int = 0, count: int = 100) -> list[Instance]:
        found = JobInstance.objects.filter(**_named("job_name", name)).order_by("-pk")
        return [rows.to_instance(row) for row in found[start : start + count]]

    def instance_count(self, name: str) -> int:
        return JobInstance.objects.filter(job_name=name).count()

    def instance(self, instance_id: int) -> Instance | None:
        row = JobInstance.objects.filter(pk=instance_id).first()
        return rows.to_instance(row) if row else None

    def find_instance(self, name: str, key: str) -> Instance | None:
        row = JobInstance.objects.filter(job_name=name, job_key=key).first()
        return rows.to_instance(row) if row else None

    def executions(
        self,
        *,
        instance_id: int | None = None,
        name: str | None = None,
        statuses: Collection[str] | None = None,
        parameters: Mapping[str, str] | None = None,
        limit: int | None = None,
    ) -> list[Execution]:
        found = JobExecution.objects.filter(**_named("job_instance__job_name", name or "*"))
        if instance_id is not None:
            found = found.filter(job_instance=instance_id)
        if statuses is not None:
            found = found.filter(status__in=statuses)
        for key, value in (parameters or {}).items():
            found = found.filter(parameters__parameter_name=key, parameters__parameter_value=value)
        return rows.executions(found.order_by("-pk")[:limit])

    def execution(self, execution_id: int) -> Execution | None:
        return next(iter(rows.executions(JobExecution.objects.filter(pk=execution_id))), None)

    def history_for(self, execution_id: int, partition: str | None) -> list[Execution]:
        # A partition loads only its own steps, as there may be a thousand partitions.
        own = Q(step_name=partition) | Q(step_name__startswith=f"{partition}:")
        instance = JobExecution.objects.filter(pk=execution_id).values("job_instance")
        found = JobExecution.objects.filter(job_instance__in=instance).order_by("-pk")
        return rows.executions(found, own if partition else Q())

    def knows_tenant(self, execution_id: int) -> bool:
        # A migration has copied the tenant of every job that was still there.
        return Job.objects.filter(execution=execution_id).exists()

    def step(self, step_id: int) -> StepRecord | None:
        return next(iter(rows.steps(StepExecution.objects.filter(pk=step_id))), None)

    def skips(self, step_ids: Sequence[int]) -> Iterator[Skipped]:
        # Paged by primary key, as a server-side cursor would not survive PgBouncer.
        for step_id in sorted(step_ids):
            remaining = ordered = SkippedItem.objects.filter(step_execution=step_id).order_by("pk")
            while page := list(remaining[:SKIPS_PER_QUERY]):
                yield from map(rows.to_skipped, page)
                remaining = ordered.filter(pk__gt=page[-1].pk)

    def journal(
        self, step_ids: Collection[int], *, newest_first: bool = False, after: int | None = None
    ) -> Iterator[tuple[int, JournalEntry]]:
        order, beyond = ("-pk", "pk__lt") if newest_first else ("pk", "pk__gt")
        entries = JournalRow.objects.filter(step_execution__in=step_ids).order_by(order)
        while page := [
            *entries.filter(**{} if after is None else {beyond: after})[:ENTRIES_PER_QUERY]
        ]:
            yield from ((row.pk, JournalEntry.decode(row.entry)) for row in page)
            after = page[-1].pk

    def delete_step(self, step_id: int) -> None:
        with dialect().transaction():
            _delete_steps(StepExecution.objects.filter(pk=step_id))

    def delete_execution(self, execution_id: int) -> None:
        with dialect().transaction():
            _delete_executions(JobExecution.objects.filter(pk=execution_id))

    def delete_instance(self, instance_id: int) -> None:
        with dialect().transaction():
            delete_instances([instance_id])


def delete_instances(ids: Collection[int]) -> None:
    """Delete instances with all their history, in the caller's transaction."""
    _delete_executions(JobExecution.objects.filter(job_instance__in=ids))
    instances = JobInstance.objects.filter(pk__in=ids)
    InstanceAlias.objects.filter(
        Exists(instances.filter(job_name=OuterRef("job_name"), job_key=OuterRef("instance_key"))),
        instance_key__in=instances.values("job_key"),
    ).delete()
    instances.delete()


def _delete_executions(executions: QuerySet[JobExecution]) -> None:
    ids = list(executions.values_list("pk", flat=True))
    _delete_steps(StepExecution.objects.filter(job_execution__in=ids))
    JobExecutionContext.objects.filter(job_execution__in=ids).delete()
    JobParameter.objects.filter(job_execution__in=ids).delete()
    executions.delete()


def _delete_steps(steps: QuerySet[StepExecution]) -> None:
    SkippedItem.objects.filter(step_execution__in=steps).delete()
    JournalRow.objects.filter(step_execution__in=steps).delete()
    StepExecutionContext.objects.filter(step_execution__in=steps).delete()
    steps.delete()


def _named(field: str, name: str) -> dict[str, Any]:
    if name == "*":
        return {}
    return {f"{field}__regex": name_pattern(name)} if "*" in name else {field: name}
