"""What history says of the future: when a step will end, and what a restart will do with it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, TypeVar

from batchmeta.engine.history import ALWAYS, PROGRESS, PROGRESS_AT_START, StepHistory
from batchmeta.exceptions import InvalidContext
from batchmeta.repository import contexts
from batchmeta.repository.records import Execution, Lifetime, StepRecord

L = TypeVar("L", bound=Lifetime)

OnRestart = Literal["pass", "resume", "repeat", "replay"]


@dataclass(frozen=True)
class Progress:
    share: float | None
    """Of the input, from 0 to 1, where the reader knows its size."""
    rate: float | None
    """Records a second, in this execution."""
    left: timedelta | None


def progress(step: StepRecord) -> Progress:
    """Measure a step up to its latest commit."""
    noted = checkpoint(step)
    share, at_start = noted.get(PROGRESS), noted.get(PROGRESS_AT_START, 0)
    if not (step.start_time and step.last_updated and step.last_updated > step.start_time):
        return Progress(share, None, None)
    elapsed = step.last_updated - step.start_time
    rate = step.record_count / elapsed.total_seconds() or None
    if not step.is_running or share is None or share <= at_start:
        return Progress(share, rate, None)
    seconds = elapsed.total_seconds() * (1 - share) / (share - at_start)
    return Progress(share, rate, timedelta(seconds=min(seconds, 1e9)))


def on_restart(step: StepHistory) -> OnRestart:
    """Only "resume" has a record to go on from; "repeat" has none, and runs the step again."""
    if step.fate == "replay":
        return "replay"
    if step.fate == "pass" and not step.rows[-1].checkpoint.get(ALWAYS):
        return "pass"
    return "resume" if step.has_checkpoint else "repeat"


def checkpoint(step: StepRecord) -> dict[str, Any]:
    """Give a step's checkpoint, or an empty one if it cannot be decoded."""
    return _legible(step).checkpoint


def legible(executions: Iterable[Execution]) -> list[Execution]:
    """Wrap the text of each context that cannot be decoded, so that the rest can be read."""
    return [replace(_legible(e), steps=list(map(_legible, e.steps))) for e in executions]


def _legible(record: L) -> L:
    try:
        _ = record.checkpoint
    except InvalidContext:
        raw: Any = contexts.join({"undecodable": record.stored_context}, {})
        return replace(record, stored_context=raw)
    return record
