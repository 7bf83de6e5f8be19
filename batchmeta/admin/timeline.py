"""An execution's steps, with their partitions, on one axis of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from batchmeta.admin import partitions
from batchmeta.admin.charts import percent
from batchmeta.admin.partitions import Attempt, Partition
from batchmeta.engine.history import History
from batchmeta.reports import forecast
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.results.counters import Counters


@dataclass(frozen=True)
class Course:
    """How a step has gone in one execution."""

    step: StepRecord
    partitions: Sequence[Partition]

    @property
    def totals(self) -> Counters:
        # The step's own row gets their sum only once they have all ended.
        rows = [row for partition in self.partitions for row in partition.rows]
        return Counters.total(rows or [self.step])

    @property
    def progress(self) -> forecast.Progress:
        if self.partitions and self.step.is_running:
            return partitions.progress(self.step, self.partitions)
        return forecast.progress(self.step)

    @property
    def tally(self) -> list[tuple[str, int]]:
        return partitions.tally(self.partitions)


def courses(execution: Execution, tried: Sequence[Attempt]) -> list[Course]:
    """Give the steps that the job's own function ran. Those of a partition are inside them."""
    [legible] = forecast.legible([execution])
    ours = [attempt for attempt in tried if attempt.execution_id == execution.id]
    steps = History([legible]).steps()
    split = {step.rows[-1].id: partitions.of_step(step, ours) for step in steps}
    inside = {row.id for each in split.values() for partition in each for row in partition.rows}
    return [Course(row, split.get(row.id, ())) for row in execution.steps if row.id not in inside]


@dataclass(frozen=True)
class Bar:
    status: str
    x: str
    width: str


@dataclass(frozen=True)
class Line:
    course: Course
    bar: Bar
    partitions: Sequence[tuple[Partition, Sequence[Bar]]]


def lines(drawn: Sequence[Course], *, abridged: bool) -> list[Line]:
    if not drawn:
        return []
    now = timezone.now()
    spans = [_span(course.step, now) for course in drawn]
    first = min(start for start, _ in spans)
    whole = (max(end for _, end in spans) - first).total_seconds() or 1

    def bar(step: StepRecord) -> Bar:
        start, end = _span(step, now)
        # Even an instant leaves a mark.
        width = max((end - start).total_seconds() / whole, 0.01)
        x = min((start - first).total_seconds() / whole, 1 - width)
        return Bar(step.status, percent(x), percent(width))

    def line(course: Course) -> Line:
        shown = partitions.foremost(course.partitions) if abridged else course.partitions
        return Line(course, bar(course.step), [(p, [*map(bar, p.rows)]) for p in shown])

    return list(map(line, drawn))


def _span(step: StepRecord, now: datetime) -> tuple[datetime, datetime]:
    start = step.start_time or step.create_time
    end = now if step.is_running else step.end_time or step.last_updated or start
    return start, max(start, end)
