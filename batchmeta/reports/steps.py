"""`StepReport`: what the admin, the API and the commands show of a step."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from batchmeta.definitions.statuses import LEASED, BatchStatus, JobStatus
from batchmeta.engine.history import ALWAYS, POSITION, WAIT, Fate, History, StepHistory
from batchmeta.engine.spring_checkpoint import records_committed
from batchmeta.models import Job
from batchmeta.reports import contexts, partitions, progress, statuses
from batchmeta.reports.history import no_such_execution
from batchmeta.reports.partitions import Partition, PartitionAttempt
from batchmeta.reports.progress import Progress
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.outcomes import step_outcome
from batchmeta.repository.records import PARTITION, Execution, StepRecord, counted_once
from batchmeta.results.counters import Counters
from batchmeta.results.outcome import StepOutcome


@dataclass(frozen=True)
class StepReport:
    """A step and its partitions, over one or more executions. No property runs a query."""

    history: StepHistory
    partitions: Sequence[Partition] = ()
    status: str = ""
    """As `statuses` shows it. Only the report of a single row has one."""
    uncommitted: Progress | None = None
    """How far it has got, if it is an atomic step that is running."""

    @property
    def name(self) -> str:
        """The step's latest name."""
        return self.history.name

    @property
    def last(self) -> StepRecord:
        """The step's latest row."""
        return self.history.rows[-1]

    @property
    def counted(self) -> list[StepRecord]:
        """The rows that hold the step's counts and skipped items."""
        return counted_once([*self.history.rows, *self.history.parts])

    @cached_property
    def totals(self) -> Counters:
        """The step's counters, which are up to date while its partitions run."""
        return self.history.totals

    def outcome(self, repository: JobRepository) -> StepOutcome:
        """Return the step's outcome, which loads its skipped items from `repository`."""
        return step_outcome(self.name, self.history.rows, repository, self.history.parts)

    @property
    def progress(self) -> Progress:
        """How far the step has got, measured by its partitions if it has any."""
        measured = self.uncommitted or progress.of_step(self.last)
        is_idle = self.status == statuses.LOST
        if self.partitions and self.last.is_running:
            shares = [(each.share, each.gain) for each in self.partitions]
            rows = [row for each in self.partitions for row in each.unbroken_rows]
            measured = progress.of_partitions(shares, rows)
            is_idle |= not any(each.attempt.status in LEASED for each in self.partitions)
        # While no worker runs the step, its past rate predicts nothing.
        return Progress(measured.share, None, None) if is_idle else measured

    @property
    def partitions_by_status(self) -> list[tuple[str, int]]:
        """How many partitions have each status, the most common first."""
        return Counter(each.attempt.shown_status for each in self.partitions).most_common()

    @property
    def on_restart(self) -> Literal["pass", "resume", "repeat", "replay", "time_out"]:
        """A restart passes the step, resumes it, runs it again, or raises its error again."""
        if self.history.fate == "replay":
            return "replay"
        if self.last.exit_code == statuses.TIMED_OUT and WAIT in self.last.checkpoint:
            return "time_out"
        if self.history.fate == "pass" and not self.last.checkpoint.get(ALWAYS):
            return "pass"
        return "resume" if self.history.has_checkpoint else "repeat"

    @property
    def next_record(self) -> int:
        """The number of the record at which a restart resumes the step."""
        return records_committed(self.history.rows) + 1

    @property
    def unfinished_partitions(self) -> list[Partition]:
        """The partitions that a restart runs again."""
        return [each for each in self.partitions if each.attempt.status != JobStatus.COMPLETED]

    @property
    def resuming_partitions(self) -> list[tuple[Partition, int | None]]:
        """The unfinished partitions to show, each with the record at which it resumes, if any."""
        shown = partitions.most_relevant(self.unfinished_partitions)
        return [(each, _next_record(each.rows)) for each in shown]


def of_instance(
    executions: Sequence[Execution], attempts: Sequence[PartitionAttempt] = ()
) -> list[StepReport]:
    """Report each step over some executions of one instance, in the order that they first ran."""
    steps = History(contexts.decodable(executions)).steps()
    return [StepReport(step, partitions.of_step(step, attempts)) for step in steps]


def of_execution(execution: Execution, attempts: Sequence[PartitionAttempt]) -> list[StepReport]:
    """Report each row that the job's own function added to one execution."""
    return of_executions([execution], attempts)[0]


def of_executions(
    executions: Sequence[Execution], attempts: Sequence[PartitionAttempt]
) -> list[list[StepReport]]:
    """Do `of_execution` for several."""
    rows = [row for execution in executions for row in execution.steps]
    shown = dict(zip((row.id for row in rows), statuses.of_each(rows), strict=True))
    return [_own_rows(execution, attempts, shown) for execution in executions]


def of_row(row: StepRecord) -> StepReport | None:
    """Report one row of a step, or return None if its execution has just been pruned."""
    if not row.is_partitioned:
        return _report_of_one_row(row, (), statuses.of(row))
    if execution := get_repository().execution(row.execution_id):
        steps = of_execution(execution, partitions.attempts_in([execution.id]))
        return next(step for step in steps if step.last.id == row.id)
    return None


def outcomes(execution_id: int, repository: JobRepository | None = None) -> list[StepOutcome]:
    """Return the outcome of each step of the instance, as it was at the end of an execution."""
    repository = repository or get_repository()
    if not (executions := repository.history_for(execution_id, None)):
        raise no_such_execution(execution_id)
    so_far = [execution for execution in executions if execution.id <= execution_id]
    return [step.outcome(repository) for step in of_instance(so_far)]


def partition_job(row: StepRecord) -> Job | None:
    """Return the latest attempt at the partition that a step ran in, if it ran in one."""
    name = contexts.checkpoint(row).get(PARTITION)
    jobs = Job.objects.filter(parent__execution=row.execution_id, partition=name)
    return jobs.last() if name else None


def _own_rows(
    execution: Execution, attempts: Sequence[PartitionAttempt], shown: Mapping[int, str]
) -> list[StepReport]:
    ours = [attempt for attempt in attempts if attempt.execution_id == execution.id]
    split = {step.last.id: step.partitions for step in of_instance([execution], ours)}
    inside = {row.id for each in split.values() for partition in each for row in partition.rows}
    own = (row for row in execution.steps if row.id not in inside)
    return [_report_of_one_row(row, split.get(row.id, ()), shown[row.id]) for row in own]


def _report_of_one_row(row: StepRecord, split: Sequence[Partition], status: str) -> StepReport:
    """Report a row without the step's earlier ones."""
    fate: Fate = "pass" if row.status == BatchStatus.COMPLETED else "resume"
    parts = [part for partition in split for part in partition.rows]
    history = StepHistory(row.name, fate, [row], [row], parts)
    return StepReport(history, split, status, progress.of_atomic_step(row))


def _next_record(rows: Sequence[StepRecord]) -> int | None:
    if not rows or rows[-1].status == BatchStatus.COMPLETED or POSITION not in rows[-1].checkpoint:
        return None
    return records_committed([row for row in rows if row.name == rows[-1].name]) + 1
