"""A savepoint around each of many small pieces of work, at no round trip of its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta.databases import dialect_of, internals

_numbers = count()


class Savepoints:
    """Does for each piece what `atomic()` would, which takes two round trips for one INSERT.

    It is an execute wrapper, and has to be the innermost. A piece's savepoint is sent with its
    first statement, together with the release of the one before. Use it inside a transaction, whose
    end releases the last.
    """

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self._connection, self._dialect = connection, dialect_of(connection)
        # Few names let the driver cache its statements. With only one, a statement that the server
        # cannot parse would be rolled back to the piece before.
        self._names = [f"batchmeta_{next(_numbers)}" for _ in range(2)]
        self._name = ""
        self._is_due = False
        """Whether the piece in hand has sent no statement yet."""

    @contextmanager
    def piece(self) -> Iterator[None]:
        """Undo the block's statements and `on_commit` callbacks if it raises."""
        connection, self._is_due = self._connection, True
        hooks = internals.commit_hooks(connection)
        try:
            yield
        except Exception as error:
            is_sent, self._is_due = not self._is_due, False
            connection.set_rollback(False)
            try:
                if is_sent:
                    self._dialect.execute_all(f"ROLLBACK TO SAVEPOINT {self._name}")
            except DatabaseError:
                # A deadlock or a lost connection has taken it, and the error says which.
                connection.set_rollback(True)
                raise error from error.__cause__
            internals.restore_commit_hooks(connection, hooks)
            raise
        finally:
            self._is_due = False

    def __call__(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        if not self._is_due:
            return execute(*arguments)
        before, name = self._name, self._names[self._name == self._names[0]]
        first = [*[f"RELEASE SAVEPOINT {before}"] * bool(before), f"SAVEPOINT {name}"]
        self._name, self._is_due = name, False
        sql, params, many, context = arguments
        if many or not self._dialect.joins_statements(sql, context["cursor"]):
            self._dialect.execute_all(*first)
            return execute(*arguments)
        try:
            result = execute("; ".join([*first, sql]), params, many, context)
        except Exception:
            if not self._dialect.is_broken():  # The driver refused it, and sent nothing.
                self._name, self._is_due = before, True
            raise
        self._dialect.skip_results(context["cursor"], len(first))
        return result
