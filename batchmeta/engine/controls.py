"""The link between a running job and whoever runs it."""

import threading
import time
from typing import Any
from uuid import UUID

from batchmeta.results.jsonable import as_text
from batchmeta.utils.text import clean

CHECK_SECONDS = 0.05


class Controls:
    """Carries a request to stop into a running job, and the job's progress out of it."""

    def __init__(self, outer: "Controls | None" = None, *, waits_in_real_time: bool = True) -> None:
        self.waits_in_real_time = waits_in_real_time
        """False in tests, where backoff and throttle take no time."""
        self.progress: dict[str, Any] | None = None
        self.checkpoint_lock = threading.RLock()
        """Held while a checkpoint is written and committed, so that a timeout waits for that."""
        self._outer = outer
        # A flag and not an Event, whose lock a signal handler could deadlock on.
        self._halted = False
        self._halts_after_checkpoint = False

    @property
    def halted(self) -> bool:
        """Whether the job has been asked to stop."""
        return self._halted or bool(self._outer and self._outer.halted)

    def halt(self) -> None:
        """Ask the job to stop. Safe in a signal handler, and from any thread."""
        self._halted = True

    def halt_after_checkpoint(self) -> None:
        """Ask the job to stop, but not before it has committed something more."""
        self._halts_after_checkpoint = True

    def note_checkpoint(self) -> None:
        """Call it when the job has committed work that its next attempt would not repeat."""
        if self._halts_after_checkpoint:
            self.halt()

    def for_attempt(self) -> "Controls":
        """Return controls that follow these and report to them, but can be halted alone."""
        return Controls(self, waits_in_real_time=self.waits_in_real_time)

    def wait(self, seconds: float) -> None:
        """Pause, but no longer than until a halt."""
        end = time.monotonic() + seconds
        while self.waits_in_real_time and not self.halted and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, CHECK_SECONDS))

    def note_wait(self, job_id: UUID, wait: Any) -> None:
        """Called by `.run()` when it can do nothing until a sleep or a wait is over."""

    def report(self, done: int, total: int | None = None, message: str = "") -> None:
        """Keep the job's latest progress, for its worker to store."""
        if self._outer:
            self._outer.report(done, total, message)
        self.progress = {
            "done": int(done),
            "total": None if total is None else int(total),
            "message": clean(as_text(message), 500),
        }
