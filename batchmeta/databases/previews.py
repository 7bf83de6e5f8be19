"""Transactions that never commit."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connections, transaction

from batchmeta.databases import dialect
from batchmeta.databases.transactions import Transactions, configured
from batchmeta.exceptions import Unsupported

WRITES = re.compile(
    r"\s*(INSERT|UPDATE|DELETE|MERGE|REPLACE|CREATE|ALTER|DROP|TRUNCATE|CALL)\b", re.IGNORECASE
)


class RolledBack(Transactions):
    """Rolls each transaction back as it ends, so that no lock is held for longer than a chunk."""

    _open = 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with ExitStack() as stack:
            for alias in self.aliases:
                stack.enter_context(dialect(alias).transaction(self.owner))
                stack.callback(transaction.set_rollback, True, alias)
            self._open += 1
            try:
                yield
            finally:
                self._open -= 1

    @contextmanager
    def refusing_other_writes(self) -> Iterator[None]:
        """Within the block, a write raises unless one of these transactions will undo it."""
        with ExitStack() as stack:
            for alias in configured(connections):
                stack.enter_context(connections[alias].execute_wrapper(self._guard))
            yield

    def _guard(self, execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
        is_undone = self._open and arguments[-1]["connection"].alias in self.aliases
        if not is_undone and WRITES.match(str(sql)):
            raise Unsupported(
                "A preview can undo only what a step writes to BUSINESS_DATABASES. Move this write "
                "into a step, or leave it out when run.dry_run is set."
            )
        return execute(sql, *arguments)
