"""`File`: a reference to a file, which can be stored as a job's parameter."""

import copy
import os
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self, cast

from django.conf import settings
from django.core.files.storage import Storage, storages
from django.db.models.fields.files import FieldFile
from pydantic_core import core_schema

SCHEME = "storage://"
MAX_DOWNLOAD_IN_MEMORY = 8_000_000
UPLOADS = "batchmeta-uploads"
"""In UPLOAD_STORAGE. Each upload is in a directory that is named after its content."""
EXPORTS = "batchmeta-exports"
"""In UPLOAD_STORAGE. Each instance has a directory, whose name starts with its id."""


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
            return
        if self.storage not in settings.STORAGES:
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
    def upload_directory(self) -> "File | None":
        """Of an upload, the directory that it shares with every upload of the same bytes."""
        directory = self.name.rpartition("/")[0]
        is_upload = self.storage and directory.startswith(f"{UPLOADS}/")
        return File(directory, self.storage) if is_upload else None

    def open(self) -> IO[bytes]:
        """Open the file to read its bytes. A large download is kept on disk, not in memory."""
        if self.storage is None:
            return Path(self.name).open("rb")
        return cast(IO[bytes], _spooling(storages[self.storage]).open(self.name, "rb"))

    def size(self) -> int:
        """Return the file's size in bytes, as it is stored."""
        if self.storage is None:
            return Path(self.name).stat().st_size
        return storages[self.storage].size(self.name)

    def listing(self) -> "tuple[list[File], list[File]]":
        """Of a directory in a storage, return its directories and its files."""
        try:
            directories, files = storages[self.storage or ""].listdir(self.name)
        except (FileNotFoundError, NotADirectoryError, NotImplementedError):
            return [], []
        return [*map(self.inside, directories)], [*map(self.inside, files)]

    def inside(self, name: str) -> "File":
        """Of a directory, return what has this name in it."""
        return File(f"{self.name}/{name}", self.storage)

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


@lru_cache(maxsize=32)
def _spooling_copy(storage: Any) -> Any:
    storage = copy.copy(storage)
    storage.max_memory_size = MAX_DOWNLOAD_IN_MEMORY
    return storage


def _spooling(storage: Storage) -> Storage:
    """Bound django-storages' `max_memory_size`, whose default of 0 means the whole file."""
    return _spooling_copy(storage) if getattr(storage, "max_memory_size", None) == 0 else storage
