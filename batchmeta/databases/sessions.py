"""Notices when job code has run SQL of its own, and undoes what that did to the session.

The ORM's statements leave a session as it was. What any other statement does cannot be told from
its text, as it may call a function. So what counts is which module has asked for the cursor.

Django has no hook for this: an execute wrapper cannot tell the ORM's statements from others, and
never sees the driver's cursor. So the methods that return a cursor are wrapped, on the connections
of a worker's job threads only. To reset after every job instead would cost MySQL a new connection.
"""

import inspect
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

TRUSTED = ("django.", "batchmeta.")
RAW_QUERYSETS = "django.db.models.sql.query"
DRIVER_METHODS = ("cursor", "execute", "executemany", "executescript")

# DISCARD ALL, except that cursors stay: another job on an event loop may be half way through one.
RESET = """
    SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; UNLISTEN *;
    SELECT pg_advisory_unlock_all(); DISCARD TEMP; DISCARD SEQUENCES
"""
PRAGMAS = (
    *("analysis_limit", "automatic_index", "busy_timeout", "cache_size", "cache_spill"),
    *("cell_size_check", "database_list", "foreign_keys", "fullfsync", "ignore_check_constraints"),
    *("journal_mode", "journal_size_limit", "legacy_alter_table", "locking_mode", "max_page_count"),
    *("mmap_size", "query_only", "read_uncommitted", "recursive_triggers", "secure_delete"),
    *("reverse_unordered_selects", "synchronous", "temp_store", "threads", "trusted_schema"),
    *("wal_autocheckpoint", "writable_schema"),
)


class Session:
    """Watches the cursors of one of Django's connections, and those of its driver."""

    def __init__(self, connection: Any) -> None:
        self.is_touched = False
        """Whether code other than Django's and ours has had a cursor."""
        self.connection = connection
        self._in_wrapper = False
        for name in ("cursor", "chunked_cursor"):
            setattr(connection, name, self._watching(getattr(connection, name)))

    def note_connect(self) -> None:
        """Record the session's present state as the one that the site has set up."""
        self.is_touched = self._in_wrapper = False  # A timeout may have left the second set.
        driver = self._driver
        for name in DRIVER_METHODS:
            if hasattr(driver, "__dict__") and (method := getattr(type(driver), name, None)):
                setattr(driver, name, self._watching(partial(method, driver)))

    def reset(self) -> bool:
        """Undo the changes to an open connection. Return False if it has to be closed for that."""
        return False

    @property
    def _driver(self) -> Any:
        # Tracing libraries put a proxy around it.
        driver = self.connection.connection
        return getattr(driver, "__wrapped__", driver)

    def _watching(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*args: Any, **kwargs: Any) -> Any:
            # A backend may run statements of its own on the way to a cursor.
            if self._in_wrapper:
                return method(*args, **kwargs)
            caller = _calling_module()
            try:
                self._in_wrapper = True
                return method(*args, **kwargs)
            finally:
                self._in_wrapper = False
                # Only now, as the call may have connected.
                self.is_touched |= caller == RAW_QUERYSETS or not caller.startswith(TRUSTED)

        return watched

    def _connect_with(self, **defaults: Any) -> None:
        usual = self.connection.get_connection_params
        self.connection.get_connection_params = lambda: defaults | usual()


class PostgreSQLSession(Session):
    """Resets the session and sets it up again, as a pool would. That is cheaper than connecting."""

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        if connection.Database.__name__ == "psycopg2":
            plain = connection.Database.extensions.connection
            self._connect_with(connection_factory=_with_attributes(plain))

    def reset(self) -> bool:
        connection, driver = self.connection, self.connection.connection
        if driver.info.transaction_status:
            return False
        with driver.cursor() as cursor:
            # A pooler makes up a process id for its client, and the session is then not ours.
            cursor.execute("SELECT pg_backend_pid()")
            if cursor.fetchone() != (driver.info.backend_pid,):
                return False
            if getattr(driver, "prepare_threshold", None) is None:
                cursor.execute(f"{RESET}; DEALLOCATE ALL")
            else:
                cursor.execute(RESET, prepare=False)  # The driver counts on what it has prepared.
        close_at, connection.get_new_connection = connection.close_at, lambda parameters: driver
        try:
            if connection.pool:
                # With a pool, Django sets the zone and the role only when the pool connects.
                connection._configure_connection(driver)
            connection.connect()
        finally:
            connection.close_at = close_at
            del connection.get_new_connection
        return True


class MySQLSession(Session):
    """Replaces the connection, since the drivers cannot reset a session and set it up again."""

    def reset(self) -> bool:
        with closing(self._driver.cursor()) as cursor:
            for statement in ("ROLLBACK", "UNLOCK TABLES", "DO RELEASE_ALL_LOCKS()"):
                cursor.execute(statement)
        # It closes with its last cursor, which another job on an event loop may still be reading.
        del vars(self._driver)["cursor"]
        self.connection.connection, self.is_touched = None, False
        return True


class SQLiteSession(Session):
    """Keeps the connection if its settings and temporary tables are unchanged."""

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        self._before: list[Any] = []
        self._connect_with(factory=_with_attributes(sqlite3.Connection))

    def note_connect(self) -> None:
        super().note_connect()
        self._before = self._state()

    def reset(self) -> bool:
        self.is_touched = self._driver.in_transaction or self._state() != self._before
        return not self.is_touched

    def _state(self) -> list[Any]:
        queries = ["SELECT name FROM sqlite_temp_master", "SELECT 'a' LIKE 'A'"]
        queries += (f"PRAGMA {name}" for name in PRAGMAS)
        return [self._driver.execute(query).fetchall() for query in queries]


def watch(connection: Any) -> Session:
    """Start to watch a connection that is not yet open."""
    kinds = {"postgresql": PostgreSQLSession, "mysql": MySQLSession, "sqlite": SQLiteSession}
    return kinds.get(connection.vendor, Session)(connection)


def _calling_module() -> str:
    """Return the name of the module that called the caller of this function."""
    current_frame: Any = inspect.currentframe
    return str(current_frame().f_back.f_back.f_globals.get("__name__", ""))


def _with_attributes(driver_class: type) -> type:
    """Return a subclass of a class written in C, on whose instances attributes can be set."""
    return type(driver_class.__name__, (driver_class,), {})
