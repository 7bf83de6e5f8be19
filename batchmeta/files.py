"""`File`: a reference to a file, which can be stored as a job's parameter."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from django.conf import DEFAULT_STORAGE_ALIAS, settings
from django.core.files import File as DjangoFile
from django.core.files.storage import Storage, storages
from django.db.models.fields.files import FieldFile
from django.utils.module_loading import import_string
from pydantic_core import core_schema

from batchmeta import conf
from batchmeta.conf import DATABASE_STORAGE
from batchmeta.exceptions import InputError
from batchmeta.logs import logger
from batchmeta.utils import any_storage, chosen_paths
from batchmeta.utils.text import summarise

SCHEME = "storage://"
UPLOADS = "batchmeta-uploads"
"""In UPLOAD_STORAGE. An upload's directory is named CONTENT or CONTENT-TENANT, both hashed."""
EXPORTS = "batchmeta-exports"
"""In UPLOAD_STORAGE. Each instance has a directory, whose name starts with its id."""
KEY_LISTS = "batchmeta-keys"
"""In the database's storage. A step that reads a sorted queryset has a directory while it runs."""


@dataclass(frozen=True)
class File:
    """A path, or a name in the Django storage with the alias `storage`. Opened lazily.

    As text, a path is itself and a stored file is `storage://ALIAS/NAME`.
    """

    name: str
    storage: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", os.fspath(self.name))
        if not self.name:
            raise ValueError("a file needs a name")
        if self.storage is None:
            if parameter := chosen_paths.chosen_by(self.name):
                raise InputError(
                    f"The parameter {parameter!r} names a path on the server, which the user who "
                    "set it may not do. Launch or schedule the job anew, with other text or as a "
                    "user who has the permission use_any_file and no tenant. To accept an upload "
                    "instead, the job can annotate the parameter as File."
                )
            return
        if self.storage not in settings.STORAGES and self.storage != DATABASE_STORAGE:
            raise ValueError(f"there is no storage {self.storage!r} in STORAGES")
        name = PurePosixPath(self.name.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"{self.name!r} is not a name inside a storage")

    @classmethod
    def of(cls, source: "Self | str | os.PathLike[str] | FieldFile") -> Self:
        """Refer to a path, to a file given as text, or to the file in a model's `FileField`."""
        if isinstance(source, cls):
            return source
        if isinstance(source, FieldFile):
            for alias in settings.STORAGES:
                # default_storage is a lazy proxy, which forwards == but not `is`.
                if source.storage == storages[alias]:
                    return cls(source.name or "", alias)
            raise ValueError(f"the storage of {source.name!r} is not in STORAGES")
        if not isinstance(source, str | os.PathLike):
            raise ValueError(f"expected a path or a stored file, not {type(source).__name__}")
        text = os.fspath(source)
        if text.startswith(SCHEME):
            alias, _, name = text.removeprefix(SCHEME).partition("/")
            return cls(name, alias)
        return cls(text)

    @property
    def base_name(self) -> str:
        """The name without its directories. Of an upload, that is the name its sender gave it."""
        return PurePosixPath(self.name.replace("\\", "/")).name

    @property
    def backend(self) -> Storage:
        """The storage that `storage` names."""
        if self.storage != DATABASE_STORAGE:
            return storages[self.storage or ""]
        return storages.create_storage(
            {"BACKEND": import_string(conf.get().REPOSITORY).file_storage}
        )

    @property
    def directory(self) -> "File":
        """Of a stored file, the directory that it is in."""
        return File(str(PurePosixPath(self.name).parent), self.storage)

    @property
    def upload_directory(self) -> "File | None":
        """Of an upload, what stands for its bytes in an instance's key.

        That is the directory in which release 0.2 kept those bytes, so its keys still hold.
        """
        directory = self.name.rpartition("/")[0]
        if not (self.storage and directory.startswith(f"{UPLOADS}/")):
            return None
        content = directory.removeprefix(f"{UPLOADS}/").partition("-")[0]
        return File(f"{UPLOADS}/{content}", self._places()[-1].storage)

    def equal_uploads(self) -> "list[File]":
        """Of an upload, return each name by which a job may have known the same bytes."""
        directories = dict.fromkeys([self.directory, self.upload_directory or self.directory])
        places = {place for directory in directories for place in directory._places()}
        found = (file for place in places for file in place.lenient_listing()[1])
        names = sorted({file.base_name for file in (self, *found)})
        return [directory.inside(name) for directory in directories for name in names]

    def open(self) -> IO[bytes]:
        """Open the file to read its bytes. A large download is kept on disk, not in memory."""
        if self.storage is None:
            return Path(self.name).open("rb")
        return any_storage.open_stored(self._holder(), self.name)

    def store(self, content: "DjangoFile[bytes]") -> None:
        """Of a stored file, replace its content. If that fails, it keeps what it had."""
        if self.storage == DATABASE_STORAGE:
            self.backend.save(self.name, content)
        else:
            any_storage.replace(self.backend, self.name, content)

    def size(self) -> int:
        """Return the file's size in bytes, as it is stored."""
        if self.storage is None:
            return Path(self.name).stat().st_size
        return any_storage.size(self._holder(), self.name)

    def exists(self) -> bool:
        """Of a stored file, whether it is there."""
        return self._holder().exists(self.name)

    def _holder(self) -> Storage:
        *first, last = (place.backend for place in self._places())
        return next((storage for storage in first if storage.exists(self.name)), last)

    def _places(self) -> "list[File]":
        """Return where it may be.

        Up to release 0.2, uploads and exports were in the default storage. Jobs keep those names
        when `batch move-files` takes the files to the database, so either name finds either file.
        """
        both = (DATABASE_STORAGE, DEFAULT_STORAGE_ALIAS)
        is_ours = self.name.startswith((f"{UPLOADS}/", f"{EXPORTS}/"))
        if is_ours and self.storage in both and DEFAULT_STORAGE_ALIAS in settings.STORAGES:
            return [File(self.name, alias) for alias in both]
        return [self]

    def listing(self) -> "tuple[list[File], list[File]]":
        """Of a directory in a storage, return its directories and its files."""
        try:
            directories, files = any_storage.listdir(self.backend, self.name)
        except (FileNotFoundError, NotADirectoryError, NotImplementedError):
            return [], []
        return [*map(self.inside, directories)], [*map(self.inside, files)]

    def lenient_listing(self) -> "tuple[list[File], list[File]]":
        """Do `listing`, but do not depend on a storage that only earlier releases wrote to."""
        try:
            return self.listing()
        except Exception as error:
            if self.storage != DEFAULT_STORAGE_ALIAS or self.storage == conf.get().UPLOAD_STORAGE:
                raise
            # Each kind of storage has errors of its own, and a site's may not allow listing.
            logger.warning("Cannot look for older files in %s: %s", self, summarise(error))
            return [], []

    def walk(self) -> "Iterator[File]":
        """Of a directory in a storage, yield its files at any depth."""
        directories, files = self.listing()
        yield from files
        for inner in directories:
            yield from inner.walk()

    def inside(self, name: str) -> "File":
        """Of a directory, return what has this name in it."""
        return File(name if self.name == "." else f"{self.name}/{name}", self.storage)

    def __str__(self) -> str:
        return self.name if self.storage is None else f"{SCHEME}{self.storage}/{self.name}"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls.of, serialization=core_schema.to_string_ser_schema()
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        return {"type": "string", "format": "file"}


def fingerprint(stream: IO[bytes]) -> dict[str, int]:
    """Read a stream to its end, and return its `size` and `checksum`."""
    size = checksum = 0
    while block := stream.read(1 << 20):
        size, checksum = size + len(block), zlib.crc32(block, checksum)
    return {"size": size, "checksum": checksum}
