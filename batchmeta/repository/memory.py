"""History in this process's memory: for dry runs, and for tests without tables."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from django.utils import timezone

from batchmeta.databases.transactions import Transactions
from batchmeta.definitions.statuses import RUNNING, BatchStatus
from batchmeta.exceptions import OwnershipLost
from batchmeta.repository import contexts
from batchmeta.repository.base import JobRepository, name_pattern
from batchmeta.repository.identity import Identity
from batchmeta.repository.records import Execution, Instance, StepRecord
from batchmeta.repository.rules import check_launch
from batchmeta.results.skips import Skipped

__all__ = ["MemoryRepository"]


@dataclass
class Store:
    """The tables of a `MemoryRepository`."""

    instances: dict[int, Instance] = field(default_factory=dict)
    executions: dict[int, Execution] = field(default_factory=dict)
    steps: dict[int, StepRecord] = field(default_factory=dict)
    skips: dict[int, tuple[Skipped, ...]] = field(default_factory=dict)
    ids: Iterator[int] = field(default_factory=lambda: count(1))
    # Held for a whole transaction, as SQLite's write lock is.
    lock: threading.RLock = field(default_factory=threading.RLock)


class MemoryRepository(JobRepository):
    """Keeps history in memory. Repositories that are given no store share one."""

    shared = Store()

    def __init__(self, transactions: Transactions | None = None, store: Store | None = None):
        self.transactions = transactions or Transactions()
        self._store = store or self.shared

    def copy(self, source: JobRepository, executions: Iterable[Execution]) -> None:
        """Copy executions from another repository, keeping their ids."""
        store = self._store
        for execution in sorted(executions, key=lambda execution: execution.id):
            store.instances[execution.instance.id] = execution.instance
            store.executions[execution.id] = execution
            for step in execution.steps:
                store.steps[step.id] = step
                store.skips[step.id] = tuple(source.skips([step.id]))
        store.ids = count(max([0, *store.instances, *store.executions, *store.steps]) + 1)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._undoable(), self.transactions.transaction():
            yield

    @contextmanager
    def _undoable(self) -> Iterator[None]:
        store = self._store
        tables: list[dict[int, Any]] = [store.instances, store.executions, store.steps, store.skips]
        with store.lock:
            before = [table.copy() for table in tables]
            try:
                yield
            except BaseException:
                for table, rows in zip(tables, before, strict=True):
                    table.clear()
                    table.update(rows)
                raise

    def launch(
        self,
        identity: Identity,
        *,
        restartable: bool = True,
        link: Callable[[Execution], None] | None = None,
    ) -> Execution:
        store = self._store
        with self._undoable():
            earlier = self.history(identity.name, identity.key)
            check_launch(earlier, restartable=restartable)
            instance = self.find_instance(identity.name, identity.key)
            instance = instance or Instance(next(store.ids), identity.name, identity.key)
            execution = Execution(
                instance=instance,
                parameters=identity.parameters,
                exit_code="UNKNOWN",
                stored_context=earlier[0].stored_context if earlier else contexts.join({}, {}),
                **self._started(),
            )
            store.instances[instance.id], store.executions[execution.id] = instance, execution
            if link:
                link(execution)
        return execution

    def start_step(
        self, execution_id: int, name: str, *, context: str, job_context: str
    ) -> StepRecord:
        with self._store.lock:
            if self.status(execution_id) not in RUNNING:
                raise OwnershipLost
            self._update(self._store.executions, execution_id, stored_context=job_context)
            step = StepRecord(
                execution_id=execution_id,
                name=name,
                exit_code="EXECUTING",
                stored_context=context,
                **self._started(),
            )
            self._store.steps[step.id] = step
        return step

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        store = self._store
        if getattr(self.step(step.id), "version", None) != step.version:
            raise OwnershipLost
        if job_context is not None:
            self._update(store.executions, step.execution_id, stored_context=job_context)
        store.skips[step.id] = (*store.skips.get(step.id, ()), *skips)
        store.steps[step.id] = step
        self._update(store.steps, step.id)
        return store.steps[step.id]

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
        with self._store.lock:
            execution = self.execution(execution_id)
            if not (execution and execution.is_running):
                return False
            for step in execution.steps:
                self.end_step(step.id, status, exit_message)
            end["stored_context"] = job_context or execution.stored_context
            self._update(self._store.executions, execution_id, exit_code=exit_code or status, **end)
        return True

    def end_step(self, step_id: int, status: str, exit_message: str = "") -> None:
        end = {"status": status, "exit_code": status, "exit_message": exit_message}
        with self._store.lock:
            if getattr(self.step(step_id), "is_running", False):
                self._update(self._store.steps, step_id, end_time=timezone.now(), **end)

    def change_status(self, execution_id: int, old: Collection[str], new: str) -> bool:
        with self._store.lock:
            if changed := self.status(execution_id) in old:
                self._update(self._store.executions, execution_id, status=new)
        return changed

    def status(self, execution_id: int) -> str | None:
        execution = self._store.executions.get(execution_id)
        return execution.status if execution else None

    def job_names(self) -> list[str]:
        return sorted({instance.name for instance in self._newest(self._store.instances)})

    def instances(self, name: str = "*", *, start: int = 0, count: int = 100) -> list[Instance]:
        every = self._newest(self._store.instances)
        return [i for i in every if re.match(name_pattern(name), i.name)][start : start + count]

    def instance_count(self, name: str) -> int:
        return sum(instance.name == name for instance in self._newest(self._store.instances))

    def instance(self, instance_id: int) -> Instance | None:
        return self._store.instances.get(instance_id)

    def find_instance(self, name: str, key: str) -> Instance | None:
        every = self._newest(self._store.instances)
        return next((i for i in every if (i.name, i.key) == (name, key)), None)

    def executions(
        self,
        *,
        instance_id: int | None = None,
        name: str | None = None,
        statuses: Collection[str] | None = None,
        parameters: Mapping[str, str] | None = None,
        limit: int | None = None,
    ) -> list[Execution]:
        return [
            self._with_steps(execution)
            for execution in self._newest(self._store.executions)
            if instance_id in (None, execution.instance.id)
            and (name is None or re.match(name_pattern(name), execution.instance.name))
            and (statuses is None or execution.status in statuses)
            and (parameters or {}).items() <= {(p.name, p.value) for p in execution.parameters}
        ][:limit]

    def execution(self, execution_id: int) -> Execution | None:
        execution = self._store.executions.get(execution_id)
        return execution and self._with_steps(execution)

    def step(self, step_id: int) -> StepRecord | None:
        return self._store.steps.get(step_id)

    def skips(self, step_ids: Sequence[int]) -> Iterator[Skipped]:
        return (skip for id in sorted(step_ids) for skip in self._store.skips.get(id, ()))

    def delete_step(self, step_id: int) -> None:
        self._store.skips.pop(step_id, None)
        self._store.steps.pop(step_id, None)

    def delete_execution(self, execution_id: int) -> None:
        for step in getattr(self.execution(execution_id), "steps", ()):
            self.delete_step(step.id)
        self._store.executions.pop(execution_id, None)

    def delete_instance(self, instance_id: int) -> None:
        for execution in self.executions(instance_id=instance_id):
            self.delete_execution(execution.id)
        self._store.instances.pop(instance_id, None)

    def _started(self) -> dict[str, Any]:
        times = dict.fromkeys(["create_time", "start_time", "last_updated"], timezone.now())
        return {"id": next(self._store.ids), "status": BatchStatus.STARTED.value, **times}

    def _with_steps(self, execution: Execution) -> Execution:
        steps = reversed(self._newest(self._store.steps))
        return replace(execution, steps=[s for s in steps if s.execution_id == execution.id])

    def _newest(self, table: dict[int, Any]) -> list[Any]:
        with self._store.lock:
            return list(reversed(table.values()))

    @staticmethod
    def _update(table: dict[int, Any], id: int, **changes: Any) -> None:
        row = table[id]
        table[id] = replace(row, version=row.version + 1, last_updated=timezone.now(), **changes)
