"""Undoing an import: the operation, and the batch job that carries it out."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from django.apps import apps
from django.db import models

from batchmeta import conf
from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.labels import USER
from batchmeta.definitions.middleware import launcher_label
from batchmeta.definitions.signature import Signature
from batchmeta.definitions.statuses import LIVE, UNSUCCESSFUL
from batchmeta.engine.run import Run
from batchmeta.engine.undo import Undo
from batchmeta.exceptions import IllegalTransition, InputChanged
from batchmeta.models import InstanceAlias, Job, JobInstance
from batchmeta.operations import executions, jobs, rules
from batchmeta.operations.rules import ExecutionState
from batchmeta.queue.enqueue import submit
from batchmeta.reports import undoing
from batchmeta.reports.history import find_execution
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution, Instance, counted_once
from batchmeta.writers.journal_entry import JournalEntry
from batchmeta.writers.model.bulk_saver import BulkSaver
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Target


def undo(execution_id: int, *, preview: bool = False, user: Any = None) -> Job:
    """Queue the job that takes back what an execution's instance wrote with `undoable=True`.

    Its result has `removed`, `restored` and `kept`, and the kept rows are its skipped items. An
    unfinished import is abandoned. If an undo is under way it is returned, and if one has failed
    it is resumed. A `preview` changes nothing, and can be confirmed. `user` is who asks.
    """
    return start(execution_id, {}, preview=preview, user=user)


def start(execution_id: int, parameters: Mapping[str, Any], *, preview: bool, user: Any) -> Job:
    """Do `undo`, with other values for the parameters that it takes over from the import."""
    conf.require_queue()
    state = ExecutionState(find_execution(execution_id))
    rules.check_undo(state)
    imported = undoing.latest_job(state.history)
    assert imported
    earlier = undoing.undo_job(state.execution.instance, imported.tenant)
    number = earlier.payload[undoing.NUMBER] if earlier else 1
    if earlier and undoing.kept_everything(earlier):
        number += 1
    elif earlier and earlier.status in LIVE:
        return earlier
    elif earlier and earlier.labels.get(USER) == launcher_label(user, imported.tenant):
        return earlier if preview else jobs.retry(earlier.job_id)
    # Another user resumes a failed undo with a job of their own, and so with their own rights.
    parameters = {**parameters, undoing.NUMBER: number}
    return submit(_request(state.execution, imported, parameters, preview, user))[0]


def take_back(
    run: Run,
    instance_id: int,
    number: int,
    saver_for: Callable[[JournalEntry], Saver],
    around: Callable[[Callable[[], Any]], Any] = lambda work: work(),
) -> dict[str, int]:
    """Be the body of a job that undoes an instance. `number` counts such jobs."""

    def latest() -> Execution:
        if execution := get_repository().last_execution(instance_id):
            return execution
        raise InputChanged(
            "The import has been pruned, and with it the record of its rows.",
            advises_new_instance=False,
        )

    def close() -> None:
        rules.check_undo(ExecutionState(execution := latest()), is_starting=True)
        if number == 1 and undoing.is_undone(execution.instance):
            raise IllegalTransition("This import has been undone already.")
        if execution.status in UNSUCCESSFUL and not run.dry_run:
            executions.abandon(execution.id)
        if {step.id for step in undoing.undoable_steps([execution])}.difference(ids):
            raise IllegalTransition("The import has resumed meanwhile. Undo it again.")

    def free_key() -> None:
        if not run.dry_run:
            _free_key(latest().instance)

    history = get_repository().executions(instance_id=instance_id)
    steps = undoing.undoable_steps(history)
    ids, names = {step.id for step in steps}, {step.name for step in steps}
    rows = counted_once(step for execution in history for step in execution.steps)
    others = [row for row in rows if row.commit_count and row.name not in names]
    return Undo(steps, others, saver_for, around).run(run, close, free_key)


def undo_import(run: Run, instance_id: int, number: int = 1) -> dict[str, int]:
    """Take back what an import has written, and keep every row that has been worked on since."""
    saver = cache(_saver)
    return take_back(
        run, instance_id, number, lambda entry: saver(entry.model, entry.using, entry.bulk)
    )


def register(function: Callable[..., Any], name: str) -> BatchDefinition:
    """Define a job that undoes others. No name launches it, as its parameters carry rights."""
    definition = BatchDefinition(
        function=function,
        name=name,
        signature=Signature(function, leading=1),
        identifying=frozenset([undoing.PARAMETER, undoing.NUMBER]),
        repeatable=False,
    )
    registry.register(definition, registry.unlisted)
    return definition


def _request(
    execution: Execution, imported: Job, parameters: Mapping[str, Any], preview: bool, user: Any
) -> Request:
    definition = undoing.definition_for(execution.instance.name)
    shared = {k: v for k, v in imported.payload.items() if k in definition.signature.parameters}
    chosen = definition.using(
        queue=imported.queue,
        labels={name: value for name, value in imported.labels.items() if name != USER},
        concurrency_key=imported.concurrency_key,
        concurrency=imported.concurrency if imported.concurrency_key else None,
        preview=preview,
    )
    request = chosen.request({**shared, **parameters, undoing.PARAMETER: execution.instance.id})
    return replace(request, user=launcher_label(user, imported.tenant), is_labelled=True)


def _free_key(instance: Instance) -> None:
    """Let the same parameters, or the same file, make a new instance."""
    key = undoing.key_once_undone(instance)
    attempts = Job.objects.filter(execution__job_instance=instance.id)
    lineages = set(attempts.values_list("root_job_id", flat=True))
    Job.objects.filter(root_job_id__in=lineages).update(instance_key=key)
    InstanceAlias.objects.filter(job_name=instance.name, instance_key=instance.key).delete()
    JobInstance.objects.filter(pk=instance.id).update(job_key=key)


def _saver(label: str, using: str | None, bulk: bool) -> Saver:
    try:
        model = apps.get_model(label)
    except LookupError:
        raise InputChanged(
            f"The import wrote to {label}, which is no longer a model.", advises_new_instance=False
        ) from None
    # A row that is as the import left it is still in the import's scope.
    target = Target(model, using=using, queryset=models.QuerySet(model))
    return BulkSaver(target) if bulk and not target.spans_tables else Saver(target)


register(undo_import, undoing.ANY)
