"""What the readers of one file share."""

import copy
import io
import os
from typing import Self, TypeAlias, TypeVar

from django.db.models.fields.files import FieldFile

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.files import File
from batchmeta.readers.stable_file import BLOCK, StableFile
from batchmeta.readers.stream import StreamReader
from batchmeta.tables.table import Table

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

    def for_file(self, file: File) -> Self:
        """Return a reader of another file with the same options. Call it before reading."""
        other = copy.copy(self)
        other.file, other.source = file, str(file)
        return other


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
