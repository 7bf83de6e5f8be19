"""S3 with boto's default timeouts, and points at which an upload can be caught."""

import threading
from pathlib import PurePosixPath

from storages.backends.s3 import S3Storage

from tests.chaos.points import reach

IN_UPLOAD = "uploading an export's chunk"
IN_PUBLISHING = "uploading a finished export"


class Storage(S3Storage):
    _shared = None
    _connecting = threading.Lock()

    @property
    def connection(self):
        """One for the process. To make one for each thread would take most of the processor."""
        with self._connecting:
            Storage._shared = Storage._shared or super().connection
        return Storage._shared

    def _save(self, name, content):
        suffix = PurePosixPath(name).suffix
        if suffix == ".csv":
            reach(IN_PUBLISHING)
        elif suffix != ".0":  # So that its successor has pieces to download.
            reach(IN_UPLOAD)
        return super()._save(name, content)
