"""An execution's steps, with their partitions, on one axis of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from batchmeta.admin.pages.charts import percent
from batchmeta.reports import partitions
from batchmeta.reports.partitions import Partition
from batchmeta.reports.steps import StepReport
from batchmeta.repository.records import StepRecord


@dataclass(frozen=True)
class Bar:
    """The time that one step ran, as percentages of the axis."""

    status: str
    x: str
    width: str


@dataclass(frozen=True)
class TimelineRow:
    """One step on the timeline, with the bars of the partitions that are shown."""

    report: StepReport
    bar: Bar
    partitions: Sequence[tuple[Partition, Sequence[Bar]]]


def rows(steps: Sequence[StepReport], *, abridged: bool) -> list[TimelineRow]:
    """Lay steps out on one axis. `abridged` leaves out partitions beyond what a page shows."""
    if not steps:
        return []
    now = timezone.now()
    spans = [_span(step.last, now) for step in steps]
    first = min(start for start, _ in spans)
    whole = (max(end for _, end in spans) - first).total_seconds() or 1

    def bar(step: StepRecord) -> Bar:
        start, end = _span(step, now)
        # A minimum width keeps a very short step visible.
        width = max((end - start).total_seconds() / whole, 0.01)
        x = min((start - first).total_seconds() / whole, 1 - width)
        return Bar(step.status, percent(x), percent(width))

    def row(step: StepReport) -> TimelineRow:
        shown = partitions.most_relevant(step.partitions) if abridged else step.partitions
        return TimelineRow(step, bar(step.last), [(p, [*map(bar, p.rows)]) for p in shown])

    return list(map(row, steps))


def _span(step: StepRecord, now: datetime) -> tuple[datetime, datetime]:
    start = step.start_time or step.create_time
    end = now if step.is_running else step.end_time or step.last_updated or start
    return start, max(start, end)
