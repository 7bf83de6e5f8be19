"""SQLite, which has one writer at a time and no row locks."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfo

from django.db import OperationalError, transaction
from django.db.backends.signals import connection_created
from django.db.models import QuerySet
from django.dispatch import receiver

from batchmeta.databases.base import Dialect

# A waiting writer looks for the lock every 100 ms, and would never meet the gap between two
# chunks. So after each turn, job code stays away for slightly longer than that.
TURN_SECONDS = 1.0
YIELD_SECONDS = 0.11
RENEWAL_CHANCES = 3
CHANGES = (sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)

Authorizer = Callable[[int, str | None], bool]
_authorizers: WeakKeyDictionary[Any, list[Authorizer]] = WeakKeyDictionary()


class _Turn(threading.local):
    """For how many seconds this thread has held the write lock since it last let others in."""

    held = 0.0


class SQLite(Dialect):
    """SQLite, where job code takes turns with the write lock."""

    single_writer = True
    _turn = _Turn()
    _zone_function = "batchmeta_shift"

    @contextmanager
    def _begin(self, owner: str | None, isolation: str | None) -> Iterator[None]:
        if owner and self._turn.held > TURN_SECONDS:
            self._turn.held = 0
            time.sleep(YIELD_SECONDS)
        with ExitStack() as stack:
            while True:
                try:
                    self._take_write_lock(stack)
                    break
                except OperationalError as error:
                    if not (owner and self.is_contention(error)):
                        raise
            began = time.monotonic()
            yield
        self._turn.held += time.monotonic() - began

    def _take_write_lock(self, stack: ExitStack) -> None:
        # A transaction that reads first and writes later fails at once if another wrote between.
        connection: Any = self.connection
        connection.ensure_connection()
        configured, connection.transaction_mode = connection.transaction_mode, "IMMEDIATE"
        try:
            stack.enter_context(transaction.atomic(connection.alias))
        finally:
            connection.transaction_mode = configured

    def is_duplicate(self, error: BaseException) -> bool:
        name = getattr(error.__cause__, "sqlite_errorname", "")
        return name.endswith(("_UNIQUE", "_PRIMARYKEY"))

    def last_insert_id(self) -> int:
        with self.connection.cursor() as cursor:
            cursor.execute("SELECT last_insert_rowid()")
            return int(cursor.fetchone()[0])

    def _is_contention(self, driver_error: BaseException) -> bool:
        code = getattr(driver_error, "sqlite_errorcode", 0) & 0xFF
        return code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)

    def _is_bad_value(self, driver_error: BaseException) -> bool:
        return isinstance(driver_error, OverflowError) and "SQLite" in str(driver_error)

    def watch_writes(self) -> Callable[[], bool]:
        def changes() -> object:
            schema = self._ask_driver("PRAGMA schema_version")
            return self.connection.connection.total_changes, schema

        before = changes()
        return lambda: changes() != before

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        actions = set[int]()

        def note(action: int, subject: str | None) -> bool:
            actions.add(action)
            return True

        with self._authorizing(note):
            yield lambda: not actions.isdisjoint(CHANGES)

    def sealed(self) -> AbstractContextManager[None]:
        # The driver's `executescript` commits first.
        commit = sqlite3.SQLITE_TRANSACTION, "COMMIT"
        return self._authorizing(lambda *request: request != commit)

    @contextmanager
    def _authorizing(self, allows: Authorizer) -> Iterator[None]:
        """Have SQLite ask before each thing that a statement does. It knows only one authorizer."""
        driver = self.connection.connection
        authorizers = _authorizers.setdefault(self.connection, [])

        def authorize(action: int, subject: str | None, *more: object) -> int:
            is_allowed = all(each(action, subject) for each in authorizers)
            return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

        authorizers.append(allows)
        driver.set_authorizer(authorize)
        try:
            yield
        finally:
            authorizers.remove(allows)
            with suppress(sqlite3.ProgrammingError):  # It has been closed.
                driver.set_authorizer(authorize if authorizers else None)

    @contextmanager
    def read_only(self) -> Iterator[None]:
        # A setting of the connection, which no pooler shares. A transaction would hold up writers.
        connection: Any = self.connection
        driver, [(before,)] = connection.connection, self._ask_driver("PRAGMA query_only")
        # An `atomic()` that only reads must not begin by asking for the write lock.
        configured, connection.transaction_mode = connection.transaction_mode, None
        try:
            self._ask_driver("PRAGMA query_only = ON")
            yield
        finally:
            connection.transaction_mode = configured
            with suppress(sqlite3.ProgrammingError):  # It has been closed.
                driver.execute(f"PRAGMA query_only = {before:d}")

    def _is_refused_write(self, driver_error: BaseException) -> bool:
        code = getattr(driver_error, "sqlite_errorcode", 0)
        return code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_AUTH)

    def check_constraints(self, *, validated: bool = False) -> None:
        # SQLite can only check the whole database, so avoid it where we can.
        if not validated:
            self.connection.check_constraints()

    def let_renewals_in(self) -> None:
        # Nobody can renew a lease during a long write, so an expired one proves nothing yet.
        for _ in range(0 if self.connection.in_atomic_block else RENEWAL_CHANCES):
            with self.transaction():
                pass
            time.sleep(YIELD_SECONDS)

    def update_unlocked(self, rows: QuerySet[Any], **changes: Any) -> int:
        return rows.update(**changes)

    def next_id(self, sequence: str) -> int:
        table = self._quote(sequence)
        with self.connection.cursor() as cursor:
            cursor.execute(f"INSERT INTO {table} DEFAULT VALUES")
            value = int(cursor.lastrowid)
            cursor.execute(f"DELETE FROM {table} WHERE id < %s", [value])
        return value


def _shift(text: str | None, source: str, target: str) -> str | None:
    if text is None:
        return None
    moment = datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(source))
    return str(moment.astimezone(ZoneInfo(target)).replace(tzinfo=None))


@receiver(connection_created)
def _add_functions(connection: Any, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("batchmeta_shift", 3, _shift, deterministic=True)
