"""What the readers of one file share."""

import copy
import io
import os
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypeVar

from django.db.models.fields.files import FieldFile

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.files import File
from batchmeta.readers.stable_file import BLOCK, StableFile
from batchmeta.readers.stream import StreamReader
from batchmeta.tables.table import Audience, Table, file_in

T = TypeVar("T")

FileLike: TypeAlias = File | str | os.PathLike[str] | FieldFile


@dataclass(frozen=True)
class Hints:
    """What whoever takes a table's rows knows about them."""

    fields: tuple[str, ...] | None = None
    """The names that headings may have, which tell the header from a note above it."""
    null_values: frozenset[str] = frozenset()
    """The texts that mean NULL. An error cell such as #N/A that is among them is read as text."""
    takes_text: bool = False
    """Whether the text that `str` makes of a value will do in place of the value."""


class FileReader(StreamReader[T]):
    """A reader of one file. `source` and `line` say where the last record came from."""

    table: Table | None = None
    """The table that it was made for, if any."""
    hints = Hints()

    def __init__(self, file: FileLike) -> None:
        self.file = File.of(file)
        self.source = str(self.file)
        self.line: int | None = None

    @property
    def audience(self) -> Audience:
        """Who is to read its errors."""
        return Audience.of(self.table)

    @property
    def expects_point(self) -> bool:
        """Whether such a file has decimal points unless its cells show otherwise, once it is open.

        A format for programs has them. One that people type in may be in any locale.
        """
        return False

    @property
    def unit(self) -> str:
        """What `line` counts, once the file is open."""
        return "line"

    @property
    def notices(self) -> list[str]:
        """Sentences that tell the file's author how rows were read, where that may surprise."""
        return []

    @property
    def table_options(self) -> dict[str, Any] | None:
        """The options with which a `Table` of its file has the same rows, if one can."""
        return None

    def position_basis(self) -> dict[str, Any]:
        """Return what its positions rely on, as `DescribedReader` says."""
        return {"kind": "a file"}

    def progress(self) -> float | None:
        """Return the share of the file that has been read, if that is known."""
        return None

    def second_reader(self) -> Self:
        return self.for_file(self.file)

    def with_parameter(self, current: Any, other: Any) -> "FileReader[Any] | None":
        return self.for_file(Table.of(other).file) if self.file == file_in(current) else None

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
