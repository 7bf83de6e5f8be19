"""`Load`: what a step has done with one file, worked out from its rows in history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from batchmeta.engine.history import INSERTS, KEY, LEFT_OUT, POSITION, READ_AS
from batchmeta.files import File
from batchmeta.readers.comparison import Side
from batchmeta.readers.line_set import LineSet
from batchmeta.repository import JobRepository
from batchmeta.repository.records import StepRecord
from batchmeta.tables.formats import are_read_alike
from batchmeta.tables.table import Table, file_in

CHANGED_LINES = "changed_lines"
"""Where a summary of left-out rows has the `LineSet` of those that only resemble loaded ones."""


@dataclass(frozen=True)
class Load:
    """It has written the file's records up to its position, unless it skipped or left them out."""

    value: Any
    """The file or table, as the job's parameter had it."""
    rows: list[StepRecord]
    repository: JobRepository

    @property
    def key(self) -> list[str] | None:
        """The columns that a row needs for the writer to find it again, or None if it never can."""
        return self.rows[-1].checkpoint.get(KEY)

    @property
    def inserts(self) -> bool:
        """Whether its writer is known to add a row for each record that lacks the `key`."""
        return INSERTS in self.rows[-1].checkpoint

    @cached_property
    def skipped(self) -> dict[int, int]:
        """The line of each record that it has skipped, with the id of the step's row."""
        ids = [row.id for row in self.rows if row.skip_count]
        return {skip.line: id for id in ids for skip in self.repository.skips([id])}

    def as_table(self, value: File | Table) -> Table:
        """Return a table as it is, or a file with the options that this load's reader had."""
        if isinstance(value, Table):
            return value
        return Table(value, **{"footer_rows": 0} | self.rows[-1].checkpoint.get(READ_AS, {}))

    def side(self, reader: Any) -> Side:
        """Return what a `Comparison` needs of it, given a reader of its file."""
        checkpoint = self.rows[-1].checkpoint
        left_out = LineSet(checkpoint.get(LEFT_OUT, {}).get("lines", ""))
        return Side(reader, left_out, checkpoint[POSITION], self.skipped)


def loads_of(
    rows: Sequence[StepRecord], value_in: Callable[[int], Any], repository: JobRepository
) -> list[Load]:
    """Divide a step's rows, oldest first, by the file that `value_in` gives for their execution."""
    loads: list[Load] = []
    for row in rows:
        if not (row.commit_count and row.checkpoint.get(POSITION) is not None):
            continue
        if not file_in(value := value_in(row.execution_id)):
            continue
        # Release 0.2 went on in the middle of a corrected file, which stands for the old one too.
        is_whole = LEFT_OUT not in row.checkpoint
        goes_on = loads and (is_whole or are_read_alike(loads[-1].value, value))
        loads.append(Load(value, [*(loads.pop().rows if goes_on else ()), row], repository))
    return loads


def is_same_table(first: Any, second: Any) -> bool:
    """Whether two files or tables are one sheet of the same bytes, however that is read."""
    one, other = (
        (table.file.upload_directory or table.file, table.sheet)
        for table in map(Table.of, (first, second))
    )
    return one == other
