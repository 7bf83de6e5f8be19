"""What an instance's earlier executions mean for each step of the next."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from batchmeta.definitions.statuses import BatchStatus
from batchmeta.repository.records import FAN_OUT, SPLIT, Execution, StepRecord
from batchmeta.results.counters import Counters

# The keys that the engine stores beside job code's own context.
POSITION = "position"
FILES = "files"
PROGRESS = "progress"
PROGRESS_AT_START = "progress_at_start"
ALWAYS = "allow_start_if_complete"
WAS = "was"
CAUGHT = "caught"
OUTPUTS = "outputs"
# Only a row that has failed has these two.
OVER_LIMIT = "over_limit"
FIELD_NAMES = "field_names"

Fate = Literal["start", "resume", "pass", "replay"]
"""A restart begins the step, resumes it, returns its old outcome, or raises its old failure."""


@dataclass(frozen=True)
class StepHistory:
    """One step's past, and what a restart does with it.

    `rows` are those since the step last started from nothing.
    """

    name: str
    fate: Fate
    rows: list[StepRecord]
    starts: int
    parts: Sequence[StepRecord] = ()
    """The rows of its partitions."""

    @property
    def totals(self) -> Counters:
        """The counters over those rows, or over the rows of its partitions."""
        return Counters.total(self.parts or self.rows)

    @property
    def has_checkpoint(self) -> bool:
        """Whether the step is unfinished and has committed work to go on from."""
        if self.fate != "resume":
            return False
        ours = {POSITION, SPLIT, FAN_OUT} & set(self.rows[-1].checkpoint)
        # Spring Batch keeps its position under keys of its own.
        return bool(ours) or any(map(committed, self.rows))


class History:
    """The step rows of an instance's executions, indexed by the step's name."""

    def __init__(self, executions: Iterable[Execution], partition: str | None = None) -> None:
        """See the steps of the job's own function, or else those of one partition."""
        ordered = sorted(executions, key=lambda execution: execution.id)
        self._partitions: dict[str | None, list[StepRecord]] = defaultdict(list)
        for step in (step for execution in ordered for step in execution.steps):
            if step.name.startswith(partition or ""):
                self._partitions[step.partition].append(step)
        self._rows = self._partitions[partition]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, row in enumerate(self._rows):
            self._places[row.name].append(place)
        self._caught = set(ordered[-1].checkpoint.get(CAUGHT, ())) if ordered else set()

    def step(self, name: str, was: Collection[str] = ()) -> StepHistory:
        """Return a step's history, under this name and any that it had before."""
        names = self._names(name, *was)
        rows = self._rows_named(names)
        if not rows:
            return StepHistory(name, "start", [], 0)
        ended = [i for i, row in enumerate(rows[:-1]) if row.status == BatchStatus.COMPLETED]
        latest_pass = rows[ended[-1] + 1 :] if ended else rows
        split = rows[-1].checkpoint.get(SPLIT, ())
        parts = [row for part in split for row in self._partitions[part["name"]]]
        return StepHistory(name, self._fate(rows[-1], names), latest_pass, len(rows), parts)

    def steps(self) -> list[StepHistory]:
        """Return each step once, under its latest name, in the order in which they first ran."""
        latest: dict[str, str] = {}
        for row in reversed(self._rows):
            if row.name not in latest:
                for name in self._names(row.name):
                    latest.setdefault(name, row.name)
        return [self.step(name) for name in dict.fromkeys(latest[row.name] for row in self._rows)]

    @cached_property
    def unfinished(self) -> list[StepHistory]:
        """The steps that have a checkpoint to resume from."""
        return [step for step in self.steps() if step.has_checkpoint]

    def _rows_named(self, names: Iterable[str]) -> list[StepRecord]:
        places = sorted(place for name in names for place in self._places.get(name, ()))
        return [self._rows[place] for place in places]

    def _names(self, *known: str) -> set[str]:
        """Add every name that a step has had, through any number of renamings."""
        names, pending = set(), list(known)
        while pending:
            if (name := pending.pop()) not in names:
                names.add(name)
                rows = self._rows_named([name])
                pending += (old for row in rows for old in row.checkpoint.get(WAS, ()))
        return names

    def _fate(self, last: StepRecord, names: set[str]) -> Fate:
        if last.status == BatchStatus.COMPLETED:
            return "pass"
        # Spring Batch marks a failure that its flow went past as ABANDONED.
        if last.status == BatchStatus.ABANDONED or names & self._caught:
            return "replay"
        return "resume"


def committed(row: StepRecord) -> bool:
    """Whether it committed items. Spring Batch may count reads that rolled back, or no commit."""
    return bool(row.write_count or (row.commit_count and row.record_count))


def made_progress(executions: list[Execution]) -> bool:
    """Whether the newest of an instance's executions committed anything new."""
    latest, *earlier = executions
    done = {s.name for e in earlier for s in e.steps if s.status == BatchStatus.COMPLETED}
    return any(step.commit_count and step.name not in done for step in latest.steps)
