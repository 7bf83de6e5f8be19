"""Sees the INSERT that a `save()` ends in, after whatever the site's code has filled in."""

from collections.abc import Callable
from typing import Any

from batchmeta.writers.model.target import Target


class InsertWatch:
    """An execute wrapper that checks a new row at its INSERT, before any `post_save` receiver."""

    def __init__(self, target: Target) -> None:
        self._connection = target.connection
        models = (target.model, *target.meta.get_parent_list())
        quote = self._connection.ops.quote_name
        self._starts = tuple(f"INSERT INTO {quote(each._meta.db_table)} " for each in models)
        self._check: Callable[[], None] | None = None
        self._cursor: Any = None
        self._row_count = 0

    def inserted_by(self, save: Callable[[], object], check: Callable[[], None]) -> int | None:
        """Call `save`, and count the rows of its INSERT, if any. A trigger may drop them."""
        self._check, self._cursor = check, None
        try:
            save()
        except (TypeError, ValueError):
            # When an INSERT returns no id, Django 5 fails at once, and Django 6 at the row's links.
            if self._cursor is None or self._count():
                raise
            self._connection.set_rollback(False)
        finally:
            self._check = None
        return None if self._cursor is None else self._count()

    def __call__(self, execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
        if self._check is None or not str(sql).startswith(self._starts):
            return execute(sql, *arguments)
        check, self._check = self._check, None
        check()
        result = execute(sql, *arguments)
        self._cursor = arguments[-1]["cursor"]
        self._row_count = self._cursor.rowcount
        return result

    def _count(self) -> int:
        # SQLite counts a row that the statement returns only once it has been fetched.
        return self._row_count or max(self._cursor.rowcount, 0)
