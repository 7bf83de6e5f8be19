"""The rows that an import has left out as changes of loaded ones, though they may be new."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from batchmeta.engine.loads import CHANGED_LINES
from batchmeta.exceptions import NotFound
from batchmeta.imports import previews
from batchmeta.imports.earlier import Upload
from batchmeta.readers.comparison import Side
from batchmeta.readers.line_set import LineSet
from batchmeta.readers.table import TableReader
from batchmeta.reports import contexts
from batchmeta.reports.launches import Launch
from batchmeta.results.skips import NOTATION, Skipped, Skips, storable_item


def changed_rows(launch: Launch) -> Skips:
    """Return them as skipped items, whose download can be imported."""
    summary, notation = _noted(launch)
    upload = Upload.of(previews.request_of(launch)) if CHANGED_LINES in summary else None
    if not (upload and upload.parameter):
        raise NotFound("No row has been left out as changed.")
    table, lines = upload.values[upload.parameter], LineSet(summary[CHANGED_LINES])
    error = _("It resembles a row that was imported earlier. Keep it here only if it is a new one.")

    def read() -> Iterator[Skipped]:
        for record in Side(TableReader(table)).records(is_sample=True):
            if record.line in lines:
                item, source = storable_item(record.item), str(table.file)
                skip = Skipped(
                    phase="read", line=record.line, item=item, error=error, source=source
                )
                yield skip.read_with(notation)

    return Skips(len(lines), read)


def _noted(launch: Launch) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Return the summary of what its only step has left out, and its table's notation."""
    if launch.is_preview:
        report: dict[str, Any] = next(iter((launch.job.result or {}).values()), {})
        return report.get("left_out") or {}, report.get(NOTATION)
    steps = launch.execution.steps if launch.execution else ()
    return launch.left_out or {}, contexts.checkpoint(steps[0]).get(NOTATION) if steps else None
