"""A worker for a short while, in a process that has other things to do, such as Celery's."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from batchmeta.models import Worker
from batchmeta.worker.maintenance import Maintenance
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.process import WorkerProcess

CLAIM_SECONDS = 2.0
FIRST_CLAIM_SECONDS = 5.0
"""How long the worker may try to get its first job, as when the database refuses connections."""
POLL_SECONDS = 0.25
"""How often, at most, the worker asks whether its host is stopping."""
CLEAN_UP_SECONDS = 3.0
"""How long it may take to end a job that has timed out."""


@dataclass(frozen=True)
class TimeBudget:
    """The seconds from a short-lived worker's start at which each of its phases ends."""

    claim: float
    """The worker claims no more jobs."""
    hand_back: float
    """A batch job goes back to the queue at its next checkpoint."""
    end: float
    """Whatever still runs times out."""

    @classmethod
    def within(cls, time_limit: float | None, hand_back: float) -> "TimeBudget":
        """Divide a time limit so that a last chunk, and then a timeout, can end within it."""
        end = math.inf
        if time_limit:
            end = max(time_limit - max(time_limit / 5, CLEAN_UP_SECONDS), time_limit / 2)
        hand_back = min(hand_back, end / 2)
        return cls(min(CLAIM_SECONDS, hand_back / 4), hand_back, end)


class ShortLivedWorker(WorkerProcess):
    """Runs jobs one at a time until none is ready or its time is up.

    The host has a row in `workers` under `worker_id`. It sets `stopping` there to stop this worker.
    """

    def __init__(
        self,
        worker_id: str,
        queues: Sequence[str],
        maintenance: Maintenance,
        budget: TimeBudget,
        on_first_job: Callable[[], None],
    ) -> None:
        # The host waits for a job that has no checkpoint, as it would for a task of its own.
        options = WorkerOptions(threads=1, queues=tuple(queues), burst=True, grace=math.inf)
        super().__init__(options, worker_id, maintenance=maintenance)
        self.has_claimed = False
        self._budget = budget
        self._on_first_job = on_first_job
        self._began = self._poll_at = time.monotonic()
        self._intake.end_by = self._began + budget.end
        self._exit: BaseException | None = None

    @property
    def is_stopped(self) -> bool:
        """Whether the worker has stopped because its host is stopping."""
        return self._stop_by is not None

    def run(self) -> bool:
        self._maintenance.due_at = 0
        ended = self._work()
        if self._exit:
            raise self._exit
        return ended

    def run_once(self) -> float | None:
        self._enforce_budget()
        wait = super().run_once()
        if self._intake.submitted and not self.has_claimed:
            self.has_claimed = True
            self._on_first_job()
        return wait

    def read_inbox(self, wait: float) -> None:
        # Signals raise here, on the host's thread, and so never in a job's code.
        try:
            super().read_inbox(min(wait, self._budget.claim))
        except BaseException as error:
            self._exit = error
            # An `Exception` is a time limit, by which the job has timed out and is being ended.
            self.stop(None if isinstance(error, Exception) else 0)

    def _enforce_budget(self) -> None:
        now = time.monotonic()
        if now - self._began > (self._budget.claim if self.has_claimed else FIRST_CLAIM_SECONDS):
            self._state.retiring = True
        if now - self._began > self._budget.hand_back:
            for runner in self._intake.submitted:
                runner.suspend_after_next_checkpoint()
        if now >= self._poll_at and not self.is_stopped:
            self._poll_at = now + POLL_SECONDS
            if Worker.objects.filter(pk=self.id, stopping=True).exists():
                self.stop()
