"""How each step has gone in one execution, with its partitions."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from batchmeta.definitions.statuses import LEASED
from batchmeta.engine.history import History
from batchmeta.models import Job
from batchmeta.reports import contexts, lost_workers, partitions, progress
from batchmeta.reports.partitions import Partition, PartitionAttempt
from batchmeta.reports.progress import Progress
from batchmeta.repository import get_repository
from batchmeta.repository.records import PARTITION, Execution, StepRecord, counted_once
from batchmeta.results.counters import Counters


@dataclass(frozen=True)
class StepRun:
    """A step in one execution, with the partitions that ran for it there."""

    step: StepRecord
    partitions: Sequence[Partition]
    is_lost: bool = False
    """Whether it is running as far as history knows, and its worker or a partition's is lost."""

    @property
    def counted(self) -> list[StepRecord]:
        """The rows that hold the step's counts and skipped items."""
        return counted_once([self.step, *(row for each in self.partitions for row in each.rows)])

    @property
    def totals(self) -> Counters:
        """The step's counters, which are up to date while its partitions run."""
        return Counters.total(self.counted or [self.step])

    @property
    def progress(self) -> Progress:
        """How far the step has got, by its partitions if it has any."""
        measured, is_idle = progress.of_step(self.step), self.is_lost
        if self.partitions and self.step.is_running:
            shares = [(each.share, each.share_at_start) for each in self.partitions]
            measured = progress.of_partitioned_step(self.step, shares, self.totals.record_count)
            is_idle |= not any(each.attempt.status in LEASED for each in self.partitions)
        # While nobody works on it, its past pace says nothing.
        return Progress(measured.share, None, None) if is_idle else measured

    @property
    def partitions_by_status(self) -> list[tuple[str, int]]:
        """How many partitions have each status, the most common first."""
        return Counter(
            partition.attempt.shown_status for partition in self.partitions
        ).most_common()


def of_execution(
    execution: Execution, attempts: Sequence[PartitionAttempt], lost: Collection[str] = ()
) -> list[StepRun]:
    """Return the steps that the job's own function ran. A partition's steps are inside them.

    `lost` is what `lost_workers.in_executions` gives for the execution.
    """
    ours = [attempt for attempt in attempts if attempt.execution_id == execution.id]
    steps = History(contexts.decodable([execution])).steps()
    split = {step.rows[-1].id: partitions.of_step(step, ours) for step in steps}
    inside = {row.id for each in split.values() for partition in each for row in partition.rows}
    own = (row for row in execution.steps if row.id not in inside)
    return [StepRun(row, split.get(row.id, ()), bool(lost) and row.is_running) for row in own]


def of_step(step: StepRecord) -> StepRun | None:
    """Return a step with its partitions, or None if its execution has just been pruned."""
    if not step.is_partitioned:
        return StepRun(step, (), lost_workers.of_step(step))
    if execution := get_repository().execution(step.execution_id):
        lost = lost_workers.in_executions([execution.id]).get(execution.id, ())
        runs = of_execution(execution, partitions.attempts_in([execution.id]), lost)
        return next(run for run in runs if run.step.id == step.id)
    return None


def partition_job(step: StepRecord) -> Job | None:
    """Return the latest attempt at the partition that a step ran in, if it ran in one."""
    name = contexts.checkpoint(step).get(PARTITION)
    jobs = Job.objects.filter(parent__execution=step.execution_id, partition=name)
    return jobs.last() if name else None
