"""History in Spring Batch's tables, through the ORM."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from django.db import IntegrityError
from django.db.models import F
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
    SkippedItem,
    StepExecution,
    StepExecutionContext,
    compiled,
)
from batchmeta.repository import contexts, rows
from batchmeta.repository.base import JobRepository
from batchmeta.repository.identity import Identity
from batchmeta.repository.orm_queries import OrmQueries
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.repository.rules import check_launch
from batchmeta.results.counters import Counters
from batchmeta.results.skips import Skipped

LAUNCH_PATIENCE = 120


class _InstanceRace(Exception):
    """Another launch inserted the instance first."""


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
        def create() -> Execution:
            # Lock the job first, or a lease renewal would give `link` a serialization failure.
            self.transactions.lock_claim()
            instance = self._lock_instance(identity)
            earlier = self.executions(instance_id=instance.pk)
            check_launch(earlier, restartable=restartable)
            context = earlier[0].stored_context if earlier else ""
            execution = self._add_execution(instance, identity, context or contexts.join({}, {}))
            if link:
                link(execution)
            return execution

        how = {"owner": self.transactions.owner, "isolation": conf.get().ISOLATION_LEVEL_FOR_CREATE}
        try:
            return dialect().transact(create, LAUNCH_PATIENCE, **how)
        except _InstanceRace:
            return dialect().transact(create, LAUNCH_PATIENCE, **how)

    def _lock_instance(self, identity: Identity) -> JobInstance:
        named = {"job_name": identity.name, "job_key": identity.key}
        # An update, since a SERIALIZABLE launch that only waited for a lock would go on with a
        # snapshot that lacks the execution of a READ COMMITTED one.
        if JobInstance.objects.filter(**named).update(version=F("version") + 1):
            return JobInstance.objects.get(**named)
        id = dialect().next_id(conf.instance_sequence())
        try:
            return JobInstance.objects.create(pk=id, version=0, **named)
        except IntegrityError as error:
            raise _InstanceRace from error

    def _add_execution(self, instance: JobInstance, identity: Identity, context: str) -> Execution:
        row = JobExecution.objects.create(
            job_instance=instance, exit_code="UNKNOWN", **_started(conf.execution_sequence())
        )
        JobExecutionContext.objects.create(job_execution=row, **_columns(context))
        JobParameter.objects.bulk_create(
            JobParameter(
                job_execution=row,
                parameter_name=parameter.name,
                parameter_type=parameter.type,
                parameter_value=parameter.value,
                identifying="Y" if parameter.identifying else "N",
            )
            for parameter in identity.parameters
        )
        return rows.to_execution(row, [])

    def start_step(
        self, execution_id: int, name: str, *, context: str, job_context: str
    ) -> StepRecord:
        with self.transaction():
            if not _update_execution(execution_id, RUNNING):
                raise OwnershipLost
            _save_job_context(execution_id, job_context)
            started: dict[str, Any] = {"exit_code": "EXECUTING", **_started(conf.step_sequence())}
            row = StepExecution.objects.create(
                job_execution_id=execution_id, step_name=name, **Counters().counts(), **started
            )
            StepExecutionContext.objects.create(step_execution=row, **_columns(context))
        id = started.pop("pk")
        return StepRecord(
            id=id, execution_id=execution_id, name=name, stored_context=context, **started
        )

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        saved = replace(step, version=step.version + 1, last_updated=timezone.now())
        SkippedItem.objects.bulk_create(
            SkippedItem(step_execution_id=step.id, **vars(skip) | {"item": json.dumps(skip.item)})
            for skip in skips
        )
        _save_job_context(step.execution_id, job_context)
        compiled.update(StepExecutionContext, _columns(step.stored_context), pk=step.id)
        columns = ("version", "status", "exit_code", "exit_message", "end_time", "last_updated")
        values = {column: getattr(saved, column) for column in columns} | saved.counts()
        if not compiled.update(StepExecution, values, pk=step.id, version=step.version):
            raise OwnershipLost
        return saved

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
            if not _update_execution(execution_id, RUNNING, exit_code=exit_code or status, **end):
                return False
            _end_steps(status, exit_message, job_execution=execution_id)
            _save_job_context(execution_id, job_context)
            return True

        return dialect().transact(close)

    def end_step(self, step_id: int, status: str, exit_message: str = "") -> None:
        _end_steps(status, exit_message, pk=step_id)

    def change_status(self, execution_id: int, old: Collection[str], new: str) -> bool:
        return dialect().transact(lambda: _update_execution(execution_id, old, status=new))


_columns = JobExecutionContext.columns


def _started(sequence: str) -> dict[str, Any]:
    times = dict.fromkeys(["create_time", "start_time", "last_updated"], timezone.now())
    id = dialect().next_id(sequence)
    return {
        "pk": id,
        "version": 0,
        "status": BatchStatus.STARTED.value,
        "exit_message": "",
        **times,
    }


def _touched() -> dict[str, Any]:
    return {"version": F("version") + 1, "last_updated": timezone.now()}


def _update_execution(id: int, statuses: Collection[str], **changes: Any) -> bool:
    """Lock and change an execution, unless it has left `statuses`."""
    matching = JobExecution.objects.filter(pk=id, status__in=statuses)
    return bool(matching.update(**changes, **_touched()))


def _end_steps(status: str, exit_message: str, **which: int) -> None:
    end = {"status": status, "exit_code": status, "exit_message": exit_message}
    open_steps = StepExecution.objects.filter(status__in=RUNNING, **which)
    open_steps.update(end_time=timezone.now(), **end, **_touched())


def _save_job_context(execution_id: int, context: str | None) -> None:
    if context is not None:
        JobExecutionContext.objects.filter(pk=execution_id).update(**_columns(context))
