"""What `run.chunks` takes as its `reader`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, TypeAlias, TypeVar

from django.core.files import File as DjangoFile
from django.db.models import Manager, QuerySet

from batchmeta.exceptions import InputError
from batchmeta.files import File
from batchmeta.readers.base import Reader, reads_blocks
from batchmeta.readers.file import Hints
from batchmeta.readers.iterable import IterableReader
from batchmeta.readers.queryset.reader import QuerySetReader
from batchmeta.readers.stream import StreamReader, with_bad_records
from batchmeta.readers.table import TableReader
from batchmeta.tables.evidence import BATCH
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
    """Tell a reader what the step's writers know. Call it before reading."""
    if isinstance(reader, TableReader):
        reader.expect(hints)
    elif hints.takes_text and isinstance(reader, QuerySetReader) and reads_blocks(reader):
        reader.allow_text()  # type: ignore[attr-defined]


def rereading(reader: Reader[Any]) -> Callable[[], Iterator[Mapping[str, Any]]] | None:
    """Do `rereading_in_batches`, but for one row at a time."""
    batches = rereading_in_batches(reader)
    return (lambda: chain.from_iterable(batches())) if batches else None


def rereading_in_batches(
    reader: Reader[Any],
) -> Callable[[], Iterator[Sequence[Mapping[str, Any]]]] | None:
    """Return a function that yields all rows of the reader's files in batches.

    It leaves the reader alone. Call this before the reader has read anything.
    """
    if not (isinstance(reader, StreamReader) and (second := reader.second_reader())):
        return None
    return partial(_batches, second)


def _batches(reader: Any) -> Iterator[Sequence[Mapping[str, Any]]]:
    rows: list[Mapping[str, Any]] = []
    in_blocks = reads_blocks(reader)
    with closing(reader):
        try:
            for row in with_bad_records(reader, None):
                if not isinstance(row, Mapping):
                    continue
                rows.append(row)
                # A block that cannot be had costs as much as one that can, so few are asked for.
                block = reader.read_block(BATCH) if in_blocks and len(rows) == 1 else None
                if block or len(rows) == BATCH:
                    yield from filter(None, (rows, block.items if block else ()))
                    rows = []
        except InputError:
            # A row of totals comes after all the others, and the step reports it there.
            if not getattr(reader, "footer", None):
                raise
    if rows:
        yield rows
