"""PostgreSQL. No setting outlives its transaction, so transaction-mode PgBouncer works."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import tzinfo
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql import UpdateQuery

from batchmeta.databases.base import Dialect, M, Sql

# Serialization failure, deadlock, lock timeout.
CONTENTION = ("40001", "40P01", "55P03")
# Connection exceptions, shutdown or termination, idle timeout, too many connections.
OUTAGE = ("08", "57P", "25P03", "53300")

# A bookkeeping transaction has no lease to expire, so the server ends it if its process freezes.
BOOKKEEPING = "SET LOCAL lock_timeout = '1s'; SET LOCAL idle_in_transaction_session_timeout = '3s'"

# An owner is "<job_id>:<fencing token>". OFFSET 0 keeps the casts behind the pattern, and makes
# the join one index lookup for each marked backend.
EVICT_SUPERSEDED = """
    SELECT count(pg_terminate_backend(pid))
    FROM (
        SELECT pid,
               split_part(application_name, ':', 2)::uuid AS job_id,
               split_part(application_name, ':', 3)::bigint AS token
        FROM pg_stat_activity
        WHERE datname = current_database()
          AND application_name ~ '^batchmeta:[0-9a-f]{{32}}:[0-9]{{1,18}}$'
        OFFSET 0
    ) AS owner
    WHERE (
        SELECT job.fencing_token > owner.token OR job.fencing_token = owner.token
               AND coalesce(job.lease_expires_at < statement_timestamp(), true)
        FROM {jobs} AS job WHERE job.job_id = owner.job_id
    )
"""
EVICT_OWNER = """
    SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = %s
"""


class PostgreSQL(Dialect):
    timestamp_type = "timestamp"

    @contextmanager
    def _begin(self, owner: str | None, isolation: str | None) -> Iterator[None]:
        with transaction.atomic(self.connection.alias):
            # Whatever the site's default is, locks followed by reads need fresh snapshots.
            if level := isolation or (None if owner else "READ COMMITTED"):
                setup = [f"SET TRANSACTION ISOLATION LEVEL {level}"]
            else:
                setup = []
            setup += [f"SET LOCAL application_name = 'batchmeta:{owner}'" if owner else BOOKKEEPING]
            self._execute("; ".join(setup))
            yield

    def is_contention(self, error: BaseException) -> bool:
        return _sqlstate(error) in CONTENTION

    def is_outage(self, error: BaseException) -> bool:
        if state := _sqlstate(error):
            return state.startswith(OUTAGE)
        # The driver gives no state for what it finds out by itself, such as a closed socket.
        driver = type(error.__cause__).__module__
        return isinstance(error, OperationalError | InterfaceError) and driver.startswith("psycopg")

    def is_broken(self) -> bool:
        # Django does not notice an error in a raw cursor.
        driver = self.connection.connection
        return super().is_broken() or driver.info.transaction_status.name == "INERROR"

    def check_constraints(self, *, validated: bool = False) -> None:
        self._execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")

    def evict(self, jobs: str, owner: str | None = None) -> None:
        if owner:
            self._execute(EVICT_OWNER, [f"batchmeta:{owner}"])
        else:
            self._execute(EVICT_SUPERSEDED.format(jobs=self._quote(jobs)))

    def cancel_statement(self) -> None:
        driver = self.connection.connection
        if driver and driver.info.transaction_status.name == "ACTIVE":
            driver.cancel_safe(timeout=1)

    def claim(
        self, lines: Sequence[QuerySet[M]], limit: int, changes: Mapping[str, Any]
    ) -> list[M]:
        selects, params = [], []
        for number, line in enumerate(lines):
            query = line.values("id", "priority", "queued_at").query
            # Django would not compile the lock outside a transaction; one statement needs none.
            query.select_for_update = False
            sql, line_params = query.get_compiler(connection=self.connection).as_sql()
            selects.append(f"SELECT * FROM ({sql} FOR UPDATE SKIP LOCKED) AS line{number}")
            params += line_params
        order = "ORDER BY priority DESC, queued_at, id"
        first = f"SELECT id FROM ({' UNION ALL '.join(selects)}) AS due {order} LIMIT {limit:d}"

        rows = lines[0].model._default_manager.all()
        # As an array the subquery runs once; joined, it could run again and lock more rows.
        chosen = RawSQL(f"id = ANY(ARRAY({first}))", params, output_field=BooleanField())
        update = rows.filter(chosen).query.chain(UpdateQuery)
        update.add_update_values(dict(changes))  # type: ignore[attr-defined]
        sql, all_params = update.get_compiler(connection=self.connection).as_sql()
        claimed = f"WITH claimed AS ({sql} RETURNING *) SELECT * FROM claimed {order}"
        return list(rows.raw(claimed, all_params, using=self.connection.alias))

    def notify(self, channel: str, message: str) -> None:
        self._execute("SELECT pg_notify(%s, %s)", [channel, message])

    def listen(self, channel: str, timeout: float) -> Generator[str | None]:
        import psycopg

        parameters = self.connection.get_connection_params()
        with (
            self.connection.wrap_database_errors,
            psycopg.connect(**parameters, autocommit=True) as listener,
        ):
            listener.execute(f"LISTEN {self._quote(channel)}")
            while True:
                yield None
                for notification in listener.notifies(timeout=timeout):
                    yield notification.payload

    def from_wall_clock(self, sql: str, zone: tzinfo) -> Sql:
        return f"({sql} AT TIME ZONE %s)", [str(zone)]

    def to_wall_clock(self, sql: str, zone: tzinfo) -> Sql:
        return f"(({sql})::timestamptz AT TIME ZONE %s)", [str(zone)]

    def relations(self) -> list[str]:
        visible = "FROM pg_class WHERE relkind = 'S' AND pg_table_is_visible(oid)"
        return super().relations() + list(self._execute(f"SELECT ARRAY(SELECT relname {visible})"))

    def create_sequence(self, name: str) -> list[str]:
        return [f"CREATE SEQUENCE {self._quote(name)} MAXVALUE 9223372036854775807 NO CYCLE"]

    def drop_sequence(self, name: str) -> list[str]:
        return [f"DROP SEQUENCE {self._quote(name)}"]

    def next_id(self, sequence: str) -> int:
        return int(self._execute("SELECT nextval(%s)", [self._quote(sequence)]))


def _sqlstate(error: BaseException) -> str | None:
    return getattr(error.__cause__, "sqlstate", None)
