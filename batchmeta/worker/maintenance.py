"""What every worker does beside running jobs: promote, recover, schedule, register and prune."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db import reset_queries

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import Gate
from batchmeta.lifecycle import parents, recovery
from batchmeta.lifecycle.prune import Pruned, Pruner
from batchmeta.logs import logger
from batchmeta.models import clock
from batchmeta.queue import admission
from batchmeta.queue.poll import poll
from batchmeta.worker.heartbeat import HEARTBEAT_SECONDS, Heartbeat
from batchmeta.worker.scheduler import Scheduler

POLL_SECONDS = 1.0
LOCKED_SECONDS = 0.05
"""How soon to try again when another transaction had locked the jobs that are due."""
BACKLOG_AFTER = timedelta(seconds=0.1)
LINES_SECONDS = 5.0
EVICT_SECONDS = 3.0
PRUNE_SECONDS = 3600.0


class Maintenance:
    """One worker's periodic tasks. Its main loop calls `run_once` whenever `due_at` has passed."""

    def __init__(
        self,
        queues: Sequence[str],
        heartbeat: Heartbeat | None = None,
        started_at: datetime | None = None,
    ) -> None:
        """`started_at` is for a worker that was running well before its first pass."""
        self.due_at = 0.0
        """The monotonic time at which `run_once` should be called again."""
        self.next_event_at = math.inf
        """The monotonic time at which a job, a rate or a schedule is next known to be due."""
        self.fair_queues: set[str] = set()
        """The ready queues that had a job with a fair key, as of the last pass."""
        self._queues = queues
        self._heartbeat = heartbeat
        self._task_due_at: dict[str, float] = {}
        self._scheduler = Scheduler(started_at)
        self._look_behind_at = 0.0
        self._last_lines: dict[Gate, str] = {}
        self._pruning: Iterator[Pruned] | None = None

    def run_once(self, *, last: bool = False) -> set[str]:
        """Do what is due, and return the queues that have jobs ready.

        `last` says that the worker leaves unless this pass finds work.
        """
        reset_queries()
        found = poll(self._queues)
        began, now = time.monotonic(), clock.aware(found.now)
        changed = False
        if self._heartbeat and self._every(HEARTBEAT_SECONDS, "heartbeat"):
            self._try(partial(self._heartbeat.renew, found.now))
        if found.has_expired:
            changed |= self._try(recovery.sweep)
        elif self._every(EVICT_SECONDS, "evict"):
            self._try(recovery.evict_superseded)
        if found.has_fan_out and (self._every(POLL_SECONDS, "parents") or last):
            changed |= self._try(self._sweep_parents)
        if found.next_due and found.next_due <= found.now:
            changed |= self._promote(found.now - found.next_due)
        if found.next_rate_due and found.next_rate_due <= found.now:
            changed |= self._try(admission.serve_due_rates)
        if found.lines and self._every(LINES_SECONDS, "lines"):
            changed |= self._try(partial(self._serve_forgotten, found.lines))
        self._try(partial(self._scheduler.declare, now))
        for task in self._scheduler.tasks(found):
            changed |= self._try(task)
        changed |= self._try(self._prune)

        due = [clock.aware(moment) for moment in (found.next_due, found.next_rate_due) if moment]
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

    def _every(self, seconds: float, task: str) -> bool:
        now = time.monotonic()
        if due := now >= self._task_due_at.get(task, now):
            self._task_due_at[task] = now + seconds
        return due

    def _try(self, task: Callable[[], object]) -> bool:
        """Say whether a task changed anything. One that fails holds up no other, and no job."""
        try:
            return bool(task())
        except Exception as error:
            if dialect().is_outage(error):
                # Or a worker that starts during an outage would be unlisted until its next beat.
                self._task_due_at.clear()
                raise
            if not dialect().is_contention(error):
                logger.exception("A maintenance task failed, and will be tried again")
            return False

    def _promote(self, overdue: timedelta) -> bool:
        changed = self._try(admission.promote_due)
        if overdue > BACKLOG_AFTER and (began := time.monotonic()) >= self._look_behind_at:
            changed |= self._try(admission.promote_behind_backlogs)
            # That reads the whole backlog, so give it at most a quarter of the time.
            self._look_behind_at = began + max(4 * (time.monotonic() - began), POLL_SECONDS / 4)
        return changed

    def _serve_forgotten(self, gates: list[Gate]) -> bool:
        for gate in gates:
            self._last_lines[gate] = admission.serve_forgotten(gate, self._last_lines.get(gate, ""))
        return True

    def _sweep_parents(self) -> bool:
        if changed := parents.sweep():
            self._task_due_at.pop("parents", None)  # There may be more to do.
        return changed

    def _prune(self) -> bool:
        """Prune one batch in each pass, so that claims go on in between."""
        retention = conf.get().RETENTION
        if retention and not self._pruning and self._every(PRUNE_SECONDS, "prune"):
            self._pruning = Pruner(retention).batches()
        if self._pruning and next(self._pruning, None) is None:
            self._pruning = None
        return self._pruning is not None
