"""Keeps a long-lived thread's database connections usable."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from django.db import DatabaseError, Error, InterfaceError, connections

from batchmeta.databases import dialect
from batchmeta.databases.internals import force_close, holds_test_transaction
from batchmeta.logs import logger
from batchmeta.utils import text

TRUST_SECONDS = 1.0


class ConnectionGuard:
    """Does for one thread's jobs what Django does around requests, without reconnecting."""

    def __init__(self) -> None:
        self._connections: list[Any] = list(connections.all())
        self._last_used = time.monotonic()

    def before_job(self) -> None:
        """Close connections that are too old or no longer work. Django reopens them on demand."""
        now = time.monotonic()
        for connection in self._connections:
            if connection.connection is None:
                continue
            doubtful = connection.errors_occurred or now - self._last_used > TRUST_SECONDS
            connection.errors_occurred = False
            aged = connection.settings_dict["CONN_MAX_AGE"] and now >= connection.close_at
            if aged or (doubtful and not connection.is_usable()):
                force_close(connection)

    def after_job(self) -> None:
        """Empty the query log, and close a connection that the job left in a transaction."""
        self._last_used = time.monotonic()
        for connection in self._connections:
            connection.queries_log.clear()
            if connection.autocommit != connection.settings_dict["AUTOCOMMIT"]:
                force_close(connection)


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
        logger.warning("Waiting for the database: %s", text.summarise(error))
    else:
        logger.error("%s", message, exc_info=error)


def persistently(work: Callable[[], object]) -> None:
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
            logger.warning("Waiting for the database: %s", text.summarise(error))
            close_connections()
        time.sleep(pause)
