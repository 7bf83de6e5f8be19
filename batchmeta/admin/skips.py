"""Skipped items, on a page and as a download."""

import csv
from collections.abc import Sequence
from types import SimpleNamespace

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from batchmeta.models import SkippedItem
from batchmeta.repository import get_repository, rows
from batchmeta.repository.outcomes import skips_of
from batchmeta.repository.records import StepRecord
from batchmeta.results.skips import Skipped

SKIPS_SHOWN = 20


def first(steps: Sequence[StepRecord]) -> list[tuple[StepRecord, Skipped]]:
    """Give the first few that some steps skipped, in one query however many steps there are."""
    skipping = {step.id: step for step in steps if step.skip_count}
    found = SkippedItem.objects.filter(step_execution__in=skipping).order_by("step_execution", "pk")
    return [(skipping[row.step_execution_id], rows.to_skipped(row)) for row in found[:SKIPS_SHOWN]]


def download(steps: Sequence[StepRecord], title: str) -> StreamingHttpResponse:
    # `writerow` returns what `write` does, so no line is kept.
    writer = csv.writer(SimpleNamespace(write=str))
    lines = map(writer.writerow, skips_of(steps, get_repository()).rows())
    disposition = content_disposition_header(True, f"{slugify(title)}.csv")
    return StreamingHttpResponse(
        lines, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
