"""The partitions of a step: each one's step rows, joined to the job that runs it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from django.db.models.functions import Left

from batchmeta.definitions.statuses import LEASED, LIVE, JobStatus
from batchmeta.engine.history import StepHistory
from batchmeta.models import Job
from batchmeta.reports import forecast
from batchmeta.repository.records import SPLIT, StepRecord
from batchmeta.results.counters import Counters

PARTITIONS_SHOWN = 50


class Attempt(NamedTuple):
    """A few columns of a partition's job. A thousand whole rows would slow the page."""

    execution_id: int
    partition: str
    pk: int
    number: int
    status: str
    worker_id: str | None
    error: str


@dataclass(frozen=True)
class Partition:
    name: str
    rows: Sequence[StepRecord]
    attempt: Attempt

    @property
    def totals(self) -> Counters:
        return Counters.total(self.rows)

    @property
    def duration(self) -> timedelta | None:
        return sum(filter(None, (row.duration for row in self.rows)), timedelta()) or None

    @property
    def reason(self) -> str:
        return self.attempt.error.partition("\n")[0]

    @property
    def share(self) -> float:
        if self.attempt.status not in LIVE:
            return 1
        return (forecast.progress(self.rows[-1]).share or 0) if self.rows else 0


def attempts(execution_ids: Collection[int]) -> list[Attempt]:
    """Give the attempts at the partitions of some executions, oldest first."""
    children = Job.objects.filter(parent__execution__in=execution_ids).order_by("pk")
    columns = ("parent__execution", "partition", "pk", "attempt_number", "status", "worker_id")
    return list(map(Attempt._make, children.values_list(*columns, Left("error", 200))))


def of_step(step: StepHistory, tried: Iterable[Attempt]) -> list[Partition]:
    """Give those of a step's partitions that were tried, each with its latest attempt."""
    latest: Mapping[str, Attempt] = {attempt.partition: attempt for attempt in tried}
    rows = defaultdict(list)
    for row in step.parts:
        rows[row.partition].append(row)
    names = (part["name"] for part in step.rows[-1].checkpoint.get(SPLIT, ()))
    return [Partition(name, rows[name], latest[name]) for name in names if name in latest]


def tally(partitions: Iterable[Partition]) -> list[tuple[str, int]]:
    return Counter(partition.attempt.status for partition in partitions).most_common()


def foremost(partitions: Sequence[Partition]) -> Sequence[Partition]:
    """Of too many to show, keep the failed and the running ones before any other."""
    first = (JobStatus.FAILED, *LEASED)
    ranked = sorted(partitions, key=lambda partition: partition.attempt.status not in first)
    kept = {partition.name for partition in ranked[:PARTITIONS_SHOWN]}
    return [partition for partition in partitions if partition.name in kept]


def progress(step: StepRecord, partitions: Sequence[Partition]) -> forecast.Progress:
    """Measure a step by its partitions, each of which counts the same."""
    share = sum(partition.share for partition in partitions) / len(partitions)
    if not (seconds := (step.duration or timedelta()).total_seconds()):
        return forecast.Progress(share, None, None)
    records = sum(row.record_count for partition in partitions for row in partition.rows)
    left = timedelta(seconds=min(seconds * (1 - share) / share, 1e9)) if 0 < share < 1 else None
    return forecast.Progress(share, records / seconds or None, left)
