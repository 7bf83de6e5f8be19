"""The stored and related rows that a chunk names, fetched together and handed out one by one."""

import copy
import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.db import models

from batchmeta.writers.model.lookups import Found, find, is_compared_loosely, lock
from batchmeta.writers.model.relations import find_related, only_match, references_in, resolve
from batchmeta.writers.model.rows import Key, Reference, Rows, kinds_of
from batchmeta.writers.model.target import Field, Target, tables_of

NOT_WRITES = ("SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK")


class Prefetch:
    """Finds each row's stored and related rows, with one query for the whole chunk if it can.

    Saving a row may change others, as it does in a tree. So this also watches the statements, and
    once one has written to a table, it fetches that table's rows as they are needed.
    """

    def __init__(self, target: Target, rows: Rows) -> None:
        self._target, self._rows = target, rows
        self._objects = target.stored(for_instances=rows.are_instances)
        self._own_tables = tables_of(target.model)
        watched = self._own_tables.union(*(tables_of(f.related_model) for f in target.relations))
        names = re.compile(rf"\b(?:{'|'.join(map(re.escape, watched))})\b")
        self._tables_in = lru_cache(16)(names.findall)
        self._written = set[str]()
        self._related: dict[Field, dict[Reference, list[Any]]] = {}
        self._unused_keys = {*filter(None, with_ids_in_key(target, rows).keys(target))}
        if self._unused_keys and target.updates:
            # `save()` writes every column, and would undo what somebody changes meanwhile.
            lock(target, self._unused_keys)
        self._stored: Found = {}
        if not target.unique_key and is_compared_loosely(target.key, target.using):
            self._unused_keys.clear()
        elif self._unused_keys:
            self._stored = find(self._objects, target.key, self._unused_keys, None)
        self._used_pks = set[Any]()
        self.writes = Counter[str]()
        """The statements that have written since `next_row`: by table, and under "" in all."""

    def __call__(self, execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
        if not (text := str(sql)).startswith(NOT_WRITES):
            self.writes.update({"", *self._tables_in(text)})
            self._written.update(self.writes)
        return execute(sql, *arguments)

    @property
    def stored_pks(self) -> list[Any]:
        """The primary keys of the stored rows that have been fetched and not handed out yet."""
        return [row.pk for rows in self._stored.values() for row in rows]

    def next_row(self) -> None:
        """Call this before each row."""
        if any(self.writes[table] > 1 for table in self._own_tables):
            self._unused_keys.clear()
        self.writes.clear()

    def stored(self, key: Key) -> list[Any]:
        """Return the rows that have a key now."""
        found = self._stored.pop(key, ())
        if key not in self._unused_keys or any(each.pk in self._used_pks for each in found):
            found = find(self._objects, self._target.key, [key], None).get(key, ())
        self._unused_keys.discard(key)
        self._used_pks.update(each.pk for each in found)
        return [*found]

    def related(self, field: Field, reference: Reference) -> models.Model:
        """Return the row that a relation's value names, or raise ValidationError."""
        is_current = self._written.isdisjoint(tables_of(field.related_model))
        if is_current and field not in self._related:
            self._related[field] = self._find(field, references_in(field, self._rows))
        found = self._related[field].get(reference) if is_current else None
        if found is None:
            found = self._find(field, {reference})[reference]
        # The site's code may change it, and then be rolled back.
        return copy.copy(only_match(field, reference, found))  # type: ignore[no-any-return]

    def _find(self, field: Field, references: set[Reference]) -> dict[Reference, list[Any]]:
        objects = self._target.related(field, for_instances=self._rows.are_instances)
        return find_related(objects, references, None)


def with_ids_in_key(target: Target, rows: Rows) -> Rows:
    """Return the rows whose keys name only stored related rows, with the ids of those."""
    for field in target.key:
        if field.is_relation and Reference in kinds_of(rows.column(field)):
            rows, unmatched = resolve(target, field, rows)
            rows = rows.without(unmatched)
    return rows
