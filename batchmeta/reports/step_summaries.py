"""Each step's status and counts, over all executions of its instance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from batchmeta.engine.history import History, StepHistory
from batchmeta.reports import contexts, partitions
from batchmeta.reports.history import no_such_execution
from batchmeta.reports.partitions import Partition, PartitionAttempt
from batchmeta.reports.restart_plan import RestartPlan
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.outcomes import step_outcome
from batchmeta.repository.records import Execution, StepRecord, counted_once
from batchmeta.results.outcome import StepOutcome


@dataclass(frozen=True)
class StepSummary:
    """One step over several executions, with its partitions."""

    step: StepHistory
    partitions: Sequence[Partition]

    @property
    def last(self) -> StepRecord:
        """The step's latest row."""
        return self.step.rows[-1]

    @cached_property
    def restart(self) -> RestartPlan:
        """What a restart will do with the step."""
        return RestartPlan(self.step, self.partitions)

    @property
    def counted(self) -> list[StepRecord]:
        """The rows that hold the step's counts and skipped items."""
        return counted_once([*self.step.rows, *self.step.parts])


def of(
    executions: Sequence[Execution], attempts: Sequence[PartitionAttempt] = ()
) -> list[StepSummary]:
    """Summarise the steps of some executions of one instance, in the order that they first ran."""
    steps = History(contexts.decodable(executions)).steps()
    return [StepSummary(step, partitions.of_step(step, attempts)) for step in steps]


def outcomes(execution_id: int, repository: JobRepository | None = None) -> list[StepOutcome]:
    """Return the outcome of each step of the instance, as it was at the end of an execution."""
    repository = repository or get_repository()
    if not (executions := repository.history_for(execution_id, None)):
        raise no_such_execution(execution_id)
    steps = (summary.step for summary in of([e for e in executions if e.id <= execution_id]))
    return [step_outcome(step.name, step.rows, repository, step.parts) for step in steps]
