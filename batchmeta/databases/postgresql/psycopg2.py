"""PostgreSQL through psycopg2, which has no pipeline, and other calls to listen and to cancel."""

import selectors
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from typing import Any

from batchmeta.databases.base import Dialect, Insert, Sql
from batchmeta.databases.postgresql import keepalives
from batchmeta.databases.postgresql.dialect import ACTIVE, PostgreSQL


class Psycopg2(PostgreSQL):
    """PostgreSQL, through the driver that Django uses where psycopg 3 is not installed."""

    # This driver cannot tell these from an outage, after which the job would run again and again.
    _session_limits = (
        "idle_session_timeout",
        "idle_in_transaction_session_timeout",
        "transaction_timeout",
    )

    def _begin_with(self, *statements: str) -> bool:
        return False

    def skip_results(self, cursor: Any, count: int) -> None:
        pass  # psycopg2 keeps only the last result.

    def _probe(self, driver: Any) -> None:
        if driver.closed:
            driver.cursor()

    def is_outage(self, error: BaseException) -> bool:
        # A connection that is lost in the middle of an answer gives a bare `DatabaseError`.
        cause: Any = error.__cause__
        is_bare = type(cause) is self._module.DatabaseError and not cause.pgcode
        return is_bare or super().is_outage(error)

    def _is_bad_value(self, driver_error: BaseException) -> bool:
        has_nul = type(driver_error) is ValueError and "cannot contain NUL" in str(driver_error)
        return has_nul or super()._is_bad_value(driver_error)

    def cancel_statement(self) -> None:
        driver = self.connection.connection
        if driver and driver.info.transaction_status == ACTIVE:
            driver.cancel()

    def insert_many(self, batches: Iterable[Insert], channel: str) -> None:
        Dialect.insert_many(self, batches, channel)

    def insert_large(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        Dialect.insert_large(self, sql, rows)

    def update_last(self, update: Sql) -> bool:
        return Dialect.update_last(self, update)

    def listen(self, channel: str, timeout: float) -> Generator[str | None]:
        with (
            self.connection.wrap_database_errors,
            closing(self._module.connect(**self.connection.get_connection_params())) as listener,
            selectors.DefaultSelector() as selector,
        ):
            listener.autocommit = True
            keepalives.set_at_server(listener, self._session_limits)
            listener.cursor().execute(f"LISTEN {self._quote(channel)}")
            selector.register(listener, selectors.EVENT_READ)
            while True:
                yield None
                if selector.select(timeout):
                    listener.poll()
                while listener.notifies:
                    yield listener.notifies.pop(0).payload

    @property
    def _module(self) -> Any:
        return self.connection.Database  # type: ignore[attr-defined]
