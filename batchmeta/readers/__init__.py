"""Streaming, restartable sources of items."""

import os
from collections.abc import Iterable
from typing import Any, TypeVar

from django.core.files import File as DjangoFile
from django.db.models import Manager, QuerySet

from batchmeta.definitions.files import File
from batchmeta.readers.base import Position, Reader
from batchmeta.readers.csv import CsvReader
from batchmeta.readers.iterable import IterableReader
from batchmeta.readers.jsonlines import JsonLinesReader
from batchmeta.readers.multifile import MultiFileReader
from batchmeta.readers.paged import PagedReader
from batchmeta.readers.parquet import ParquetReader
from batchmeta.readers.queryset import QuerySetReader
from batchmeta.readers.spring import SpringFlatFile
from batchmeta.readers.stream import StreamReader
from batchmeta.readers.xlsx import XlsxReader

__all__ = [
    "CsvReader",
    "IterableReader",
    "JsonLinesReader",
    "MultiFileReader",
    "PagedReader",
    "ParquetReader",
    "Position",
    "QuerySetReader",
    "Reader",
    "SpringFlatFile",
    "StreamReader",
    "XlsxReader",
]

T = TypeVar("T")


def as_reader(source: Reader[T] | Iterable[T] | Manager[Any]) -> Reader[T]:
    """Return the reader for whatever was given to `run.chunks`."""
    if isinstance(source, QuerySet | Manager):
        return QuerySetReader(source)
    if isinstance(source, str | bytes | os.PathLike | File | DjangoFile):
        raise TypeError(
            f"reader= was given the file or text {str(source)[:80]!r}. "
            "Say how to read it, as in reader=CsvReader(file)."
        )
    if isinstance(source, Reader):
        return source
    if not isinstance(source, Iterable):
        raise TypeError(f"reader= takes a reader, a queryset or an iterable, not {source!r}.")
    return IterableReader(source)
