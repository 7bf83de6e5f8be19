"""Finds out whether a new step comes before an unfinished one, or the function has passed that by.

A function does not say what it will do next. So it is called once with no step running and nothing
committing, to see whether it gets to the unfinished step.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from batchmeta.databases.previews import RolledBack
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.exceptions import Unwind
from batchmeta.repository import JobRepository
from batchmeta.repository.outcomes import skips_of
from batchmeta.results.outcome import StepOutcome

# A loop that waits for its own steps to change something would never end.
MOST_STEPS = 10_000


class _AnswerKnown(Unwind):
    """Leaves the function once the answer is known."""


class _UnknownContext(dict[str, Any]):
    """The context of a step that has not run, which reports any read of a value."""

    def __init__(self, asked: Callable[[], None]) -> None:
        self._asked = asked

    def __missing__(self, key: str) -> Any:
        self._asked()
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._asked()
        return super().get(key, default)


@dataclass
class LookAhead:
    """One such call. `steps_started` tells whether the job has progressed since."""

    steps_started: int
    names: dict[str, None] = field(default_factory=dict)
    """The steps that would run, in order."""
    met: Collection[str] = ()
    """All the names, former ones too, of the steps that the function has got to."""
    deciding: set[str] = field(default_factory=set)
    """The steps of which the function has wanted a value, so that it took no known way."""
    is_running: bool = False

    def run(self, call: Callable[[], object], repository: JobRepository) -> None:
        """Call the job's function, and roll back whatever it writes between its steps."""
        transactions = RolledBack(owner=repository.transactions.owner)
        self.is_running = True
        try:
            with (
                transactions.refusing_other_writes,
                transactions.transaction(),
                suppress(Exception, _AnswerKnown),
            ):
                try:
                    call()
                except KeyError:
                    # The last step may be the one to put that key in `run.context`.
                    self.deciding.update([*self.names][-1:])
        finally:
            self.is_running = False

    def pretend(
        self, name: str, met: Collection[str], repository: JobRepository, *, is_last: bool
    ) -> StepOutcome:
        """Stand in for a step that would run. After the last, no unfinished step is to come."""
        self.met = met
        if is_last or len(self.names) >= MOST_STEPS:
            raise _AnswerKnown
        self.names[name] = None
        status, skips = BatchStatus.COMPLETED.value, skips_of([], repository)
        context = _UnknownContext(lambda: self.deciding.add(name))
        return StepOutcome(
            name=name, status=status, exit_code=status, context=context, skips=skips, partitions={}
        )

    def clears(self, name: str, unfinished: Collection[str]) -> bool:
        """Whether the function goes on to the unfinished steps after this one."""
        return name in self.names and all(each in self.met for each in unfinished)
