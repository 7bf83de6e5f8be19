"""Reads one version of a file, even if another program writes to the file meanwhile."""

import io
import os
import shutil
import stat
import tempfile
import time
import zlib
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from django.conf import settings

from batchmeta.exceptions import InputChanged

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK = 1 << 16
CLOCK_TICK = 0.012
"""Seconds within which two writes may give a file the same timestamps."""


class Stamp(NamedTuple):
    """What any write to a file changes."""

    size: int
    modified: int
    changed: int


class StableFile(io.RawIOBase):
    """A binary file that never gives bytes of two versions.

    After each read it looks whether the file was written to. If so, it goes on in a private copy,
    provided that the file has not shrunk and still begins with what was read. Otherwise it raises
    `InputChanged`. A reader that seeks, as in a zip archive, gets the copy at once.
    """

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream = stream
        self._name = name
        self._offset = self._checksum = 0
        # Remote storages hand out a download, which nobody else writes to.
        is_shared = isinstance(getattr(stream, "file", stream), io.BufferedReader)
        self._stamp = self._first_stamp() if is_shared else None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._stream.seekable()

    def tell(self) -> int:
        return self._offset

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if self._stamp and not self._switch_to_copy(self._stamp):
            raise self._overwritten()
        self._stream.seek(offset, whence)
        self._offset = self._stream.tell()
        return self._offset

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._stream.read(len(view))
        if self._stamp and self._current_stamp() != self._stamp:
            was_read_whole = self._offset == self._stamp.size
            if self._switch_to_copy(self._stamp):
                return self.readinto(buffer)
            if was_read_whole:
                return 0
            raise self._overwritten()
        view[: len(data)] = data
        self._offset += len(data)
        self._checksum = zlib.crc32(data, self._checksum)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _first_stamp(self) -> Stamp | None:
        status = os.fstat(self._stream.fileno())
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size <= BLOCK:
            with self._stream as small:
                self._stream = io.BytesIO(small.read())
            return None
        if 0 <= (age := time.time() - status.st_ctime) < CLOCK_TICK:
            time.sleep(CLOCK_TICK - age)
        return self._current_stamp()

    def _current_stamp(self) -> Stamp:
        status = os.fstat(self._stream.fileno())
        return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def _switch_to_copy(self, stamp: Stamp) -> bool:
        """Copy once, since to check a growing file after every read would take quadratic time."""
        directory = settings.FILE_UPLOAD_TEMP_DIR if settings.configured else None
        copy: Any = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        original = self._stream
        try:
            original.seek(0)
            shutil.copyfileobj(original, copy)
            size = copy.tell()
            if (
                size >= stamp.size
                and _checksum(copy, size) == _checksum(original, size)
                and _checksum(copy, self._offset) == self._checksum
            ):
                self._stream, self._stamp = copy, None
        finally:
            (original if self._stream is copy else copy).close()
        return self._stream is copy

    def _overwritten(self) -> InputChanged:
        return InputChanged(
            f"{self._name} was overwritten or cut short while it was being read. Restore it to "
            "resume, or start a new instance. To replace a file safely, rename a new one onto it."
        )


def _checksum(stream: IO[bytes], length: int) -> int:
    """Checksum the first `length` bytes, and leave the stream just after them."""
    checksum = stream.seek(0)
    while block := stream.read(min(BLOCK, length - stream.tell())):
        checksum = zlib.crc32(block, checksum)
    return checksum
