"""`ZippedReader`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from django.conf import settings

from batchmeta.exceptions import InputError
from batchmeta.files import File
from batchmeta.readers.base import Block, Position, reads_blocks
from batchmeta.readers.file import FileReader, open_file
from batchmeta.readers.stream import Records, with_bad_records
from batchmeta.readers.table import format_reader
from batchmeta.readers.workbook import DAMAGED
from batchmeta.tables.formats import format_of
from batchmeta.tables.table import Table
from batchmeta.tables.workbook import TooLarge
from batchmeta.tables.xlsx.archive import Archive
from batchmeta.utils.fast_paths import fast_path_for

NOT_TABLES = (".", "~$", "readme")
"""How the names begin of a Mac's hidden files, of an open workbook's lock, and of a note."""


@dataclass(frozen=True)
class _Member(File):
    """A file that has been unpacked, under a name that shows its archive."""

    stream: IO[bytes] = field(kw_only=True)
    unpacked_size: int = field(kw_only=True)

    def open(self) -> IO[bytes]:
        return self.stream

    def size(self) -> int:
        return self.unpacked_size


class ZippedReader(FileReader[dict[str, Any]]):
    """Reads the one table in a zip archive, with the reader of that table's format."""

    table: Table
    inner: FileReader[dict[str, Any]] | None = None
    """That reader, once the archive has been opened."""
    quotechar = '"'
    """The table may be a CSV file."""

    @property
    def expects_point(self) -> bool:
        return bool(self.inner and self.inner.expects_point)

    @property
    def unit(self) -> str:
        return self.inner.unit if self.inner else super().unit

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the table's records after `position`."""
        with self._unpacked() as member, closing(format_reader(self.table, member)) as inner:
            self.inner, inner.hints = inner, self.hints
            for item in with_bad_records(inner, position):
                self.line = inner.line
                yield item, inner.position()

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out a block of the table, if its reader has blocks."""
        inner: Any = self.inner
        if not (self._records and reads_blocks(self.inner)):
            return None
        try:
            block: Block | None = inner.read_block(count)
        except BaseException:
            self.close()
            raise
        if block:
            self.line, self._position = inner.line, inner.position()
        return block

    @property
    def notices(self) -> list[str]:
        """Those of the table's reader."""
        return self.inner.notices if self.inner else []

    def position_basis(self) -> dict[str, Any]:
        """Return that of the table's reader, as far as it is known."""
        return (self.inner.position_basis() if self.inner else {}) | {"kind": "a zip archive"}

    def progress(self) -> float | None:
        """Return the share of the table that has been read."""
        return self.inner.progress() if self.inner else None

    @contextmanager
    def _unpacked(self) -> Iterator[File]:
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as copy:
            with open_file(self.file) as stream:
                try:
                    archive = Archive(stream)
                    with archive.open(name := self._only_table(archive.names)) as packed:
                        shutil.copyfileobj(packed, copy)
                except TooLarge as error:
                    raise InputError(f"{self.source} is too large to read: {error}.") from error
                except DAMAGED as error:
                    raise InputError(
                        f"{self.source} is not a readable zip archive: {str(error)[:200]}. "
                        "Unpack it, and use the file that is in it."
                    ) from error
            size = copy.tell()
            copy.seek(0)
            shown = f"{self.source} → {File(name).base_name}"
            yield _Member(shown, stream=copy, unpacked_size=size)

    def _only_table(self, names: list[str]) -> str:
        files = map(File, filter(None, names))
        shown = (file for file in files if not file.base_name.lower().startswith(NOT_TABLES))
        formats = {file.name: format_of(Table(file)) for file in shown}
        tables = [name for name, format in formats.items() if format and format.name != "zip"]
        if len(tables) != 1:
            found = f"the tables {', '.join(tables)[:300]}" if tables else "no table"
            raise InputError(f"{self.source} holds {found}. Unpack it, and use one file at a time.")
        return tables[0]
