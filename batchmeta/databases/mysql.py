"""MySQL and MariaDB. Their settings and locks belong to the session, so each is put back."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import tzinfo
from functools import cache, partial
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from django.db import DatabaseError, Error, InterfaceError, transaction
from django.db.backends.signals import connection_created
from django.db.models import Model, QuerySet
from django.dispatch import receiver

from batchmeta.databases.base import (
    CLAIM_ORDER,
    UNLEASED,
    Dialect,
    M,
    silence_limit,
)
from batchmeta.databases.internals import force_close, unsliced
from batchmeta.definitions.statuses import LEASED

NO_SUCH_CONNECTION, LOCK_TIMEOUT, NO_SUCH_SAVEPOINT = 1094, 1205, 1305
# A row changed since the snapshot, a deadlock. Each rolls back the whole transaction.
ROLLED_BACK = (1020, 1213)
# Too many connections: for the server, for any one user, for this user.
FULL = (1040, 1203, 1226)
# Shutdown, killed, cannot connect, connection lost, idle too long.
OUTAGE = (*FULL, 1053, 1927, 2002, 2003, 2006, 2013, 2026, 2055, 4031)
OPTION_PREVENTS, READ_ONLY_MODE = 1290, 1836
NOT_IN_XA, READ_ONLY_TRANSACTION = 1399, 1792
BAD_VALUE = (
    *(1292, 1366, 1367, 1411, 1416, 1525),  # Not of the column's type.
    *(1267, 1270, 1271, 1300, 1977, 3854, 3988),  # Not in the column's character set.
    *(3140, 3141, 3156, 3157),  # Invalid JSON, or nested too deeply.
    *(1118, 3751, 3752, 3903, 3904, 3905, 3906, 3907),  # Does not fit a page or an index.
    *(1369, 1526),  # Outside a view's CHECK OPTION, or every partition.
)

# A bookkeeping transaction has no lease to expire, so the server ends it if its process freezes.
BOOKKEEPING = """
    SET @batchmeta_lock = @@innodb_lock_wait_timeout, @batchmeta_idle = @@wait_timeout,
        SESSION innodb_lock_wait_timeout = 1, SESSION wait_timeout = {}
"""
BOOKKEEPING_DONE = """
    SET SESSION innodb_lock_wait_timeout = @batchmeta_lock, SESSION wait_timeout = @batchmeta_idle
"""

# A session is idle while its job works. The loss of one that these end looks like any outage, after
# which the job would run again and again.
IDLE_LIMITS = {"wait_timeout": 2_147_483}  # The most on every platform: 24 days.
MARIADB_IDLE_LIMITS = {f"idle_{kind}transaction_timeout": 0 for kind in ("", "readonly_", "write_")}

# An owner's transaction holds a named lock, which tells anybody its connection. Such locks cannot
# be listed, so look for the lock of each attempt that has lost its lease in a running lineage.
SUPERSEDED = """
    SELECT IS_USED_LOCK(CONCAT('batchmeta:', REPLACE(job.job_id, '-', ''), ':', job.fencing_token))
    FROM {jobs} AS running JOIN {jobs} AS job ON job.root_job_id = running.root_job_id
    WHERE running.status IN %s AND COALESCE(job.lease_expires_at < {now}, TRUE)
"""

# The server counts each kind of statement, those inside functions and triggers too.
WRITES = "Com_(insert|update|delete|replace|load|truncate|create|alter|drop|rename)"
CHANGES = "Handler_(update|delete)|Com_(delete|replace|truncate|alter|drop|rename)"
# MariaDB before 11.1 has only the second name.
READ_ONLY_NOW = "SHOW VARIABLES WHERE Variable_name IN ('transaction_read_only', 'tx_read_only')"

_sessions: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


@receiver(connection_created)
def _note_session(connection: Any, **kwargs: Any) -> None:
    # While a query runs, mysqlclient tells no other thread its session's id.
    if connection.vendor == "mysql":
        _sessions[connection] = connection.connection.thread_id()


class MySQL(Dialect):
    """MySQL and MariaDB, on InnoDB."""

    _zone_function = "CONVERT_TZ"

    @property
    def platform(self) -> str:
        return "mariadb" if self._is_mariadb else "mysql"

    @property
    def _is_mariadb(self) -> bool:
        return bool(self.connection.mysql_is_mariadb)  # type: ignore[attr-defined]

    def shortcomings(self, history_zone: tzinfo) -> Iterator[str]:
        name, least = self.connection.display_name, (10, 11) if self._is_mariadb else (8, 4)
        if self.connection.get_database_version() < least:
            yield f"batchmeta needs {name} {least[0]}.{least[1]} or later."
        # CONVERT_TZ answers NULL for a zone that it does not know.
        for zone in {str(history_zone), self.connection.timezone_name} - {"UTC"}:
            if self.execute("SELECT CONVERT_TZ(NOW(), 'UTC', %s)", [zone]) is None:
                yield f"{name} does not know the time zone {zone}. Load its time zone tables."

    @contextmanager
    def network_timeouts(self) -> Iterator[None]:
        def on_connect(connection: Any, **kwargs: Any) -> None:
            if connection.alias == self.connection.alias:
                database = MySQL(connection)
                database.execute(f"SET {database._lifting_idle_limits()}")

        connection_created.connect(on_connect)
        try:
            yield
        finally:
            connection_created.disconnect(on_connect)

    @property
    def _idle_limits(self) -> dict[str, int]:
        """The settings that end an idle session, each with the value that lifts it."""
        return IDLE_LIMITS | MARIADB_IDLE_LIMITS if self._is_mariadb else IDLE_LIMITS

    def _lifting_idle_limits(self) -> str:
        return ", ".join(f"SESSION {name} = {value}" for name, value in self._idle_limits.items())

    # Transactions

    @contextmanager
    def _begin(self, owner: str | None, isolation: str | None) -> Iterator[None]:
        setup, undo = BOOKKEEPING.format(silence_limit()), BOOKKEEPING_DONE
        if owner == UNLEASED:
            setup = undo = ""
        elif owner:
            name = f"'batchmeta:{owner}'"
            saved = ", ".join(f"@batchmeta_{each} = @@{each}" for each in self._idle_limits)
            restored = ", ".join(
                f"SESSION {each} = @batchmeta_{each}" for each in self._idle_limits
            )
            lifted = self._lifting_idle_limits()
            setup = f"SET {saved}, {lifted}, @batchmeta_owner = GET_LOCK({name}, 0)"
            undo = f"SET {restored}, @batchmeta_owner = RELEASE_LOCK({name})"
        restore = cache(partial(self._restore, undo))
        if setup:
            self.execute(setup)
        try:
            with (
                transaction.atomic(self.connection.alias),
                self.connection.execute_wrapper(self._notice_rollback),
            ):
                # Ahead of the other hooks, which may be slow.
                self.connection.on_commit(restore)
                # Whatever the site's default is, locks followed by reads need fresh snapshots.
                level = isolation or (None if owner else "READ COMMITTED")
                if level and level.lower() != getattr(self.connection, "isolation_level", None):
                    self.execute(f"SET TRANSACTION ISOLATION LEVEL {level}")
                yield
        finally:
            restore()

    def _restore(self, statement: str) -> None:
        try:
            if statement:
                self.execute(statement)
        except Error:
            # The session is gone, or it is another by now. The next query gets a clean one.
            self.connection.close()

    def _notice_rollback(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        # The server would go on in a new transaction, and commit a checkpoint without its chunk.
        try:
            return execute(*arguments)
        except DatabaseError as error:
            code = _code(error)
            if code in ROLLED_BACK or (
                code == LOCK_TIMEOUT and self.execute("SELECT @@innodb_rollback_on_timeout")
            ):
                self.connection.needs_rollback = True
            raise

    def _probe(self, driver: Any) -> None:
        driver.cursor().execute("DO 0")

    def stale_lock_ends_transaction(self) -> bool:
        connection: Any = self.connection  # With innodb_snapshot_isolation, MariaDB's default.
        return bool(connection.mysql_is_mariadb and connection.isolation_level != "read committed")

    def is_duplicate(self, error: BaseException) -> bool:
        return _code(error) == 1062

    def is_being_inserted(self, row: Model, key: Sequence[str]) -> bool:
        # An INSERT would wait for at least a second.
        same = type(row)._base_manager.filter(**{name: getattr(row, name) for name in key})
        return self.transact(same.exists, isolation="READ UNCOMMITTED")

    def last_insert_id(self) -> int:
        with self.connection.cursor() as cursor:
            cursor.execute("SELECT LAST_INSERT_ID()")
            return int(cursor.fetchone()[0])

    def _is_contention(self, driver_error: BaseException) -> bool:
        # A deadlock takes the savepoints with it, and Django reports its failure to return to one.
        return _code_of(driver_error) in (*ROLLED_BACK, LOCK_TIMEOUT, NO_SUCH_SAVEPOINT)

    def _is_bad_value(self, driver_error: BaseException) -> bool:
        code = _code_of(driver_error)
        # The driver itself refuses NaN and infinity, with no number.
        return code in BAD_VALUE or (code == 0 and "can not be used with" in str(driver_error))

    def is_outage(self, error: BaseException) -> bool:
        code = _code(error)
        closed = code is not None and isinstance(error, InterfaceError)
        return code in OUTAGE or closed or self.is_read_only(error)

    def is_read_only(self, error: BaseException) -> bool:
        # Other options prevent statements too, and the message names the one that does.
        by_option = _code(error) == OPTION_PREVENTS and "read-only" in str(error).replace("_", "-")
        return by_option or _code(error) == READ_ONLY_MODE

    def is_full(self, error: BaseException) -> bool:
        return _code(error) in FULL

    def connection_limit(self) -> int | None:
        own = self.execute("SELECT @@max_user_connections")
        return int(min(self.execute("SELECT @@max_connections"), own or math.inf))

    def watch_writes(self) -> Callable[[], bool]:
        return self._watch_status(WRITES)

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        yield self._watch_status(CHANGES)

    @contextmanager
    def sealed(self) -> Iterator[None]:
        # Anywhere else, TRUNCATE and all other DDL commit what has been written, and themselves.
        name, commits = f"'batchmeta:{uuid4().hex}'", False
        self._ask_driver(f"XA START {name}")
        try:
            yield
            commits = not self.connection.needs_rollback
        finally:
            if commits:
                self._ask_driver_each(f"XA END {name}", f"XA COMMIT {name} ONE PHASE")
            for statement in () if commits else ("END", "ROLLBACK"):
                # A deadlock has ended it already.
                with suppress(Error):
                    self._ask_driver(f"XA {statement} {name}")

    def read_only(self) -> AbstractContextManager[None]:
        # A transaction that has begun keeps its mode.
        return super().read_only() if self.connection.in_atomic_block else self._read_only_session()

    @contextmanager
    def _read_only_session(self) -> Iterator[None]:
        [(_, before)] = self._ask_driver(READ_ONLY_NOW)[:1]
        try:
            self._ask_driver("SET SESSION TRANSACTION READ ONLY")
            yield
        finally:
            try:
                if before == "OFF":
                    self._ask_driver("SET SESSION TRANSACTION READ WRITE")
            except Error:
                force_close(self.connection)

    def _is_refused_write(self, driver_error: BaseException) -> bool:
        return _code_of(driver_error) in (READ_ONLY_TRANSACTION, NOT_IN_XA)

    def _watch_status(self, names: str) -> Callable[[], bool]:
        """Return a function that says whether any of these counters of the session has moved."""
        counters = partial(
            self._ask_driver, f"SHOW SESSION STATUS WHERE Variable_name REGEXP '^({names})'"
        )
        before = counters()
        return lambda: counters() != before

    def evict(self, jobs: str, owner: str | None = None) -> None:
        with self.connection.cursor() as cursor:
            if owner:
                cursor.execute("SELECT IS_USED_LOCK(%s)", [f"batchmeta:{owner}"])
            else:
                leased: Any = tuple(map(str, LEASED))
                cursor.execute(SUPERSEDED.format(jobs=self._quote(jobs), now=self.now()), [leased])
            sessions = {session for (session,) in cursor.fetchall() if session}
        for session in sessions:
            try:
                self.execute("KILL CONNECTION %s", [session])
            except DatabaseError as error:
                if _code(error) != NO_SUCH_CONNECTION:
                    raise

    def cancel_statement(self) -> None:
        if self.connection.connection:
            with self._separate_cursor() as cursor:
                cursor.execute("KILL QUERY %s", [_sessions[self.connection]])

    def hang_up(self) -> bool:
        if self.connection.connection:
            with self._separate_cursor() as cursor:
                cursor.execute("KILL CONNECTION %s", [_sessions[self.connection]])
        return True

    @contextmanager
    def _separate_cursor(self) -> Iterator[Any]:
        """A cursor on a connection of its own, outside any transaction."""
        connection = self.connection
        parameters = connection.get_connection_params() | {"autocommit": True}
        with (
            connection.wrap_database_errors,
            closing(connection.get_new_connection(parameters)) as driver,
        ):
            yield driver.cursor()

    # Queries

    def claimer(
        self, queues: Sequence[QuerySet[M]], changes: Mapping[str, Any], columns: Sequence[str]
    ) -> Callable[[int], list[M]]:
        model = queues[0].model
        # Read in this index's order, a queue is not sorted, and so only its first rows are locked.
        index = next(i for i in model._meta.indexes if i.fields == ["queue", *CLAIM_ORDER])
        table = f"FROM {self._quote(model._meta.db_table)}"
        selects = [
            (sql.replace(table, f"{table} FORCE INDEX ({self._quote(index.name)})"), params)
            for sql, params in map(self._candidates_sql, queues)
        ]
        update, values = self._update_sql(model, changes)
        fetch = f"SELECT {', '.join(map(self._quote, columns))} {table} WHERE id IN %s"

        def claim(limit: int) -> list[M]:
            locked: list[Any] = []
            with self.connection.cursor() as cursor:
                for sql, params in selects:
                    cursor.execute(f"{sql} LIMIT {limit:d} FOR UPDATE SKIP LOCKED", params)
                    locked += ((-priority, *rest) for priority, *rest in cursor.fetchall())
                if not (ids := tuple(id for *_, id in sorted(locked)[:limit])):
                    return []
                cursor.execute(f"{update} WHERE id IN %s", [*values, ids])
            rows = {row.pk: row for row in model._default_manager.raw(fetch, [ids])}
            return [rows[id] for id in ids]

        return lambda limit: self.transact(lambda: claim(limit))

    def lock_first(self, rows: QuerySet[Any], limit: int) -> list[Any]:
        # InnoDB locks every row that it sorts, whatever the limit. So look, then lock by key.
        locking = unsliced(rows, locking=True)
        looking = unsliced(rows, locking=False).values_list("pk", flat=True)
        locked: list[Any] = []
        seen: list[Any] = []
        while (wanted := limit - len(locked)) and (ids := looking.exclude(pk__in=seen)[:wanted]):
            locked += locking.filter(pk__in=list(ids))
            seen += ids
            if len(ids) < wanted:
                break
        return locked

    # Time

    def now(self) -> str:
        """The statement's time as Django stores it. NOW() would be in the session's zone."""
        zone = self.connection.timezone_name
        utc = "UTC_TIMESTAMP(6)"
        return utc if zone == "UTC" else f"CONVERT_TZ({utc}, 'UTC', '{zone}')"

    # Sequences

    def next_id(self, sequence: str) -> int:
        if self._is_mariadb:
            return int(self.execute(f"SELECT NEXTVAL({self._quote(sequence)})"))
        # In the caller's transaction, the row's lock would hold up every other launch and step.
        with self._separate_cursor() as cursor:
            if not cursor.execute(
                f"UPDATE {self._quote(sequence)} SET id = LAST_INSERT_ID(id + 1)"
            ):
                raise DatabaseError(f"The sequence table {sequence} has lost its one row.")
            return int(cursor.lastrowid)


def _code(error: BaseException) -> int | None:
    """The number of an error that Django passed on from a MySQL driver."""
    return _code_of(error.__cause__)


def _code_of(error: BaseException | None) -> int | None:
    if error and error.args and "mysql" in type(error).__module__.lower():
        return error.args[0] if isinstance(error.args[0], int) else 0
    return None
