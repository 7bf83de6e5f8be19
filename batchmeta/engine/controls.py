"""How whoever runs an execution steers it, and hears from it."""

import time
from typing import Any

from batchmeta.utils.text import clean

CHECK_SECONDS = 0.05


class Controls:
    def __init__(self, outer: "Controls | None" = None, *, patient: bool = True) -> None:
        self.patient = patient
        """False in tests, where backoff and throttle take no time."""
        self.progress: dict[str, Any] | None = None
        self._outer = outer
        # A flag and not an Event, whose lock a signal handler could deadlock on.
        self._halted = False

    @property
    def halted(self) -> bool:
        return self._halted or bool(self._outer and self._outer.halted)

    def halt(self) -> None:
        self._halted = True

    def for_attempt(self) -> "Controls":
        """Return controls that follow these and report to them, but can be halted alone."""
        return Controls(self, patient=self.patient)

    def wait(self, seconds: float) -> None:
        """Pause, but no longer than until a halt."""
        end = time.monotonic() + seconds
        while self.patient and not self.halted and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, CHECK_SECONDS))

    def report(self, done: int, total: int | None = None, message: str = "") -> None:
        if self._outer:
            self._outer.report(done, total, message)
        self.progress = {
            "done": int(done),
            "total": None if total is None else int(total),
            "message": clean(str(message), 500),
        }
