"""Records the completions of plain jobs, many to a statement."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from django.db import reset_queries

from batchmeta.lifecycle.completions import complete_many
from batchmeta.worker.connections.reconnecting import close_connections
from batchmeta.worker.runners import Runner

WAIT_SECONDS = 0.1
WORTH_A_CONNECTION = 200


class Recorder:
    """Collects completed jobs and stores them together. Only the main thread calls it."""

    def __init__(self, on_recorded: Callable[[Runner], None]) -> None:
        self.due_at = math.inf
        self._on_recorded = on_recorded
        self._completed: list[Runner] = []
        self._background = ThreadPoolExecutor(1, "batchmeta-recorder")
        self._in_flight: tuple[Future[list[Runner]], list[Runner]] | None = None

    @property
    def has_unrecorded(self) -> bool:
        """Whether any completion is waiting for a batch."""
        return bool(self._completed)

    def add(self, runner: Runner) -> None:
        """Note a completed job, to be stored by `due_at`."""
        self._completed.append(runner)
        self.due_at = min(self.due_at, time.monotonic() + WAIT_SECONDS)

    def record(self) -> None:
        """Store every completion whose row is not locked. If it raises, none is forgotten."""
        self._collect()
        if self._completed:
            self._completed = self._store(self._completed)
        self.due_at = time.monotonic() + WAIT_SECONDS if self._completed else math.inf

    def record_soon(self) -> None:
        """Leave a large batch to another connection, so that the next claim need not wait."""
        # If the last batch failed there, try here, so that the main loop learns of an outage.
        if not self._collect() or len(self._completed) < WORTH_A_CONNECTION:
            self.record()
            return
        batch, self._completed = self._completed, []
        self._in_flight = self._background.submit(self._store_in_background, batch), batch
        self.due_at = time.monotonic() + WAIT_SECONDS

    def close(self) -> None:
        """End the background thread and close its connection."""
        self._background.submit(close_connections)
        self._background.shutdown()

    def _collect(self) -> bool:
        """Wait for the batch that is under way. Take it back and return False if it failed."""
        if self._in_flight:
            (future, batch), self._in_flight = self._in_flight, None
            if future.exception():
                self._completed += batch
                return False
            self._completed += future.result()
        return True

    def _store(self, batch: list[Runner]) -> list[Runner]:
        """Store a batch, and return what is left of it for later."""
        locked = complete_many([runner.job for runner in batch])
        for runner in batch:
            if runner.job not in locked:
                self._on_recorded(runner)
        return [runner for runner in batch if runner.job in locked] if locked else []

    def _store_in_background(self, batch: list[Runner]) -> list[Runner]:
        try:
            reset_queries()
            return self._store(batch)
        except Exception:
            close_connections()
            raise
