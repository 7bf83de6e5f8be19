"""The state of one execution that its steps share."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from datetime import datetime
from typing import Any

from batchmeta.definitions.statuses import RUNNING, BatchStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.dispatcher import Dispatcher, Waits
from batchmeta.engine.history import CAUGHT, History
from batchmeta.engine.look_ahead import LookAhead
from batchmeta.engine.preview import Preview
from batchmeta.exceptions import InvalidContext, OwnershipLost, Stopped, Unwind
from batchmeta.repository import JobRepository, contexts
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.results.children import ReadChildren
from batchmeta.writers.journal_entry import RowId


class CallAgain(Unwind):
    """Leaves the job's function, which is then called from the top in the same execution."""

    def __init__(self, look_ahead: LookAhead | None = None) -> None:
        super().__init__()
        self.look_ahead = look_ahead
        """What is to run first."""


@dataclass
class Session:
    """What the steps of one call of a job's function, or of one partition, have in common."""

    repository: JobRepository
    execution: Execution
    controls: Controls
    values: Mapping[str, Any]
    scheduled_for: datetime | None = None
    dry_run: bool = False
    dispatcher: Dispatcher | None = None
    """Without one, partitions run one after another in this thread, and no child job runs."""
    read_children: ReadChildren | None = None
    """None where there is no queue."""
    waits: Waits | None = None
    """None where there is no queue. A dry run only reads from it."""
    partition: str | None = None
    """The name of the partition that is running, or None for the job's own function."""
    guard: Callable[[], None] = lambda: None
    """An extra ownership check, called in the transaction that starts a step."""
    preview: Preview | None = None
    """In a preview, what collects its samples."""
    values_in: Callable[[int], Mapping[str, Any]] = lambda execution_id: {}
    """Gives the parameters that an earlier execution had, if they are known."""
    accepts_changes: bool = False
    """Whether to go on in a corrected file even if its committed records differ."""
    follows: Sequence[int] = ()
    """An execution of each earlier import whose rows are to be left out."""
    missing_in_preview: Callable[[str], Iterable[RowId] | None] = lambda step: None
    """If the job confirms a preview, gives the rows that were missing in one of its steps."""
    retries: int = 0
    """In a partition, how often its `Retry` has started it again."""
    look_ahead: LookAhead | None = None
    """The latest, if a step has needed one."""
    started: set[int] = field(default_factory=set)
    """The ids of the step rows that this attempt has added."""
    rollbacks: Counter[str] = field(default_factory=Counter)
    """How often contention has rolled back each `run.step`."""
    executions: InitVar[list[Execution] | None] = None
    """The instance's history, if the caller has loaded it already."""

    def __post_init__(self, executions: list[Execution] | None) -> None:
        if self.execution.is_first and not self.partition:
            executions = [self.execution]
        executions = executions or self.repository.history_for(self.execution.id, self.partition)
        self.history = History(executions, self.partition, self.retries)
        self.context = self.execution.context
        self.saved_context = self.execution.stored_context
        self.caught: set[str] = set(self.execution.checkpoint.get(CAUGHT, ()))
        """The steps whose failure the function caught and went past."""
        self.steps_started = len(self.execution.steps)

    def reloaded(self, **changes: Any) -> "Session":
        """Return the session for another call of a function, as history now has it."""
        partition = changes.get("partition", self.partition)
        history = self.repository.history_for(self.execution.id, partition)
        execution = next((each for each in history if each.id == self.execution.id), self.execution)
        session = replace(self, execution=execution, executions=history, **changes)
        # A failure that was caught is stored only when the next step starts.
        session.caught |= self.caught
        session.history.caught |= self.caught
        return session

    def note_start(self, row: StepRecord) -> None:
        """Count a step that has just been added to history."""
        self.started.add(row.id)
        self.steps_started += 1

    def encoded_context(self) -> str:
        """Return the job's context as it is to be stored. A partition may not change it."""
        ours: dict[str, Any] = {CAUGHT: sorted(self.caught)} if self.caught else {}
        encoded = contexts.join(self.context, ours)
        if not self.partition:
            return encoded
        if encoded != contexts.join(self.execution.context, ours):
            raise InvalidContext(
                "Partitions run side by side, so one cannot change run.context. "
                "Use its step's context, which the job finds in outcome.partitions."
            )
        return self.saved_context

    def is_continuing(self, row: StepRecord) -> bool:
        """Whether the function got to this row earlier in this execution, before it waited."""
        # All attempts of a partition share one execution.
        return row.id in self.started if self.partition else row.execution_id == self.execution.id

    def check_stop(self) -> None:
        """Raise `Stopped` after a request to stop, or `OwnershipLost` after a recovery."""
        status = self.repository.status(self.execution.id)
        if status not in RUNNING:
            raise OwnershipLost
        if self.controls.halted or status == BatchStatus.STOPPING:
            raise Stopped

    def wait(self, seconds: float) -> None:
        """Pause for a backoff or a throttle, and raise `Stopped` if halted meanwhile."""
        self.controls.wait(seconds)
        if self.controls.halted:
            raise Stopped
