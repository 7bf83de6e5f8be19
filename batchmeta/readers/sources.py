"""What `run.chunks` takes as its `reader`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any, TypeAlias, TypeVar

from django.core.files import File as DjangoFile
from django.db.models import Manager, QuerySet

from batchmeta.exceptions import InputError
from batchmeta.files import File
from batchmeta.readers.base import Reader
from batchmeta.readers.file import Hints
from batchmeta.readers.iterable import IterableReader
from batchmeta.readers.queryset.reader import QuerySetReader
from batchmeta.readers.stream import StreamReader, with_bad_records
from batchmeta.readers.table import TableReader
from batchmeta.tables.table import Table

T = TypeVar("T")

Source: TypeAlias = Reader[Any] | Table | Iterable[Any]


def as_reader(source: Reader[T] | Iterable[T] | Manager[Any] | Table) -> Reader[Any]:
    """Return the reader for whatever was given to `run.chunks`."""
    if isinstance(source, Table):
        return TableReader(source)
    if isinstance(source, QuerySet | Manager):
        return QuerySetReader(source)
    if isinstance(source, str | bytes | os.PathLike | File | DjangoFile):
        raise TypeError(
            f"reader= was given the file or text {str(source)[:80]!r}. "
            "Say how to read it, as in reader=CsvReader(file) or reader=Table(file)."
        )
    if isinstance(source, Reader):
        return source
    if not isinstance(source, Iterable):
        raise TypeError(f"reader= takes a reader, a queryset or an iterable, not {source!r}.")
    return IterableReader(source)


def table_of(reader: Reader[Any]) -> Table | None:
    """Return the table that a reader reads, if it says so."""
    table = getattr(reader, "table", None)
    return table if isinstance(table, Table) else None


def give_hints(reader: Reader[Any], hints: Hints) -> None:
    """Tell the reader of a `Table` what the step's writers know. Call it before reading."""
    if isinstance(reader, TableReader):
        reader.expect(hints)


def rereading(reader: Reader[Any]) -> Callable[[], Iterator[Mapping[str, Any]]] | None:
    """Return a function that yields all rows of the reader's files, and leaves the reader alone.

    Call this before the reader has read anything.
    """
    if not (isinstance(reader, StreamReader) and (second := reader.second_reader())):
        return None

    def rows() -> Iterator[Mapping[str, Any]]:
        with closing(second):
            try:
                yield from (r for r in with_bad_records(second, None) if isinstance(r, Mapping))
            except InputError:
                # A row of totals comes after all the others, and the step reports it there.
                if not getattr(second, "footer", None):
                    raise

    return rows
