"""Builds a step's outcome and its skipped items from its rows in history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from batchmeta.exceptions import InvalidContext
from batchmeta.repository.base import JobRepository
from batchmeta.repository.records import StepRecord
from batchmeta.results.counters import Counters
from batchmeta.results.notes import WriterNotes
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import MENDED, NOTATION, Skipped, Skips


def step_outcome(
    name: str,
    rows: Sequence[StepRecord],
    repository: JobRepository,
    parts: Sequence[StepRecord] = (),
) -> StepOutcome:
    """Sum up the rows of one pass through a step, oldest first, or those of its partitions."""
    by_name: dict[str, list[StepRecord]] = defaultdict(list)
    for part in parts:
        by_name[part.name].append(part)
    last = {str(part.partition).rpartition(":")[2]: part.name for part in parts}
    latest = [by_name[name][-1] for name in last.values()] or rows[-1:]
    return StepOutcome(
        name=name,
        status=rows[-1].status,
        exit_code=rows[-1].exit_code,
        context=rows[-1].context,
        skips=skips_of(parts or rows, repository),
        notes=WriterNotes.of(row.checkpoint for row in latest),
        partitions={key: step_outcome(n, by_name[n], repository) for key, n in last.items()},
        **vars(Counters.total(parts or rows)),
    )


def skips_of(rows: Sequence[StepRecord], repository: JobRepository) -> Skips:
    """Return the items that these step rows skipped, without loading them yet."""
    skipping = [row for row in rows if row.skip_count]
    noted = {row.id: _checkpoint(row) for row in rows} if skipping else {}
    # Each correction lists all that is out of date so far, so a step's last row counts.
    latest = {row.name: noted[row.id].get(MENDED, {}) for row in rows if skipping}
    mended = {row.id: set(latest[row.name].get(str(row.id), ())) for row in skipping}
    notations = {row.id: noted[row.id].get(NOTATION) for row in skipping}

    def load() -> Iterator[Skipped]:
        for (lines, notation), ids in groupby(mended, lambda id: (mended[id], notations[id])):
            for skip in repository.skips([*ids]):
                if skip.line not in lines:
                    yield skip.read_with(notation)

    outdated = sum(map(len, mended.values()))
    return Skips(sum(row.skip_count for row in skipping) - outdated, load)


def _checkpoint(row: StepRecord) -> dict[str, Any]:
    try:
        return row.checkpoint
    except InvalidContext:
        return {}
