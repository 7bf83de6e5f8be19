"""The items that steps skipped, for pages and downloads."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from batchmeta.engine.history import History
from batchmeta.models import SkippedItem
from batchmeta.reports import contexts
from batchmeta.repository import get_repository, rows
from batchmeta.repository.outcomes import skips_of
from batchmeta.repository.records import StepRecord
from batchmeta.results.skips import Skipped

SKIPS_SHOWN = 20


def first(steps: Sequence[StepRecord]) -> list[tuple[StepRecord, Skipped]]:
    """Return the first few items that some steps skipped, in one query for all the steps."""
    skipping = {step.id: step for step in steps if step.skip_count}
    found = SkippedItem.objects.filter(step_execution__in=skipping).order_by("step_execution", "pk")
    return [(skipping[row.step_execution_id], rows.to_skipped(row)) for row in found[:SKIPS_SHOWN]]


def of_step(step: StepRecord) -> QuerySet[SkippedItem]:
    """Return the items that a step, or its partitions, skipped in the step's own execution."""
    execution = get_repository().execution(step.execution_id) if step.is_partitioned else None
    parts = History(contexts.decodable([execution])).step(step.name).parts if execution else ()
    holders = [row.id for row in parts if row.skip_count]
    return SkippedItem.objects.filter(step_execution__in=[step.id, *holders])


def csv_rows(steps: Sequence[StepRecord]) -> Iterator[list[str]]:
    """Yield a header, and then a row for each item that some steps skipped."""
    return skips_of(steps, get_repository()).rows()
