"""What a process or thread of Celery's pool does with a message."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache

from django.db import Error

from batchmeta.contrib.celery.messages import BEAT_SECONDS, Messenger
from batchmeta.contrib.celery.node import NodeConfig, use_network_timeouts
from batchmeta.queue.poll import poll
from batchmeta.worker.connections.reconnecting import log_failure
from batchmeta.worker.maintenance import Maintenance
from batchmeta.worker.short_lived import ShortLivedWorker, TimeBudget

MIN_BEAT_SECONDS = 0.25
"""Beats that follow each other sooner have piled up while no worker ran."""


class Slot(threading.local):
    """What each thread remembers from one message to the next. It holds no connection between."""

    def __init__(self) -> None:
        self._config = config = NodeConfig.inherited()
        use_network_timeouts()
        self._budget = TimeBudget.within(config.time_limit, config.hand_back_after)
        started_at = datetime.fromtimestamp(config.started_at, UTC)
        self._maintenance = cache(lambda queues: Maintenance(queues, started_at=started_at))
        self._polled_at: dict[str, float] = {}
        self._next_beat_at = 0.0

    def work(self, messenger: Messenger, target: str, sent_at: float) -> None:
        """Run jobs for a short while. If more are left, go to the back of the Celery queue."""
        queues = messenger.routes.served_by([target])
        # The last poll covered every older message. Dropping those keeps them from delaying tasks.
        if queues is None or sent_at < self._polled_at.get(target, 0):
            return
        self._polled_at[target] = time.time()

        def wake_another_slot() -> None:
            messenger(poll(queues).ready_queues)

        with _unless_database_fails():
            maintenance = self._maintenance(queues)
            if self._run_maintenance(maintenance)[0]:
                worker = ShortLivedWorker(
                    self._config.worker_id, queues, maintenance, self._budget, wake_another_slot
                )
                worker.run()
                # Jobs that it could not claim, as in a paused queue, must not keep a message going.
                if worker.has_claimed or worker.is_stopped:
                    self._polled_at[target] = time.time()
                    messenger(self._run_maintenance(maintenance)[0])
            _set_alarm(messenger, maintenance)

    def maintain(self, messenger: Messenger, *, is_alarm: bool) -> None:
        """Recover, schedule and promote. Then send a message for each queue with a ready job."""
        if not is_alarm and time.monotonic() < self._next_beat_at:
            return
        self._next_beat_at = time.monotonic() + MIN_BEAT_SECONDS
        with _unless_database_fails():
            maintenance = self._maintenance(tuple(messenger.routes.named))
            ready, changed = self._run_maintenance(maintenance)
            messenger(ready)
            # Of the alarms that go off together, only the one that found the work sets another.
            if changed or not is_alarm:
                _set_alarm(messenger, maintenance)

    def _run_maintenance(self, maintenance: Maintenance) -> tuple[set[str], bool]:
        """Do maintenance while it has more to do. Return the ready queues, and whether it had."""
        give_up = time.monotonic() + self._budget.claim / 2
        ready = maintenance.run_once()
        changed = not maintenance.due_at
        while not maintenance.due_at and time.monotonic() < give_up:
            ready = maintenance.run_once()
        return ready, changed


@cache
def current() -> Slot:
    """Return the calling thread's slot."""
    return Slot()


def _set_alarm(messenger: Messenger, maintenance: Maintenance) -> None:
    """Send a delayed message for what falls due before the next beat, such as a retry."""
    moment = maintenance.due_at and maintenance.next_event_at
    if moment < time.monotonic() + 2 * BEAT_SECONDS:
        messenger.set_alarm(moment)


@contextmanager
def _unless_database_fails() -> Iterator[None]:
    """Log an outage in one line. A later message does what this one could not."""
    try:
        yield
    except Error as error:
        log_failure(error, "The database failed")
