"""Reads the rows of a model admin's export."""

import json
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any, TypeAlias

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
from batchmeta.readers.queryset.reader import flat_size
from batchmeta.readers.queryset.rows import SIZE
from batchmeta.readers.stream import Records
from batchmeta.tables.export_values import to_cell
from batchmeta.tables.item_columns import ItemColumns, pick
from batchmeta.tables.spreadsheet import EXPORTED, LIST_SEPARATOR
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers.model.cleaning import native_type
from batchmeta.writers.model.key_filters import key_filters
from batchmeta.writers.model.relations import may_keep_order, name_field, takes_names

IDS_PER_QUERY = 900
CELLS_PER_QUERY = 30_000

IdPage: TypeAlias = tuple[Sequence[Any], Callable[[int], Position]]
"""Some primary keys, and what gives the position after the one at an index."""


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
                listed = listing.rebuild(rows.model, stream.read())
            self._ids = QuerySetReader(listed, page_size=self._columns.page_size)
            self.finished = self._ids.finished
        self.progress = self._ids.progress
        self._page: Any = ()
        self._places: Sequence[int] = ()
        """Where the id of each of the page's rows is in its `IdPage`."""
        self._size = self._taken = 0

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        with closing(self._ids), closing(self._id_pages(position)) as pages:
            self._unread, self._places, self._taken = self._fitting(pages), (), 0
            while self._has_more():
                yield self._page[self._taken], self._pass(1)

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more rows as columns."""
        if not (self._records and self._has_more()):
            return None
        items = self._page[self._taken : self._taken + count]
        self._position = self._pass(len(items))
        return Block(items, self._size * len(items) // len(self._places))

    def _pass(self, count: int) -> Position:
        """Move past some rows of the page, and return the position after them."""
        self._taken += count
        return self._position_after(self._places[self._taken - 1])

    def _has_more(self) -> bool:
        """Whether a row is left, in this page or else in a later one, which it fetches."""
        while self._taken == len(self._places):
            if (page := next(self._unread, None)) is None:
                return False
            (ids, self._position_after), places = page
            found, values = self._columns.fetch(pick(ids, places))
            self._places, self._taken = pick(places, found), 0
            if self._marks:
                values[EXPORTED] = self._marks.write(values)
            self._page = ItemColumns(tuple(values), [*values.values()])
            self._size = sum(map(_size, values.values()))
        return True

    def _id_pages(self, position: Position | None) -> Generator[IdPage, None, None]:
        if isinstance(reader := self._ids, QuerySetReader):
            yield from reader.pages_of_keys(position)
            return
        lines = ((row["pk"], reader.position()) for row in reader.read(position))
        while page := list(islice(lines, self._columns.page_size)):
            ids, positions = zip(*page, strict=True)
            yield ids, positions.__getitem__

    def _fitting(self, pages: Iterable[IdPage]) -> Iterator[tuple[IdPage, range]]:
        """Yield each page with as many places at a time as name rows that fit in memory."""
        for page in pages:
            places, entries = range(len(page[0])), self._columns.sizes(page[0])
            while places:
                count = fitting(entries[places.start :]) if entries else len(places)
                yield page, places[:count]
                places = places[count:]


class Columns:
    """Fetches rows' values as an export has them."""

    def __init__(self, rows: models.QuerySet[Any], names: Sequence[str]) -> None:
        self._rows, self._names = rows.order_by(), names
        self._fields = {name: field_of(rows.model, name) for name in names}
        self._attributes = [name for name, field in self._fields.items() if field is None]
        self._lists = [
            n for n, f in self._fields.items() if f and (f.many_to_many or f.one_to_many)
        ]
        self._plain = [name for name in names if name not in (*self._lists, *self._attributes)]
        # Nothing tells beforehand how much memory instances and lists will take.
        cells = 0 if self._attributes or self._lists else CELLS_PER_QUERY
        self.page_size = max(cells // (len(names) + 1), IDS_PER_QUERY)

    def sizes(self, ids: Sequence[Any]) -> list[tuple[Any, int]] | None:
        """Return each id with about its row's bytes, unless all rows are small."""
        if (sized := with_row_size(self._rows.values_list("pk", *self._plain), SIZE)) is None:
            return None
        sizes = {str(pk): size for pk, size in _having(sized, ids).values_list("pk", SIZE)}
        return [(pk, sizes.get(str(pk), 0)) for pk in ids]

    def by_pk(self, ids: Sequence[Any]) -> dict[str, dict[str, Any]]:
        """Return the values of each row that exists, by the text of its primary key."""
        rows = {}
        for start in range(0, len(ids), self.page_size):
            found, values = self.fetch(page := ids[start : start + self.page_size])
            for index, place in enumerate(found):
                rows[str(page[place])] = {name: column[index] for name, column in values.items()}
        return rows

    def fetch(self, ids: Sequence[Any]) -> tuple[list[int], dict[str, Sequence[Any]]]:
        """Return the places of the ids that find a row, and those rows' values by column."""
        rows, pks = _having(self._rows, ids), [*map(str, ids)]
        stored = {str(row[0]): row for row in rows.values_list("pk", *self._plain)}
        pks = [*pick(pks, found := [at for at, pk in enumerate(pks) if pk in stored])]
        cells = [*chain.from_iterable(map(stored.__getitem__, pks))]
        values = {n: cells[at :: len(self._plain) + 1] for at, n in enumerate(self._plain, 1)}
        instances = {str(each.pk): each for each in rows} if self._attributes else {}
        for name in self._attributes:
            values[name] = [
                getattr(instances[pk], name, None) if pk in instances else None for pk in pks
            ]
        for name in self._lists:
            values[name] = self._list_cells(rows, name, pks)
        return found, {name: values[name] for name in self._names}

    def _list_cells(self, rows: models.QuerySet[Any], name: str, pks: Sequence[str]) -> list[str]:
        field, path, separators = self._fields[name], name, LIST_SEPARATOR
        if takes_names(field):
            by = name_field(field)
            path = f"{name}{LOOKUP_SEP}{by.name}" if by and LOOKUP_SEP not in name else name
            separators += ","
        members: dict[str, list[Any]] = defaultdict(list)
        for pk, value in _links(rows, field, path):
            members[str(pk)] += [] if value is None else [to_cell(value)]
        return [_joined(members[pk], separators) for pk in pks]


def field_of(model: Any, column: str) -> Any:
    """Return the field that a column starts with, or None if it is another attribute."""
    try:
        return model._meta.get_field(column.partition(LOOKUP_SEP)[0])
    except FieldDoesNotExist:
        return model._meta.pk if column == "pk" else None


def _having(rows: models.QuerySet[Any], ids: Iterable[Any]) -> models.QuerySet[Any]:
    pk = rows.model._meta.pk
    keys = [*zip(map(int, ids) if native_type(pk) is int else ids)]
    return rows.filter(*key_filters(rows, [pk], keys))


def _size(column: Sequence[Any]) -> int:
    """Return about how much memory some values take."""
    return flat_size([column]) or flat_size([[*map(to_cell, column)]]) or 0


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
