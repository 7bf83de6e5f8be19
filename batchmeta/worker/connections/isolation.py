"""Keeps what one job does to its thread from reaching the next job, or the caller of `.run()`.

Context variables need nothing here, since `Runner.run` gives each job a copy of them. That covers
the time zone, the language and whatever else is kept in an asgiref `Local`.
"""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from django.core.cache import caches
from django.db import connections

from batchmeta import conf
from batchmeta.databases import sessions
from batchmeta.databases.internals import force_close
from batchmeta.worker.connections.exhaustion import RETRY_SECONDS, connection_waiters
from batchmeta.worker.connections.reconnecting import failovers

HEALTH_CHECK_SECONDS = 1.0
IDLE_SECONDS = 10.0


class Guard(Protocol):
    """Knows the state of a thread's connections from before a job."""

    def in_transaction(self) -> bool:
        """Whether the job has left a transaction open."""

    def restore(self) -> None:
        """Undo what the job has left behind."""


class CallerGuard:
    """For `.run()` and tests, whose caller goes on with the same connections and transaction."""

    def __init__(self) -> None:
        self._before = [
            (each, each.connection, len(each.atomic_blocks), list(each.execute_wrappers))
            for each in connections.all()
        ]

    def in_transaction(self) -> bool:
        return any(_is_deeper(connection, depth) for connection, _, depth, _ in self._before)

    def restore(self) -> None:
        for connection, driver, depth, wrappers in self._before:
            if _is_deeper(connection, depth):
                # A forgotten generator must leave its block now, and not in the caller's code.
                gc.collect()
                for block in reversed(connection.atomic_blocks[depth:]):
                    block.__exit__(Exception, Exception(), None)
            # On a new connection, a wrapper may be from a receiver of `connection_created`.
            if connection.connection is driver:
                connection.execute_wrappers[:] = wrappers


class ThreadGuard:
    """Does for a worker's thread what Django does around requests, but seldom reconnects."""

    def __init__(self) -> None:
        self._watched = [_WatchedConnection(alias) for alias in connections]
        self._last_used = time.monotonic()
        self._failovers = failovers.count
        # Made outside the jobs' contexts, a cache's client serves them all.
        for alias in caches:
            with suppress(Exception):
                caches[alias]

    def before_job(self, *, keep_old: bool = False) -> None:
        """Close connections that are too old or no longer work. Django reopens them on demand."""
        now, known = time.monotonic(), failovers.count
        failed_over, self._failovers = known != self._failovers, known
        for watched in self._watched:
            connection = watched.connection
            if connection.connection is not None:
                needs_check = (
                    connection.errors_occurred or now - self._last_used > HEALTH_CHECK_SECONDS
                )
                connection.errors_occurred = False
                aged = connection.settings_dict["CONN_MAX_AGE"] and now >= connection.close_at
                expired = failed_over or (aged and not keep_old)
                if expired or (needs_check and not connection.is_usable()):
                    force_close(connection)

    def in_transaction(self) -> bool:
        return any(map(_WatchedConnection.in_transaction, self._watched))

    def is_changed(self) -> bool:
        """Whether `restore` has anything to undo."""
        return any(map(_WatchedConnection.is_changed, self._watched))

    def restore(self) -> None:
        for watched in self._watched:
            watched.restore()

    def after_job(self) -> None:
        """Empty the query log, and undo what signal receivers did after the job's own code."""
        self._last_used = time.monotonic()
        for watched in self._watched:
            watched.connection.queries_log.clear()
        self.restore()

    def between_jobs(self) -> None:
        """Give up the thread's connections if they are long unused, or others need them."""
        if connection_waiters.exist or time.monotonic() - self._last_used > IDLE_SECONDS:
            held = [each.connection for each in self._watched if each.connection.connection]
            for connection in held:
                force_close(connection)
            if held and connection_waiters.exist:
                # Otherwise this thread's next job would take the connection straight back.
                time.sleep(2 * RETRY_SECONDS)


class _WatchedConnection:
    """A thread's connection to one database."""

    def __init__(self, alias: str) -> None:
        self._alias = alias
        self._watch()

    def in_transaction(self) -> bool:
        """Whether the connection is open, and out of autocommit."""
        connection = self.connection
        manual = connection.autocommit != connection.settings_dict["AUTOCOMMIT"]
        return manual and connection.connection is not None

    def is_changed(self) -> bool:
        """Whether the next job might find the connection other than the site has set it up."""
        return self._session.is_touched or self._is_left_in_use()

    def restore(self) -> None:
        """Reset the session, or else give the thread a new connection, which remembers nothing."""
        if not self._is_left_in_use():
            if not self._session.is_touched:
                return
            with suppress(Exception):
                if self.connection.connection and self._session.reset():
                    return
        force_close(self.connection)
        del connections[self._alias]
        self._watch()

    def _is_left_in_use(self) -> bool:
        return (
            self.connection.execute_wrappers != self._wrappers
            or self.connection.in_atomic_block
            or self.in_transaction()
        )

    def _watch(self) -> None:
        self.connection: Any = connections[self._alias]
        vars(self.connection)["connect"] = partial(self._connect, self.connection.connect)
        self._session = sessions.watch(self.connection)
        self._wrappers = list(self.connection.execute_wrappers)

    def _connect(self, connect: Callable[[], None]) -> None:
        """Connect. What Django and the site set up now does not count as the job's change."""
        wrappers = self.connection.execute_wrappers
        of_job = [wrapper for wrapper in wrappers if wrapper not in self._wrappers]
        if self._alias == conf.get().DATABASE:
            connection_waiters.connect_when_free(connect)
        else:
            connect()
        self._session.note_connect()
        self._wrappers = [wrapper for wrapper in wrappers if wrapper not in of_job]


def _is_deeper(connection: Any, depth: int) -> bool:
    return bool(connection.in_atomic_block and len(connection.atomic_blocks) > depth)
