"""What each step has come to over its instance's executions, and what a restart does with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from batchmeta.admin import partitions
from batchmeta.admin.partitions import Attempt, Partition
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.engine.history import POSITION, History, StepHistory
from batchmeta.engine.takeover import records_committed
from batchmeta.reports import forecast
from batchmeta.repository.records import SPLIT, Execution, StepRecord


@dataclass(frozen=True)
class Standing:
    step: StepHistory
    partitions: Sequence[Partition]

    @property
    def last(self) -> StepRecord:
        return self.step.rows[-1]

    @property
    def on_restart(self) -> forecast.OnRestart:
        return forecast.on_restart(self.step)

    @property
    def next_record(self) -> int:
        return records_committed(self.step.rows) + 1

    @property
    def is_split(self) -> bool:
        return SPLIT in self.last.checkpoint

    @property
    def unfinished(self) -> list[Partition]:
        return [p for p in self.partitions if p.attempt.status != JobStatus.COMPLETED]

    @property
    def resumptions(self) -> list[tuple[Partition, int | None]]:
        """The foremost unfinished partitions, each with the record that it resumes at, if any."""
        return [(p, _next_record(p.rows)) for p in partitions.foremost(self.unfinished)]


def of(executions: Sequence[Execution], tried: Sequence[Attempt] = ()) -> list[Standing]:
    steps = History(forecast.legible(executions)).steps()
    return [Standing(step, partitions.of_step(step, tried)) for step in steps]


def counted(standings: Sequence[Standing], name: str | None = None) -> list[StepRecord]:
    """Give the rows that hold each count and each skip once: of all steps, or of one by name."""
    return [
        row
        for standing in standings
        for row in standing.step.parts or standing.step.rows
        if name in (None, standing.step.name, row.name)
    ]


def _next_record(rows: Sequence[StepRecord]) -> int | None:
    if not rows or rows[-1].status == BatchStatus.COMPLETED or POSITION not in rows[-1].checkpoint:
        return None
    return records_committed([row for row in rows if row.name == rows[-1].name]) + 1
