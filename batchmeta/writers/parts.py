"""An output file that is built in parts, one for each execution, and then put in place."""

import glob
import hashlib
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from batchmeta.definitions.files import File
from batchmeta.exceptions import OutputError

BLOCK = 1 << 20


class PartWriter:
    """The base of the file writers. No execution writes to a file that another one writes to."""

    _stream: IO[bytes] | None = None
    _prefix: str | None = None

    def __init__(self, path: File | str | os.PathLike[str]) -> None:
        file = File.of(path)
        if file.storage is not None:
            raise ValueError(
                f"{file} is in a storage. Write to a path, and save it in a next step."
            )
        self.path = Path(file.name)
        self.length = self._checksum = self._execution = 0

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        self.close(completed=False)
        self._prefix = f".{self.path.name}.{hashlib.sha256(instance.encode()).hexdigest()[:16]}."
        self._execution = execution
        self.length = self._checksum = 0
        with self._reporting():
            if self.path.is_dir():
                raise OutputError(f"Cannot write {self.path}: it is a directory.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Under another name at first, as the part to copy from may have this one's.
            fresh = self._own("new")
            self._stream = fresh.open("wb")
            if position is not None:
                self._inherit(position)
            fresh.replace(self._own("part"))
            _sync(self.path.parent)

    def append(self, data: bytes) -> None:
        with self._reporting():
            self._opened().write(data)
        self.length += len(data)
        self._checksum = zlib.crc32(data, self._checksum)

    def position(self) -> dict[str, Any]:
        self._flush()
        return {"execution": self._execution, "length": self.length, "checksum": self._checksum}

    def publish(self) -> None:
        self._flush()
        with self._reporting():
            # The part stays, since a crash before the commit leads to another resumption.
            ready = self._own("ready")
            ready.unlink(missing_ok=True)
            try:
                ready.hardlink_to(self._own("part"))
            except OSError:
                shutil.copyfile(self._own("part"), ready)
                _sync(ready)
            # An owner that froze in this method either sees its successor here, or has lost its
            # `ready` file to it.
            for execution, path in self._parts():
                if execution > self._execution:
                    ready.unlink(missing_ok=True)
                    raise OutputError(f"A later run of its step has taken over {self.path}.")
                if execution < self._execution and path.suffix == ".ready":
                    path.unlink(missing_ok=True)
            ready.replace(self.path)
            _sync(self.path.parent)

    def close(self, *, completed: bool) -> None:
        stream, self._stream = self._stream, None
        with self._reporting():
            if stream is not None:
                stream.close()
            if completed:
                for _, path in self._parts():
                    path.unlink(missing_ok=True)

    def _inherit(self, position: dict[str, Any]) -> None:
        former = self.path.with_name(f"{self._prefix}{position['execution']}.part")
        length = position["length"]
        refusal = f"Cannot resume {self.path}: {length} bytes are committed, but {former.name}"
        if not former.exists():
            raise OutputError(f"{refusal} is missing. Every worker must see that directory.")
        with former.open("rb") as source:
            while block := source.read(min(BLOCK, length - self.length)):
                self.append(block)
        if self.length < length:
            raise OutputError(f"{refusal} has only {self.length}.")
        if self._checksum != position["checksum"]:
            raise OutputError(f"{refusal} has changed since.")

    def _flush(self) -> None:
        with self._reporting():
            self._opened().flush()
            os.fsync(self._opened().fileno())

    def _opened(self) -> IO[bytes]:
        if self._stream is None:
            raise OutputError(f"{self.path} is not open. Give its writer to run.chunks(writer=).")
        return self._stream

    def _own(self, suffix: str) -> Path:
        return self.path.with_name(f"{self._prefix}{self._execution}.{suffix}")

    def _parts(self) -> list[tuple[int, Path]]:
        paths = self.path.parent.glob(f"{glob.escape(self._prefix)}*") if self._prefix else ()
        return sorted((int(path.name.split(".")[-2]), path) for path in paths)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"Cannot write {self.path}: {error.strerror or error}.") from error


def _sync(path: Path) -> None:
    # Windows cannot open a directory, nor sync what is open for reading.
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
