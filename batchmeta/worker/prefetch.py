"""How many jobs a worker claims at once."""

import time
from collections import deque
from collections.abc import Callable

from batchmeta.queue.claims import MAX_CLAIM

AHEAD_SECONDS = 0.1
MAX_AHEAD = 1000
MIN_CLAIM = 16
STALE_SECONDS = 0.25
RATE_PAUSE_SECONDS = 1.5
"""How long the pace of jobs with a rate is remembered. They come in bursts, with pauses between."""


class Prefetch:
    """Lets a worker claim ahead as many jobs as it finished in the last AHEAD_SECONDS."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._finished_at: deque[float] = deque(maxlen=MAX_AHEAD)
        self._claimed_at = 0.0
        self._last_had_rate = False

    def note_finished(self, *, has_rate: bool = False) -> None:
        """Count a job that has just returned."""
        self._last_had_rate = has_rate
        self._finished_at.append(self._now())

    def note_claim(self) -> None:
        """Start the time in which the jobs that were just claimed have to start."""
        self._claimed_at = self._now()

    def room(self, size: int, taken: int) -> int:
        """Return how many jobs to claim for an executor of `size` that has `taken` already."""
        now = self._now()
        last = self._finished_at[-1] if self._finished_at else now
        is_paused = self._last_had_rate and now - last < RATE_PAUSE_SECONDS
        since = (last if is_paused else now) - AHEAD_SECONDS
        while self._finished_at and self._finished_at[0] < since:
            self._finished_at.popleft()
        ahead = len(self._finished_at) if len(self._finished_at) > size else 0
        room = min(size + ahead - taken, MAX_CLAIM)
        # While every thread has a job, wait until there is enough room to be worth a statement.
        return room if room >= max(ahead // 2, min(ahead, MIN_CLAIM), 1) else 0

    def is_stale(self) -> bool:
        """Whether jobs of the last claim that have not started should go to other workers."""
        return self._now() > self._claimed_at + STALE_SECONDS

    def reset(self) -> None:
        """Claim nothing ahead until jobs finish quickly again."""
        self._finished_at.clear()
