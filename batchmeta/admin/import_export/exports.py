"""Reads the rows of a model admin's export."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import length_hint
from typing import Any

from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.db.models.constants import LOOKUP_SEP

from batchmeta.admin.import_export import listing
from batchmeta.admin.import_export.marks import Marks
from batchmeta.databases.large_results import with_row_size
from batchmeta.files import File
from batchmeta.readers import JsonLinesReader, Position, QuerySetReader, StreamReader
from batchmeta.readers.base import Block
from batchmeta.readers.queryset.pages import fitting
from batchmeta.readers.queryset.rows import ATOMS, SIZE
from batchmeta.readers.stream import Records
from batchmeta.tables.cells import CELL_BYTES
from batchmeta.tables.export_values import to_cell
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.spreadsheet import EXPORTED, LIST_SEPARATOR
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers.model.relations import may_keep_order, name_field, takes_names

IDS_PER_QUERY = 900


class RowsById(StreamReader[dict[str, Any]]):
    """Reads some columns of the rows that a file names or describes, and passes over those gone."""

    def __init__(
        self,
        ids: File,
        rows: models.QuerySet[Any],
        columns: Sequence[str],
        marks: Marks | None = None,
    ) -> None:
        self._columns, self._marks = Columns(rows, columns), marks
        self._ids: JsonLinesReader | QuerySetReader = JsonLinesReader(ids)
        if (ids := File.of(ids)).base_name == listing.NAME:
            with ids.open() as stream:
                self._ids = QuerySetReader(listing.rebuild(rows.model, stream.read()))
            self.finished = self._ids.finished
        self.progress = self._ids.progress
        self._page: Any = ()
        self._ends: Sequence[Position] = ()
        self._size = self._taken = 0

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        ids = ((row["pk"], self._ids.position()) for row in self._ids.read(position))
        self._unread = self._pages(ids)
        self._ends, self._taken = (), 0
        try:
            while self._has_more():
                self._taken += 1
                yield self._page[self._taken - 1], self._ends[self._taken - 1]
        finally:
            self._ids.close()

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more rows as columns."""
        if not (self._records and self._has_more()):
            return None
        items = self._page[self._taken : self._taken + count]
        self._taken += len(items)
        self._position = self._ends[self._taken - 1]
        return Block(items, self._size * len(items) // len(self._ends))

    def _has_more(self) -> bool:
        """Whether a row is left, in this page or else in a later one, which it fetches."""
        while self._taken == len(self._ends):
            if (page := next(self._unread, None)) is None:
                return False
            found = self._columns.by_pk([pk for pk, _ in page])
            rows = [found[str(pk)] for pk, _ in page if str(pk) in found]
            self._ends, self._taken = [end for pk, end in page if str(pk) in found], 0
            names = self._columns.names
            values: dict[str, list[Any]] = {n: [row.get(n) for row in rows] for n in names}
            if self._marks:
                values[EXPORTED] = self._marks.write(values)
            self._page = ItemColumns(tuple(values), [*values.values()])
            self._size = sum(map(_size, values.values()))
        return True

    def _pages(self, lines: Iterator[Any]) -> Iterator[list[Any]]:
        """Yield as many lines at a time as name rows that fit in memory together."""
        sized = self._columns.sized()
        while page := list(islice(lines, IDS_PER_QUERY)):
            ids = [pk for pk, _ in page]
            found = () if sized is None else sized.filter(pk__in=ids).values_list("pk", SIZE)
            sizes = {str(pk): size for pk, size in found}
            entries = [(pk, sizes.get(str(pk), 0)) for pk in ids]
            while page:
                count = fitting(entries)
                yield page[:count]
                del page[:count], entries[:count]


class Columns:
    """Fetches rows' values as an export has them."""

    def __init__(self, rows: models.QuerySet[Any], names: Sequence[str]) -> None:
        self._rows, self.names = rows.order_by(), names
        self._fields = {name: field_of(rows.model, name) for name in names}
        self._attributes = [name for name, field in self._fields.items() if field is None]
        self._lists = [
            n for n, f in self._fields.items() if f and (f.many_to_many or f.one_to_many)
        ]
        self._plain = [name for name in names if name not in (*self._lists, *self._attributes)]

    def sized(self) -> models.QuerySet[Any] | None:
        """Return the rows with about each one's bytes as `SIZE`, unless all are small."""
        return with_row_size(self._rows.values_list("pk", *self._plain), SIZE)

    def by_pk(self, ids: Sequence[Any]) -> dict[str, dict[str, Any]]:
        """Return the values of each row that exists, by the text of its primary key."""
        found: dict[str, dict[str, Any]] = {}
        for start in range(0, len(ids), IDS_PER_QUERY):
            found |= self._fetch(self._rows.filter(pk__in=ids[start : start + IDS_PER_QUERY]))
        return found

    def _fetch(self, rows: models.QuerySet[Any]) -> dict[str, dict[str, Any]]:
        found = {
            str(pk): dict(zip(self._plain, values, strict=True))
            for pk, *values in rows.values_list("pk", *self._plain)
        }
        for instance in rows if self._attributes else ():
            attributes = {name: getattr(instance, name, None) for name in self._attributes}
            found.get(str(instance.pk), {}).update(attributes)
        for name in self._lists:
            field, path, separators = self._fields[name], name, LIST_SEPARATOR
            if takes_names(field):
                by = name_field(field)
                path = f"{name}{LOOKUP_SEP}{by.name}" if by and LOOKUP_SEP not in name else name
                separators += ","
            members: dict[str, list[Any]] = defaultdict(list)
            for pk, value in _links(rows, field, path):
                members[str(pk)] += [] if value is None else [to_cell(value)]
            for pk, row in found.items():
                row[name] = _joined(members[pk], separators)
        return found


def field_of(model: Any, column: str) -> Any:
    """Return the field that a column starts with, or None if it is another attribute."""
    try:
        return model._meta.get_field(column.partition(LOOKUP_SEP)[0])
    except FieldDoesNotExist:
        return model._meta.pk if column == "pk" else None


def _size(column: Sequence[Any]) -> int:
    """Return about how much memory some values take."""
    texts = column if set(map(type, column)) <= ATOMS else map(to_cell, column)
    return CELL_BYTES * len(column) + sum(map(length_hint, texts))


def _links(rows: models.QuerySet[Any], field: Any, path: str) -> Iterable[tuple[Any, Any]]:
    """Return each row's primary key with each of its values in a column."""
    if not may_keep_order(field):
        return rows.values_list("pk", path).order_by(path)
    lookup = path.partition(LOOKUP_SEP)[2] or "pk"
    return [
        (row.pk, value)
        for row in rows
        for value in getattr(row, field.name).values_list(lookup, flat=True)
    ]


def _joined(members: list[Any], separators: str) -> str:
    if any(separator in member for member in members for separator in separators):
        return json.dumps(members, ensure_ascii=False)
    return LIST_SEPARATOR.join(members)
