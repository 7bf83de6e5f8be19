"""Tells rates when their jobs really start, which can be well after the claim."""

import math
import time

from django.db import DatabaseError

from batchmeta.databases import dialect
from batchmeta.queue import admission
from batchmeta.worker.runners import Runner

CHECK_SECONDS = 0.02


class StartReporter:
    """Watches claimed jobs that have a rate. Only the worker's main thread calls these methods."""

    def __init__(self) -> None:
        self._watched: set[Runner] = set()
        self._reported_at = 0.0

    @property
    def due_at(self) -> float:
        """The monotonic time at which `report` should be called again."""
        return self._reported_at + CHECK_SECONDS if self._watched else math.inf

    def watch(self, runner: Runner) -> None:
        """Report a job's start once it has happened, if the job has a rate."""
        if runner.job.rate_key:
            self._watched.add(runner)

    def note_return(self, runner: Runner) -> None:
        """Count a job as started now, if it ended before its function was called."""
        if runner in self._watched:
            runner.started_at = runner.started_at or time.monotonic()

    def forget(self, runner: Runner) -> None:
        """Stop watching a job that is handed back."""
        self._watched.discard(runner)

    def report(self) -> bool:
        """Store the starts since the last call. Say whether there were any."""
        times = {runner: runner.started_at for runner in self._watched}
        now = self._reported_at = time.monotonic()
        started = {runner: now - moment for runner, moment in times.items() if moment}
        # After an outage, each job is taken to have started when it ended.
        self._watched -= started.keys()
        try:
            admission.note_starts({runner.job: ago for runner, ago in started.items()})
        except DatabaseError as error:
            if not dialect().is_contention(error):
                raise
            self._watched |= started.keys()
        return bool(started)
