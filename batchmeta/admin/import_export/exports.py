"""Reads the rows of a model admin's export."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.db.models.constants import LOOKUP_SEP

from batchmeta.databases.large_results import with_row_size
from batchmeta.files import File
from batchmeta.readers import JsonLinesReader, Position, StreamReader
from batchmeta.readers.queryset.pages import fitting
from batchmeta.readers.queryset.rows import SIZE
from batchmeta.readers.stream import Records
from batchmeta.tables.export_values import to_cell
from batchmeta.tables.spreadsheet import LIST_SEPARATOR
from batchmeta.writers.model.relations import may_keep_order, name_field, takes_names

IDS_PER_QUERY = 900


class RowsById(StreamReader[dict[str, Any]]):
    """Reads some columns of the rows that a file names, and passes over those that are gone."""

    def __init__(self, ids: File, rows: models.QuerySet[Any], columns: Sequence[str]) -> None:
        self._ids, self._rows = JsonLinesReader(ids), rows
        self._fields = {name: field_of(rows.model, name) for name in columns}
        self._attributes = [name for name, field in self._fields.items() if field is None]
        self._lists = [
            n for n, f in self._fields.items() if f and (f.many_to_many or f.one_to_many)
        ]
        self._plain = [name for name in columns if name not in (*self._lists, *self._attributes)]
        self.progress = self._ids.progress

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        lines: Iterator[Any] = self._ids.records(position)
        for page in self._pages(lines):
            found = self._fetch([line["pk"] for line, _ in page])
            yield from ((found[line["pk"]], end) for line, end in page if line["pk"] in found)

    def _pages(self, lines: Iterator[Any]) -> Iterator[list[Any]]:
        """Yield as many lines at a time as name rows that fit in memory together."""
        sized = with_row_size(self._rows.order_by().values_list("pk", *self._plain), SIZE)
        while page := list(islice(lines, IDS_PER_QUERY)):
            ids = [line["pk"] for line, _ in page]
            found = () if sized is None else sized.filter(pk__in=ids).values_list("pk", SIZE)
            sizes = {str(pk): size for pk, size in found}
            entries = [(pk, sizes.get(pk, 0)) for pk in ids]
            while page:
                count = fitting(entries)
                yield page[:count]
                del page[:count], entries[:count]

    def _fetch(self, ids: list[str]) -> dict[str, dict[str, Any]]:
        rows = self._rows.filter(pk__in=ids).order_by()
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
