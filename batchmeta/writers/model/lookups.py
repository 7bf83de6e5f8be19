"""Finds the stored rows that have any of a chunk's keys, in as few queries as it can."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

from django.db import connections, models

from batchmeta.writers.model.key_filters import key_filters
from batchmeta.writers.model.rows import Key, comparables
from batchmeta.writers.model.target import Field

Found: TypeAlias = dict[Key, Sequence[Sequence[Any]]]

# Django's figure for SQLite is from before version 3.32, which allows 32,766.
MAX_PARAMETERS = 30_000


def find(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: Collection[Key],
    wanted: Sequence[Field] = (),
) -> Found:
    """Return the rows that have each key, as their `lookups` and then their `wanted` values.

    A None in a key finds NULL.
    """
    keys = list(keys)
    found = _query(objects, lookups, keys, wanted)
    if found and any(is_compared_loosely(field, objects.db) for field in lookups):
        missing = [key for key in keys if key not in found]
        found |= _spelled_otherwise(objects, lookups, missing, wanted)
    return found


def is_compared_loosely(field: Field, alias: str) -> bool:
    """Whether the database may take different texts for one value, as MySQL does `a` and `A`."""
    connection = connections[alias]
    if not isinstance(field, models.CharField | models.TextField):
        return False
    special = getattr(field, "db_collation", None) or field.db_type(connection) == "citext"
    return bool(special) or connection.vendor == "mysql"


def describe(lookups: Sequence[Field], key: Sequence[Any]) -> str:
    """Spell a key for a message, as in: code “A” and level “2”."""
    return " and ".join(f"{f.name} “{value}”" for f, value in zip(lookups, key, strict=True))


def _query(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: list[Key],
    wanted: Sequence[Field],
) -> Found:
    found: Found = {}
    names = [field.attname for field in (*lookups, *wanted)]
    size = MAX_PARAMETERS // len(lookups)
    for start in range(0, len(keys), size):
        filters = key_filters(lookups, keys[start : start + size])
        rows = list(objects.filter(*filters).order_by().values_list(*names))
        stored = [comparables(f, [*map(itemgetter(at), rows)]) for at, f in enumerate(lookups)]
        in_this_query: Found = dict(zip(zip(*stored, strict=True), zip(rows), strict=True))
        if len(in_this_query) < len(rows):
            in_this_query = dict(_grouped(zip(*stored, strict=True), rows))
        found.update(in_this_query)
    return found


def _grouped(keys: Iterable[Key], rows: list[Any]) -> dict[Key, list[Any]]:
    groups = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        groups[key].append(row)
    return groups


def _spelled_otherwise(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: list[Key],
    wanted: Sequence[Field],
) -> Iterator[tuple[Key, list[Sequence[Any]]]]:
    """Only the database knows which texts it takes as equal, so halve until it is asked for one."""
    found = _query(objects, lookups, keys, wanted)
    asked = [set(column) for column in zip(*keys, strict=True)]
    if all(all(map(set.__contains__, asked, key)) for key in found):
        return
    if len(keys) == 1:
        yield keys[0], [row for rows in found.values() for row in rows]
        return
    for half in keys[: len(keys) // 2], keys[len(keys) // 2 :]:
        yield from _spelled_otherwise(objects, lookups, half, wanted)
