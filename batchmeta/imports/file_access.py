"""Which files a user of the admin or the API may give to a job."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from django.core.exceptions import SuspiciousFileOperation

from batchmeta import conf
from batchmeta.definitions.definition import BatchDefinition, Definition, PreviewDefinition
from batchmeta.definitions.middleware import current_tenant, is_operator
from batchmeta.definitions.signature import Signature
from batchmeta.definitions.values import walk
from batchmeta.exceptions import InvalidParameters
from batchmeta.files import SCHEME, File
from batchmeta.imports import uploads
from batchmeta.tables.table import file_in

USE_ANY_FILE = "batchmeta.use_any_file"
# One message for a missing file and a forbidden one, so that nobody learns which names exist.
NO_SUCH_FILE = "There is no such file among those that you may use. Upload it"


@dataclasses.dataclass(frozen=True)
class FileAccess:
    """A user may name their own uploads, and `granted` ones, such as those of a job they correct.

    `USE_ANY_FILE` adds every file in the storage, or within a tenant that tenant's uploads.
    No `File` that a user names is a path on the server.
    """

    user: Any
    granted: Collection[File] = ()

    @property
    def is_unrestricted(self) -> bool:
        """Whether the user may name files that are not uploads."""
        may = self.user.has_perm(USE_ANY_FILE)
        return bool(may) and not current_tenant() and is_operator(self.user)

    def find(self, name: str) -> File:
        """Return the file of a name, with or without `storage://ALIAS/`, or raise ValueError."""
        with suppress(ValueError):
            file = File.of(name) if name.startswith(SCHEME) else File(name, conf.site_storage())
            if self._allows(file):
                return file
        raise ValueError(NO_SUCH_FILE)

    def check(self, signature: Signature, values: Mapping[str, Any]) -> None:
        """Refuse validated values that name, however deep, a file that the user may not use."""
        for name, value in values.items():
            references = [*_references(value)]
            is_default = references and value == signature.parameters[name].default
            if not (is_default or all(map(self._allows_reference, references))):
                raise InvalidParameters({name: NO_SUCH_FILE})

    def untrusted(self, definition: Definition, given: Iterable[str]) -> list[str]:
        """Return the given parameters that a batch job must not use as paths on the server."""
        if not isinstance(definition, BatchDefinition | PreviewDefinition):
            return []
        texts = [name for name in given if str in definition.signature.parameters[name].types]
        return [] if not texts or self.is_unrestricted else texts

    def _allows_reference(self, reference: File | PurePath | str) -> bool:
        if isinstance(reference, File):
            return self._allows(reference)
        # A job may open these too, and its page offers any upload that they name.
        if self.is_unrestricted:
            return True
        try:
            return self._allows(File.of(reference))
        except ValueError:
            return False

    def _allows(self, file: File) -> bool:
        if file in self.granted:
            return True
        if file.storage not in (conf.DATABASE_STORAGE, conf.site_storage()):
            return False
        try:
            return self._is_entitled(file) and file.exists()
        except (SuspiciousFileOperation, OSError, ValueError):
            return False

    def _is_entitled(self, file: File) -> bool:
        if not self.user.has_perm(USE_ANY_FILE):
            return uploads.has_sent(self.user, file)
        if uploads.is_current_tenants(file):
            return True
        # With no MEDIA_ROOT the storage is the working directory, which may hold the settings.
        return self.is_unrestricted and bool(getattr(file.backend, "base_location", True))


def names_file(signature: Signature, name: str, stored: Any) -> bool:
    """Whether a job would take a stored parameter's value for the name of a file."""
    parameter = signature.parameters.get(name)
    is_file = parameter and (parameter.is_file or Path in parameter.types)
    return bool(is_file or any(_references(stored)))


def _references(value: Any) -> Iterator[File | PurePath | str]:
    for each, _ in walk(value):
        if file := file_in(each):
            yield file
        elif isinstance(each, PurePath) or (isinstance(each, str) and each.startswith(SCHEME)):
            yield each
