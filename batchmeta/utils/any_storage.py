"""Reads, lists and replaces files alike in any Django storage, whose API leaves much open.

django-storages is optional, so its backends are recognised by their attributes.
"""

import copy
import errno
import gzip
import mimetypes
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, cast
from uuid import uuid4

from django.conf import settings
from django.core.files import File as DjangoFile
from django.core.files.storage import FileSystemStorage, Storage

MAX_DOWNLOAD_IN_MEMORY = 8_000_000
OVERWRITE_OPTIONS = ("file_overwrite", "overwrite_files")
"""Those of S3, Google and Azure, where an object changes only once its upload is complete."""


def open_stored(storage: Storage, name: str) -> IO[bytes]:
    """Open a file to read the bytes that were saved, or raise `FileNotFoundError`."""
    with _reporting_absence(storage, name):
        stream = _adjusted(storage).open(name, "rb")
        if mimetypes.guess_type(name)[1]:
            _keep_compressed(storage, name, stream)
        stream.read(0)  # A download begins only with the first read.
    return cast(IO[bytes], stream)


def size(storage: Storage, name: str) -> int:
    """Return the space that a file takes, or raise `FileNotFoundError`."""
    with _reporting_absence(storage, name):
        return storage.size(name)


def listdir(storage: Storage, name: str) -> tuple[list[str], list[str]]:
    """Return the base names of a directory's directories and of its files."""
    directories, files = storage.listdir(name)
    if any("/" in file for file in files):
        # Azure gives the files at any depth, each by its name in the container.
        depth = len(PurePosixPath(getattr(storage, "location", "").strip("/"), name).parts)
        paths = [file.split("/")[depth:] for file in files]
        directories = sorted({first for first, *rest in paths if rest})
        files = sorted({first for first, *_ in paths}.difference(directories))
    # Google gives the object that stands for a folder as a file with no name.
    return directories, [*filter(None, files)]


def replace(storage: Any, name: str, content: "DjangoFile[bytes]") -> None:
    """Save a file under this very name. If that fails, any earlier file of the name stays."""
    if isinstance(storage, FileSystemStorage):
        with _draft(storage, name, content) as draft:
            Path(storage.path(draft)).replace(storage.path(name))
    elif hasattr(type(storage), "sftp"):
        _replace_by_sftp(storage, name, content)
    elif _is_object_store(storage) and _adjusted(storage).get_available_name(name) == name:
        _save_as(_adjusted(storage), name, content)
    else:
        _replace_with_backup(storage, name, content)


def _replace_by_sftp(storage: Any, name: str, content: "DjangoFile[bytes]") -> None:
    path = partial(posixpath.join, storage.root_path)
    with _draft(storage, name, content) as draft:
        rename = storage.sftp.posix_rename if storage.exists(name) else storage.sftp.rename
        with suppress(OSError):
            rename(path(draft), path(name))
            return
    # Not every server renames, or does so onto a file.
    _replace_with_backup(storage, name, content)


def _replace_with_backup(storage: Storage, name: str, content: "DjangoFile[bytes]") -> None:
    """Django's API has no rename. So the earlier file is copied, and put back after a failure.

    The copy is in the storage, where it stays if this process or the connection is gone by then.
    """
    backup = _hidden(name, "previous") if storage.exists(name) else None
    if backup:
        with _deleting_on_failure(storage, backup):
            _copy(storage, name, backup)
    try:
        _save_as(storage, name, content)
    except FileExistsError:
        raise  # The name is another's file now.
    except BaseException:
        with suppress(Exception):
            if backup:
                _copy(storage, backup, name)
            storage.delete(backup or name)
        raise
    if backup:
        storage.delete(backup)


def _copy(storage: Storage, source: str, target: str) -> None:
    with open_stored(storage, source) as stream:
        _save_as(storage, target, DjangoFile(stream))


def _save_as(storage: Storage, name: str, content: "DjangoFile[bytes]") -> None:
    # A storage that does not overwrite would choose another name.
    if storage.get_available_name(name) != name:
        storage.delete(name)
    if (saved := storage.save(name, content)) != name:
        storage.delete(saved)
        raise FileExistsError(errno.EEXIST, f"the storage names it {saved!r} instead", name)


@contextmanager
def _draft(storage: Storage, name: str, content: "DjangoFile[bytes]") -> Iterator[str]:
    """Save a file beside `name` under a hidden name, which is gone after the block."""
    draft = _hidden(name, "new")
    with _deleting_on_failure(storage, draft):
        yield (draft := storage.save(draft, content))
    storage.delete(draft)


@contextmanager
def _deleting_on_failure(storage: Storage, name: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(Exception):
            storage.delete(name)
        raise


def _hidden(name: str, suffix: str) -> str:
    path = PurePosixPath(name)
    return str(path.with_name(f".{path.name}.{uuid4().hex[:8]}.{suffix}"))


def _keep_compressed(storage: Any, name: str, stream: Any) -> None:
    """django-storages saves a `.gz` with a Content-Encoding, which each client would undo."""
    kind = type(stream).__name__
    if kind == "S3File" and isinstance(stream.file, gzip.GzipFile):
        # Given a type that it compresses, the storage has added a second layer of its own.
        if storage.get_object_parameters(name).get("ContentType") not in storage.gzip_content_types:
            stream.file = stream.file.fileobj
    elif kind == "GoogleCloudFile" or (kind == "AzureStorageFile" and _azure_gives_raw_bytes()):
        stream.file = TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        if kind == "GoogleCloudFile":
            stream.blob.download_to_file(stream.file, raw_download=True, checksum="crc32c")
        else:
            blob = storage.client.get_blob_client(storage._get_valid_path(name))
            blob.download_blob(timeout=storage.timeout, decompress=False).readinto(stream.file)
        stream.file.seek(0)


@cache
def _azure_gives_raw_bytes() -> bool:
    major, minor, *_ = version("azure-storage-blob").split(".")
    return (int(major), int(minor)) >= (12, 23)


@contextmanager
def _reporting_absence(storage: Storage, name: str) -> Iterator[None]:
    """Each client has an error of its own for a missing file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) or storage.exists(name):
            raise
        raise FileNotFoundError(errno.ENOENT, "No such file or directory", name) from error


def _is_object_store(storage: Storage) -> bool:
    return any(hasattr(storage, option) for option in OVERWRITE_OPTIONS)


def _adjusted(storage: Storage) -> Storage:
    """Return a storage that overwrites where it can, and keeps no large download in memory."""
    wanted: dict[str, Any] = {o: True for o in OVERWRITE_OPTIONS if not getattr(storage, o, True)}
    if getattr(storage, "max_memory_size", None) == 0:  # That means the whole file.
        wanted["max_memory_size"] = MAX_DOWNLOAD_IN_MEMORY
    return _copy_with(storage, **wanted) if wanted else storage


@lru_cache(maxsize=32)
def _copy_with(storage: Storage, **options: Any) -> Storage:
    vars(storage := copy.copy(storage)).update(options)
    return storage
