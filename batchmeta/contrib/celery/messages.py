"""Sends the messages that tell Celery's workers to look at the queue. None names a job."""

import atexit
import copy
import math
import os
import threading
import time
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from celery import Celery
from django.core.exceptions import ImproperlyConfigured
from pydantic import TypeAdapter, ValidationError

from batchmeta.definitions.options import QueueName
from batchmeta.logs import logger
from batchmeta.utils import text

WORK = "batchmeta.work"
MAINTAIN = "batchmeta.maintain"

BEAT_SECONDS = 5.0
PAUSE_SECONDS = 0.1
FLUSH_SECONDS = 5.0
AT_ONCE = {"interval_start": 0, "interval_step": 0, "interval_max": 0}


class Routes:
    """Which Celery queue stands for which of batchmeta's."""

    def __init__(self, app: Celery, queues: Mapping[str, str] | None) -> None:
        self._app = app
        try:
            self.named = TypeAdapter(dict[QueueName, str]).validate_python(queues or {})
        except ValidationError:
            self.named = {}
        if queues is not None and not (self.named and all(self.named.values())):
            raise ImproperlyConfigured(
                "queues must map names of batchmeta queues to names of Celery queues, "
                f'as in {{"default": "celery"}}, not {queues!r}.'
            )

    @property
    def first(self) -> str:
        """The Celery queue that maintenance goes to."""
        return next(iter(self.named.values()), None) or self._routed()

    def targets(self, queues: Collection[str]) -> set[str]:
        """Return the Celery queues for those of batchmeta's queues that Celery runs."""
        if not self.named:
            return {self._routed()} if queues else set()
        return {self.named[queue] for queue in queues if queue in self.named}

    def served_by(self, targets: Collection[str]) -> tuple[str, ...] | None:
        """Return the queues behind some Celery queues: an empty tuple for all, or None for none."""
        if not self.named:
            return () if self._routed() in targets else None
        return tuple(queue for queue, target in self.named.items() if target in targets) or None

    def router(self) -> Any:
        """Return a router like the app's, which leaves the app's list of queues as it is.

        Celery lists each queue that it routes to, and before 5.7 a worker without -Q consumes all.
        """
        return self._app.amqp.Router(self._celery_queues)

    @cached_property
    def _celery_queues(self) -> Any:
        return copy.copy(self._app.amqp.queues)

    def _routed(self) -> str:
        queue = self.router().route({}, WORK).get("queue")
        return str(queue.name if queue else self._app.conf.task_default_queue)


class Messenger:
    """Sends from a thread, so that no caller waits for the broker.

    Requests that come together make one message, and a message that fails is not sent again: the
    beat entry makes up for it.
    """

    def __init__(self, app: Celery, routes: Routes) -> None:
        self.app = app
        self.routes = routes
        self._reset()
        atexit.register(self.flush)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._queues: set[str] = set()
        self._alarm_at = math.inf
        self._has_thread = self._sending = self._failing = False

    def __call__(self, queues: Collection[str]) -> None:
        """Have a worker look at each of these queues of batchmeta's."""
        with self._changed:
            self._queues.update(queues)
            self._alert()

    def set_alarm(self, moment: float) -> None:
        """Have a worker do maintenance at a monotonic time, unless an alarm goes off before."""
        with self._changed:
            self._alarm_at = min(self._alarm_at, moment)
            self._alert()

    def flush(self) -> None:
        """Give what is still to be sent a moment to go, before the process ends."""
        with self._changed:
            if not self._changed.wait_for(
                lambda: not self._queues and not self._sending, FLUSH_SECONDS
            ):
                self._note_failure(TimeoutError(f"No answer in {FLUSH_SECONDS:g} s."))

    def _alert(self) -> None:
        self._changed.notify_all()
        if not self._has_thread:
            try:
                threading.Thread(target=self._loop, name="batchmeta-celery", daemon=True).start()
                self._has_thread = True
            except RuntimeError as error:
                self._note_failure(error)

    def _loop(self) -> None:
        while True:
            with self._changed:
                while (wait := self._alarm_at - time.monotonic()) > 0 and not self._queues:
                    self._changed.wait(min(wait, threading.TIMEOUT_MAX))
                queues, self._queues, self._sending = self._queues, set(), True
                if alarm := wait <= 0:
                    self._alarm_at = math.inf
            try:
                self._send(queues, alarm=alarm)
                self._failing = False
            except Exception as error:
                self._note_failure(error)
            with self._changed:
                self._sending = False
                self._changed.notify_all()
            time.sleep(PAUSE_SECONDS)

    def _send(self, queues: set[str], *, alarm: bool) -> None:
        if self.app.conf.task_always_eager:
            return  # A site's tests have no broker, and run jobs with `batchmeta.testing`.
        messages: list[tuple[str, list[object], str]]
        messages = [(WORK, [each, time.time()], each) for each in self.routes.targets(queues)]
        messages += [(MAINTAIN, [True], self.routes.first)] if alarm else []
        for task, arguments, target in messages:
            with self.app.producer_or_acquire() as producer:
                # Each broker gets one try. Celery's many would keep a command from exiting.
                brokers = len(producer.connection.alt) or 1
                producer.connection.ensure_connection(max_retries=brokers - 1)
                self.app.send_task(
                    task,
                    arguments,
                    queue=target,
                    router=self.routes.router(),
                    producer=producer,
                    ignore_result=True,
                    # Only sending shows that a pooled connection's broker has gone.
                    retry=True,
                    retry_policy={"max_retries": brokers, **AT_ONCE},
                )

    def _note_failure(self, error: Exception) -> None:
        if not self._failing:
            logger.warning(
                "Celery's broker cannot be told of new jobs. They are stored, and start once it "
                "is back and `celery beat` runs. %s",
                text.summarise(error),
            )
        self._failing = True
