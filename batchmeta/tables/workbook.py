"""What the parser of any kind of workbook gives to `WorkbookReader`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from batchmeta.tables.cells import CellError

MAX_SHEETS = 5_000
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_ROW_CHARACTERS = 1_000_000
MAX_MERGES = 1_000_000
UNCALCULATED = CellError("#UNCALCULATED!")
"""The value of a formula that was saved without its result."""


class TooLarge(Exception):
    """The file is past a limit. The message says which."""


class Sheet(NamedTuple):
    """A worksheet. `part` is where its workbook finds it."""

    title: str
    part: str
    visible: bool


class Merge(NamedTuple):
    """Merged cells, which begin in the row that lists them."""

    columns: range
    last_line: int


class SheetRow(NamedTuple):
    """A row's values up to its last filled cell, and its raw values for the checksum."""

    line: int
    cells: list[Any]
    raw: list[Any]
    hidden: bool = False
    merges: Sequence[Merge] = ()


class Workbook(Protocol):
    """An open workbook. Its class is called with a binary stream and `strip`."""

    sheets: list[Sheet]
    last_line: int | None
    """Of the sheet being read, if it says so. Some programs record too small a number."""

    def rows(self, sheet: Sheet) -> Iterator[SheetRow]:
        """Yield the rows that the file lists, in order. It need not list the empty ones."""

    def has_data(self, sheet: Sheet) -> bool:
        """Whether any cell of the sheet has a value."""


def place(cells: list[Any], column: int, value: Any) -> None:
    """Put a value in a row's column, which counts from 1, unless it is empty."""
    if value != "":
        if not 0 < column <= MAX_COLUMNS:
            raise TooLarge(f"a row has more than {MAX_COLUMNS:,} columns")
        cells += [""] * (column - len(cells))
        cells[column - 1] = value


def checked_row(line: int, cells: list[Any], hidden: bool, merges: Sequence[Merge]) -> SheetRow:
    """Return a row whose raw values are its values, unless it is too long."""
    if sum(len(cell) for cell in cells if type(cell) is str) > MAX_ROW_CHARACTERS:
        raise TooLarge(f"row {line} has more than {MAX_ROW_CHARACTERS:,} characters")
    return SheetRow(line, cells, cells, hidden, [merge for merge in merges if merge.columns])


def check_line(line: int, previous: int) -> None:
    """Refuse a row that a sheet cannot have after the previous one."""
    if line > MAX_ROWS:
        raise TooLarge(f"it has a row {line:,}, and a sheet ends at {MAX_ROWS:,}")
    if line <= previous:
        raise ValueError(f"row {line} comes after row {previous}")
