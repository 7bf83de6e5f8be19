"""Records the completions of plain jobs, many to a statement."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from django.db import reset_queries

from batchmeta.queue.finish import complete_many
from batchmeta.worker.attempt import Attempt
from batchmeta.worker.connections import close_connections

WAIT_SECONDS = 0.1
WORTH_A_CONNECTION = 200


class Recorder:
    """Only the worker's main thread calls these methods."""

    def __init__(self, on_recorded: Callable[[Attempt], None]) -> None:
        self.due_at = math.inf
        self._on_recorded = on_recorded
        self._completed: list[Attempt] = []
        self._aside = ThreadPoolExecutor(1, "batchmeta-recorder")
        self._under_way: tuple[Future[None], list[Attempt]] | None = None

    def add(self, attempt: Attempt) -> None:
        self._completed.append(attempt)
        self.due_at = min(self.due_at, time.monotonic() + WAIT_SECONDS)

    def record(self) -> None:
        """Return once every completion is stored. If it raises, none is forgotten."""
        self._collect()
        if self._completed:
            self._store(self._completed)
        self._completed, self.due_at = [], math.inf

    def record_soon(self) -> None:
        """Leave a large batch to another connection, so that the next claim need not wait."""
        # After a failure there, this thread tries, and so finds out about an outage.
        if not self._collect() or len(self._completed) < WORTH_A_CONNECTION:
            self.record()
            return
        batch, self._completed = self._completed, []
        self._under_way = self._aside.submit(self._store_aside, batch), batch
        self.due_at = time.monotonic() + WAIT_SECONDS

    def close(self) -> None:
        self._aside.submit(close_connections)
        self._aside.shutdown()

    def _collect(self) -> bool:
        """Wait for the batch that is under way. Take it back and return False if it failed."""
        if self._under_way:
            (future, batch), self._under_way = self._under_way, None
            if future.exception():
                self._completed += batch
                return False
        return True

    def _store(self, batch: list[Attempt]) -> None:
        complete_many([attempt.job for attempt in batch])
        for attempt in batch:
            self._on_recorded(attempt)

    def _store_aside(self, batch: list[Attempt]) -> None:
        try:
            reset_queries()
            self._store(batch)
        except Exception:
            close_connections()
            raise
