"""`MultiFileReader`."""

import os
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.files import File
from batchmeta.readers.base import (
    Block,
    DescribedReader,
    Position,
    Reader,
    foreign_position,
    reads_blocks,
)
from batchmeta.readers.class_basis import class_basis
from batchmeta.readers.csv import CsvReader
from batchmeta.readers.file import FileLike, open_file
from batchmeta.readers.stream import Records, StreamReader, with_bad_records
from batchmeta.utils.fast_paths import fast_path_for

KIND = "several files"


class MultiFileReader(StreamReader[Any]):
    """Reads files in the order given, each with the reader that `reader(file)` returns.

    `files` may be a callable, which is called when the step runs. A set is read in sorted order.
    """

    def __init__(
        self,
        files: Iterable[FileLike] | Callable[[], Iterable[FileLike]],
        reader: Callable[[File], Reader[Any]] = CsvReader,
    ) -> None:
        if isinstance(files, str | os.PathLike | File):
            raise TypeError("MultiFileReader takes a list of files, such as sorted(path.glob(…)).")
        self.files = files
        self.reader = reader
        self.source: str | None = None
        self.line: int | None = None
        self._listed: list[File] | None = None
        self._index = 0
        self._notices: dict[int, list[str]] = {}
        self._current: Any = None

    def records(self, position: Position | None) -> Records[Any]:
        """Yield the items after `position`, if the finished files are unchanged."""
        files = self.listed_files()
        match position or (0, 0, None):
            case [int(start), int(checksum), inner]:
                pass
            case _:
                raise foreign_position(KIND)
        if start >= len(files) or _checksum(files[:start]) != checksum:
            raise InputChanged(
                f"The files are no longer those whose first {start + 1} are committed in whole "
                "or in part. Restore them and their order to resume, or start a new instance."
            )
        for index in range(start, len(files)):
            if index > start:
                checksum, inner = _checksum([files[index - 1]], checksum), None
            self._index, self.source = index, str(files[index])
            self._current = reader = self.reader(files[index])
            try:
                for item in with_bad_records(reader, inner):
                    self.line = getattr(reader, "line", None)
                    yield item, (index, checksum, reader.position())
            finally:
                self._notices[index] = getattr(reader, "notices", [])
                if hasattr(reader, "close"):
                    reader.close()

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out a block of the current file, if its reader has blocks."""
        reader = self._current
        if not (self._records and self._position and reads_blocks(reader)):
            return None
        try:
            block = reader.read_block(count)
        except BaseException:
            # The file's iterator may be spent, and would pass for the end of that file.
            self.close()
            raise
        if block:
            self.line = getattr(reader, "line", None)
            self._position = (*self._position[:2], self._current.position())
        return block

    @property
    def notices(self) -> list[str]:
        """Those of each file that has been read, after its name."""
        found = self._notices | {self._index: getattr(self._current, "notices", [])}
        return [f"{self.listed_files()[i].base_name}: {text}" for i in found for text in found[i]]

    def position_basis(self) -> dict[str, Any]:
        """Return the kind, and the class of a custom reader. The position checks the files."""
        made = self.reader.func if isinstance(self.reader, partial) else self.reader
        if isinstance(made, type) and not issubclass(made, DescribedReader):
            return {"kind": KIND} | class_basis(made)
        return {"kind": KIND}

    def progress(self) -> float | None:
        """Return the share that has been read, as if all files were of one size."""
        if not self._listed:
            return None
        share = self._current.progress() if hasattr(self._current, "progress") else None
        return (self._index + (share or 0)) / len(self._listed)

    def second_reader(self) -> "MultiFileReader":
        return MultiFileReader(self.listed_files, self.reader)

    def listed_files(self) -> list[File]:
        """Return the files in order. They are listed only once."""
        if self._listed is None:
            files = self.files() if callable(self.files) else self.files
            self._listed = [File.of(file) for file in files]
            if isinstance(files, set | frozenset):
                self._listed.sort(key=str)
        if not self._listed:
            raise InputError("MultiFileReader was given no files.")
        return self._listed


def _checksum(files: list[File], checksum: int = 0) -> int:
    """One number for all finished files keeps the position small, however many there are."""
    for file in files:
        with open_file(file) as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
