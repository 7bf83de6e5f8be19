"""The uploads and exports that releases up to 0.2 left in the default storage."""

from django.conf import DEFAULT_STORAGE_ALIAS, settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import File as DjangoFile
from django.core.files.storage import FileSystemStorage, storages

from batchmeta import conf
from batchmeta.exceptions import Unsupported
from batchmeta.files import EXPORTS, UPLOADS, File
from batchmeta.lifecycle import stored_files


def directories() -> list[File]:
    """Return each old file's directory, unless the site still keeps its files in that storage."""
    alias = DEFAULT_STORAGE_ALIAS
    if alias == conf.get().UPLOAD_STORAGE or alias not in settings.STORAGES:
        return []
    return [each for name in (UPLOADS, EXPORTS) for each in File(name, alias).listing()[0]]


def are_on_disk() -> bool:
    """Whether MEDIA_ROOT has old files. A system check calls this, so remote storage is skipped."""
    try:
        return isinstance(storages[DEFAULT_STORAGE_ALIAS], FileSystemStorage) and any(directories())
    except (ImproperlyConfigured, OSError):
        return False


def move_to_database() -> int:
    """Move the old files, and return their number. Jobs find them under the same names."""
    conf.require_writable()
    if conf.get().UPLOAD_STORAGE == DEFAULT_STORAGE_ALIAS:
        raise Unsupported("UPLOAD_STORAGE names the default storage. Remove that setting first.")
    found = directories()
    for directory in found:
        for file in directory.walk():
            # A file already in the database is the same upload, or a newer export.
            if not (database := File(file.name, conf.DATABASE_STORAGE).backend).exists(file.name):
                with file.open() as stream:
                    database.save(file.name, DjangoFile(stream))
        stored_files.delete(directory)
    return len(found)
