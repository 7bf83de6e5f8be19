"""Turns the checkpoint of a chunk step that Spring Batch left unfinished into one of ours.

Java saves only a count of reads. The count is used if the step's counters and the file confirm it.
Everything else is refused, because a wrong guess would lose rows or write them twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from batchmeta.engine.history import POSITION, StepHistory, committed
from batchmeta.exceptions import CheckpointUnusable
from batchmeta.readers import Reader
from batchmeta.readers.spring import Place, Unclear, place_after
from batchmeta.repository import contexts
from batchmeta.repository.records import StepRecord

JAVA_KEYS = ("batch.version", "batch.stepType", "batch.taskletType", "batch.executed")
COUNT = ".read.count"
# Text in place of the count, so that a restart in Java fails instead of repeating our rows.
TAKEN_OVER = "taken over by batchmeta"
SCANNING = "stopped while it was writing a chunk item by item"
# Suffixes of context keys which show that Java's position is more than a count.
PARTIAL_POSITIONS = {
    "ChunkMonitor.OFFSET": SCANNING,
    "batch.chunkScanOffset": SCANNING,
    ".resourceIndex": "was reading several files",
    ".current.count": "was writing a file",
    "SimpleStepExecutionSplitter.GRID_SIZE": "ran it in partitions",
}


def take_over(history: StepHistory, reader: Reader[Any] | None) -> StepHistory:
    """Return the history, with the context to resume from put in its last row."""
    if history.fate != "resume":
        return history
    try:
        context = _context_to_inherit(history.rows, reader)
    except Unclear as reason:
        raise CheckpointUnusable(
            f"Step {history.name!r} cannot resume from Spring Batch's checkpoint: {reason}"
        ) from None
    *earlier, last = history.rows
    return replace(history, rows=[*earlier, replace(last, stored_context=context)])


def records_committed(rows: Sequence[StepRecord]) -> int:
    """Count the records before the checkpoint. Java's counters include reads that rolled back."""
    records = 0
    for row in rows:
        if _written_by_java(row.context):
            records = max(_saved_counts(row), default=records)
        else:
            records += row.record_count
    return records


def _written_by_java(context: Mapping[str, Any]) -> bool:
    return any(key in context for key in JAVA_KEYS)


def _saved_counts(row: StepRecord) -> list[int]:
    return [n for key, n in row.context.items() if key.endswith(COUNT) and isinstance(n, int)]


def _context_to_inherit(rows: list[StepRecord], reader: Reader[Any] | None) -> str:
    for index, row in reversed(list(enumerate(rows))):
        if row.checkpoint and not _written_by_java(row.context):
            if any(map(committed, rows[index + 1 :])):
                raise Unclear("Java restarted the step after batchmeta, without its position.")
            return row.stored_context

    # A restart in Java that is killed before its first commit leaves an empty context.
    context = next((row.context for row in reversed(rows) if row.context), {})
    if not _written_by_java(context) and not any(map(committed, rows)):
        return rows[-1].stored_context
    for suffix, reason in PARTIAL_POSITIONS.items():
        if any(key.endswith(suffix) for key in context):
            raise Unclear(f"Java {reason}. Finish this instance in Java.")

    counts = _counts(rows)
    checkpoint = {POSITION: _place(rows, counts, reader).position} if counts[-1] else {}
    kept = {k: TAKEN_OVER if k.endswith(COUNT) else v for k, v in context.items()}
    return contexts.join({k: v for k, v in kept.items() if k not in JAVA_KEYS}, checkpoint)


def _counts(rows: list[StepRecord]) -> list[int]:
    """Return the reader's count as each row left it."""
    counts = [0]
    for row in rows:
        if len(saved := _saved_counts(row)) > 1:
            raise Unclear("it holds the counts of several readers.")
        if not saved and committed(row):
            raise Unclear(f"execution {row.execution_id} committed items and saved no count.")
        counts.append(saved[0] if saved else counts[-1])
    if counts != sorted(counts):
        raise Unclear("Java's count of reads went back, so it may have written rows twice.")
    return counts[1:]


def _place(rows: list[StepRecord], counts: list[int], reader: Reader[Any] | None) -> Place:
    unwritten = sum(row.filter_count + row.skip_count for row in rows)
    place = place_after(reader, counts[-1], all_written=not unwritten)
    # Each execution may also have counted the read that found the end.
    if counts[-1] - place.records > len(rows):
        raise Unclear(
            f"Java made {counts[-1]:,} reads, but the file has {place.records:,} records."
        )
    if place.blank_lines > unwritten:
        raise Unclear("Java passed blank lines without skipping them, so it counted otherwise.")
    start = 0
    for row, count in zip(rows, counts, strict=True):
        end = min(count, place.records)
        # Filters and skips are an upper bound, as Java keeps those of a chunk that rolled back.
        if not 0 <= end - start - row.write_count <= row.filter_count + row.skip_count:
            raise Unclear(
                f"execution {row.execution_id} moved on by {end - start:,} records of this file, "
                f"but wrote {row.write_count:,}, filtered {row.filter_count:,} and skipped "
                f"{row.skip_count:,}. The file has changed, or Java stopped inside a chunk."
            )
        start = end
    return place
