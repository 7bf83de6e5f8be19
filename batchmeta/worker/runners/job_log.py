"""Keeps what a running job logs, and stores it outside the job's transactions."""

import logging
import threading
import time
import traceback
from collections import deque
from datetime import UTC, datetime
from itertools import count

from django.db import transaction
from django.db.models import Max

from batchmeta import conf, logs
from batchmeta.models import Job, LogLine, clock
from batchmeta.utils import text
from batchmeta.worker.connections.reconnecting import retry_through_outages

FIRST_LINES = 100
LAST_LINES = 400
MESSAGE_LENGTH = 4000
STORE_SECONDS = 0.5


class JobLog:
    """The first and the last lines that one attempt has logged.

    The job adds lines without a lock, since a timeout can strike on any line. The thread that
    renews its lease stores them as they come, and the job's own thread stores the rest.
    """

    def __init__(self, job: Job) -> None:
        self.due_at = 0.0
        self._job = job
        self._numbers = count(1)
        self._first: deque[LogLine] = deque()
        self._last: deque[LogLine] = deque(maxlen=LAST_LINES)
        self._unstored: list[LogLine] = []
        self._storing = threading.Lock()
        # A parent that goes on after its partitions may have stored lines before it waited.
        self._earlier = None if job.execution_id else 0

    @property
    def is_due(self) -> bool:
        """Whether the renewing thread should store new lines now."""
        pending = self._first or self._last or self._unstored
        return bool(pending) and time.monotonic() >= self.due_at and not self._storing.locked()

    def add(self, record: logging.LogRecord) -> None:
        """Keep a record until it is stored."""
        message = logs.message_of(record)
        if record.exc_info and record.exc_info[1] is not None:
            message += "\n" + "".join(traceback.format_exception(record.exc_info[1])).rstrip()
        line = LogLine(
            root_job_id=self._job.root_job_id,
            attempt_number=self._job.attempt_number,
            number=next(self._numbers),
            time=clock.storable(datetime.fromtimestamp(record.created, UTC)),
            level=text.clean(record.levelname, 20),
            logger=text.clean(record.name, 200),
            message=text.clean(message, MESSAGE_LENGTH),
        )
        (self._first if line.number <= FIRST_LINES else self._last).append(line)

    def store(self) -> None:
        """Store the new lines. If that raises, the next call tries them again."""
        with self._storing:
            self.due_at = time.monotonic() + STORE_SECONDS
            lines = LogLine.objects.filter(
                root_job_id=self._job.root_job_id, attempt_number=self._job.attempt_number
            )
            if self._earlier is None:
                self._earlier = lines.aggregate(last=Max("number"))["last"] or 0
            for queue in (self._first, self._last):
                for _ in range(len(queue)):
                    line = queue.popleft()
                    line.number += self._earlier
                    self._unstored.append(line)
            if not self._unstored:
                return
            cut = max(line.number for line in self._unstored) - LAST_LINES
            self._unstored = [n for n in self._unstored if not FIRST_LINES < n.number <= cut]
            with transaction.atomic(conf.get().DATABASE):
                # After a lost answer to COMMIT, some of them are there already.
                LogLine.objects.bulk_create(self._unstored, ignore_conflicts=True)
                if cut > FIRST_LINES:
                    lines.filter(number__gt=FIRST_LINES, number__lte=cut).delete()
            self._unstored = []

    def store_rest(self) -> None:
        """Store what is left when the job has returned. A failure does not change its outcome."""
        try:
            retry_through_outages(self.store)
        except Exception as error:
            logs.logger.warning("The log of %s is incomplete: %s", self._job, text.summarise(error))
