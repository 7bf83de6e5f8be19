"""`JobsOutcome`: what `run.jobs` returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol
from uuid import UUID

from batchmeta.results.outcome import StepOutcome


@dataclass(frozen=True, kw_only=True)
class ChildFailure:
    """A child job that failed for good, or was cancelled."""

    position: int
    """Its place among the parameters that were given, from 0."""
    job_id: UUID
    status: str
    parameters: dict[str, Any]
    """As they are stored: in JSON's types, and with secrets masked."""
    error_type: str
    reason: str


class ChildReader(Protocol):
    """Reads what became of a step's children."""

    def counts(self) -> dict[str, int]:
        """Count the children by the status of their latest attempt."""

    def newest_attempt_id(self) -> int:
        """Return an id that every attempt so far is within, and every later one is past."""

    def results(self) -> Iterator[Any]:
        """Yield the result of each completed child, in order."""

    def failures(self) -> Iterator[ChildFailure]:
        """Yield each child that failed or was cancelled, in order."""


ReadChildren = Callable[[int, int | None], ChildReader]
"""Given a fan-out's id, and the id of the last attempt to count if not all."""


@dataclass(frozen=True, kw_only=True)
class JobsOutcome(StepOutcome):
    """The outcome of a step that ran child jobs, as they stood when the step ended."""

    completed_count: int = 0
    failed_count: int = 0
    """The children that failed for good, or were cancelled."""
    _children: ChildReader | None = field(default=None, repr=False, compare=False)

    def results(self) -> Iterator[Any]:
        """Stream what each completed child returned, in the order in which they were given."""
        return self._children.results() if self._children else iter(())

    def failures(self) -> Iterator[ChildFailure]:
        """Stream the children that did not complete, in the order in which they were given."""
        return self._children.failures() if self._children else iter(())
