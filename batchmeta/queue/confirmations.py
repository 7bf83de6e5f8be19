"""Ties a preview to the job that confirms it, by that job's idempotency key."""

import json
import re
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from batchmeta.definitions import registry
from batchmeta.files import File
from batchmeta.models import Job
from batchmeta.writers.journal_entry import RowId

KEY = re.compile(r"confirmed:([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
MISSING_FILE = "missing_file"
"""Where a step's report names the file with the ids of its missing rows, one on each line."""


def confirmation_key(preview: Job) -> str:
    """Return the idempotency key of the job that confirming a preview launches."""
    return f"confirmed:{preview.root_job_id}"


def missing_in_preview(job: Job, step: str) -> Iterator[RowId] | None:
    """Return the rows that were missing in the preview that a job confirms, if that tried it."""
    if not (key := KEY.fullmatch(job.idempotency_key or "")):
        return None
    if not (preview := Job.objects.attempts(UUID(key[1])).last()):
        return iter(())  # It has been pruned, so no row is known to have been shown.
    report = (preview.result or {}).get(step, {}) if registry.previewed(preview.type) else {}
    return _ids(report) if "missing" in report else None


def _ids(report: dict[str, Any]) -> Iterator[RowId]:
    if MISSING_FILE in report:
        with File.of(report[MISSING_FILE]).open() as lines:
            yield from map(json.loads, lines)
