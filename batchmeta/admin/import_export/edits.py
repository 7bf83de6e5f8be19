"""Narrows the rows of an export that is imported again to the cells that were edited."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, router
from django.db.models.constants import LOOKUP_SEP
from django.http import HttpRequest
from django.utils.translation import gettext as _

from batchmeta.admin.import_export.export_limits import hidden_columns
from batchmeta.admin.import_export.exports import Columns, field_of
from batchmeta.admin.import_export.marks import Exported, Mark, Marks
from batchmeta.results.credentials import is_credential
from batchmeta.tables.cells import cell_text
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.export_values import to_cell, wall_clock
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.spellings import readings, spellings
from batchmeta.tables.spreadsheet import EXPORTED, column_key
from batchmeta.writers.model.cleaning import UNSET
from batchmeta.writers.model.relations import related_field
from batchmeta.writers.model.shown import told_apart
from batchmeta.writers.step import StepWrites

Row = Mapping[str, Any]

READ_BY_NOTATION = (models.DecimalField, models.FloatField, models.DateField)


@dataclass
class Narrowed:
    """A chunk in which each cell that was not edited is `UNSET`."""

    items: ItemColumns
    errors: dict[int, Exception] = field(default_factory=dict)
    """Why each row that is set aside is, by place."""
    gone: set[int] = field(default_factory=set)
    """The places of the rows that were not edited, and are no longer in the table."""


@dataclass
class MarkedRow:
    """A row of the file that has a mark."""

    place: int
    mark: Mark
    is_copy: bool
    """Whether its key was changed, which makes it a new row."""
    edited: list[str]
    """The columns whose cells apply, besides the key and those that were not exported."""


class Edits:
    """Compares the rows of one import with what was exported, and with what is stored now."""

    def __init__(self, admin: Any, request: HttpRequest, scope: str) -> None:
        self.admin, self.request = admin, request
        self.marks = Marks(admin, scope)
        self._repeated: set[int] | None = None

    def is_repeated(self, mark: str, keeps_key: Callable[[Row], bool], step: StepWrites) -> bool:
        """Whether several rows of the file have this mark, and the key that it was exported with.

        The first call reads the whole file, and reads it again if any row has been copied.
        """

        def marked() -> Iterator[Row]:
            batches = step.inference.read_again() if step.inference.read_again else ()
            return (row for batch in batches for row in batch if row.get(EXPORTED))

        if self._repeated is None:
            found = _repeated(hash(str(row[EXPORTED])) for row in marked())
            copies = (row for row in marked() if hash(str(row[EXPORTED])) in found) if found else ()
            self._repeated = _repeated(hash(row[EXPORTED]) for row in filter(keeps_key, copies))
        return hash(mark) in self._repeated


class Narrowing:
    """The work on one chunk. `notation` says how the cells under each of the items' keys read."""

    def __init__(
        self, edits: Edits, items: ItemColumns, notation: Mapping[str, Notation], step: StepWrites
    ) -> None:
        self._edits, self._admin, self._items, self._step = edits, edits.admin, items, step
        self._keys = _keys_by_column(self._admin, items.keys)
        self._key: Sequence[str] = self._admin.import_key
        model = self._admin.model
        self._table = model._base_manager.using(router.db_for_write(model))
        self._notation = {column: notation[key] for column, key in self._keys.items()}
        self._read = {column: items.by_key()[key] for column, key in self._keys.items()}
        self._cells = {key: [*cells] for key, cells in items.by_key().items()}
        self._result = Narrowed(replace(items, columns=[*self._cells.values()], is_text=False))

    def narrow(self, find: Callable[[ItemColumns], Mapping[int, Sequence[Any]]]) -> Narrowed:
        """`find` locks the rows that some keys find, and gives their primary keys by place."""
        if not self._keys.keys() >= {*self._key}:
            return Narrowed(self._items)  # The writer says which column is missing.
        marked = ((place, cell) for place, cell in enumerate(self._cells[EXPORTED]) if cell)
        rows = [row for place, cell in marked if (row := self._narrow_row(place, cell))]
        if not rows:
            return self._result
        keys = tuple(self._keys[column] for column in self._key)
        found = find(ItemColumns(keys, [self._cells[key] for key in keys], self._items.kind))
        edited = [row for row in rows if row.edited and found.get(row.place)]
        columns = Columns(self._table, self._edited_columns(edited))
        stored = columns.by_pk([found[row.place][0] for row in edited]) if edited else {}
        for row in rows:
            if not (pks := found.get(row.place)):
                self._without_stored_row(row)
            elif row.edited and len(pks) == 1:  # The writer refuses a key that finds several.
                self._compare(row, pks[0], stored[str(pks[0])])
        return self._result

    def with_exported_keys(self) -> ItemColumns:
        """Return the items with each key as it was exported, whatever a spreadsheet made of it."""
        if self._keys.keys() >= {*self._key}:
            for place, cell in enumerate(self._cells[EXPORTED]):
                if cell and (row := self._narrow_row(place, cell)):
                    self._step.note_highest_id(row.mark.highest_id)
        return self._result.items

    def _narrow_row(self, place: int, cell: Any) -> MarkedRow | None:
        if not (mark := self._edits.marks.read(cell)):
            message = _(
                "The cell %(mark)s is damaged, or is not from an export of this list. Export the "
                "rows again. To import every cell as it is, whatever has changed since, delete "
                "that column."
            )
            self._refuse(place, message)
            return None
        others = [each for each in self._keys if each not in self._key]

        def is_edited(column: str) -> bool:
            return not self._is_untouched(self._read[column][place], column, mark.cells[column])

        if any(map(is_edited, self._key)):
            return MarkedRow(place, mark, True, others)
        for column, text in mark.key.items():
            self._cells[self._keys[column]][place] = self._key_value(column, text)
        exported = [each for each in others if each in mark.cells]
        # Columns such as brand__code and brand__country name one row together.
        fields = {each.partition(LOOKUP_SEP)[0] for each in exported if is_edited(each)}
        edited = [each for each in exported if each.partition(LOOKUP_SEP)[0] in fields]
        self._leave(place, set(exported).difference(edited))
        return MarkedRow(place, mark, False, edited)

    def _is_untouched(self, cell: Any, column: str, exported: Exported) -> bool:
        notation = self._notation[column]
        if type(cell) is str and exported.has(cell):
            return True
        candidates = readings(cell, exported.kind, notation, is_from_text=self._step.reads_quotes)
        is_certain = next((certain for text, certain in candidates if exported.has(text)), None)
        if is_certain is False:
            message = _(
                "In the column “%(column)s”, a spreadsheet seems to have shortened or converted "
                "some exported values. Such a cell counts as not edited. If you typed it so, make "
                "that change on the row's own page."
            )
            self._step.add_notice("converted", message % {"column": column})
        return is_certain is not None

    def _key_value(self, column: str, text: str | None) -> Any:
        """Return an exported key as a cell that the file's own notation does not apply to."""
        by, lookup = field_of(self._admin.model, column), column.partition(LOOKUP_SEP)[2]
        by = related_field(by.related_model, lookup) if lookup else by
        return by.to_python(text) if isinstance(by, READ_BY_NOTATION) else text

    def _edited_columns(self, rows: Iterable[MarkedRow]) -> list[str]:
        return sorted({column for row in rows for column in row.edited if column in row.mark.cells})

    def _without_stored_row(self, row: MarkedRow) -> None:
        if row.is_copy:
            return
        if row.edited or not self._keys.keys() <= row.mark.cells.keys():
            message = _(
                "The exported %(name)s is not found: it has been deleted since, or has another key "
                "or none. To add this row as a new one, empty its cell %(mark)s."
            )
            self._refuse(row.place, message)
            return
        self._result.gone.add(row.place)
        message = _(
            "Some exported rows have been deleted since, or have another key or none. They count "
            "as unchanged. To add one as a new row, empty its cell %(mark)s."
        )
        self._step.add_notice("gone", message % {"mark": EXPORTED})

    def _compare(self, row: MarkedRow, pk: Any, stored: Mapping[str, Any]) -> None:
        """Set a row aside unless its edits can be applied without undoing somebody's work."""
        place, exported = row.place, row.mark.cells
        edited = [each for each in row.edited if each in exported]
        stored = {name: self._edits.marks.as_cell(name, value) for name, value in stored.items()}
        differing = [c for c in edited if not self._holds(place, c, stored[c])]
        if not differing:  # It has been imported before, or somebody has made the same change.
            self._leave(place, edited)
        elif row.is_copy:
            message = _(
                "This row was exported with another key, and a %(name)s with its present key "
                "exists already. Give it a key of its own. To overwrite that %(name)s with all of "
                "its cells, empty its cell %(mark)s."
            )
            self._refuse(place, message)
        elif self._edits.is_repeated(self._cells[EXPORTED][place], self._keeps_key, self._step):
            message = _(
                "The file has this exported row more than once. If this is a copy for a new "
                "%(name)s, change or empty its %(key)s. Otherwise keep only one of them."
            )
            self._refuse(place, message)
        elif changed := [each for each in differing if not exported[each].equals(stored[each])]:
            hidden, errors = self._hidden(pk), defaultdict(list)
            for column in changed:
                name = getattr(field_of(self._admin.model, column), "name", column)
                values = self._value(place, column, stored[column]), stored[column]
                errors[name].append(_conflict(None if column in hidden else values))
            self._result.errors[place] = ValidationError(errors)

    def _holds(self, place: int, column: str, value: Any) -> bool:
        """Whether a cell has a stored value for certain."""
        kind, texts = spellings(value)
        candidates = readings(
            self._read[column][place], kind, self._notation[column], is_from_text=False
        )
        return any(is_certain and text in texts for text, is_certain in candidates)

    def _value(self, place: int, column: str, stored: Any) -> Any:
        """Return a cell as a message shows it: a time in the zone that the stored one is in."""
        cell = self._read[column][place]
        return as_read(self._notation[column], cell) if isinstance(stored, datetime) else cell

    def _hidden(self, pk: Any) -> set[str]:
        """Return the columns of a stored row that no message may show to this user."""
        request, rows = self._edits.request, self._table.filter(pk=pk)
        if not self._admin.has_view_or_change_permission(request, rows.first()):
            return set(self._keys)
        return {*hidden_columns(self._admin, request, rows), *filter(is_credential, self._keys)}

    def _keeps_key(self, row: Row) -> bool:
        if not (mark := self._edits.marks.read(row[EXPORTED])):
            return False
        return all(self._is_untouched(row[self._keys[c]], c, mark.cells[c]) for c in self._key)

    def _leave(self, place: int, columns: Iterable[str]) -> None:
        for column in columns:
            self._cells[self._keys[column]][place] = UNSET

    def _refuse(self, place: int, message: str) -> None:
        names = {"name": self._admin.opts.verbose_name, "key": ", ".join(self._key)}
        names["mark"] = EXPORTED
        self._result.errors[place] = ValidationError(message, "exported", names)


def _conflict(values: tuple[Any, Any] | None) -> ValidationError:
    remedy = _("Export the row again, and repeat your change if it still applies.")
    if values is None:
        return ValidationError(f"{_('It has been changed since the export.')} {remedy}", "changed")
    cell, stored = (wall_clock(each) if isinstance(each, datetime) else each for each in values)
    yours, now = told_apart("" if cell is None else cell_text(cell), to_cell(stored) or "")
    message = _("You changed it to “%(yours)s”, but since the export it has become “%(now)s”.")
    return ValidationError(f"{message} {remedy}", "changed", {"yours": yours, "now": now})


def _keys_by_column(admin: Any, keys: Sequence[str]) -> dict[str, str]:
    """Return the key under which the items have each of the admin's columns, if they have it."""
    by_name = {column_key(column): column for column in admin.import_fields}
    for column in admin.import_fields:
        if own := field_of(admin.model, column):
            # As the writer does, take `brand` for `brand__code`.
            by_name.setdefault(column_key(own.name), column)
            by_name.setdefault(column_key(own.attname), column)
    return {by_name[column_key(key)]: key for key in keys if column_key(key) in by_name}


def _repeated(numbers: Iterable[int]) -> set[int]:
    """Return the numbers that come more than once. SQLite sorts them on disk, if they are many."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE seen (number)")
        database.executemany("INSERT INTO seen VALUES (?)", zip(numbers))
        found = database.execute("SELECT number FROM seen GROUP BY number HAVING count(*) > 1")
        return {number for (number,) in found}
