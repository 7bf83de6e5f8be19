"""An output file that is built in parts, one for each execution, and then put in place."""

import glob
import gzip
import hashlib
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage

from batchmeta.exceptions import OutputError
from batchmeta.files import File, fingerprint
from batchmeta.writers.files.remote_parts import RemoteParts

BLOCK = 1 << 20
GZIP_LEVEL = 6


class PartWriter:
    """The base of the file writers. No execution writes to a file that another one writes to.

    Parts are never compressed. A path that ends in `.gz` is compressed as it is published, so its
    bytes depend neither on chunks nor on restarts. A file in a remote storage is built the same way
    in a temporary directory, and `RemoteParts` keeps a copy of what is committed.
    """

    _stream: IO[bytes] | None = None
    _prefix: str | None = None
    _remote: RemoteParts | None = None
    _scratch: TemporaryDirectory[str] | None = None

    def __init__(self, path: File | str | os.PathLike[str]) -> None:
        self._file = file = File.of(path)
        self.path: Path | File = file if file.storage else Path(file.name)
        self._local = Path(file.name)
        """Where on this host the finished file goes, with the parts beside it."""
        self.length = self._checksum = self._execution = 0
        self._is_needed = self._is_prepared = self._has_earlier_parts = False
        self._is_ascii = True

    def file_format(self) -> dict[str, Any]:
        """Return, by name, the settings that the whole file must be written with."""
        return {}

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        """Start this execution's part with a copy of what was committed up to `position`."""
        self.close(completed=False)
        token = hashlib.sha256(instance.encode()).hexdigest()[:16]
        self._prefix = f".{self._file.base_name}.{token}."
        self._execution = execution
        self.length = self._checksum = 0
        self._is_needed = self._has_earlier_parts = self._is_ascii = True
        if self._file.upload_directory:
            raise OutputError(f"Cannot write {self.path}: it is an upload, which others may share.")
        with self._reporting():
            self._choose_place(position)
            if self._local.is_dir():
                raise OutputError(f"Cannot write {self.path}: it is a directory.")
            self._local.parent.mkdir(parents=True, exist_ok=True)
            # Under another name at first, as the part to copy from may have this one's.
            fresh = self._own("new")
            self._stream = fresh.open("wb")
            source = None if position is None else self._inherit(position)
            self._rename_open(fresh, self._own("part"))
            _sync(self._local.parent)
            self._is_needed = source == self._own("part")
            self._remove_earlier_parts(keep=source)

    def append(self, data: bytes) -> None:
        """Add bytes to the part."""
        with self._reporting():
            self._opened().write(data)
        self.length += len(data)
        self._checksum = zlib.crc32(data, self._checksum)
        self._is_prepared = False

    def position(self) -> dict[str, Any]:
        """Make the part durable, and return what a restart needs to go on from its end."""
        self._flush()
        self._is_needed = True
        with self._reporting():
            pieces = {"pieces": self._remote.store(self._own("part"))} if self._remote else {}
        return {
            **pieces,
            "execution": self._execution,
            "length": self.length,
            "checksum": self._checksum,
            "path": str(self.path),
            "format": self.file_format(),
        }

    def committed(self) -> None:
        """Remove the part that this one was copied from, since the checkpoint names this one."""
        if self._has_earlier_parts:
            with self._reporting():
                self._remove_earlier_parts()
            self._has_earlier_parts = False

    def prepare(self) -> dict[str, Any]:
        """Make the finished file under a hidden name, and refuse a part that was tampered with.

        It is a copy: after a crash before the commit, the next execution needs the part, whatever
        has become of the published file. Return what history keeps of it.
        """
        self._flush()
        with self._reporting(), self._own("ready").open("wb") as ready:
            with _compressing(ready, self._local) as target:
                self.finish(target)
            ready.flush()
            os.fsync(ready.fileno())
        self._is_prepared = True
        file = self._file if self._file.storage else File(str(self._local.absolute()))
        with self._reporting(), self._own("ready").open("rb") as finished:
            return {"file": str(file), **fingerprint(finished)}

    def finish(self, target: IO[bytes]) -> None:
        """Write the finished file. By default that is the part as it is."""
        self.copy_part(target.write)

    def copy_part(self, write: Callable[[bytes], object]) -> None:
        """Pass on the part's bytes, and raise unless they are those that were appended."""
        refusal = f"Cannot finish {self.path}: {self.length} bytes are written"
        _copy(self._own("part"), write, self.length, self._checksum, refusal)

    def flushed_part(self) -> Path:
        """Return the part's path, with all that was appended in it."""
        with self._reporting():
            self._opened().flush()
        return self._own("part")

    def publish(self) -> None:
        """Put the finished file in place, unless a later execution has taken over."""
        if not self._is_prepared:
            self.prepare()
        self._is_prepared = False
        with self._reporting():
            if self._remote:
                self._remote.publish(self._own("ready"))
                return
            # An owner that froze in this method either sees its successor here, or has lost its
            # `ready` file to it.
            for execution, path in self._parts():
                if execution > self._execution:
                    raise OutputError(f"A later run of its step has taken over {self.path}.")
                if execution < self._execution and path.suffix == ".ready":
                    path.unlink(missing_ok=True)
            self._own("ready").replace(self._local)
            _sync(self._local.parent)

    def close(self, *, completed: bool) -> None:
        """Close the part, and remove the hidden files that no checkpoint can name."""
        stream, self._stream = self._stream, None
        self._is_prepared = False
        with self._reporting():
            if stream is not None:
                stream.close()
                for suffix in ("new", "ready") if self._is_needed else ("new", "ready", "part"):
                    self._own(suffix).unlink(missing_ok=True)
            if completed:
                for _, path in self._parts():
                    _tidy_away(path)
        remote, scratch, self._remote, self._scratch = self._remote, self._scratch, None, None
        if scratch:
            scratch.cleanup()
        if remote and completed:
            remote.remove()

    def _choose_place(self, position: dict[str, Any] | None) -> None:
        """Set where the parts go, and bring there any that a remote storage has."""
        if not self._file.storage:
            return
        if isinstance(storage := self._file.backend, FileSystemStorage):
            self._local = Path(storage.path(self._file.name))
            return
        self._scratch = TemporaryDirectory(prefix="batchmeta-", dir=settings.FILE_UPLOAD_TEMP_DIR)
        self._local = Path(self._scratch.name, self._file.base_name)
        self._remote = RemoteParts(self._file, str(self._prefix), self._execution)
        if position and self._remote.continues(position):
            part = self._local.with_name(f"{self._prefix}{position['execution']}.part")
            with part.open("wb") as target:
                self._remote.fetch(position, target)

    def _rename_open(self, path: Path, target: Path) -> None:
        """Rename the open part. It stays open where it can, so that it cannot become another's."""
        try:
            path.replace(target)
        except PermissionError:
            # Windows renames no file that is open.
            self._opened().close()
            path.replace(target)
            self._stream = target.open("ab")

    def _inherit(self, position: dict[str, Any]) -> Path:
        """Copy the committed bytes, and return the part that had them."""
        # A later part begins with the same bytes. It serves if the database lost its last commits.
        later = (
            path
            for execution, path in self._parts()
            if execution >= position["execution"] and path.suffix == ".part"
        )
        source = next(later, self._local.with_name(f"{self._prefix}{position['execution']}.part"))

        def take(block: bytes) -> None:
            self._is_ascii = self._is_ascii and block.isascii()
            self.append(block)

        refusal = f"Cannot resume {self.path}: {position['length']} bytes are committed"
        try:
            _copy(source, take, position["length"], position["checksum"], refusal)
        except OutputError as error:
            # Judged only here, since a directory may rightly be moved or mounted elsewhere.
            if position.get("path", str(self.path)) == str(self.path):
                raise
            raise OutputError(
                f"Cannot resume {self.path}: the committed rows were written for "
                f"{position['path']}. Restore the step's paths and their order to resume, or "
                "start a new instance.",
                advises_new_instance=True,
            ) from error
        if self.length:
            self._require_format(position)
        return source

    def _require_format(self, position: dict[str, Any]) -> None:
        # A position of release 0.1.0 has no format, but that of a CSV file has its header.
        kind = "CSV" if "header" in position else "JSON Lines"
        stored = position | position.get("format", {"kind": kind})
        for name, value in self.file_format().items():
            before = stored.get(name, value)
            # So that `encoding=` can be corrected at the first character that it lacks.
            if name == "encoding" and self._is_ascii and all(map(_extends_ascii, (before, value))):
                continue
            if before != value:
                raise OutputError(
                    f"Cannot resume {self.path}: its {name} has changed from {before!r} to "
                    f"{value!r}. Restore it to resume, or start a new instance.",
                    advises_new_instance=True,
                )

    def _remove_earlier_parts(self, keep: Path | None = None) -> None:
        for execution, path in self._parts():
            if execution < self._execution and path != keep:
                _tidy_away(path)

    def _flush(self) -> None:
        with self._reporting():
            self._opened().flush()
            # A temporary copy is not what a restart goes on from.
            if not self._remote:
                os.fsync(self._opened().fileno())

    def _opened(self) -> IO[bytes]:
        if self._stream is None:
            raise OutputError(f"{self.path} is not open. Give its writer to run.chunks(writer=).")
        return self._stream

    def _own(self, suffix: str) -> Path:
        return self._local.with_name(f"{self._prefix}{self._execution}.{suffix}")

    def _parts(self) -> list[tuple[int, Path]]:
        paths = self._local.parent.glob(f"{glob.escape(self._prefix)}*") if self._prefix else ()
        return sorted((int(path.name.split(".")[-2]), path) for path in paths)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"Cannot write {self.path}: {error.strerror or error}.") from error


def _copy(
    part: Path, write: Callable[[bytes], object], length: int, checksum: int, refusal: str
) -> None:
    """Pass on the first `length` bytes of a part, and raise unless they have that checksum."""
    refusal = f"{refusal}, but {part.name}"
    if not part.exists():
        raise OutputError(f"{refusal} is missing. Every worker must see that directory.")
    copied = found = 0
    with part.open("rb") as source:
        while block := source.read(min(BLOCK, length - copied)):
            write(block)
            copied, found = copied + len(block), zlib.crc32(block, found)
    if copied < length:
        raise OutputError(f"{refusal} has only {copied}.")
    if found != checksum:
        raise OutputError(f"{refusal} has changed since.")


def _tidy_away(path: Path) -> None:
    # Windows deletes no file that is open, as a frozen owner's part is.
    with suppress(FileNotFoundError, PermissionError):
        path.unlink()


def _compressing(stream: IO[bytes], path: Path) -> AbstractContextManager[Any]:
    if not path.name.lower().endswith(".gz"):
        return nullcontext(stream)
    return gzip.GzipFile(filename="", mode="wb", compresslevel=GZIP_LEVEL, fileobj=stream, mtime=0)


def _extends_ascii(encoding: str) -> bool:
    return "a,\r\n".encode(encoding) == b"a,\r\n"


def _sync(path: Path) -> None:
    # Windows cannot open a directory, nor sync what is open for reading.
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
