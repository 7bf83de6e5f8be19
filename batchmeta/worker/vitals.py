"""The signs of life that a worker process gives, to its supervisor and to a liveness probe."""

import ctypes
import time
from pathlib import Path

from batchmeta.logs import logger

TOUCH_SECONDS = 1.0


class Vitals(ctypes.Structure):
    """Memory that a process writes and its supervisor reads."""

    _fields_ = [
        ("pulse", ctypes.c_uint64),  # Rises while the process runs any Python.
        ("passes", ctypes.c_uint64),  # Rises while its main loop turns.
        ("running", ctypes.c_uint64),  # How many jobs it has.
        ("working", ctypes.c_bool),  # It has started, and has not failed.
        ("retiring", ctypes.c_bool),  # It claims no more jobs, and wants a replacement.
        ("leaving", ctypes.c_bool),  # It has nothing left to do but exit.
        ("finished", ctypes.c_bool),  # All its job code has ended.
    ]


class HealthFile:
    """The file of `--health-file`, whose time of modification says when all was last well."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._due_at = 0.0
        self._failing = False

    def touch(self) -> None:
        """Say that all is well now. The file is written at most once a second."""
        if not self._path or time.monotonic() < self._due_at:
            return
        self._due_at = time.monotonic() + TOUCH_SECONDS
        try:
            self._path.touch()
            self._failing = False
        except OSError as error:
            if not self._failing:
                logger.error("The health file cannot be written: %s", error)
            self._failing = True
