"""Finds out whether a new step comes before an unfinished one, or the function has passed that by.

A function does not say what it will do next. So it is called once with no step running and nothing
committing, to see whether it gets to the unfinished step.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from batchmeta.databases.previews import RolledBack
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.history import StepHistory
from batchmeta.exceptions import Unwind
from batchmeta.repository import JobRepository
from batchmeta.repository.outcomes import skips_of
from batchmeta.results.outcome import StepOutcome

# A loop that waits for its own steps to change something would never end.
MOST_STEPS = 10_000


class _Seen(Unwind):
    """Leaves the function once the answer is known."""


@dataclass
class LookAhead:
    """One such call. `steps_started` tells whether the job has got on since."""

    steps_started: int
    names: set[str] = field(default_factory=set)
    """The steps that would run before the unfinished one."""
    is_reached: bool = False
    is_running: bool = False

    def run(self, call: Callable[[], object], repository: JobRepository) -> None:
        """Call the job's function, and roll back whatever it writes between its steps."""
        transactions = RolledBack(owner=repository.transactions.owner)
        self.is_running = True
        try:
            with (
                transactions.refusing_other_writes,
                transactions.transaction(),
                suppress(Exception, _Seen),
            ):
                call()
        finally:
            self.is_running = False

    def pretend(self, step: StepHistory, repository: JobRepository) -> StepOutcome:
        """Stand in for a step that would run."""
        self.is_reached = step.has_checkpoint
        if self.is_reached or len(self.names) >= MOST_STEPS:
            raise _Seen
        self.names.add(step.name)
        status, skips = BatchStatus.COMPLETED.value, skips_of([], repository)
        return StepOutcome(
            name=step.name, status=status, exit_code=status, context={}, skips=skips, partitions={}
        )

    def clears(self, name: str) -> bool:
        """Whether the function goes on to the unfinished step after this one."""
        return self.is_reached and name in self.names
