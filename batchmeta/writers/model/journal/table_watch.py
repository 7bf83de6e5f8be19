"""`TableWatch`: sees what the site's code does to other rows while it saves or deletes one."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from batchmeta.writers.model.target import Target


class TableWatch:
    """An execute wrapper that counts the UPDATEs of each table, and the rows deleted from it."""

    def __init__(self, target: Target) -> None:
        self.own_table = target.connection.ops.quote_name(target.meta.db_table)
        self._updates, self._deleted = Counter[str](), Counter[str]()

    def __call__(self, execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
        result = execute(sql, *arguments)
        match str(sql)[:200].split(" ", 3):
            case ["UPDATE", table, *_]:
                self._updates[table] += 1
            case ["DELETE", "FROM", table, *_]:
                self._deleted[table] += arguments[-1]["cursor"].rowcount
        return result

    @property
    def own_updates(self) -> int:
        """How many statements have updated the model's own table."""
        return self._updates[self.own_table]

    @property
    def own_deletions(self) -> int:
        """How many of the model's own rows have been deleted."""
        return self._deleted[self.own_table]

    def take_updated_tables(self) -> set[str]:
        """Return the quoted names of the tables that were updated, and count from zero again."""
        tables = set(self._updates)
        self.reset()
        return tables

    def reset(self) -> None:
        """Count from zero."""
        self._updates.clear()
        self._deleted.clear()
