"""The dialect of PostgreSQL."""

import json
import re
import socket
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import tzinfo
from typing import Any

from django.db import DataError, Error, InterfaceError, InternalError, OperationalError, transaction
from django.db.backends.signals import connection_created
from django.db.models import Expression, JSONField, QuerySet
from django.db.models.expressions import RawSQL

from batchmeta.databases.base import (
    UNLEASED,
    Dialect,
    Insert,
    M,
    OpenSnapshot,
    Sql,
    silence_limit,
)
from batchmeta.databases.internals import instantiate, select_sql
from batchmeta.databases.postgresql import (
    errors,
    eviction,
    keepalives,
    lists,
    read_only,
    sequences,
    snapshots,
)
from batchmeta.databases.postgresql.rows import fetch, inserts, take_generated

LIMIT = "LIMIT :limit"
# States of a connection, as libpq numbers them for both drivers.
IDLE, ACTIVE, IN_ERROR = 0, 1, 3

CONNECTION_LIMIT = """
    SELECT least(
        current_setting('max_connections')::int
            - current_setting('superuser_reserved_connections')::int,
        (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user),
        (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database())
    )
"""
SLOW_TO_COMPRESS = 50_000
"""From so many bytes, the default method costs more than switching to lz4 and back."""
COMPRESS_WITH_LZ4 = """
    SELECT setting, set_config(name, 'lz4', true) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)
"""
# A bookkeeping transaction has no lease to expire, so the server ends it if its process freezes.
LOCK_TIMEOUT = "SET LOCAL lock_timeout = '1s'"
IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = '{}s'"
# The planner overestimates correlated subqueries, and compiles for a second what runs in 50 ms.
NO_JIT = "SET LOCAL jit = off"
FROZE = "The process fell silent in a transaction of batchmeta's own."

# A transaction or a savepoint gets an id when it first writes or locks a row.
TRANSACTION_IDS = """
    SELECT 1 FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'transactionid'
"""

# TRUNCATE and DROP count no rows, but take this lock. If nothing is counted, no two answers agree.
CHANGES = """
    SELECT sum(pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)),
        (SELECT count(*) FROM pg_locks
         WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessExclusiveLock'),
        CASE WHEN NOT current_setting('track_counts')::bool THEN random() END
    FROM pg_class WHERE relkind = 'r'
"""
# A COMMIT has to run this cursor's query, which fails.
SEALED = "batchmeta does not let this transaction commit"
SEAL = f"DECLARE batchmeta_seal CURSOR WITH HOLD FOR SELECT current_setting('{SEALED}')"
# If the UPDATE finds no row the first statement fails, and the server never gets to the COMMIT.
NO_ROW = "batchmeta has lost its claim on this job"
UPDATE_AND_COMMIT = (
    f"{eviction.WITH_COMMIT} WITH changed AS ({{update}} RETURNING 1) "
    f"SELECT current_setting('{NO_ROW}') WHERE NOT EXISTS (TABLE changed); COMMIT"
)


class PostgreSQL(Dialect):
    """PostgreSQL, through psycopg 3."""

    has_copy = True
    timestamp_type = "timestamp"
    _session_limits: tuple[str, ...] = ("idle_session_timeout",)
    """The site's limits that are lifted on a worker's sessions, which are idle while jobs work."""

    def shortcomings(self, history_zone: tzinfo) -> Iterator[str]:
        try:
            with transaction.atomic(self.connection.alias):
                self.execute("SELECT now() AT TIME ZONE %s", [_zone_name(history_zone)])
        except DataError:
            yield f"PostgreSQL does not know the time zone {history_zone}. Use a city's zone."

    @contextmanager
    def network_timeouts(self) -> Iterator[None]:
        def on_connect(connection: Any, **kwargs: Any) -> None:
            if connection.alias == self.connection.alias and connection.autocommit:
                with connection.wrap_database_errors:
                    keepalives.set_at_server(connection.connection, self._session_limits)

        # Every thread's connection shares this dict.
        options = self.connection.settings_dict["OPTIONS"]
        options.update(added := keepalives.for_client(options))
        connection_created.connect(on_connect)
        try:
            yield
        finally:
            connection_created.disconnect(on_connect)
            for name in added:
                del options[name]

    @contextmanager
    def _begin(self, owner: str | None, isolation: str | None) -> Iterator[None]:
        with transaction.atomic(self.connection.alias):
            # Whatever the site's default is, locks followed by reads need fresh snapshots.
            if level := isolation or (None if owner else "READ COMMITTED"):
                setup = [f"SET TRANSACTION ISOLATION LEVEL {level}"]
            else:
                setup = []
            if owner:
                setup.append(f"SET LOCAL application_name = 'batchmeta:{owner}'")
                setup += self._without_time_limits() if owner != UNLEASED else []
            else:
                setup += [LOCK_TIMEOUT, IDLE_TIMEOUT.format(silence_limit()), NO_JIT]
            # Not for bookkeeping, since no signal interrupts this call.
            if not (owner and level in (None, "READ COMMITTED") and self._begin_with(*setup)):
                self.execute_all(*setup)
            try:
                yield
            except Error as error:
                if not owner and self.is_idle_timeout(error):
                    error.add_note(FROZE)
                raise

    def _refuse_lock_waits(self) -> None:
        self.execute("SET LOCAL lock_timeout = '1ms'")

    def _without_time_limits(self) -> list[str]:
        """Lift the site's limits from a transaction that eviction ends if its lease is lost."""
        names = ["idle_in_transaction_session_timeout"]
        if self.connection.connection.info.server_version >= 170000:
            names.append("transaction_timeout")
        return [f"SET LOCAL {name} = 0" for name in names]

    def _begin_with(self, *statements: str) -> bool:
        """Send BEGIN and statements that cannot fail in one round trip, or return False.

        The driver would take two, and they are a quarter of a short atomic job's time.
        """
        import psycopg

        driver = self.connection.connection
        modes = driver.isolation_level, driver.read_only, driver.deferrable
        if modes != (None, None, None) or driver.info.transaction_status != IDLE:
            return False
        with self.connection.wrap_database_errors:
            result = driver.pgconn.exec_("; ".join(["BEGIN", *statements]).encode())
            if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
                raise psycopg.OperationalError(result.error_message.decode(errors="replace"))
        return True

    def execute_all(self, *statements: str) -> None:
        # In one round trip, unless the driver would prepare them as one.
        self.connection.ensure_connection()
        prepares_all = getattr(self.connection.connection, "prepare_threshold", None) == 0
        for sql in statements if prepares_all else ["; ".join(statements)]:
            self.execute(sql)

    def joins_statements(self, sql: object, cursor: Any) -> bool:
        binds_on_server = self.connection.settings_dict["OPTIONS"].get("server_side_binding")
        return isinstance(sql, str) and not (binds_on_server or getattr(cursor, "name", None))

    def skip_results(self, cursor: Any, count: int) -> None:
        for _ in range(count):
            cursor.nextset()

    def _probe(self, driver: Any) -> None:
        if driver.broken:
            driver.execute("SELECT")

    def is_duplicate(self, error: BaseException) -> bool:
        return errors.sqlstate(error) in errors.DUPLICATE

    def may_be_on(self, duplicate: BaseException, field: Any) -> bool:
        # As in "Key (shop_id, sku)=(7, A) already exists". Row security leaves that out.
        detail = getattr(getattr(duplicate.__cause__, "diag", None), "message_detail", None)
        return not detail or field.column in re.findall(r"\w+", detail.partition(")=(")[0])

    def require_current_snapshot(self) -> None:
        self.execute(
            "DO $$ BEGIN IF current_setting('transaction_isolation') <> 'read committed' "
            "THEN RAISE serialization_failure; END IF; END $$"
        )

    def draw_ids(self, field: Any, count: int) -> list[int]:
        return sequences.draw(self.connection, field, count)

    @contextmanager
    def quick_compression(self, size: int) -> Iterator[None]:
        usual = self.execute(COMPRESS_WITH_LZ4) if size > SLOW_TO_COMPRESS else None
        yield
        if usual:
            self.execute("SELECT set_config('default_toast_compression', %s, true)", [usual])

    def insert_large(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        import psycopg

        # Django's own cursor would spell the bytes in hexadecimal, for the server to parse.
        with psycopg.Cursor(self.connection.connection) as cursor:
            for row in rows:
                with self.connection.wrap_database_errors:
                    cursor.execute(sql, row, prepare=False)

    def advance_ids(self, field: Any) -> bool:
        return sequences.advance(self.connection, field, self.execute_all)

    def _is_contention(self, driver_error: BaseException) -> bool:
        return errors.driver_sqlstate(driver_error) in errors.CONTENTION

    def _is_bad_value(self, driver_error: Any) -> bool:
        if isinstance(driver_error, OverflowError):
            # With server-side binding, psycopg packs an integer to its column's size.
            return "to convert" in str(driver_error)
        if not (errors.driver_sqlstate(driver_error) or "").startswith(errors.BAD_VALUE):
            return False
        return driver_error.diag.source_function not in errors.OUT_OF_IDS

    def is_outage(self, error: BaseException) -> bool:
        if state := errors.sqlstate(error):
            return state.startswith(errors.OUTAGE) or state == errors.READ_ONLY
        # The driver gives no state for what it finds out by itself, such as a closed socket.
        if not type(error.__cause__).__module__.startswith("psycopg"):
            return False
        if isinstance(error, InternalError):
            return bool(errors.TWO_ANSWERS.match(str(error)))
        return isinstance(error, OperationalError | InterfaceError)

    def is_idle_timeout(self, error: BaseException) -> bool:
        if FROZE in getattr(error, "__notes__", ()):
            return False
        # The error of a savepoint that could not be rolled back hides the first.
        earlier = error.__context__
        is_timeout = errors.driver_sqlstate(error) == errors.IDLE_IN_TRANSACTION
        is_timeout |= errors.IDLE_MESSAGE in str(error)
        return is_timeout or bool(earlier and self.is_idle_timeout(earlier))

    def is_read_only(self, error: BaseException) -> bool:
        return errors.sqlstate(error) == errors.READ_ONLY

    def is_full(self, error: BaseException) -> bool:
        return self.is_outage(error) and bool(errors.FULL.search(str(error)))

    def connection_limit(self) -> int | None:
        return int(self.execute(CONNECTION_LIMIT))

    def is_broken(self) -> bool:
        # Django does not notice an error in a raw cursor.
        driver = self.connection.connection
        return super().is_broken() or driver.info.transaction_status == IN_ERROR

    def watch_writes(self) -> Callable[[], bool]:
        def ids() -> int:
            if self._ask_driver("SELECT pg_current_xact_id_if_assigned()") == [(None,)]:
                return 0
            return len(self._ask_driver(TRANSACTION_IDS))

        before = ids() if self.connection.savepoint_ids else 0
        return lambda: self.is_broken() or ids() > before

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        before = self._ask_driver(CHANGES)
        yield lambda: self.is_broken() or self._ask_driver(CHANGES) != before

    @contextmanager
    def sealed(self) -> Iterator[None]:
        self._ask_driver(SEAL)
        yield
        if not (self.connection.needs_rollback or self._has_left_transaction()):
            self._ask_driver("CLOSE batchmeta_seal")

    def read_only(self) -> AbstractContextManager[None]:
        run, has_ended = self._ask_driver_each, self._has_left_transaction
        if self.connection.in_atomic_block:
            return read_only.in_transaction(run, has_ended)
        return read_only.in_autocommit(self.connection, run, has_ended)

    def _has_left_transaction(self) -> bool:
        """Whether an error or job code's own COMMIT has ended the server's transaction."""
        return self.connection.connection.info.transaction_status in (IDLE, IN_ERROR)

    def _is_refused_write(self, driver_error: BaseException) -> bool:
        state = errors.driver_sqlstate(driver_error)
        is_seal = state is not None and SEALED in str(driver_error)
        return is_seal or state in (errors.READ_ONLY, errors.NEEDS_AUTOCOMMIT)

    def check_constraints(self, *, validated: bool = False) -> None:
        self.execute_all("SET CONSTRAINTS ALL IMMEDIATE", "SET CONSTRAINTS ALL DEFERRED")

    def evict(self, jobs: str, owner: str | None = None) -> None:
        eviction.evict(self.connection, self.execute, jobs, owner)

    def oldest_snapshot(self) -> OpenSnapshot | None:
        return snapshots.oldest(self.connection)

    def cancel_statement(self) -> None:
        driver = self.connection.connection
        if driver and driver.info.transaction_status == ACTIVE:
            driver.cancel_safe(timeout=1)

    def hang_up(self) -> bool:
        # The driver is not safe to close while another thread may be inside it.
        if (driver := self.connection.connection) and not driver.closed:
            with socket.socket(fileno=socket.dup(driver.fileno())) as link, suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
        return True

    def insert(self, rows: Sequence[M], channel: str, messages: Collection[str]) -> None:
        with self.connection.cursor() as cursor:
            for group, omitted, statement in inserts(rows, channel, messages):
                cursor.execute(*statement)
                take_generated(group, omitted, cursor)

    def insert_many(self, batches: Iterable[Insert], channel: str) -> None:
        # In a pipeline, the server stores one batch while the next is being made.
        sent = []
        self.connection.ensure_connection()
        with self.connection.wrap_database_errors, ExitStack() as cursors:
            with self.connection.connection.pipeline():
                for rows, messages in batches:
                    for group, omitted, statement in inserts(rows, channel, messages):
                        cursor = cursors.enter_context(self.connection.cursor())
                        cursor.execute(*statement)
                        sent.append((group, omitted, cursor))
            for group, omitted, cursor in sent:
                take_generated(group, omitted, cursor)

    def update_unlocked(self, rows: QuerySet[Any], **changes: Any) -> int:
        update, values = self._update_sql(rows.model, changes)
        select, params = select_sql(rows.order_by().values("pk"), self.connection)
        free = f"{select} FOR NO KEY UPDATE SKIP LOCKED"
        with self.connection.cursor() as cursor:
            cursor.execute(f"{update} WHERE id = ANY(ARRAY({free}))", [*values, *params])
            return int(cursor.rowcount)

    def claimer(
        self, queues: Sequence[QuerySet[M]], changes: Mapping[str, Any], columns: Sequence[str]
    ) -> Callable[[int], list[M]]:
        # Compiling takes longer than running, so compile once and put each limit in by hand.
        selects, params = [], []
        for number, queue in enumerate(queues):
            sql, queue_params = self._candidates_sql(queue)
            selects.append(f"SELECT * FROM ({sql} {LIMIT} FOR UPDATE SKIP LOCKED) AS queue{number}")
            params += queue_params
        order = "ORDER BY priority DESC, queued_at, id"
        first = f"SELECT id FROM ({' UNION ALL '.join(selects)}) AS due {order} {LIMIT}"

        model = queues[0].model
        update, values = self._update_sql(model, changes)
        # As an array the subquery runs once; joined, it could run again and lock more rows.
        sql, all_params = f"{update} WHERE id = ANY(ARRAY({first}))", [*values, *params]
        wanted = ", ".join(map(self._quote, columns))
        sql = f"WITH claimed AS ({sql} RETURNING *) SELECT {wanted} FROM claimed {order}"

        def claim(limit: int) -> list[M]:
            with self.connection.cursor() as cursor:
                cursor.execute(sql.replace(LIMIT, f"LIMIT {limit:d}"), all_params)
                found = fetch(cursor, model, columns)
            return [instantiate(model, values, self.connection.alias) for values in found]

        return claim

    def claimer_by_id(
        self, rows: QuerySet[M], changes: Mapping[str, Any], columns: Sequence[str]
    ) -> Callable[[list[int]], list[M]]:
        update, values = self._update_sql(rows.model, changes)
        select, params = select_sql(rows.order_by().values("pk"), self.connection)
        free = f"{select} AND id = ANY(%s::bigint[]) FOR UPDATE SKIP LOCKED"
        wanted = ", ".join(map(self._quote, columns))
        sql = f"{update} WHERE id = ANY(ARRAY({free})) RETURNING {wanted}"

        def claim(ids: list[int]) -> list[M]:
            with self.connection.cursor() as cursor:
                cursor.execute(sql, [*values, *params, f"{{{','.join(map(str, ids))}}}"])
                found = fetch(cursor, rows.model, columns)
            return [instantiate(rows.model, each, self.connection.alias) for each in found]

        return claim

    def update_last(self, update: Sql) -> bool:
        import psycopg

        connection, driver = self.connection, self.connection.connection
        if len(connection.atomic_blocks) != 1 or not connection.commit_on_exit:
            return super().update_last(update)
        with connection.wrap_database_errors:
            sql = psycopg.ClientCursor(driver).mogrify(*update)
            encoding = driver.info.encoding
            result = driver.pgconn.exec_(UPDATE_AND_COMMIT.format(update=sql).encode(encoding))
            if result.status == psycopg.pq.ExecStatus.COMMAND_OK:
                return True
            error = psycopg.errors.error_from_result(result, encoding)
            if error.diag.message_primary and NO_ROW in error.diag.message_primary:
                return False
            raise error if error.sqlstate else psycopg.OperationalError(str(error))

    def update_both(self, first: Sql, second: Sql) -> int:
        with self.connection.cursor() as cursor:
            cursor.execute(f"WITH other AS ({first[0]}) {second[0]}", [*first[1], *second[1]])
            return int(cursor.rowcount)

    first_of_each = staticmethod(lists.first_of_each)
    descending_values = staticmethod(lists.descending_values)

    def json_by_id(self, values: Mapping[int, Any]) -> Expression:
        return RawSQL("%s::jsonb -> id::text", [json.dumps(values)], output_field=JSONField())

    def notify(self, channel: str, message: str) -> None:
        self.execute("SELECT pg_notify(%s, %s)", [channel, message])

    def listen(self, channel: str, timeout: float) -> Generator[str | None]:
        import psycopg

        parameters = self.connection.get_connection_params()
        with (
            self.connection.wrap_database_errors,
            psycopg.connect(**parameters, autocommit=True) as listener,
        ):
            keepalives.set_at_server(listener, self._session_limits)
            listener.execute(f"LISTEN {self._quote(channel)}")
            while True:
                yield None
                for notification in listener.notifies(timeout=timeout):
                    yield notification.payload

    def from_wall_clock(self, sql: str, zone: tzinfo) -> Sql:
        return f"({sql} AT TIME ZONE %s)", [_zone_name(zone)]

    def to_wall_clock(self, sql: str, zone: tzinfo) -> Sql:
        return f"(({sql})::timestamptz AT TIME ZONE %s)", [_zone_name(zone)]

    def next_id(self, sequence: str) -> int:
        return int(self.execute("SELECT nextval(%s)", [self._quote(sequence)]))


def _zone_name(zone: tzinfo) -> str:
    """Mark a name such as CET as a zone's. It is also an abbreviation, with no summer time."""
    name = str(zone)
    return name if "/" in name or name == "UTC" else f":{name}"
