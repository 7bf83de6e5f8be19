"""What every worker does beside running jobs: upkeep, its heartbeat, schedules and pruning."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial

from django.db import reset_queries

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.prune import Pruned, Pruner
from batchmeta.lifecycle.upkeep import Upkeep
from batchmeta.logs import logger
from batchmeta.models import clock
from batchmeta.queue import bookmarks
from batchmeta.queue.poll import poll
from batchmeta.worker.heartbeat import HEARTBEAT_SECONDS, Heartbeat
from batchmeta.worker.scheduler import Scheduler

POLL_SECONDS = 1.0
LOCKED_SECONDS = 0.05
"""How soon to try again when another transaction had locked the jobs that are due."""
EVICT_SECONDS = 3.0
SNAPSHOTS_SECONDS = 3.0
PRUNE_SECONDS = 3600.0


class Maintenance(Upkeep):
    """One worker's periodic tasks. Its main loop calls `run_once` whenever `due_at` has passed."""

    def __init__(
        self,
        queues: Sequence[str],
        heartbeat: Heartbeat | None = None,
        started_at: datetime | None = None,
    ) -> None:
        """`started_at` is for a worker that was running well before its first pass."""
        super().__init__()
        self.due_at = 0.0
        """The monotonic time at which `run_once` should be called again."""
        self.next_event_at = math.inf
        """The monotonic time at which a job, a rate or a schedule is next known to be due."""
        self.fair_queues: set[str] = set()
        """The ready queues that had a job with a fair key, as of the last pass."""
        self._queues = queues
        self._heartbeat = heartbeat
        self._scheduler = Scheduler(started_at)
        self._pruning: Iterator[Pruned] | None = None

    def run_once(self, *, last: bool = False) -> set[str]:
        """Do what is due, and return the queues that have jobs ready.

        `last` says that the worker leaves unless this pass finds work.
        """
        reset_queries()
        if self._every(SNAPSHOTS_SECONDS, "snapshots"):
            self._try(bookmarks.review)
        found = poll(self._queues)
        began, now = time.monotonic(), clock.aware(found.now)
        if self._heartbeat and self._every(HEARTBEAT_SECONDS, "heartbeat"):
            self._try(partial(self._heartbeat.renew, found.now))
        # Recovery evicts too.
        if not found.has_expired and self._every(EVICT_SECONDS, "evict"):
            self._try(recovery.evict_superseded)
        changed = self.upkeep(found, idle=last)
        self._try(partial(self._scheduler.declare, now))
        for task in self._scheduler.tasks(found):
            changed |= self._try(task)
        changed |= self._try(self._prune)

        awaited = (found.next_due, found.next_rate_due, found.next_alarm)
        due = [clock.aware(moment) for moment in awaited if moment]
        scheduled = (found.next_tick, found.next_deadline)
        upcoming = [*due, *(clock.aware(moment) for moment in scheduled if moment)]
        waits = [(moment - now).total_seconds() for moment in upcoming if moment > now]
        if any(moment <= now for moment in due):
            waits.append(LOCKED_SECONDS)
        self.next_event_at = began + min(waits, default=math.inf)
        self.due_at = 0 if changed else min(began + POLL_SECONDS, self.next_event_at)
        self.fair_queues = found.fair_queues
        return found.ready_queues

    def note_stopping(self) -> None:
        """Stay listed, as a worker that takes no more jobs. Call it in every pass from then on."""
        if not (heartbeat := self._heartbeat):
            return
        if not heartbeat.stopping:
            heartbeat.stopping = True
            self._task_due_at.pop("heartbeat", None)
        if heartbeat.started_at and self._every(HEARTBEAT_SECONDS, "heartbeat"):
            self._try(lambda: heartbeat.renew(clock.now()))

    def sign_off(self) -> None:
        """Remove the worker from the list of live workers."""
        if self._heartbeat:
            self._heartbeat.remove()

    def _try(self, task: Callable[[], object]) -> bool:
        """Log a task's error instead of raising it, so that other tasks and the jobs go on."""
        try:
            return bool(task())
        except Exception as error:
            if dialect().is_outage(error):
                # Repeat every task after the outage, so that the heartbeat is renewed at once.
                self._task_due_at.clear()
                raise
            if not dialect().is_contention(error):
                logger.exception("A maintenance task failed, and will be tried again")
            return False

    def _prune(self) -> bool:
        """Prune one batch in each pass, so that claims go on in between."""
        retention = conf.get().RETENTION
        if retention and not self._pruning and self._every(PRUNE_SECONDS, "prune"):
            self._pruning = Pruner(retention).batches()
        if self._pruning and next(self._pruning, None) is None:
            self._pruning = None
        return self._pruning is not None
