"""Gives the value of merged cells, which a file stores once, to each cell that shows it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from batchmeta.tables.cells import cell_text
from batchmeta.tables.header import SampleRow
from batchmeta.tables.workbook import MAX_COLUMNS, Merge, SheetRow, place


def filled_down(rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
    """Repeat each merged value in its first column, and list the merge in each of its rows.

    A row with no value of its own stays blank: it only makes the row above it taller.
    """
    active: list[tuple[Merge, Any]] = []
    for row in rows:
        if not (active or row.merges):
            yield row
            continue
        active = [(merge, value) for merge, value in active if merge.last_line >= row.line]
        above = len(active)
        active += [(merge, _at(row.cells, merge.columns.start)) for merge in row.merges]
        if sum(len(merge.columns) for merge, _ in active) > MAX_COLUMNS:
            raise ValueError(f"merged cells overlap in row {row.line}")
        cells = row.cells.copy()
        # LibreOffice can keep the values that merging has hidden.
        for index, (merge, _) in enumerate(active):
            for column in range(merge.columns.start + (index >= above), merge.columns.stop):
                if column >= len(cells):
                    break
                cells[column] = ""
        while cells and cells[-1] == "":
            cells.pop()
        for merge, value in active[:above] if cells else ():
            place(cells, merge.columns.start + 1, value)
        yield row._replace(cells=cells, merges=[merge for merge, _ in active])


def filled_across(row: SheetRow, headings: Sequence[str]) -> list[Any]:
    """Return a row's cells, with each merged value under every heading that it spans."""
    cells = row.cells.copy()
    for merge in row.merges:
        value = _at(row.cells, merge.columns.start)
        for column in range(merge.columns.start + 1, min(merge.columns.stop, len(headings))):
            if headings[column]:
                place(cells, column + 1, value)
    return cells


def is_caption(row: SheetRow, headings: Sequence[str]) -> bool:
    """Whether the row is one cell across a table of several columns, as a section's title is."""
    named = [index for index, heading in enumerate(headings) if heading]
    return len(named) > 2 and any(
        named[0] in merge.columns and named[-1] in merge.columns for merge in row.merges
    )


def whole_header(found: SampleRow, top: Sequence[SheetRow]) -> SampleRow | None:
    """Join the rows of a header that has cells merged downwards: `Price` over `net` is one."""
    merges = chain.from_iterable(row.merges for row in top if row.line == found.line)
    named = {id(merge) for merge in merges if _at(found.cells, merge.columns.start)}
    rows = [row for row in top if row.cells and not named.isdisjoint(map(id, row.merges))]
    if len(rows) < 2:
        return None
    lowest = [cell_text(cell) for cell in rows[-1].cells]
    levels = [filled_across(row, lowest) for row in rows]
    headings = [
        " ".join(dict.fromkeys(filter(None, (cell_text(_at(c, index)).strip() for c in levels))))
        for index in range(max(map(len, levels)))
    ]
    return SampleRow(rows[-1].line, headings, found.after_blank)


def _at(cells: Sequence[Any], index: int) -> Any:
    return cells[index] if index < len(cells) else ""
