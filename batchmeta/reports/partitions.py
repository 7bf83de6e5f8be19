"""The partitions of a step: each one's step rows, joined to the job that runs it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile
from typing import NamedTuple

from django.db.models.functions import Left

from batchmeta.definitions.statuses import LEASED, LIVE, UNSUCCESSFUL, JobStatus
from batchmeta.engine.history import PROGRESS_AT_START, StepHistory
from batchmeta.models import Job
from batchmeta.reports import progress, statuses
from batchmeta.repository.records import SPLIT, StepRecord
from batchmeta.results.counters import Counters

PARTITIONS_SHOWN = 50


class PartitionAttempt(NamedTuple):
    """A few columns of a partition's job. A thousand whole rows would slow the page."""

    execution_id: int
    partition: str
    pk: int
    number: int
    status: str
    worker_id: str | None
    error: str
    shown_status: str


@dataclass(frozen=True)
class Partition:
    """One partition of a step: the rows of its own steps, and its latest attempt."""

    name: str
    rows: Sequence[StepRecord]
    attempt: PartitionAttempt

    @property
    def totals(self) -> Counters:
        """The sum of its steps' counters."""
        return Counters.total(self.rows)

    @property
    def duration(self) -> timedelta | None:
        """The time that its steps have run."""
        return sum(filter(None, (row.duration for row in self.rows)), timedelta()) or None

    @property
    def reason(self) -> str:
        """The first line of its latest attempt's error."""
        return self.attempt.error.partition("\n")[0]

    @property
    def share(self) -> float:
        """How much is done, from 0 to 1. A partition that has ended counts as 1."""
        if self.attempt.status not in LIVE:
            return 1
        return (progress.of_step(self.rows[-1]).share or 0) if self.rows else 0

    @property
    def unbroken_rows(self) -> list[StepRecord]:
        """Its rows since it last failed or lost its worker. Only their times measure its pace."""
        rows = takewhile(lambda row: row.status not in UNSUCCESSFUL, reversed(self.rows))
        return [*rows][::-1]

    @property
    def gain(self) -> float:
        """The share that those rows have done."""
        rows = self.unbroken_rows
        return self.share - float(rows[0].checkpoint.get(PROGRESS_AT_START, 0)) if rows else 0


def attempts_in(execution_ids: Collection[int]) -> list[PartitionAttempt]:
    """Return the attempts at the partitions of some executions, oldest first."""
    children = Job.objects.partitions().filter(parent__execution__in=execution_ids).order_by("pk")
    columns = ("parent__execution", "partition", "pk", "attempt_number", "status", "worker_id")
    found, shown = children.values_list(*columns, Left("error", 200)), statuses.of_jobs(children)
    return [PartitionAttempt._make((*row, shown.get(row[2], row[4]))) for row in found]


def of_step(step: StepHistory, attempts: Iterable[PartitionAttempt]) -> list[Partition]:
    """Return those of a step's partitions that have an attempt, each with its latest."""
    latest: Mapping[str, PartitionAttempt] = {attempt.partition: attempt for attempt in attempts}
    rows = defaultdict(list)
    for row in step.parts:
        rows[row.partition].append(row)
    names = (part["name"] for part in step.rows[-1].checkpoint.get(SPLIT, ()))
    return [Partition(name, rows[name], latest[name]) for name in names if name in latest]


def most_relevant(partitions: Sequence[Partition]) -> Sequence[Partition]:
    """Return the partitions that a page has room for, preferring failed and running ones."""
    first = (JobStatus.FAILED, *LEASED)
    ranked = sorted(partitions, key=lambda partition: partition.attempt.status not in first)
    kept = {partition.name for partition in ranked[:PARTITIONS_SHOWN]}
    return [partition for partition in partitions if partition.name in kept]
