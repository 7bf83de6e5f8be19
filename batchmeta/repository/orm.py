"""History in Spring Batch's tables, through the ORM."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import IntegrityError
from django.db.models import F, Value
from django.utils import timezone

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.databases.transactions import Transactions
from batchmeta.definitions.statuses import RUNNING, BatchStatus
from batchmeta.exceptions import OwnershipLost
from batchmeta.models import (
    JobExecution,
    JobExecutionContext,
    JobInstance,
    JobParameter,
    JournalRow,
    SkippedItem,
    StepExecution,
    StepExecutionContext,
)
from batchmeta.models.compiled import Compiled, Update
from batchmeta.repository import contexts
from batchmeta.repository.base import JobRepository
from batchmeta.repository.identity import Identity
from batchmeta.repository.orm_queries import ENTRIES_PER_QUERY, OrmQueries
from batchmeta.repository.records import BaseRecord, Execution, Instance, StepRecord
from batchmeta.repository.rules import check_launch
from batchmeta.results.skips import Skipped
from batchmeta.writers.journal_entry import JournalEntry

LAUNCH_PATIENCE = 120
NEXT_VERSION = F("version") + 1


class _InstanceExists(Exception):
    """The instance is not new, or another launch has just inserted it."""


class OrmRepository(OrmQueries, JobRepository):
    """Keeps history in SQL tables. It always locks an execution before its steps."""

    def __init__(self, transactions: Transactions | None = None) -> None:
        self.transactions = transactions or Transactions()

    def transaction(self) -> AbstractContextManager[None]:
        return self.transactions.transaction()

    def launch(
        self,
        identity: Identity,
        *,
        restartable: bool = True,
        link: Callable[[Execution], None] | None = None,
    ) -> Execution:
        def create(*, only_if_new: bool = False) -> Execution:
            # Lock the job first, or a lease renewal would give `link` a serialization failure.
            self.transactions.lock_claim()
            instance = _lock_instance(identity)
            if instance and only_if_new:
                raise _InstanceExists
            earlier = self.executions(instance_id=instance.id) if instance else []
            check_launch(earlier, restartable=restartable)
            context = earlier[0].stored_context if earlier else ""
            execution = Execution(
                instance=instance or _add_instance(identity),
                parameters=identity.parameters,
                exit_code="UNKNOWN",
                stored_context=context or contexts.join({}, {}),
                is_first=not earlier,
                **_started(conf.execution_sequence()),
            )
            _add_execution(execution)
            if link:
                link(execution)
            return execution

        transact = partial(
            dialect().transact, patience=LAUNCH_PATIENCE, owner=self.transactions.owner
        )
        # A unique index decides who adds an instance. At a stricter level, launches of different
        # instances would fail each other.
        with suppress(_InstanceExists):
            return transact(partial(create, only_if_new=True), isolation="READ COMMITTED")
        with suppress(_InstanceExists):
            return transact(create, isolation=conf.get().ISOLATION_LEVEL_FOR_CREATE)
        return transact(create, isolation=conf.get().ISOLATION_LEVEL_FOR_CREATE)

    def start_step(
        self, execution_id: int, name: str, *, context: str, job_context: str
    ) -> StepRecord:
        # It refuses before it has written, so inside a transaction it needs no savepoint.
        with nullcontext() if self.transactions.depth() else self.transaction():
            if not _update_execution(execution_id):
                raise OwnershipLost
            _save_job_context(execution_id, job_context)
            step = StepRecord(
                execution_id=execution_id,
                name=name,
                exit_code="EXECUTING",
                stored_context=context,
                **_started(conf.step_sequence()),
            )
            _add_step(step)
        return step

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        saved = replace(step, version=step.version + 1, last_updated=timezone.now())
        if skips:
            SkippedItem.objects.bulk_create(
                SkippedItem(step_execution_id=step.id, **skip.as_stored()) for skip in skips
            )
        _save_job_context(step.execution_id, job_context)
        columns = ("version", "status", "exit_code", "exit_message", "end_time", "last_updated")
        values = {column: getattr(saved, column) for column in columns} | saved.counts()
        if not dialect().update_both(
            Compiled(StepExecutionContext, pk=step.id).update_sql(**_columns(step.stored_context)),
            Compiled(StepExecution, pk=step.id, version=step.version).update_sql(**values),
        ):
            raise OwnershipLost
        return saved

    def add_to_journal(self, step_id: int, entries: Iterable[JournalEntry]) -> None:
        texts = [each.encoded() for each in entries]
        # Plain texts would go to PostgreSQL as an array, in which psycopg is slow to escape quotes.
        rows = (JournalRow(step_execution_id=step_id, entry=Value(text)) for text in texts)
        with dialect().quick_compression(sum(map(len, texts))):
            JournalRow.objects.bulk_create(rows, ENTRIES_PER_QUERY)

    def end_execution(
        self,
        execution_id: int,
        status: str,
        *,
        exit_code: str | None = None,
        exit_message: str = "",
        job_context: str | None = None,
    ) -> bool:
        end = {"status": status, "exit_message": exit_message, "end_time": timezone.now()}

        def close() -> bool:
            if not _update_execution(execution_id, exit_code=exit_code or status, **end):
                return False
            _end_steps(status, exit_message, job_execution=execution_id)
            _save_job_context(execution_id, job_context)
            return True

        return close() if dialect().connection.in_atomic_block else dialect().transact(close)

    def end_step(self, step_id: int, status: str, exit_message: str = "") -> None:
        _end_steps(status, exit_message, pk=step_id)

    def change_status(self, execution_id: int, old: Collection[str], new: str) -> bool:
        matching = JobExecution.objects.filter(pk=execution_id, status__in=old)
        changes = {"status": new, "version": NEXT_VERSION, "last_updated": timezone.now()}
        return bool(dialect().transact(lambda: matching.update(**changes)))


_columns = JobExecutionContext.columns


def _lock_instance(identity: Identity) -> Instance | None:
    named = {"job_name": identity.name, "job_key": identity.key}
    # An update, since a SERIALIZABLE launch that only waited for a lock would go on with a
    # snapshot that lacks the execution of a READ COMMITTED one.
    if not Compiled(JobInstance, **named).update(_next_version_of_instance):
        return None
    id = Compiled(JobInstance, **named).get("job_instance_id")
    return Instance(id, identity.name, identity.key)


def _next_version_of_instance(**named: Any) -> Update:
    return JobInstance.objects.filter(**named), {"version": NEXT_VERSION}


def _add_instance(identity: Identity) -> Instance:
    id = dialect().next_id(conf.instance_sequence())
    named = {"job_name": identity.name, "job_key": identity.key}
    try:
        Compiled(JobInstance).insert({"job_instance_id": id, "version": 0, **named})
    except IntegrityError as error:
        raise _InstanceExists from error
    return Instance(id, identity.name, identity.key)


def _started(sequence: str) -> dict[str, Any]:
    times = dict.fromkeys(["create_time", "start_time", "last_updated"], timezone.now())
    return {"id": dialect().next_id(sequence), "status": BatchStatus.STARTED.value, **times}


def _first_columns(record: BaseRecord) -> dict[str, Any]:
    times = ("create_time", "start_time", "last_updated")
    names = ("version", "status", "exit_code", "exit_message", *times)
    return {name: getattr(record, name) for name in names}


def _add_execution(execution: Execution) -> None:
    id = {"job_execution_id": execution.id}
    instance = {"job_instance_id": execution.instance.id}
    Compiled(JobExecution).insert(id | instance | _first_columns(execution))
    Compiled(JobExecutionContext).insert(id | _columns(execution.stored_context))
    parameters = (
        {
            **id,
            "parameter_name": parameter.name,
            "parameter_type": parameter.type,
            "parameter_value": parameter.value,
            "identifying": "Y" if parameter.identifying else "N",
        }
        for parameter in execution.parameters
    )
    Compiled(JobParameter).insert(*parameters)


def _add_step(step: StepRecord) -> None:
    id = {"step_execution_id": step.id}
    place = {"job_execution_id": step.execution_id, "step_name": step.name}
    Compiled(StepExecution).insert(id | place | step.counts() | _first_columns(step))
    Compiled(StepExecutionContext).insert(id | _columns(step.stored_context))


def _update_execution(id: int, **changes: Any) -> bool:
    """Lock and change an execution, unless it has ended."""
    changes["last_updated"] = timezone.now()
    return bool(Compiled(JobExecution, pk=id).update(_running_execution, **changes))


def _running_execution(pk: Any, **changes: Any) -> Update:
    running = JobExecution.objects.filter(pk=pk, status__in=RUNNING)
    return running, {**changes, "version": NEXT_VERSION}


def _end_steps(status: str, exit_message: str, **which: int) -> None:
    end = {"status": status, "exit_code": status, "exit_message": exit_message}
    times = dict.fromkeys(["end_time", "last_updated"], timezone.now())
    Compiled(StepExecution, **which).update(_running_steps, **end, **times)


def _running_steps(**values: Any) -> Update:
    which = {name: values.pop(name) for name in ("pk", "job_execution") if name in values}
    running = StepExecution.objects.filter(status__in=RUNNING, **which)
    return running, {**values, "version": NEXT_VERSION}


def _save_job_context(execution_id: int, context: str | None) -> None:
    if context is not None:
        Compiled(JobExecutionContext, pk=execution_id).update(**_columns(context))
