"""A table's headings, first rows and last rows, so that its uploader can see how it is read."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import length_hint
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.utils import formats
from django.utils.translation import gettext as _

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.file import FileReader, Hints
from batchmeta.readers.stream import with_bad_records
from batchmeta.readers.table import TableReader, format_reader
from batchmeta.tables.cells import cell_text
from batchmeta.tables.cells.dates import NUMERIC_DATE
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.cells.numbers import points_of
from batchmeta.tables.evidence import has_open_date, has_open_number, notice, survey
from batchmeta.tables.formats import format_of
from batchmeta.tables.skip_export import with_carried_options
from batchmeta.tables.table import Table
from batchmeta.utils import text

ROWS_SHOWN = 8
LAST_ROWS_SHOWN = 3
ROWS_LOOKED_AT = 200
MAX_CELLS_READ = 300_000
"""A request does not read to the end of a longer table."""
MAX_CHARACTERS_READ = 20_000_000
MAX_COLUMNS = 300
CELL_LENGTH = 60


class Cell(NamedTuple):
    """A cell's text, and the date or the number that the options make of it, if that differs."""

    text: str
    meaning: str


class ShownRow(NamedTuple):
    """A record's cells, or why it cannot be read."""

    line: int | None
    cells: list[Cell]
    error: str = ""
    is_footer: bool = False
    """Whether it is left out, or looks like totals."""
    after_gap: bool = False
    """Whether rows above it are not shown."""


@dataclass
class Sample:
    """The top and the end of a table, with all of its columns."""

    kind: str | None
    headings: dict[str, str] = field(default_factory=dict)
    """Each column's heading as the file spells it, by its key."""
    rows: list[ShownRow] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    error: str = ""
    """Why the file cannot be read with these options."""
    unclear: dict[str, str] = field(default_factory=dict)
    """For an option that is not set, a cell that seems to need it."""
    notices: list[str] = field(default_factory=list)
    needs_columns: bool = False
    """Whether a reader that does not know the fields may take the headings otherwise."""


def sample(table: Table, fields: Sequence[str] = ()) -> Sample:
    """Read a table, whose headings may name `fields`. What goes wrong is in the sample."""
    found, table = Sample(None), replace(table, columns=None)
    records: list[tuple[int | None, Any]] = []
    last = deque[tuple[int | None, Any]](maxlen=LAST_ROWS_SHOWN)
    count = cells = characters = 0
    whole: list[dict[str, Any]] = []  # All the rows, or none if the end was not reached.
    with closing(TableReader(table, Hints(tuple(fields)))) as reader:
        try:
            for count, item in enumerate(with_bad_records(reader, None), 1):
                if count <= ROWS_LOOKED_AT:
                    records.append((reader.line, item))
                if count > ROWS_SHOWN:
                    last.append((reader.line, item))
                if isinstance(item, dict):
                    whole.append(item)
                values = item.values() if isinstance(item, dict) else [str(item.item)] * 10
                cells += len(values) or 1
                characters += sum(map(length_hint, values))
                if cells > MAX_CELLS_READ or characters > MAX_CHARACTERS_READ:
                    last.clear()
                    whole.clear()
                    found.notices.append(_("The file is too long for its last rows to be shown."))
                    break
        except (InputError, ImproperlyConfigured) as error:
            # What is wrong further down is the job's to report, after the rows above it.
            if count < ROWS_LOOKED_AT or reader.footer:
                found.error = text.with_short_file_names(str(error))
            if not reader.footer:
                last.clear()
                whole.clear()
    found.notices += reader.notices
    rows = _unwrapped(reader.rows)
    format = format_of(Table(rows.file))
    found.kind = format.name if format else None
    found.sheets = getattr(rows, "sheet_titles", [])
    items = [item for _, item in records if isinstance(item, dict)]
    if header := getattr(rows, "header", None):
        found.needs_columns = _headings_without_hints(table) != header.headings
        found.headings = {key: header.headings[index] for key, index in header.keys.items()}
    else:
        found.headings = {key: key for item in items for key in item}
    if len(found.headings) > MAX_COLUMNS:
        return Sample(found.kind, error=f"A table may have {MAX_COLUMNS} columns here.")
    try:
        table = with_carried_options(table, items)
    except InputError as error:
        found.error = text.with_short_file_names(str(error))
    read = _notations(table, whole, found, reader.expects_point)

    def shown(line: int | None, item: Any) -> ShownRow:
        if isinstance(item, ReadError):
            return ShownRow(line, [], text.with_short_file_names(str(item)))
        return ShownRow(line, [_cell(item.get(key), table, read[key]) for key in found.headings])

    found.rows = [shown(*record) for record in (*records[:ROWS_SHOWN], *last)]
    if last and count > len(found.rows):
        found.rows[ROWS_SHOWN] = found.rows[ROWS_SHOWN]._replace(after_gap=True)
    found.rows += [shown(each.line, each.row)._replace(is_footer=True) for each in reader.footer]
    for key, notation in read.items():
        for cell in (item[key] for item in items if isinstance(item.get(key), str)):
            if isinstance(as_read(notation, cell), str) and (option := _option_for(cell, notation)):
                found.unclear.setdefault(option, cell)
    return found


def _notations(
    table: Table, rows: list[dict[str, Any]], found: Sample, expects_point: bool
) -> dict[str, Notation]:
    """Return how each column is read, and add a notice of what the rows have settled."""
    given = Notation((), None).with_options_of(table, expects_point=expects_point)
    tests = [has_open_number] * (not given.point) + [has_open_date] * (not given.date_formats)
    keys = [k for k in found.headings if any(test([row.get(k) for row in rows]) for test in tests)]
    ruled_out = survey(rows) if keys else {}
    sentences = (notice(found.headings[key], ruled_out.get(key, {})) for key in keys)
    found.notices += dict.fromkeys(filter(None, sentences))
    return {key: given.without(ruled_out.get(key)) for key in found.headings}


def _unwrapped(reader: FileReader[Any]) -> FileReader[Any]:
    """Return the reader of the file inside a zip archive, and any other as it is."""
    return getattr(reader, "inner", None) or reader


def _headings_without_hints(table: Table) -> list[str] | None:
    with closing(format_reader(table)) as reader, suppress(InputError):
        next(with_bad_records(reader, None), None)
    header = getattr(_unwrapped(reader), "header", None)
    return header.headings if header else None


def _cell(value: Any, table: Table, read: Notation) -> Cell:
    shown = text.clean("" if value is None else cell_text(value), CELL_LENGTH)
    if isinstance(value, str) and value in table.null_values:
        return Cell(shown, "NULL")
    if isinstance(meant := as_read(read, value), datetime):
        return Cell(shown, formats.date_format(meant, "j M Y, H:i").removesuffix(", 00:00"))
    return Cell(shown, "" if meant is value or str(meant) == shown else str(meant))


def _option_for(cell: str, read: Notation) -> str | None:
    if NUMERIC_DATE.fullmatch(cell):
        return "date_format"
    return "decimal_separator" if not read.point and len(points_of(cell)) == 2 else None
