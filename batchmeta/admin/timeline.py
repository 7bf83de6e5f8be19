"""An execution's steps, and its instance's, as the rows of two tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from batchmeta.admin.charts import percent
from batchmeta.engine import forecast
from batchmeta.engine.history import History
from batchmeta.engine.takeover import records_committed
from batchmeta.repository.records import Counters, Execution, StepRecord


@dataclass(frozen=True)
class Bar:
    """A step, and where it lies within its execution's time."""

    step: StepRecord
    progress: forecast.Progress
    x: str
    width: str


def bars(execution: Execution) -> list[Bar]:
    now = timezone.now()
    spans = []
    for step in execution.steps:
        start = step.start_time or step.create_time
        end = now if step.is_running else step.end_time or step.last_updated or start
        spans.append((step, start, max(start, end)))
    if not spans:
        return []
    first = min(start for _, start, _ in spans)
    whole = (max(end for _, _, end in spans) - first).total_seconds() or 1
    drawn = []
    for step, start, end in spans:
        # Even an instant leaves a mark.
        width = max((end - start).total_seconds() / whole, 0.01)
        x = min((start - first).total_seconds() / whole, 1 - width)
        drawn.append(Bar(step, forecast.progress(step), percent(x), percent(width)))
    return drawn


@dataclass(frozen=True)
class Standing:
    """What a step has come to over its instance's executions."""

    name: str
    rows: Sequence[StepRecord]
    totals: Counters
    on_restart: forecast.OnRestart

    @property
    def last(self) -> StepRecord:
        return self.rows[-1]

    @property
    def next_record(self) -> int:
        return records_committed(self.rows) + 1


def standings(executions: Sequence[Execution]) -> list[Standing]:
    steps = History(forecast.legible(executions)).steps()
    return [Standing(s.name, s.rows, s.totals, forecast.on_restart(s)) for s in steps]
