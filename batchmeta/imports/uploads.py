"""Stores uploads by their content and their tenant, and notes who has sent each."""

import hashlib
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django.core.files import File as DjangoFile
from django.core.files.base import ContentFile

from batchmeta import conf
from batchmeta.definitions.middleware import current_tenant
from batchmeta.files import UPLOADS, File

UNSAFE_IN_NAME = re.compile(r"[^\w .,()&+-]")
LAST_USED = ".last-used"
SENDERS = ".senders"


def upload(file: "DjangoFile[bytes]", *, user: Any = None) -> File:
    """Store an uploaded file for jobs to read, and return it. Equal bytes name one instance.

    `user` is who sent it, and may then name it in the admin and the API.
    """
    save(file, reference := reference_to(file), user)
    return reference


def reference_to(upload: "DjangoFile[bytes]") -> File:
    """Name an upload by its content, so that sending one file twice names one instance."""
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    name = UNSAFE_IN_NAME.sub("_", PurePath(upload.name or "").name)[-60:].strip(". ") or "upload"
    directory = f"{UPLOADS}/{digest.hexdigest()[:32]}{_tenant_suffix()}"
    return File(f"{directory}/{name}", conf.get().UPLOAD_STORAGE)


def save(upload: "DjangoFile[bytes]", file: File, user: Any = None) -> None:
    """Store an upload under its `reference_to`, once the rest of the request has proved valid."""
    storage = file.backend
    # The size differs if an earlier request was cut off, or if the storage compresses.
    if storage.exists(file.name) and storage.size(file.name) == upload.size:
        # Mark the upload as used, or pruning could delete it before a job refers to it.
        _add(file.directory.inside(LAST_USED), ContentFile(b""))
    else:
        _add(file, upload)
    if user is not None and not storage.exists((mark := _sender_mark(file, user)).name):
        _add(mark, ContentFile(b""))


def is_current_tenants(file: File) -> bool:
    """Whether a file is an upload of the current tenant's, or of none if there is none."""
    return bool(re.fullmatch(rf"{UPLOADS}/[0-9a-f]{{32}}{_tenant_suffix()}/[^/\\]+", file.name))


def has_sent(user: Any, file: File) -> bool:
    """Whether a user has uploaded this file's bytes, as the current tenant."""
    return is_current_tenants(file) and _sender_mark(file, user).exists()


def _add(file: File, content: "DjangoFile[bytes]") -> None:
    with suppress(FileExistsError):  # A simultaneous request has stored the same bytes.
        file.store(content)


def _sender_mark(file: File, user: Any) -> File:
    # A file and not a row, so that it works in any storage and is pruned with the upload.
    return file.directory.inside(f"{SENDERS}/{_hashed(str(user.pk))}")


def _tenant_suffix() -> str:
    return f"-{_hashed(tenant)}" if (tenant := current_tenant()) else ""


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
