"""Keeps a long-lived thread's database connections usable."""

import time
from collections.abc import Callable, Iterator

from django.db import DatabaseError, Error, InterfaceError, connections

from batchmeta.databases import dialect
from batchmeta.databases.internals import force_close, holds_test_transaction
from batchmeta.logs import logger
from batchmeta.utils import text
from batchmeta.worker.connections.exhaustion import connection_waiters


class Failovers:
    """Counts the errors that show batchmeta's server to have become read-only.

    Its connections still answer, so each thread has to learn from this count that they are useless.
    """

    count = 0

    def note(self, error: BaseException) -> None:
        """Count an outage, if it is of that kind."""
        self.count += any(map(dialect().is_read_only, text.causes(error)))


failovers = Failovers()


def close_connections() -> None:
    """Close this thread's connections, except any that holds a test's transaction."""
    for connection in connections.all(initialized_only=True):
        if not holds_test_transaction(connection):
            force_close(connection)


def pauses() -> Iterator[float]:
    """Yield the seconds to wait after each failure in a row."""
    yield from (0.05, 0.25, 0.5, 1)
    while True:
        yield 2


def log_failure(error: Exception, message: str) -> None:
    """Log a database error in one line, and any other as `message` with its traceback."""
    if isinstance(error, Error):
        failovers.note(error)
        connection_waiters.note_worker_error(error)
        logger.warning("Waiting for the database: %s", text.summarise(error))
    else:
        logger.error("%s", message, exc_info=error)


def retry_through_outages(work: Callable[[], object]) -> None:
    """Call `work` until it succeeds, for as long as the database is away or busy."""
    for pause in pauses():
        try:
            work()
            return
        except (DatabaseError, InterfaceError) as error:
            database = dialect()
            temporary = database.is_outage(error) or database.is_contention(error)
            if not temporary or database.connection.in_atomic_block:
                raise
            log_failure(error, "The database failed")
            close_connections()
        time.sleep(pause)
