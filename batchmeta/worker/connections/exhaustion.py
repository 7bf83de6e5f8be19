"""When the server has too few connections, the worker's own threads get one before jobs do."""

import time
from collections.abc import Callable

from django.db import Error

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.logs import logger
from batchmeta.worker.options import WorkerOptions

RETRY_SECONDS = 0.5
# Longer than the main loop pauses after a failure.
WORKER_FIRST_SECONDS = 3.0
WARN_SECONDS = 60.0


class ConnectionWaiters:
    """Tracks which of this process's threads wait for a connection, as the server is full."""

    def __init__(self) -> None:
        self._worker_waits_until = self._jobs_wait_until = self._warn_at = 0.0

    @property
    def exist(self) -> bool:
        """Whether any thread is waiting for a connection, so that others should give theirs up."""
        return time.monotonic() < max(self._worker_waits_until, self._jobs_wait_until)

    def note_worker_error(self, error: BaseException) -> None:
        """Hold back jobs' connections, if this error has denied the worker one of its own."""
        if dialect().is_full(error):
            self._worker_waits_until = time.monotonic() + WORKER_FIRST_SECONDS

    def connect_when_free(self, connect: Callable[[], None]) -> None:
        """Connect a job's thread to batchmeta's database, waiting for as long as that is full."""
        while time.monotonic() < self._worker_waits_until or not self._try(connect):
            self._jobs_wait_until = time.monotonic() + 2 * RETRY_SECONDS
            time.sleep(RETRY_SECONDS)

    def _try(self, connect: Callable[[], None]) -> bool:
        database = dialect()
        try:
            with database.connection.wrap_database_errors:
                connect()
        except Error as error:
            if not database.is_full(error):
                raise
            if time.monotonic() >= self._warn_at:
                self._warn_at = time.monotonic() + WARN_SECONDS
                logger.warning("Jobs wait for a connection, as the database has none to spare")
            return False
        return True


connection_waiters = ConnectionWaiters()


def announce_connections(options: WorkerOptions) -> None:
    """Log how many connections a worker may need, and warn if the server allows fewer."""
    database = dialect()
    if (limit := database.connection_limit()) is None:
        return
    # For claims, for leases and, where there is one, for the listener.
    own = 2 + (conf.get().NOTIFY and database.connection.vendor == "postgresql")
    # The event loop's jobs share as many threads again for their queries.
    threads = options.threads * (2 if options.async_jobs else 1)
    needed = max(options.processes, 1) * (threads + own)
    summary = (
        f"Each process reserves {own} connections for itself, and opens up to {threads} "
        f"for jobs. That makes {needed}, and the database allows {limit}."
    )
    if needed > limit:
        logger.warning("%s Jobs will wait for one, and so may your site. Lower --threads.", summary)
    else:
        logger.info("%s", summary)
