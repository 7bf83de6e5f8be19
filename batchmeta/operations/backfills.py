"""Queues, withdraws and resumes the job that a migration asks for."""

from contextlib import suppress
from functools import partial
from itertools import chain, count
from typing import Any

from django.db import connections, transaction
from django.db.migrations.recorder import MigrationRecorder

from batchmeta import conf, exceptions
from batchmeta.databases import dialect
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.labels import BACKFILL
from batchmeta.lifecycle.cancel import cancel_locked
from batchmeta.logs import logger
from batchmeta.models import Job, clock, schema
from batchmeta.operations import jobs, launching
from batchmeta.queue import lineages
from batchmeta.queue.enqueue import submit
from batchmeta.queue.instances import find_instance, live_job_of_instance
from batchmeta.queue.labels import tenant_for
from batchmeta.reports.backfills import BEGUN, UNQUEUED, Backfill, notes_in
from batchmeta.repository import get_repository
from batchmeta.repository.identity import identify


def request(name: str) -> Request:
    """Return the request for a backfill's job, or raise the `BatchError` that rules it out."""
    conf.require_queue()
    # With either key, a migration could get an earlier job instead of one of its own.
    options = {"labels": {BACKFILL: name}, "idempotency_key": None, "debounce": None}
    return launching.request(name, {}, options)


def begin(backfill: Backfill) -> None:
    """Count only runs from now on, and queue one with the migration, or as soon as can be."""
    _note(backfill, BEGUN, clock.now())
    _note(backfill, UNQUEUED)
    queue = partial(_queue_if_possible, backfill)
    if backfill.alias == conf.get().DATABASE:
        queue()
    else:
        transaction.on_commit(queue, backfill.alias)


def begin_empty(backfill: Backfill) -> None:
    """Do `begin` for a table with no rows, which needs no job."""
    if not backfill.notes(BEGUN).exists():
        _note(backfill, BEGUN)


def reverse(backfill: Backfill) -> None:
    """Undo `begin`. What the job has done may be dropped next, so no run so far counts."""
    _note(backfill, BEGUN)
    withdraw(backfill, "Its migration was reversed.")


def withdraw(backfill: Backfill, reason: str) -> None:
    """Cancel what `begin` has queued, if that has not ended."""
    backfill.notes(UNQUEUED).delete()
    if not (conf.has_queue() and schema.is_current()):
        return

    def cancel(job: Job) -> None:
        with suppress(exceptions.IllegalTransition):
            cancel_locked(lineages.lock_latest(job), reason, is_routine=True)

    for job in backfill.jobs.live():
        if BACKFILL in job.labels:
            dialect().transact(partial(cancel, job))


def resume(backfill: Backfill) -> Job:
    """Return a live job for a backfill: its own, a retry, or else a new one."""
    if latest := backfill.latest:
        if not (latest := latest.current()).finished:
            return latest
        with suppress(exceptions.IllegalTransition, exceptions.Refusal):
            return jobs.retry(latest.job_id)
    return _queue(backfill)


def queue_remaining(using: str, **kwargs: Any) -> None:
    """After `migrate`, queue the jobs whose migration ran before batchmeta's own."""
    for name in notes_in(using).filter(app=UNQUEUED).values_list("name", flat=True):
        try:
            if not _queue_if_possible(Backfill(name, using)):
                raise exceptions.Unsupported("batchmeta's own migrations have not been applied.")
        except exceptions.BatchError as error:
            logger.warning("%s is not queued yet. The next `migrate` tries again. %s", name, error)


def _queue_if_possible(backfill: Backfill) -> Job | None:
    return _queue(backfill) if schema.is_current() else None


def _queue(backfill: Backfill) -> Job:
    new = request(backfill.name)
    with transaction.atomic(backfill.alias):
        withdraw(backfill, "A later migration has queued it again.")
        return submit(new, _unused_run_id(new))[0]


def _unused_run_id(request: Request) -> int | None:
    """Return what gives a batch job a new instance, although its parameters have had one."""
    definition, values = request.definition, request.arguments.values
    if not isinstance(definition, BatchDefinition) or definition.repeatable:
        return None

    def is_unused(run_id: int | None) -> bool:
        identity = identify(definition, values, tenant=tenant_for(request), run_id=run_id)
        instance = find_instance(definition, identity)
        return not (get_repository().history(*instance) or live_job_of_instance(*instance))

    return next(filter(is_unused, chain([None], count(1))))


def _note(backfill: Backfill, label: str, at: Any = None) -> None:
    recorder = MigrationRecorder(connections[backfill.alias])
    recorder.ensure_schema()
    backfill.notes(label).delete()
    recorder.migration_qs.create(app=label, name=backfill.name, applied=at or clock.Now())
