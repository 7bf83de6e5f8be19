"""What keeps the queue moving when no job does. Workers, `.run()` and `drain()` all do it."""

import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial

from batchmeta.definitions.statuses import Gate
from batchmeta.lifecycle import parents, recovery
from batchmeta.models import Job
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import admission, alarms
from batchmeta.queue.poll import Poll

PARENTS_SECONDS = 1.0
WAITING_LISTS_SECONDS = 5.0
BACKLOG_AFTER = timedelta(seconds=0.1)
BACKLOG_SECONDS = 0.25


class Upkeep:
    """Remembers when each costly task last ran, so that `upkeep` can be called in a tight loop."""

    def __init__(
        self,
        recoverable: Callable[[], Iterable[JobQuerySet]] = lambda: [Job.objects.all()],
        *,
        all_waiting_lists: bool = False,
    ) -> None:
        """`recoverable` gives the jobs to recover if their lease has expired.

        `all_waiting_lists` checks every waiting list in one pass, instead of one page of them.
        """
        self._recoverable = recoverable
        self._all_waiting_lists = all_waiting_lists
        self._task_due_at: dict[str, float] = {}
        self._last_keys: dict[Gate, str] = {}

    def upkeep(self, found: Poll, *, idle: bool = False) -> bool:
        """Do what a poll found to be due, and say whether anything may have changed.

        `idle` says that the caller has no job to run, so waiting parents are checked at once.
        """
        changed = False
        if found.has_expired:
            changed |= self._try(self._recover)
        if found.has_fan_out and (self._every(PARENTS_SECONDS, "parents") or idle):
            changed |= self._try(self._sweep_parents)
        if found.next_due and found.next_due <= found.now:
            changed |= self._promote(found.now - found.next_due)
        if found.next_alarm and found.next_alarm <= found.now:
            changed |= self._try(alarms.wake_due)
        if found.next_rate_due and found.next_rate_due <= found.now:
            changed |= self._try(admission.serve_due_rates)
        if found.waiting_gates and self._every(WAITING_LISTS_SECONDS, "waiting lists"):
            changed |= self._try(partial(self._serve_waiting_lists, found.waiting_gates))
        return changed

    def _every(self, seconds: float, task: str) -> bool:
        now = time.monotonic()
        if due := now >= self._task_due_at.get(task, now):
            self._task_due_at[task] = now + seconds
        return due

    def _try(self, task: Callable[[], object]) -> bool:
        """Run a task, and say whether it changed anything."""
        return bool(task())

    def _recover(self) -> int:
        return sum(map(recovery.sweep, self._recoverable()))

    def _sweep_parents(self) -> bool:
        if changed := parents.sweep():
            self._task_due_at.pop("parents", None)  # There may be more to do.
        return changed

    def _promote(self, overdue: timedelta) -> bool:
        changed = self._try(admission.promote_due)
        began = time.monotonic()
        if overdue > BACKLOG_AFTER and began >= self._task_due_at.get("backlogs", began):
            changed |= self._try(admission.promote_behind_backlogs)
            # That reads the whole backlog, so give it at most a quarter of the time.
            pause = max(4 * (time.monotonic() - began), BACKLOG_SECONDS)
            self._task_due_at["backlogs"] = began + pause
        return changed

    def _serve_waiting_lists(self, gates: list[Gate]) -> bool:
        for gate in gates:
            last_key = admission.serve_waiting_lists(gate, self._last_keys.get(gate, ""))
            while last_key and self._all_waiting_lists:
                last_key = admission.serve_waiting_lists(gate, last_key)
            self._last_keys[gate] = last_key
        return True
