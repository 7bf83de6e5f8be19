"""The reasons to replace a worker process that still works: its memory, or changed source."""

import mmap
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from django.utils import autoreload


def memory_used() -> int:
    """Return this process's resident memory in bytes. Outside Linux, that is the most so far."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except FileNotFoundError:
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak if sys.platform == "darwin" else peak * 1024


def watch_source(on_change: Callable[[], None]) -> None:
    """Call `on_change` from another thread once a file changes that `runserver` would watch."""

    def watch() -> None:
        try:
            autoreload.get_reloader().run(threading.main_thread())
        except SystemExit:
            on_change()

    threading.Thread(target=watch, name="batchmeta-reloader", daemon=True).start()
