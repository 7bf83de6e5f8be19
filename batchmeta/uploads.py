"""`File` parameters from the admin and the API: an upload or a storage name, never a path."""

import hashlib
from pathlib import PurePath

from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File as DjangoFile
from django.core.files.storage import storages
from django.utils.text import get_valid_filename

from batchmeta import conf
from batchmeta.files import SCHEME, File

DIRECTORY = "batchmeta/uploads"


def reference_to(upload: "DjangoFile[bytes]") -> File:
    """Name an upload by its content, so that sending one file twice names one instance."""
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    try:
        name = get_valid_filename(PurePath(upload.name or "").name)[-60:]
    except SuspiciousFileOperation:
        name = "upload"
    return File(f"{DIRECTORY}/{digest.hexdigest()[:32]}/{name}", conf.get().UPLOAD_STORAGE)


def save(upload: "DjangoFile[bytes]", file: File) -> None:
    """Store an upload under its `reference_to`, once the rest of the request has proved valid."""
    storage = storages[conf.get().UPLOAD_STORAGE]
    if storage.exists(file.name):
        if storage.size(file.name) == upload.size:
            return
        # A request was cut off while writing it.
        storage.delete(file.name)
    if (saved := storage.save(file.name, upload)) != file.name:
        # A simultaneous request has stored the same bytes.
        storage.delete(saved)


def stored(name: str) -> File:
    """Refer to an existing file in the upload storage, or raise ValueError."""
    alias = conf.get().UPLOAD_STORAGE
    file, storage = File(name.removeprefix(f"{SCHEME}{alias}/"), alias), storages[alias]
    # With no MEDIA_ROOT the storage is the working directory, settings and all.
    allowed = getattr(storage, "base_location", True) or file.name.startswith(f"{DIRECTORY}/")
    try:
        if allowed and storage.exists(file.name):
            return file
    except (SuspiciousFileOperation, OSError, ValueError):
        pass
    raise ValueError("There is no such file in the storage")
