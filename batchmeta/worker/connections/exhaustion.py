"""Shares out connections when the server has too few: first the worker's own, then the jobs'."""

import time
from collections.abc import Callable

from django.db import Error

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.logs import logger
from batchmeta.worker.options import WorkerOptions

RETRY_SECONDS = 0.5
# Longer than the main loop pauses after a failure.
OWN_SECONDS = 3.0
WARN_SECONDS = 60.0


class Shortage:
    """Knows whether the server has lately refused this process a connection, for being full."""

    def __init__(self) -> None:
        self._own_wait_until = self._jobs_wait_until = self._warn_at = 0.0

    def __bool__(self) -> bool:
        """Whether any thread is waiting for a connection, so that others should give theirs up."""
        return time.monotonic() < max(self._own_wait_until, self._jobs_wait_until)

    def note_own(self, error: BaseException) -> None:
        """Hold back jobs' connections, if this error has denied the worker one of its own."""
        if dialect().is_full(error):
            self._own_wait_until = time.monotonic() + OWN_SECONDS

    def connect_job(self, connect: Callable[[], None]) -> None:
        """Connect a job's thread to batchmeta's database, waiting for as long as that is full."""
        while time.monotonic() < self._own_wait_until or not self._try(connect):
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


shortage = Shortage()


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
