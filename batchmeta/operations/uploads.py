"""`File` parameters from the admin and the API: an upload or a storage name, never a path."""

import dataclasses
import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File as DjangoFile
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from pydantic import BaseModel, Secret

from batchmeta import conf
from batchmeta.definitions.files import SCHEME, UPLOADS, File
from batchmeta.definitions.tables import file_in
from batchmeta.exceptions import InvalidParameters

UNSAFE_IN_NAME = re.compile(r"[^\w .,()&+-]")
LAST_USED = ".last-used"


def upload(file: "DjangoFile[bytes]") -> File:
    """Store an uploaded file for jobs to read, and return it. Equal bytes name one instance."""
    save(file, reference := reference_to(file))
    return reference


def reference_to(upload: "DjangoFile[bytes]") -> File:
    """Name an upload by its content, so that sending one file twice names one instance."""
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    name = UNSAFE_IN_NAME.sub("_", PurePath(upload.name or "").name)[-60:].strip(". ") or "upload"
    return File(f"{UPLOADS}/{digest.hexdigest()[:32]}/{name}", conf.get().UPLOAD_STORAGE)


def save(upload: "DjangoFile[bytes]", file: File) -> None:
    """Store an upload under its `reference_to`, once the rest of the request has proved valid."""
    storage = storages[conf.get().UPLOAD_STORAGE]
    if storage.exists(file.name):
        if storage.size(file.name) == upload.size:
            # Or pruning could take it for an old file, before a job refers to it.
            storage.delete(mark := f"{file.name.rpartition('/')[0]}/{LAST_USED}")
            storage.save(mark, ContentFile(b""))
            return
        # An earlier request was cut off while it wrote this file.
        storage.delete(file.name)
    if (saved := storage.save(file.name, upload)) != file.name:
        # A simultaneous request has stored the same bytes.
        storage.delete(saved)


def stored(name: str) -> File:
    """Refer to an existing file in the upload storage, or raise ValueError."""
    alias = conf.get().UPLOAD_STORAGE
    file, storage = File(name.removeprefix(f"{SCHEME}{alias}/"), alias), storages[alias]
    # With no MEDIA_ROOT the storage is the working directory, which may hold the settings.
    allowed = getattr(storage, "base_location", True) or file.name.startswith(f"{UPLOADS}/")
    try:
        if allowed and storage.exists(file.name):
            return file
    except (SuspiciousFileOperation, OSError, ValueError):
        pass
    raise ValueError("There is no such file in the storage")


def refuse_paths(values: Mapping[str, Any], allowed: Collection[File] = ()) -> None:
    """Refuse a `File`, however deep in validated values, that is neither stored nor `allowed`."""
    for name, value in values.items():
        for file in _files(value):
            try:
                if file not in allowed and stored(str(file)) != file:
                    raise ValueError
            except ValueError:
                form = f"{SCHEME}{conf.get().UPLOAD_STORAGE}/NAME"
                raise InvalidParameters(
                    {name: f"Name each file as {form}, and store it first"}
                ) from None


def _files(value: Any) -> Iterator[File]:
    if file := file_in(value):
        yield file
    elif isinstance(value, Secret):
        yield from _files(value.get_secret_value())
    elif isinstance(value, BaseModel):
        yield from _files(dict(value))
    elif dataclasses.is_dataclass(value):
        yield from _files([getattr(value, field.name) for field in dataclasses.fields(value)])
    elif isinstance(value, Mapping):
        yield from _files(list(value.items()))
    elif isinstance(value, Collection) and not isinstance(value, str | bytes):
        for item in value:
            yield from _files(item)
