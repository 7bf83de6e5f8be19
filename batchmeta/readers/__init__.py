"""Streaming, restartable sources of items."""

from batchmeta.readers.base import Position, Reader
from batchmeta.readers.csv import CsvReader
from batchmeta.readers.grouped import GroupedReader
from batchmeta.readers.iterable import IterableReader
from batchmeta.readers.jsonlines import JsonLinesReader
from batchmeta.readers.multifile import MultiFileReader
from batchmeta.readers.paged import PagedReader
from batchmeta.readers.parquet import ParquetReader
from batchmeta.readers.queryset.reader import QuerySetReader
from batchmeta.readers.sources import as_reader as as_reader
from batchmeta.readers.spring import SpringFlatFile
from batchmeta.readers.stream import StreamReader
from batchmeta.readers.xlsx import XlsxReader

__all__ = [
    "CsvReader",
    "GroupedReader",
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
