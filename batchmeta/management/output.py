"""Tables for people and JSON for programs. Stored text is never markup or a control code."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, TextIO, cast

from django.core.management.base import OutputWrapper
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone
from rich import box
from rich.console import Console, Group
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from batchmeta.repository.records import StepRecord
from batchmeta.results.counters import ROW_COUNTERS
from batchmeta.results.outcome import StepOutcome

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
COLOURS = {
    "COMPLETED": "green",
    "FAILED": "red",
    "STOPPED": "yellow",
    "CANCELLED": "yellow",
    "LOST": "yellow",
}
NARROWEST = 10
"""How few characters a table's last column may get."""
STEP_COLUMNS = {
    "step": "name",
    "status": "status",
    "read": "read_count",
    "written": "write_count",
    "filtered": "filter_count",
    "skipped": "skip_count",
    "commits": "commit_count",
}


class Output:
    """Where a verb prints, as text or as JSON."""

    def __init__(self, stdout: OutputWrapper, stderr: OutputWrapper, *, as_json: bool) -> None:
        self.as_json = as_json
        self._stderr = stderr
        # Or Django would end each write with a line break.
        stdout.ending = ""
        self.stream = cast(TextIO, stdout)
        # Do not wrap lines in a pipe, where grep would miss an id that is split.
        self.console = Console(file=self.stream, width=None if stdout.isatty() else 10_000)

    def line(self, text: str) -> None:
        """Print one line, with control characters replaced."""
        self.console.print(Text(CONTROL.sub("\ufffd", text)), soft_wrap=True)

    def warning(self, text: str) -> None:
        """Print one line where it does not mix with the verb's answer."""
        self._stderr.write(CONTROL.sub("\ufffd", text))

    def json(self, value: Any) -> None:
        """Print a value as JSON."""
        self.stream.write(json.dumps(value, cls=_Encoder, indent=2) + "\n")

    def listing(self, records: Sequence[Mapping[str, Any]], *columns: str, empty: str) -> None:
        """Print whole records as JSON, or some of their columns as a table."""
        if self.as_json:
            self.json(records)
        elif records:
            self.table(columns, ([record[column] for column in columns] for record in records))
        else:
            self.line(empty)

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Print rows under headings, with numbers aligned right."""
        table, rows = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), list(rows)
        for number, heading in enumerate(headings):
            numeric = all(type(row[number]) is int for row in rows)
            title = heading.removeprefix("shown_").replace("_", " ").capitalize()
            table.add_column(title, justify="right" if numeric else "left", overflow="fold")
        for row in rows:
            cells = (_cell(value, heading) for heading, value in zip(headings, row, strict=True))
            table.add_row(*(Text(cell, style=COLOURS.get(cell, "")) for cell in cells))
        if self.console.is_terminal:
            self._fit(table)
        self.console.print(table)

    def _fit(self, table: Table) -> None:
        """Make a table that is too wide break words only in its last column, if that is enough."""
        *leading, last = (
            Measurement.get(self.console, self.console.options, Group(column.header, *column.cells))
            for column in table.columns
        )
        room = self.console.width - 3 * len(leading)  # The gaps between columns.
        if sum(each.maximum for each in (*leading, last)) <= room:
            return
        table.padding, room = (0, 1, 0, 0), room + len(leading)
        if sum(each.minimum for each in leading) + min(last.minimum, NARROWEST) <= room:
            for column, measured in zip(table.columns, leading, strict=False):
                column.width = measured.minimum

    def steps(self, steps: Iterable[StepOutcome | StepRecord], shown: Sequence[str] = ()) -> None:
        """Print a table of steps with their counters. `shown` replaces their stored statuses."""
        steps, columns = list(steps), dict(STEP_COLUMNS)
        if any(any(step.row_counts().values()) for step in steps):
            columns |= {name.removesuffix("_count"): name for name in ROW_COUNTERS}
        if any(step.missing_count for step in steps):
            columns["missing"] = "missing_count"
        rows = [list(attrgetter(*columns.values())(step)) for step in steps]
        for row, status in zip(rows, shown, strict=False):
            row[list(columns).index("status")] = status
        self.table(list(columns), rows)


def _cell(value: Any, heading: str = "") -> str:
    match value:
        case None | False:
            return ""
        case True:
            return "yes"
        case int() if heading not in ("id", "instance", "execution", "pid"):
            return f"{value:,}"
        case datetime():
            local = timezone.localtime(value) if timezone.is_aware(value) else value
            return f"{local:%Y-%m-%d %H:%M:%S}"
        case timedelta() if value < timedelta(minutes=1):
            return f"{value.total_seconds():.1f} s"
        case timedelta():
            return str(value - timedelta(microseconds=value.microseconds))
        case Mapping():
            return _cell(" ".join(f"{name}={item}" for name, item in value.items()))
        case list():
            return _cell(", ".join(map(str, value)))
    return CONTROL.sub("\ufffd", str(value))


class _Encoder(DjangoJSONEncoder):
    """Writes a duration as seconds."""

    def default(self, o: Any) -> Any:
        return o.total_seconds() if isinstance(o, timedelta) else super().default(o)
