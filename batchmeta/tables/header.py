"""A table's header: where it is, and the keys that it gives to the cells below it."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, Self, TypeAlias

from batchmeta.exceptions import InputError
from batchmeta.tables.cells import cell_text
from batchmeta.tables.skip_export import (
    EXTRA,
    NUMBERS,
    WITHHELD,
    is_skip_export,
    restore_numbers,
    withheld_names,
)
from batchmeta.tables.spreadsheet import NUMBER, TableRow, column_key
from batchmeta.tables.table import Audience

Columns: TypeAlias = Iterable[str] | Mapping[str, str]

SAMPLE_LINES = 100
MAX_TITLES_OVER_EMPTY_TABLE = 2
MAX_NOTES = 20
HAS_NUMBER = re.compile(r"\W{0,3}\d")


class SampleRow(NamedTuple):
    """A row near the top of a file that is not blank. Its cells are stripped text."""

    line: int
    cells: list[str]
    after_blank: bool

    @property
    def filled(self) -> int:
        """How many cells have a value."""
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The number of the last column that has a value."""
        return max(index for index, cell in enumerate(self.cells, 1) if cell)


def sample_rows(rows: Iterable[tuple[int, list[str]]]) -> list[SampleRow]:
    """Keep the numbered rows that are not blank."""
    sample, after_blank = [], False
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells):
            sample.append(SampleRow(line, cells, after_blank))
        after_blank = not any(cells)
    return sample


def below_titles(sample: list[SampleRow]) -> SampleRow | None:
    """Return the row that starts a table of several columns.

    Above it there may be titles, of one cell each, and a narrower block set off by a blank row.
    """
    first = next((row for row in sample if row.filled > 1), None)
    if first is None:
        return None
    for index, row in enumerate(sample):
        if row.line > first.line and row.after_blank:
            above = max(other.extent for other in sample[:index])
            wider = [other.extent > above for other in sample[index + 1 :]]
            if row.filled > above and sum(wider) * 2 > len(wider):
                return row
    # A note may have two cells, or a comma. The header then stands over a column of numbers.
    for index, row in enumerate(sample[:MAX_NOTES]):
        notes, below = sample[:index], sample[index + 1 :]
        if row.line > first.line and _follows_notes(row, notes) and _heads_numbers(row, below):
            return row
    return first


def _follows_notes(row: SampleRow, above: list[SampleRow]) -> bool:
    return all(
        other.filled < row.filled - 1
        or other.filled == 1
        or other.cells[0].endswith(":")
        or other.filled == other.extent == 2 < row.filled
        for other in above
    )


def _heads_numbers(row: SampleRow, below: list[SampleRow]) -> bool:
    """Whether the row has words only, and most of the rows below are as wide and have numbers."""
    if any(HAS_NUMBER.match(cell) for cell in row.cells) or row.filled < 2:
        return False
    fitting = [other for other in below if row.extent - 1 <= other.extent <= row.extent]
    return sum(any(map(HAS_NUMBER.match, other.cells)) for other in fitting) * 2 > len(below)


def _may_be_data(row: SampleRow, sample: list[SampleRow]) -> bool:
    """Whether a row that seems to follow titles could belong to a table that they start."""
    if any(map(NUMBER.fullmatch, row.cells)):
        return True
    # A note beside a table of one column makes one wide row among narrow ones.
    below = [other for other in sample if other.line > row.line]
    if below:
        narrow = sum(len(other.cells) == 1 for other in below)
        return narrow * 2 > len(below) and not row.after_blank
    return len(sample) > MAX_TITLES_OVER_EMPTY_TABLE + 1


def _numbered(headings: list[str]) -> list[str]:
    """Tell repeated headings apart, as `Note (1)` and `Note (2)`."""
    keys = [*map(column_key, headings)]
    counts, seen, numbered = Counter(keys), Counter[str](), []
    for heading, key in zip(headings, keys, strict=True):
        seen[key] += 1
        numbered.append(f"{heading} ({seen[key]})" if key and counts[key] > 1 else heading)
    return numbered


class HeaderRule:
    """What the caller said about the header, and the search for one that fits."""

    def __init__(self, source: str, columns: Columns | None, line: int | None) -> None:
        if isinstance(columns, str):
            raise TypeError("columns= takes a list of names, not one string.")
        if not isinstance(columns, Mapping):
            columns = {name: name for name in columns or ()}
        if line == 0 and not columns:
            raise ValueError("header_line=0 says that there is no header, so columns= is needed.")
        self.source = source
        self.columns: dict[str, str] = dict(columns)
        self.line = line
        self.audience = Audience.PROGRAMMER
        self.fields: set[str] | None = None

    @property
    def table_options(self) -> dict[str, Any]:
        """The same as options of a `Table`, which always has a header."""
        return {} if self.line == 0 else {"columns": self.columns, "header_line": self.line}

    def addressed_to(self, audience: Audience, fields: Iterable[str] | None = None) -> Self:
        """Return the same rule for an audience, and any `fields` that headings may name."""
        rule = copy.copy(self)
        rule.audience = audience
        rule.fields = None if fields is None else set(map(column_key, fields))
        return rule

    @property
    def sample_size(self) -> int:
        """How many lines from the top are searched."""
        return SAMPLE_LINES + (self.line or 0)

    def find(self, sample: list[SampleRow]) -> SampleRow | None:
        """Return the likeliest header, or None if no row suggests one."""
        if self.line == 0:
            return SampleRow(0, list(self.columns), after_blank=False)
        if self.line:
            return next((row for row in sample if row.line == self.line), None)
        if self.columns:
            return min(sample, key=lambda row: len(self.missing(row)), default=None)
        found = below_titles(sample)
        candidates = [found, *sample[:MAX_NOTES]]
        return max(candidates, key=lambda row: self.fields_in(row) if row else 0)

    def fields_in(self, row: SampleRow) -> int:
        """Count the fields that a row names. One alone may be a value, or a note's label."""
        count = len(self.fields.intersection(map(column_key, row.cells))) if self.fields else 0
        return count if count > 1 else 0

    def missing(self, row: SampleRow) -> list[str]:
        """Return the names in `columns` that the row lacks."""
        present = set(map(column_key, [*row.cells, *_numbered(row.cells)]))
        return [name for name in self.columns if column_key(name) not in present]

    def header(self, row: SampleRow | None, sample: list[SampleRow]) -> "Header":
        """Check the row that was found. Without one, the table has a single column."""
        if row is None and self.line:
            problem = self.audience.advice(
                "header_line= names an empty line", "it is empty, and has no headings"
            )
            raise InputError(f"{self.source}, line {self.line}: {problem}.")
        if row is None and not sample:
            raise InputError(f"{self.source} is empty: it has no header.")
        row = row or sample[0]
        where = f"{self.source}, line {row.line}"
        guessed = self.line is None and not self.columns and row is not sample[0]
        if guessed and not self.fields_in(row) and _may_be_data(row, sample):
            raise InputError(
                f"{where}: this could be the header, or data under line {sample[0].line}. "
                + self.audience.advice(
                    "Set header_line= or columns= to say where the header is.",
                    "Say on which line the headings are.",
                )
            )
        if self.columns or self.fields is not None:
            # A repeated heading that is needed stays as it is, for `keys` to refuse.
            needed = set(map(column_key, self.columns or self.fields or ()))
            pairs = zip(row.cells, _numbered(row.cells), strict=True)
            row = row._replace(cells=[a if column_key(a) in needed else b for a, b in pairs])
        return Header(row, self.keys(row, where), self.audience, complete=not self.columns)

    def keys(self, row: SampleRow, where: str) -> dict[str, int]:
        """Return the index of each key's column, given the headings."""
        if missing := self.missing(row):
            raise InputError(
                f"{where}: the header lacks {', '.join(map(repr, missing))}, which "
                + self.audience.advice("columns= names", "was matched to a column")
                + f". It has {', '.join(map(repr, row.cells))[:300]}."
            )
        wanted = {column_key(name): key for name, key in self.columns.items()}
        keys: dict[str, int] = {}
        for index, heading in enumerate(row.cells):
            key = wanted.get(column_key(heading)) if wanted else column_key(heading)
            if key in keys:
                raise InputError(
                    f"{where}, column {index + 1}: {heading!r} also heads column {keys[key] + 1}. "
                    + self.audience.advice(
                        "Rename one, or set columns= to leave both out.", "Rename one of them."
                    )
                )
            if key:
                keys[key] = index
        return keys


class Header:
    """Turns cells into a dict. With `complete`, a value under an empty heading is an error."""

    def __init__(
        self, row: SampleRow, keys: dict[str, int], audience: Audience, *, complete: bool
    ) -> None:
        self.audience = audience
        self.line = row.line
        self.headings = row.cells
        self.keys = keys
        self._widths = range(row.extent, len(row.cells) + 1)
        self._unnamed = [
            index
            for index, heading in enumerate(row.cells)
            if not heading and (complete or index >= row.extent)
        ]
        if EXTRA in row.cells and is_skip_export(row.cells):
            # Otherwise a row that had a cell too many would be loaded without it.
            self._unnamed = sorted([*self._unnamed, row.cells.index(EXTRA)])
        self._withholds = WITHHELD in row.cells and is_skip_export(row.cells)
        self._has_numbers = NUMBERS in row.cells and is_skip_export(row.cells)

    def columns(self, cells: Sequence[Sequence[str]]) -> dict[str, Sequence[str]] | None:
        """Given each column's cells, return each key's, or None if `row` might refuse a record."""
        if len(cells) not in self._widths or self._withholds or self._has_numbers:
            return None
        if any(any(cells[index]) for index in self._unnamed if index < len(cells)):
            return None
        return {key: cells[index] for key, index in self.keys.items()}

    def fits(self, cells: Sequence[Any]) -> bool:
        """Whether `row` would take the cells as they are. Those at the end may be left out."""
        if self._has_numbers:
            return False
        if len(cells) > len(self.headings) or (self._withholds and self._still_withheld(cells)):
            return False
        return not self._unnamed or all(cells[i] == "" for i in self._unnamed if i < len(cells))

    def row(self, cells: Sequence[Any]) -> TableRow:
        """Raise ValueError if the cells do not fit."""
        if len(cells) not in self._widths:
            named = f"the header on line {self.line}" if self.line else "columns="
            raise ValueError(f"expected {self._widths[0]} cells like {named}, found {len(cells)}")
        for index in takewhile(lambda index: index < len(cells), self._unnamed):
            if cells[index] != "":
                raise ValueError(self.unnamed(index + 1))
        if self._withholds and (names := self._still_withheld(cells)):
            raise ValueError(
                f"{', '.join(names)} was left out of the skipped rows; enter it again, delete its "
                f"column, or empty {WITHHELD} to import it as empty"
            )
        if self._has_numbers:
            cells = restore_numbers(self.headings, cells)
        return TableRow(zip(self.keys, map(cells.__getitem__, self.keys.values()), strict=True))

    def _still_withheld(self, cells: Sequence[Any]) -> list[str]:
        """Name the cells that would be loaded as empty only because an export left them out."""
        named = dict(zip(map(column_key, self.headings), cells, strict=False))
        names = withheld_names(named.get(WITHHELD))
        return [name for name in names if named.get(column_key(name)) == ""]

    def partial_row(self, cells: Sequence[Any]) -> TableRow:
        """Return cells that do not fit under their keys, and those that have none under `EXTRA`."""
        row = TableRow({key: cells[at] if at < len(cells) else "" for key, at in self.keys.items()})
        outside = (
            at for at in range(len(cells)) if at in self._unnamed or at >= len(self.headings)
        )
        row[EXTRA] = ", ".join(cell_text(cells[at]) for at in outside if cells[at] != "")
        if len(cells) < self._widths[0] and not row[EXTRA]:
            # Its padding would otherwise be loaded as empty values.
            row[EXTRA] = "(cells were missing)"
        return row

    def unnamed(self, column: int) -> str:
        """Return the message for a value in a column that has no heading."""
        if self.headings[column - 1 : column] == [EXTRA]:
            return f"{EXTRA} still has a value; put each cell in its own column, and empty it"
        return (
            f"column {column} has a value but no heading on line {self.line}; "
            + self.audience.advice(
                "give it one, or set columns= or header_line=", "give it one, or delete the value"
            )
        )
