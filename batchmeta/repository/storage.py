"""The storages that keep uploads and exports beside history, and the one for SQL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from errno import ENOENT
from functools import wraps
from hashlib import sha256
from tempfile import SpooledTemporaryFile
from typing import IO, Any, ParamSpec, TypeVar
from uuid import UUID, uuid4

from django.conf import settings
from django.core.exceptions import SynchronousOnlyOperation
from django.core.files import File as DjangoFile
from django.core.files.storage import Storage
from django.db import connections
from django.utils.encoding import force_bytes

from batchmeta.databases import dialect
from batchmeta.databases.base import UNLEASED
from batchmeta.models import FileBlock, StoredFile, clock
from batchmeta.utils.any_storage import MAX_DOWNLOAD_IN_MEMORY

P = ParamSpec("P")
T = TypeVar("T")

BLOCK_SIZE = 1 << 18
"""A block is one statement, and must fit MySQL's packet however it is escaped."""


class HistoryStorage(Storage):
    """A storage with no URLs, in which saving replaces the file of that name in one step.

    Opening a file copies it, to disk if it is large. The stream then needs no connection, so it
    can be read in any thread, during a COPY, or after the response's view has returned.
    """

    def download(self, name: str, target: IO[bytes]) -> None:
        """Write one version of a file to an empty stream, or raise `FileNotFoundError`."""
        raise NotImplementedError

    def names_in(self, directory: str) -> Iterable[str]:
        """Return the full names of the files in a directory, at any depth."""
        raise NotImplementedError

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _open(self, name: str, mode: str = "rb") -> "DjangoFile[bytes]":
        if mode != "rb":
            raise ValueError(f"This storage opens files only as 'rb', not {mode!r}. Use save().")
        copy = SpooledTemporaryFile(MAX_DOWNLOAD_IN_MEMORY, dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        try:
            self.download(name, copy)
        except BaseException:
            copy.close()
            raise
        copy.seek(0)
        return DjangoFile(copy, name)

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        prefix = f"{path.rstrip('/')}/" if path else ""
        entries = [name.removeprefix(prefix).partition("/") for name in self.names_in(prefix)]
        directories = {first for first, slash, _ in entries if slash}
        return sorted(directories), sorted(first for first, slash, _ in entries if not slash)

    @staticmethod
    def missing(name: str) -> FileNotFoundError:
        """Return the error that a file system would raise."""
        return FileNotFoundError(ENOENT, "No such file or directory", name)


def _outside_event_loop(method: Callable[P, T]) -> Callable[P, T]:
    """Let async code call the method, as it can any storage's. Django refuses queries there."""

    def in_thread(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(*args, **kwargs)
        finally:
            connections.close_all()

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(*args, **kwargs)
        except SynchronousOnlyOperation:
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(in_thread, *args, **kwargs).result()

    return call


class DatabaseStorage(HistoryStorage):
    """Keeps files in batchmeta's own tables. A write is part of the caller's transaction."""

    @_outside_event_loop
    def download(self, name: str, target: IO[bytes]) -> None:
        file = self._row(name)
        blocks = FileBlock.objects.filter(file_key=file.key, version=file.version)
        number = 0
        while target.tell() < file.size:
            # One query for each, since drivers hold a whole result in memory.
            found = blocks.filter(number=number).values_list("data", flat=True)
            if not (block := next(iter(found), None)):
                raise FileNotFoundError(ENOENT, "It was replaced or deleted meanwhile", name)
            target.write(block)
            number += 1

    @_outside_event_loop
    def names_in(self, directory: str) -> Iterable[str]:
        files = StoredFile.objects.all()
        if directory.count("/") > 1:
            files = files.filter(directory_key=_directory_key(directory))
        return [name for name in files.values_list("name", flat=True) if name.startswith(directory)]

    @_outside_event_loop
    def _save(self, name: str, content: "DjangoFile[bytes]") -> str:
        file = StoredFile(
            key=_key(name),
            directory_key=_directory_key(name),
            name=name,
            size=content.size,
            version=uuid4(),
            modified_at=clock.Now(),
        )
        names_conflict = dialect().connection.features.supports_update_conflicts_with_target

        def replace() -> None:
            # This locks the name, so simultaneous saves take turns.
            StoredFile.objects.bulk_create(
                [file],
                update_conflicts=True,
                update_fields=["size", "version", "modified_at"],
                unique_fields=["key"] if names_conflict else None,
            )
            _delete_blocks(file.key)
            if (size := _insert_blocks(file.key, file.version, content)) != file.size:
                StoredFile.objects.filter(key=file.key).update(size=size)

        # Not a bookkeeping transaction, which would time out on a slow upload.
        dialect().transact(replace, owner=UNLEASED)
        return name

    @_outside_event_loop
    def delete(self, name: str) -> None:
        def delete() -> None:
            if StoredFile.objects.filter(key=_key(name)).delete()[0]:
                _delete_blocks(_key(name))

        dialect().transact(delete)

    @_outside_event_loop
    def exists(self, name: str) -> bool:
        return StoredFile.objects.filter(key=_key(name)).exists()

    def size(self, name: str) -> int:
        return self._row(name).size

    def get_modified_time(self, name: str) -> datetime:
        return self._row(name).modified_at

    @_outside_event_loop
    def _row(self, name: str) -> StoredFile:
        try:
            return StoredFile.objects.get(key=_key(name))
        except StoredFile.DoesNotExist:
            raise self.missing(name) from None


def _insert_blocks(key: str, version: UUID, content: "DjangoFile[bytes]") -> int:
    """Insert a file's content, and return its size."""
    connection: Any = dialect().connection
    table, quote = FileBlock._meta.db_table, connection.ops.quote_name
    columns = ", ".join(map(quote, ["file_key", "number", "version", "data"]))
    sql = f"INSERT INTO {quote(table)} ({columns}) VALUES (%s, %s, %s, %s)"
    stored_version = FileBlock._meta.get_field("version").get_db_prep_value(version, connection)
    size = 0

    def rows() -> Iterator[tuple[Any, ...]]:
        nonlocal size
        for number, block in enumerate(_blocks(content)):
            yield key, number, stored_version, block
            size += len(block)

    with dialect().quick_compression(content.size):
        dialect().insert_large(sql, rows())
    return size


def _blocks(content: "DjangoFile[bytes]") -> Iterator[bytes]:
    for chunk in content.chunks(BLOCK_SIZE):
        # An upload that is in memory comes as one chunk, whatever size was asked for.
        for start in range(0, len(chunk), BLOCK_SIZE):
            yield force_bytes(chunk[start : start + BLOCK_SIZE])


def _delete_blocks(key: str) -> None:
    # Django loads the rows first if the site has a receiver for every deletion.
    FileBlock.objects.filter(file_key=key).only("pk").delete()


def _key(name: str) -> str:
    return sha256(name.encode()).hexdigest()[:32]


def _directory_key(name: str) -> str:
    """Return the key of the directory two levels down, which is one upload's or one instance's."""
    return _key("/".join(name.split("/")[:2]))
