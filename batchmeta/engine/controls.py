"""How whoever runs an execution steers it, and hears from it."""

import time
from typing import Any

from batchmeta.text import clean

CHECK_SECONDS = 0.05


class Controls:
    def __init__(self) -> None:
        # A flag and not an Event, whose lock a signal handler could deadlock on.
        self.halted = False
        self.progress: dict[str, Any] | None = None

    def wait(self, seconds: float) -> None:
        """Pause, but no longer than until a halt."""
        end = time.monotonic() + seconds
        while not self.halted and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, CHECK_SECONDS))

    def report(self, done: int, total: int | None = None, message: str = "") -> None:
        self.progress = {
            "done": int(done),
            "total": None if total is None else int(total),
            "message": clean(str(message), 500),
        }
