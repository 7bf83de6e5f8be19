"""What an instance's earlier executions mean for each step of the next."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from batchmeta.definitions.statuses import BatchStatus
from batchmeta.exceptions import JobCancelled, LeaseLost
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
OWN_NAME = "name_in_partition"
SPELLING = "spelling"
RETRIES = "retries"
SAVED = "saved"
KEY = "key"
INSERTS = "inserts"
READ_AS = "read_as"
LEFT_OUT = "left_out"
ATOMIC = "atomic"
SLEEP = "sleep"
WAIT = "wait"
REPEATS = "repeats"
# Only a step with `allow_start_if_complete` has these four.
JOB_CONTEXT = "job_context"
PROCESS = "process"
WROTE = "wrote"
UNDONE = "undone"
# Only a row that has failed has these two.
OVER_LIMIT = "over_limit"
FIELD_NAMES = "field_names"
# A preview's report names the file of its refused rows under this one.
REFUSED = "refused_file"

Fate = Literal["start", "resume", "pass", "replay"]
"""A restart begins the step, resumes it, returns its old outcome, or raises its old failure."""
Writes = Literal["anything", "additions", "nothing"]
"""What a step may write to the databases."""
Launch = tuple[int, int]
"""How often the instance had been restarted, and a partition retried, when a row was added.

Going on after a shutdown, a hand-back, `RetryLater` or a recovery is not a restart.
"""


@dataclass(frozen=True)
class StepHistory:
    """One step's past, and what a restart does with it.

    `rows` are those since the step last started from nothing.
    """

    name: str
    fate: Fate
    rows: list[StepRecord]
    all_rows: list[StepRecord]
    parts: Sequence[StepRecord] = ()
    """The rows of its partitions."""

    @property
    def totals(self) -> Counters:
        """The counters over those rows, or over the rows of its partitions."""
        return Counters.total(self.parts or self.rows)

    @property
    def first_id(self) -> float:
        """Orders the steps as they first ran. One that never has comes last."""
        return self.all_rows[0].id if self.all_rows else math.inf

    @property
    def completed_rows(self) -> list[StepRecord]:
        """The rows of the last pass through the step that has completed."""
        return [each for each in _split_into_passes(self.all_rows) if _is_completed(each[-1])][-1]

    @property
    def keeps_work(self) -> bool:
        """Whether it has committed anything that a restart does not do again."""
        if self.fate == "pass":
            return not self.rows[-1].checkpoint.get(ALWAYS)
        saved = self.rows[-1].context or SAVED in self.rows[-1].checkpoint
        return self.fate == "replay" or self.has_checkpoint or bool(saved)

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

    def __init__(
        self, executions: Iterable[Execution], partition: str | None = None, retries: int = 0
    ) -> None:
        """See the steps of the job's own function, or else those of one partition."""
        ordered = sorted(executions, key=lambda execution: execution.id)
        self._partitions: dict[str | None, list[StepRecord]] = defaultdict(list)
        for step in (step for execution in ordered for step in execution.steps):
            if step.name.startswith(partition or ""):
                self._partitions[step.partition].append(step)
        self._rows = self._partitions[partition]
        self.last_started_in = self._rows[-1].execution_id if self._rows else None
        """The id of the latest execution that has started a step."""
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, row in enumerate(self._rows):
            self._places[row.name].append(place)
        self.caught = set(ordered[-1].checkpoint.get(CAUGHT, ())) if ordered else set()
        self._restarts: dict[int, int] = {}
        restarts = 0
        for execution in ordered:
            self._restarts[execution.id] = restarts
            restarts += not (execution is ordered[-1] or _was_interrupted(execution))
        self.launch: Launch = restarts, retries

    def step(self, name: str, was: Collection[str] = ()) -> StepHistory:
        """Return a step's history, under this name and any that it had before."""
        names = self._names(name, *was)
        rows = self._rows_named(names)
        if not rows:
            return StepHistory(name, "start", [], [])
        latest_pass = [*map(without_bad_items, _split_into_passes(rows)[-1])]
        if latest_pass[-1].id == rows[-1].id:
            latest_pass[-1] = rows[-1]
        split = rows[-1].checkpoint.get(SPLIT, ())
        parts = [row for part in split for row in self._partitions[part["name"]]]
        latest = {row.name: row for row in parts}
        parts = [row if row is latest[row.name] else without_bad_items(row) for row in parts]
        return StepHistory(name, self._fate(rows[-1], names), latest_pass, rows, parts)

    def launches(self, rows: Iterable[StepRecord]) -> set[Launch]:
        """Return the launches in which these rows were added."""
        return {(self._restarts[r.execution_id], r.checkpoint.get(RETRIES, 0)) for r in rows}

    def may_write(self, step: StepHistory) -> Writes:
        """Say what a step may write if it runs now.

        Only a restart repeats a completed step's writes. While a later step keeps its work, not
        even that may change or delete rows, which could be the later step's.
        """
        if not (completed := [*filter(_is_completed, step.all_rows)]):
            return "anything"
        # A table that is not cleared again must not be filled again either.
        is_filled = any(cleared < step.completed_rows[-1].id for cleared in self._held_back)
        if is_filled or self.launch in self.launches(completed):
            return "nothing"
        return "additions" if self._last_keeping_work > step.first_id else "anything"

    def hold_back(self, step: StepHistory) -> None:
        """Note that this restart passes over a step because of what it would have changed."""
        self._held_back.append(step.completed_rows[-1].id)

    @cached_property
    def _held_back(self) -> list[int]:
        """For each such step, the id of the row in which it last did its work."""
        undone = [row for row in self._rows if row.checkpoint.get(UNDONE) == "additions"]
        ours = [row for row in undone if self.launch in self.launches([row])]
        return [self.step(row.name).completed_rows[-1].id for row in ours]

    @cached_property
    def _last_keeping_work(self) -> float:
        return max((step.first_id for step in self.steps() if step.keeps_work), default=0)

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
        if last.status == BatchStatus.ABANDONED or names & self.caught:
            return "replay"
        return "resume"


def _is_completed(row: StepRecord) -> bool:
    return row.status == BatchStatus.COMPLETED


def _split_into_passes(rows: Iterable[StepRecord]) -> list[list[StepRecord]]:
    """Divide a step's rows where it started from nothing. Leave out a pass that was undone."""
    passes: list[list[StepRecord]] = [[]]
    for row in rows:
        passes[-1].append(row)
        if _is_completed(row):
            passes.append([])
    passes = [*filter(None, passes)]
    # A report of one execution may see no other.
    return [each for each in passes if UNDONE not in each[-1].checkpoint] or passes


def _was_interrupted(execution: Execution) -> bool:
    """Whether its worker or `RetryLater` interrupted it, so that the next is no restart."""
    error = execution.reason.partition(":")[0]
    if execution.status == BatchStatus.STOPPED:
        return error not in ("", JobCancelled.__name__, "KeyboardInterrupt", "SystemExit")
    return error == LeaseLost.__name__


def without_bad_items(row: StepRecord) -> StepRecord:
    """Return a row as it counts once its step has started again.

    An atomic step that has rolled back lists its bad items, and the next start reads them again.
    """
    if row.commit_count or not (row.skip_count and row.checkpoint.get(ATOMIC)):
        return row
    return replace(row, read_count=0, read_skip_count=0, process_skip_count=0, write_skip_count=0)


def committed(row: StepRecord) -> bool:
    """Whether it committed items. Spring Batch may count reads that rolled back, or no commit."""
    return bool(row.write_count or (row.commit_count and row.record_count))


def made_progress(executions: list[Execution]) -> bool:
    """Whether the newest of an instance's executions committed anything new."""
    latest, *earlier = executions
    done = {s.name for e in earlier for s in e.steps if s.status == BatchStatus.COMPLETED}
    return any(step.commit_count and step.name not in done for step in latest.steps)
