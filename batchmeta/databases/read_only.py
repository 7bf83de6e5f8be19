"""Makes the databases themselves refuse a thread's writes, whatever the statement looks like."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Self

from django.db import Error, connections
from django.db.backends.signals import connection_created

from batchmeta.databases import dialect_of


def is_held(connection: Any) -> bool:
    """Whether a `ReadOnly` block keeps this connection from writing."""
    return "close" in vars(connection)


class ReadOnly:
    """Within the block, this thread can only read through these aliases.

    No connection is opened for this. One that job code opens is made read-only as it connects.
    """

    def __init__(self, aliases: Collection[str]) -> None:
        # A `TestCase` puts a wrapper that raises around the cursor of an alias that it forbids.
        wanted: list[Any] = [connections[alias] for alias in aliases]
        self._connections = [each for each in wanted if not hasattr(each.cursor, "wrapped")]
        self._held: dict[Any, ExitStack] = {}
        self._lifted: Collection[str] = ()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._stop)
            connection_created.connect(self._on_connect)
            self._hold_all()
            stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    @contextmanager
    def lifted(self, aliases: Collection[str]) -> Iterator[None]:
        """Allow writes through some of the aliases within the block."""
        before, self._lifted = self._lifted, aliases
        try:
            for alias in aliases:
                self._release(connections[alias])
            yield
        finally:
            self._lifted = before
            self._hold_all()

    def _stop(self) -> None:
        connection_created.disconnect(self._on_connect)
        with ExitStack() as stack:
            for connection in self._connections:
                stack.callback(self._release, connection)

    def _on_connect(self, connection: Any, **kwargs: Any) -> None:
        if connection in self._connections:
            self._hold(connection)

    def _hold_all(self) -> None:
        for connection in self._connections:
            if connection.connection is not None and not connection.closed_in_transaction:
                try:
                    self._hold(connection)
                except Error:
                    # It was lost while it was idle. Its successor will be held.
                    with suppress(Error):
                        connection.close()

    def _hold(self, connection: Any) -> None:
        # It may be held by an outer block.
        if is_held(connection) or connection.alias in self._lifted:
            return
        stack, hooks = ExitStack(), len(connection.run_on_commit)
        was_broken = connection.needs_rollback

        def forget_writes() -> None:
            del connection.run_on_commit[hooks:]
            connection.needs_rollback = was_broken

        stack.enter_context(dialect_of(connection).read_only())
        stack.callback(forget_writes)
        # Job code may close a connection between steps, as `close_old_connections()` does.
        vars(connection)["close"] = partial(self._close, connection)
        stack.callback(vars(connection).pop, "close")
        self._held[connection] = stack

    def _release(self, connection: Any) -> None:
        if stack := self._held.pop(connection, None):
            stack.close()

    def _close(self, connection: Any) -> None:
        try:
            self._release(connection)
            connection.close()
        finally:
            self._hold_all()
