"""Sees the INSERT that a `save()` ends in, after whatever the site's code has filled in."""

from collections.abc import Callable
from typing import Any

from batchmeta.writers.model.target import Target


class InsertWatch:
    """Calls `check` just before a new row is inserted, and so before any `post_save` receiver."""

    def __init__(self, target: Target, check: Callable[[], None]) -> None:
        self._connection, self._check = target.connection, check
        models = (target.model, *target.meta.get_parent_list())
        quote = self._connection.ops.quote_name
        self._starts = tuple(f"INSERT INTO {quote(each._meta.db_table)} " for each in models)
        self._cursor: Any = None
        self._row_count = 0

    def run(self, save: Callable[[], object]) -> bool:
        """Call `save`, and say whether it inserted a row. It or a trigger may decline to."""
        try:
            with self._connection.execute_wrapper(self):
                save()
        except TypeError:
            # Django 5 fails like this when an INSERT returns no id.
            if self._cursor is None or self._count():
                raise
            self._connection.set_rollback(False)
        return self._cursor is not None and self._count() != 0

    def __call__(self, execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
        if self._cursor is not None or not str(sql).startswith(self._starts):
            return execute(sql, *arguments)
        self._check()
        result = execute(sql, *arguments)
        self._cursor = arguments[-1]["cursor"]
        self._row_count = self._cursor.rowcount
        return result

    def _count(self) -> int:
        # SQLite counts a row that the statement returns only once it has been fetched.
        return self._row_count or max(self._cursor.rowcount, 0)
