"""How far a step has got, how fast it goes, and how long it will take."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from batchmeta import conf
from batchmeta.engine.history import ATOMIC, PROGRESS, PROGRESS_AT_START
from batchmeta.models import Job
from batchmeta.reports import contexts
from batchmeta.repository.records import PARTITION, StepRecord


@dataclass(frozen=True)
class Progress:
    """A step's progress. A figure that cannot be known is None."""

    share: float | None
    """Of the input, from 0 to 1, where the reader knows its size."""
    rate: float | None
    """Records a second, in this execution."""
    left: timedelta | None


def of_step(step: StepRecord) -> Progress:
    """Measure a step up to its latest commit."""
    noted = contexts.checkpoint(step)
    share, at_start = noted.get(PROGRESS), noted.get(PROGRESS_AT_START, 0)
    if not (step.start_time and step.last_updated and step.last_updated > step.start_time):
        return Progress(share, None, None)
    elapsed = step.last_updated - step.start_time
    rate = step.record_count / elapsed.total_seconds() or None
    if not step.is_running or share is None or share <= at_start:
        return Progress(share, rate, None)
    return Progress(share, rate, _time_left(elapsed.total_seconds(), share, at_start))


def of_atomic_step(step: StepRecord) -> Progress | None:
    """Measure a running atomic step by what its job reports, as it commits nothing on the way."""
    noted = contexts.checkpoint(step) if step.is_running else {}
    if not (noted.get(ATOMIC) and conf.has_queue()):
        return None
    jobs = Job.objects.leased().defer("secrets", "result")
    if partition := noted.get(PARTITION):
        job = jobs.filter(parent__execution=step.execution_id, partition=partition).first()
    else:
        job = jobs.filter(execution=step.execution_id).first()
    reported = job and job.progress
    seconds = (step.duration or timedelta()).total_seconds()
    if not (reported and reported["message"] == step.name and reported["done"] and seconds):
        return None
    done, total = reported["done"], reported["total"]
    share = min(done / total, 1) if total else None
    return Progress(share, done / seconds, _time_left(seconds, share, 0) if share else None)


def of_partitions(shares: Sequence[tuple[float, float]], rows: Sequence[StepRecord]) -> Progress:
    """Measure a step by each partition's share, and the part of it that `rows` have done.

    All partitions weigh the same. Only time in which one of the rows was running counts.
    """
    share, gain = (sum(column) / len(shares) for column in zip(*shares, strict=True))
    if not (seconds := _busy_time(rows).total_seconds()):
        return Progress(share, None, None)
    left = _time_left(seconds, share, share - gain) if share - gain < share < 1 else None
    return Progress(share, sum(row.record_count for row in rows) / seconds or None, left)


def _busy_time(rows: Sequence[StepRecord]) -> timedelta:
    """Return for how long at least one of the rows was running, up to its latest commit."""
    spans = sorted((r.start_time, r.last_updated) for r in rows if r.start_time and r.last_updated)
    busy, reached = timedelta(), None
    for start, end in spans:
        counted_to = max(start, reached or start)
        reached = max(end, counted_to)
        busy += reached - counted_to
    return busy


def _time_left(seconds: float, share: float, at_start: float) -> timedelta:
    return timedelta(seconds=min(seconds * (1 - share) / (share - at_start), 1e9))
