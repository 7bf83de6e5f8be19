"""What a restart will do with each step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.engine.history import ALWAYS, POSITION, StepHistory
from batchmeta.engine.spring_checkpoint import records_committed
from batchmeta.reports.partitions import Partition, most_relevant
from batchmeta.repository.records import StepRecord


@dataclass(frozen=True)
class RestartPlan:
    """What a restart will do with one step and its partitions."""

    step: StepHistory
    partitions: Sequence[Partition]

    @property
    def action(self) -> Literal["pass", "resume", "repeat", "replay"]:
        """Pass a completed step, resume it at its checkpoint, run it again, or replay its error."""
        if self.step.fate == "replay":
            return "replay"
        if self.step.fate == "pass" and not self.step.rows[-1].checkpoint.get(ALWAYS):
            return "pass"
        return "resume" if self.step.has_checkpoint else "repeat"

    @property
    def next_record(self) -> int:
        """The number of the record at which the step resumes."""
        return records_committed(self.step.rows) + 1

    @property
    def unfinished(self) -> list[Partition]:
        """The partitions that run again."""
        return [p for p in self.partitions if p.attempt.status != JobStatus.COMPLETED]

    @property
    def resuming(self) -> list[tuple[Partition, int | None]]:
        """The unfinished partitions to show, each with the record at which it resumes, if any."""
        return [(p, _next_record(p.rows)) for p in most_relevant(self.unfinished)]


def _next_record(rows: Sequence[StepRecord]) -> int | None:
    if not rows or rows[-1].status == BatchStatus.COMPLETED or POSITION not in rows[-1].checkpoint:
        return None
    return records_committed([row for row in rows if row.name == rows[-1].name]) + 1
