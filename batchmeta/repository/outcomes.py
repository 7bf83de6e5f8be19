"""Builds a step's outcome and its skipped items from its rows in history."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from batchmeta.repository.base import JobRepository
from batchmeta.repository.records import StepRecord
from batchmeta.results.counters import Counters
from batchmeta.results.notes import WriterNotes
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import Skips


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
    ids = [row.id for row in rows if row.skip_count]
    return Skips(sum(row.skip_count for row in rows), partial(repository.skips, ids))
