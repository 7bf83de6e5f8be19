"""Finds where a step goes on when its restart has another file, or reads it another way."""

from collections.abc import Iterator
from typing import Any

from batchmeta.engine.chunks import reader_checkpoint
from batchmeta.engine.history import POSITION
from batchmeta.engine.session import Session
from batchmeta.engine.step import StepState
from batchmeta.exceptions import CorrectionDiffers
from batchmeta.logs import logger
from batchmeta.readers import Reader, StreamReader
from batchmeta.readers.base import DescribedReader
from batchmeta.readers.comparison import Comparison, OldFileUnreadable
from batchmeta.tables.formats import are_read_alike
from batchmeta.tables.table import file_in


def carry_over_position(reader: Reader[Any], state: StepState) -> None:
    """Replace the position in the old file with the same place in the new one.

    That changes only memory. Until the next commit, the stored checkpoint is still of the old file.
    """
    session, committed = state.session, [row for row in state.earlier if row.commit_count]
    if not (committed and state.checkpoint.get(POSITION) is not None):
        return
    for old, new in _replaced(session, committed[-1].execution_id):
        if old_reader := _with_parameter(reader, new, old):
            _compare(old_reader, _with_parameter(reader, new, new), state)
            return
        if not (isinstance(reader, DescribedReader) or session.accepts_changes):
            raise CorrectionDiffers(
                f"{file_in(new)} replaces {file_in(old)}, but the step has a reader of its own, so "
                "the two cannot be compared. Go on only if the committed part is the same."
            )


def require_same_file(step: str, reader: Reader[Any], session: Session) -> None:
    """Raise if this restart has replaced the file that a completed step read."""
    # Once any step has started with the new file, the changes have been accepted.
    if session.accepts_changes or (latest := session.history.last_started_in) is None:
        return
    for old, new in _replaced(session, latest):
        if _with_parameter(reader, new, old):
            raise CorrectionDiffers(
                f"Step {step!r} has already read all of {file_in(old)}. Going on would leave what "
                f"it wrote as it is, and only the remaining steps would read {file_in(new)}."
            )


def _replaced(session: Session, execution_id: int) -> Iterator[tuple[Any, Any]]:
    """Yield the old and new value of each file parameter that has changed since an execution."""
    files = {name: value for name, value in session.values.items() if file_in(value)}
    before = session.values_in(execution_id) if files else {}
    for name, new in files.items():
        if file_in(old := before.get(name)) and not are_read_alike(old, new):
            yield old, new


def _compare(old: Any, new: Any, state: StepState) -> None:
    try:
        comparison = Comparison(old, new, state.checkpoint[POSITION], state.session.check_stop)
    except OldFileUnreadable:
        return  # The position's own checksum still allows a file whose text is the same.
    if comparison.difference and not state.session.accepts_changes:
        raise CorrectionDiffers(comparison.difference)
    if comparison.difference:
        logger.warning("Going on as asked. %s", comparison.difference)
    state.checkpoint[POSITION] = comparison.position
    state.checkpoint.pop(reader_checkpoint.BASIS, None)


def _with_parameter(reader: Reader[Any], current: Any, other: Any) -> Reader[Any] | None:
    return reader.with_parameter(current, other) if isinstance(reader, StreamReader) else None
