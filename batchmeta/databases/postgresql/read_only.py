"""Read-only access to PostgreSQL that rests on no setting of the connection, which may be pooled.

Only a transaction can be read-only. So one is always open, while Django acts as in autocommit.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import Error
from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta.databases.internals import force_close

BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY"
NO_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0"
# What an outermost `atomic()` calls to begin and to end.
TRANSACTION_METHODS = ("_set_autocommit", "_commit", "_rollback")


@contextmanager
def in_autocommit(
    connection: BaseDatabaseWrapper, run: Callable[..., None], has_ended: Callable[[], bool]
) -> Iterator[None]:
    """Keep a read-only transaction open, and begin another whenever job code ends it."""

    def end() -> None:
        # A commit keeps the cursors of `iterator()`, which a reader may still need.
        run("ROLLBACK" if has_ended() else "COMMIT")

    def restart(*arguments: object) -> None:
        end()
        run(BEGIN, NO_IDLE_TIMEOUT)

    def restart_if_ended(execute: Callable[..., Any], *arguments: Any) -> Any:
        if has_ended() and not connection.in_atomic_block:
            restart()
        return execute(*arguments)

    try:
        connection.execute_wrappers.insert(0, restart_if_ended)
        vars(connection).update(dict.fromkeys(TRANSACTION_METHODS, restart))
        run(BEGIN, NO_IDLE_TIMEOUT)
        yield
    finally:
        connection.execute_wrappers.remove(restart_if_ended)
        for name in TRANSACTION_METHODS:
            vars(connection).pop(name, None)
        try:
            end()
        except Error:
            force_close(connection)


@contextmanager
def in_transaction(run: Callable[..., None], has_ended: Callable[[], bool]) -> Iterator[None]:
    """Make the rest of a test's or a dry run's transaction read-only, until the block ends."""
    run("SAVEPOINT batchmeta_read_only", "SET TRANSACTION READ ONLY")
    try:
        yield
    finally:
        if has_ended():
            run("ROLLBACK TO batchmeta_read_only")
        run("RELEASE batchmeta_read_only")
