"""The `JobRepository` protocol. Inherit from it to get the queries that follow from the rest."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from batchmeta.databases.transactions import Transactions
from batchmeta.definitions.statuses import RUNNING
from batchmeta.exceptions import Unsupported
from batchmeta.repository.identity import Identity
from batchmeta.repository.records import Execution, Instance, StepRecord
from batchmeta.results.skips import Skipped
from batchmeta.writers.journal_entry import JournalEntry


class JobRepository(Protocol):
    """Where history is kept. Contexts cross as encoded text, and lists come newest first."""

    transactions: Transactions
    """The databases that take part in a step's transaction."""
    errors: tuple[type[Exception], ...] = ()
    """What its driver raises, if that is not Django's `DatabaseError`."""
    file_storage: str = "batchmeta.repository.storage.DatabaseStorage"
    """The class of the storage that keeps uploads and exports beside this history."""

    def transaction(self) -> AbstractContextManager[None]:
        """Commit job code's writes and the repository's together."""

    # Running

    def launch(
        self,
        identity: Identity,
        *,
        restartable: bool = True,
        link: Callable[[Execution], None] | None = None,
    ) -> Execution:
        """Start an execution with the last one's context, or raise what `check_launch` does.

        `link` is called in the same transaction, and undoes the launch if it raises.
        """

    def start_step(
        self, execution_id: int, name: str, *, context: str, job_context: str
    ) -> StepRecord:
        """Add a step, or raise `OwnershipLost` if the execution has ended."""

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        """Store `step` inside `transaction()`, and return it with the next version.

        This is the fence: it raises `OwnershipLost` if the stored version has changed.
        """

    def add_to_journal(self, step_id: int, entries: Iterable[JournalEntry]) -> None:
        """Store what a step has done to some rows, inside `transaction()`."""
        raise Unsupported("undoable= and missing= need history in the SQL database.")

    def end_execution(
        self,
        execution_id: int,
        status: str,
        *,
        exit_code: str | None = None,
        exit_message: str = "",
        job_context: str | None = None,
    ) -> bool:
        """End a running execution and fence off its open steps. Say whether it was running."""

    def end_step(self, step_id: int, status: str, exit_message: str = "") -> None:
        """End one step if it is open, and fence it off, while its execution goes on."""

    def change_status(self, execution_id: int, old: Collection[str], new: str) -> bool:
        """Set an execution's status if it is one of `old`, and leave its steps alone."""

    def status(self, execution_id: int) -> str | None:
        """Return an execution's current status, or None if there is no such execution."""

    # Reading

    def job_names(self) -> list[str]:
        """Return the names that have an instance, in ascending order."""

    def instances(self, name: str = "*", *, start: int = 0, count: int = 100) -> list[Instance]:
        """Return a page of instances. In `name`, `*` stands for any text."""

    def instance_count(self, name: str) -> int:
        """Count the instances of the job with exactly this name."""

    def instance(self, instance_id: int) -> Instance | None:
        """Return the instance with this id, or None."""

    def find_instance(self, name: str, key: str) -> Instance | None:
        """Return the instance with this name and job key, or None."""

    def executions(
        self,
        *,
        instance_id: int | None = None,
        name: str | None = None,
        statuses: Collection[str] | None = None,
        parameters: Mapping[str, str] | None = None,
        limit: int | None = None,
    ) -> list[Execution]:
        """Return the executions that match all that is given, each with its steps in order."""

    def execution(self, execution_id: int) -> Execution | None:
        """Return the execution with this id and its steps, or None."""

    def knows_tenant(self, execution_id: int) -> bool:
        """Whether it is certain that an execution with no `run.tenant` ran for no tenant."""
        return True

    def step(self, step_id: int) -> StepRecord | None:
        """Return the step with this id, or None."""

    def skips(self, step_ids: Sequence[int]) -> Iterator[Skipped]:
        """Stream the items that these steps skipped, in the order in which they were read."""

    def journal(
        self, step_ids: Collection[int], *, newest_first: bool = False, after: int | None = None
    ) -> Iterator[tuple[int, JournalEntry]]:
        """Stream these steps' entries, each after its id. `after` is the id at which to go on."""
        return iter(())

    # Deleting, children first and with no check that anything has ended

    def delete_step(self, step_id: int) -> None:
        """Delete a step, with its context, skipped items and journal."""

    def delete_execution(self, execution_id: int) -> None:
        """Delete an execution, with its steps, parameters and context."""

    def delete_instance(self, instance_id: int) -> None:
        """Delete an instance, with all its executions."""

    # Queries that follow from those above

    def history(self, name: str, key: str) -> list[Execution]:
        """Return the executions of the instance with this name and job key."""
        instance = self.find_instance(name, key)
        return self.executions(instance_id=instance.id) if instance else []

    def history_for(self, execution_id: int, partition: str | None) -> list[Execution]:
        """Return all executions of an execution's instance, with at least a partition's steps."""
        execution = self.execution(execution_id)
        return self.executions(instance_id=execution.instance.id) if execution else []

    def last_instance(self, name: str) -> Instance | None:
        """Return a job's newest instance, or None."""
        return next(iter(self.instances(name, count=1)), None)

    def last_execution(self, instance_id: int) -> Execution | None:
        """Return an instance's newest execution, or None."""
        return next(iter(self.executions(instance_id=instance_id, limit=1)), None)

    def running_executions(self, name: str | None = None) -> list[Execution]:
        """Return the running executions of one job, or of all jobs."""
        return self.executions(name=name, statuses=RUNNING)

    def steps_named(self, instance_id: int, name: str) -> list[StepRecord]:
        """Return a step's rows across an instance. By id, since clocks and zones can disagree."""
        executions = self.executions(instance_id=instance_id)
        return [step for e in executions for step in reversed(e.steps) if step.name == name]

    def last_step(self, instance_id: int, name: str) -> StepRecord | None:
        """Return an instance's newest step of this name, or None."""
        return next(iter(self.steps_named(instance_id, name)), None)

    def step_count(self, instance_id: int, name: str) -> int:
        """Count how often a step has started, over all executions of an instance."""
        return len(self.steps_named(instance_id, name))


def name_pattern(name: str) -> str:
    """Turn a name with `*` wildcards into a regular expression."""
    return f"^{'.*'.join(map(re.escape, name.split('*')))}$"
