"""What the readers of one file share."""

import copy
import io
import os
from dataclasses import replace
from typing import Any, Self, TypeAlias, TypeVar

from django.db.models.fields.files import FieldFile
from django.utils.module_loading import import_string

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.files import File
from batchmeta.readers.base import Position
from batchmeta.readers.stable_file import BLOCK, StableFile
from batchmeta.readers.stream import Records, StreamReader
from batchmeta.tables.formats import format_of
from batchmeta.tables.table import Audience, Table, file_in

T = TypeVar("T")

FileLike: TypeAlias = File | str | os.PathLike[str] | FieldFile


class FileReader(StreamReader[T]):
    """A reader of one file. `source` and `line` say where the last record came from."""

    table: Table | None = None
    """The table that it was made for, if any."""

    def __init__(self, file: FileLike) -> None:
        self.file = File.of(file)
        self.source = str(self.file)
        self.line: int | None = None

    @property
    def audience(self) -> Audience:
        """Who is to read its errors."""
        return Audience.of(self.table)

    def second_reader(self) -> Self:
        return self.for_file(self.file)

    def with_parameter(self, current: Any, other: Any) -> "FileReader[Any] | None":
        if self.file != file_in(current):
            return None
        table = Table.of(other)
        if self.table is None:
            return self.for_file(table.file)
        return table_reader(
            table if self.table == current else replace(self.table, file=table.file)
        )

    def for_file(self, file: File) -> Self:
        """Return a reader of another file with the same options. Call it before reading."""
        other = copy.copy(self)
        other.file, other.source = file, str(file)
        return other


class _UnknownFormat(FileReader[dict[str, Any]]):
    """Fails when it is read, so that the error is its step's, as with any unreadable file."""

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        raise InputError(
            f"{self.source} is not a kind of file that can be read. Save it as .xlsx or .csv, "
            "or give it the extension .jsonl or .parquet if it is one of those."
        )


def table_reader(table: Table) -> FileReader[dict[str, Any]]:
    """Return the reader of a table's format, with the table's options."""
    reader: FileReader[dict[str, Any]]
    if format := format_of(table):
        options = {name: getattr(table, name) for name in format.options}
        reader = import_string(format.reader)(table.file, **options)
    else:
        reader = _UnknownFormat(table.file)
    reader.table = table
    return reader


def open_file(file: File) -> io.BufferedReader:
    """Open a file so that all that is read comes from one version of it."""
    # Other errors may pass, as a storage's time-out does, so they are left for `Retry` to match.
    try:
        return io.BufferedReader(StableFile(file.open(), str(file)), BLOCK)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error


def changed(file: File, line: int) -> InputChanged:
    """Return the error for a file whose committed part differs."""
    return InputChanged(
        f"{file} has changed at or before line {line}, up to which it is already committed. "
        "Restore those lines to resume, or start a new instance."
    )
