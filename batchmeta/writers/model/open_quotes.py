"""Finds a cell that has swallowed the next rows, because its quote was not closed.

Such a file is valid CSV if a later cell happens to end in a quote, as `Hose 5"` does. The cell then
has line breaks, and at least the delimiters of one whole row.
"""

import re
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from batchmeta.tables.header import Header
from batchmeta.tables.item_columns import ItemColumns, joined_texts
from batchmeta.tables.spreadsheet import DELIMITERS
from batchmeta.tables.table import Audience
from batchmeta.utils.text import UNSTORABLE
from batchmeta.writers.model.field_mapping import ColumnNames
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Field
from batchmeta.writers.step import StepWrites

LINE_BREAK = re.compile(r"\r\n?|\n")


def swallowed_rows(
    saver: Saver, names: ColumnNames, step: StepWrites, items: ItemColumns
) -> dict[int, Exception]:
    """Return by place the error of each such cell in a field that holds one line.

    Where several lines may be meant, the step gets a notice instead.
    """
    errors: dict[int, Exception] = {}
    delimiters, width = (step.table and step.table.delimiter) or DELIMITERS, len(items.keys)
    for key, cells in items.by_key().items():
        if not (suspects := _with_line_breaks(cells)):
            continue
        field = next(iter(names.sources([key], Audience.of(step.table))[0]), None)
        for place, cell in () if isinstance(field, models.JSONField) else suspects:
            lines = LINE_BREAK.split(cell)
            used = [d for d in delimiters if _may_be_rows(lines, d, width, key, step.header())]
            if not used:
                continue
            params = {"key": key, "lines": _span(step, place, len(lines))}
            if field and _holds_one_line(saver, field, cell):
                message = _(
                    "%(lines)s are read as one cell, but this field holds one line. "
                    'A quote (") on the first of them is probably not closed.'
                )
                error = ValidationError(message, "open_quote", params)
                errors[place] = ValidationError({field.name: error})
            elif any(_are_whole_rows(lines, delimiter, width) for delimiter in used):
                message = _(
                    "%(lines)s are read as one cell of the column “%(key)s”. If they are rows of "
                    'their own, a quote (") on the first of them is not closed.'
                )
                step.add_notice("open quotes", message % params)
    return errors


def _with_line_breaks(cells: Sequence[Any]) -> list[tuple[int, str]]:
    joined = joined_texts(cells)
    if "\n" not in joined and "\r" not in joined:
        return []
    return [(at, c) for at, c in enumerate(cells) if isinstance(c, str) and LINE_BREAK.search(c)]


def _may_be_rows(
    lines: list[str], delimiter: str, width: int, key: str, header: Header | None
) -> bool:
    """Whether the first line may be the end of one row, or the last the start of another."""
    counts = [line.count(delimiter) for line in lines]
    if header is None or (before := header.keys.get(key)) is None:
        return sum(counts) >= max(width - 1, 1)
    after = len(header.headings) - 1 - before
    has_whole_row = sum(counts) >= max(1, *header.keys.values())
    return has_whole_row and (counts[0] == after or counts[-1] == before)


def _holds_one_line(saver: Saver, field: Field, cell: str) -> bool:
    if (
        not isinstance(field, models.CharField)
        or saver.takes_lines(field)
        or UNSTORABLE.search(cell)
    ):
        return False
    # A value that is stored already comes from an export.
    return not saver.target.stored(for_instances=False).filter(**{field.name: cell}).exists()


def _are_whole_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines have equally many cells, once the last is joined to the first."""
    rows = [lines[0] + lines[-1], *filter(str.strip, lines[1:-1])]
    counts = {row.count(delimiter) for row in rows}
    return len(counts) == 1 and counts.pop() >= width - 1


def _span(step: StepWrites, place: int, count: int) -> str:
    if not step.lines:
        return _("%(count)s lines") % {"count": count}
    first = step.lines[place]
    return _("Lines %(first)s to %(last)s") % {"first": first, "last": first + count - 1}
