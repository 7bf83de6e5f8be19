"""What `run.chunks` takes as its `reader`."""

import os
from collections.abc import Iterable
from typing import Any, TypeVar

from django.core.files import File as DjangoFile
from django.db.models import Manager, QuerySet

from batchmeta.files import File
from batchmeta.readers.base import Reader
from batchmeta.readers.file import FileReader
from batchmeta.readers.iterable import IterableReader
from batchmeta.readers.multifile import MultiFileReader
from batchmeta.readers.queryset.reader import QuerySetReader
from batchmeta.readers.table import table_reader
from batchmeta.tables.table import Table

T = TypeVar("T")


def as_reader(source: Reader[T] | Iterable[T] | Manager[Any] | Table) -> Reader[Any]:
    """Return the reader for whatever was given to `run.chunks`."""
    if isinstance(source, Table):
        return table_reader(source)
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


def second_reader(reader: Reader[Any]) -> Reader[Any] | None:
    """Return another reader of the same files, if it reads files. Call it before reading."""
    if isinstance(reader, FileReader):
        return reader.for_file(reader.file)
    if isinstance(reader, MultiFileReader):
        return MultiFileReader(reader.listed_files, reader.reader)
    return None
