"""`StepOutcome`: what `run.step`, `run.chunks` and `run.partitions` return."""

from dataclasses import dataclass, field
from typing import Any

from batchmeta.results.counters import Counters
from batchmeta.results.notes import WriterNotes
from batchmeta.results.skips import Skips


@dataclass(frozen=True, kw_only=True)
class StepOutcome(Counters):
    """A step's status, counters and skipped items, over all executions of its instance."""

    name: str
    status: str
    exit_code: str
    context: dict[str, Any]
    skips: Skips
    notes: WriterNotes = field(default_factory=WriterNotes)
    partitions: dict[str, "StepOutcome"]
    """Of a partitioned step: the outcome of each partition's last step, by key."""
