"""Keeps a step from writing a row back over an edit that was made since the row was read."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Model

from batchmeta.engine.chunks.piece import Piece
from batchmeta.engine.snapshots import ATOMS, clone
from batchmeta.readers import QuerySetReader
from batchmeta.readers.queryset.reader import Gone
from batchmeta.writers import ModelWriter
from batchmeta.writers.base import Writer
from batchmeta.writers.isolation import Group
from batchmeta.writers.model.target import tables_of


def needs_locks(reader: object, writers: Sequence[Writer]) -> bool:
    """Whether the queryset asks for locks, or a `ModelWriter` writes to a table that it reads."""
    if not isinstance(reader, QuerySetReader):
        return False
    written = (tables_of(writer.model) for writer in writers if isinstance(writer, ModelWriter))
    return reader.for_update or any(tables & tables_of(reader.queryset.model) for tables in written)


def passing_over_gone(processor: Callable[[Any], Any] | None) -> Callable[[Any], Any]:
    """Return a processor that filters out the rows which no longer match."""
    return lambda item: None if item is Gone else processor(item) if processor else item


class RowLocks:
    """Locks a piece's rows in its transaction, and gives the piece their current values.

    Unless `first` is set, the first try locks after the processor has run, since that may be slow.
    """

    def __init__(self, reader: Any, piece: Piece, *, first: bool) -> None:
        self._reader: QuerySetReader = reader
        piece.items = self._items = list(piece.items)
        self._first = first or reader.for_update
        self._as_read: list[Any] = []
        self._fields = [field.attname for field in reader.queryset.model._meta.concrete_fields]

    def before_processing(self, places: Group) -> None:
        """Lock the rows now, or note their values for `stale`."""
        self._as_read = [] if self._first else [_copied(self._values(i)) for i in self._items]
        if self._first:
            for place, item in zip(places, self._reader.lock(places), strict=True):
                self._items[place] = item
        self._first = True

    def stale(self, places: Group) -> Group:
        """Lock the rows if they are not yet. Return those that have to be processed again."""
        if not self._as_read:
            return []
        current = dict(zip(places, self._reader.lock(places), strict=True))
        changed = [at for at in places if self._values(current[at]) != self._as_read[at]]
        for place in changed:
            self._items[place] = current[place]
        return changed

    def _values(self, item: Any) -> list[Any]:
        if isinstance(item, Model):
            return [*map(vars(item).get, self._fields)]
        return [*item.values()] if isinstance(item, dict) else [item]


def _copied(values: list[Any]) -> list[Any]:
    return [value if type(value) in ATOMS else clone(value) for value in values]
