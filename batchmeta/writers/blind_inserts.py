"""Finds out whether a job's own writer would add an item's row again if it were given it twice."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connections

INSERT = re.compile(r"\s*INSERT\s+INTO\s+([^\s(]+)")
SEARCH = re.compile(r"(?:FROM|JOIN|UPDATE|TRUNCATE)\s+([^\s(),]+)")
UPSERTS = ("ON CONFLICT", "ON DUPLICATE KEY")


class BlindInserts:
    """Watches a step's first write for inserts into a table in which it looks for no row."""

    def __init__(self, *, watches: bool = False) -> None:
        self.found = False
        self._watches = watches
        self._is_paused = False
        self._inserted, self._searched = set[str](), set[str]()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch the block's statements, unless an earlier block has succeeded."""
        with ExitStack() as stack:
            for connection in connections.all() if self._watches else ():
                # Django's `execute_wrapper` would remove one that a new connection has appended.
                connection.execute_wrappers.insert(0, self._note)
                stack.callback(connection.execute_wrappers.remove, self._note)
            yield
        self._watches, self.found = False, bool(self._inserted - self._searched)

    @contextmanager
    def declared(self, table: str, *, inserts: bool) -> Iterator[None]:
        """Take a `ModelWriter`'s word for the block, since its statements show less."""
        if inserts and self._watches:
            self._inserted.add(_bare(table))
        before, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = before

    def _note(self, execute: Callable[..., Any], sql: object, *arguments: Any) -> Any:
        if not self._is_paused:
            text = str(sql).upper()
            self._searched.update(map(_bare, SEARCH.findall(text)))
            if (insert := INSERT.match(text)) and not any(each in text for each in UPSERTS):
                self._inserted.add(_bare(insert[1]))
        return execute(sql, *arguments)


def _bare(table: str) -> str:
    return table.strip('"`').upper()
