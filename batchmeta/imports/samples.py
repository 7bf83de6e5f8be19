"""A table's headings and first rows, so that its uploader can see how it will be read."""

import re
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.utils import formats

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.file import table_reader
from batchmeta.readers.stream import with_bad_records
from batchmeta.tables.cells import cell_text
from batchmeta.tables.cells.dates import NUMERIC_DATE
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.formats import format_of
from batchmeta.tables.table import Table
from batchmeta.utils import text

ROWS_SHOWN = 8
ROWS_LOOKED_AT = 200
MAX_COLUMNS = 300
CELL_LENGTH = 60
NUMBER_WITH_COMMA = re.compile(r"[+-]?[\d.]*\d,[\d,.]+")


class Cell(NamedTuple):
    """A cell's text, and the date or the number that the options make of it, if that differs."""

    text: str
    meaning: str


class ShownRow(NamedTuple):
    """A record's cells, or why it cannot be read."""

    line: int | None
    cells: list[Cell]
    error: str = ""


@dataclass
class Sample:
    """The top of a table, with all of its columns."""

    kind: str | None
    headings: dict[str, str] = field(default_factory=dict)
    """Each column's heading as the file spells it, by its key."""
    rows: list[ShownRow] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    error: str = ""
    """Why the file cannot be read with these options."""
    unclear: dict[str, str] = field(default_factory=dict)
    """For an option that is not set, a cell that seems to need it."""


def sample(table: Table) -> Sample:
    """Read the first rows of a table. What goes wrong is in the sample, and is not raised."""
    format = format_of(table)
    found, records = Sample(format.name if format else None), []
    with closing(table_reader(replace(table, columns=None))) as reader:
        try:
            for item in islice(with_bad_records(reader, None), ROWS_LOOKED_AT):
                records.append((reader.line, item))
        except (InputError, ImproperlyConfigured) as error:
            found.error = text.with_short_file_names(str(error))
    found.sheets = getattr(reader, "sheet_titles", [])
    items = [item for _, item in records if isinstance(item, dict)]
    if header := getattr(reader, "header", None):
        found.headings = {key: header.headings[index] for key, index in header.keys.items()}
    else:
        found.headings = {key: key for item in items for key in item}
    if len(found.headings) > MAX_COLUMNS:
        return Sample(found.kind, error=f"A table may have {MAX_COLUMNS} columns here.")
    read = Notation((), None).with_options_of(table)
    for line, item in records[:ROWS_SHOWN]:
        if isinstance(item, ReadError):
            found.rows.append(ShownRow(line, [], text.with_short_file_names(str(item))))
        else:
            cells = [_cell(item.get(key), table, read) for key in found.headings]
            found.rows.append(ShownRow(line, cells))
    for cell in (each for item in items for each in item.values() if isinstance(each, str)):
        if isinstance(as_read(read, cell), str) and (option := _option_for(cell)):
            found.unclear.setdefault(option, cell)
    return found


def _cell(value: Any, table: Table, read: Notation) -> Cell:
    shown = text.clean("" if value is None else cell_text(value), CELL_LENGTH)
    if isinstance(value, str) and value in table.null_values:
        return Cell(shown, "NULL")
    if isinstance(meant := as_read(read, value), datetime):
        return Cell(shown, formats.date_format(meant, "j M Y, H:i").removesuffix(", 00:00"))
    return Cell(shown, "" if meant is value or str(meant) == shown else str(meant))


def _option_for(cell: str) -> str | None:
    if NUMERIC_DATE.fullmatch(cell):
        return "date_format"
    return "decimal_separator" if NUMBER_WITH_COMMA.fullmatch(cell) else None
