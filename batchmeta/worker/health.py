"""What a worker process reports about itself, to its supervisor and to a liveness probe."""

import ctypes
import mmap
import sys
import time
from pathlib import Path

from batchmeta.logs import logger

TOUCH_SECONDS = 1.0


class SharedState(ctypes.Structure):
    """Memory that a process writes and its supervisor reads."""

    _fields_ = [
        ("ticks", ctypes.c_uint64),  # Rises while the process runs any Python.
        ("passes", ctypes.c_uint64),  # Rises while its main loop turns.
        ("running", ctypes.c_uint64),  # How many jobs it has.
        ("working", ctypes.c_bool),  # The worker has started, and has not failed.
        ("retiring", ctypes.c_bool),  # It claims no more jobs, and wants a replacement.
        ("leaving", ctypes.c_bool),  # It has nothing left to do but exit.
        ("finished", ctypes.c_bool),  # All its job code has ended.
    ]


class HealthFile:
    """The file of `--health-file`, which is touched while the worker is healthy."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._due_at = 0.0
        self._failing = False

    def touch(self) -> None:
        """Report that the worker is healthy. The file is written at most once a second."""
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


def memory_used() -> int:
    """Return this process's resident memory in bytes. Outside Linux, that is the most so far."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except FileNotFoundError:
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak if sys.platform == "darwin" else peak * 1024
