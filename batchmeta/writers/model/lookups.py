"""Finds the stored rows that have any of a chunk's keys, in as few queries as it can."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeAlias

from django.db import connections, models

from batchmeta.writers.model.rows import Key, comparable
from batchmeta.writers.model.target import Field

Found: TypeAlias = dict[Key, list[Sequence[Any]]]

# Django's figure for SQLite is from before version 3.32, which allows 32,766.
MAX_PARAMETERS = 30_000


def find(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: Collection[Key],
    wanted: Sequence[Field] = (),
) -> Found:
    """Return the `wanted` values of the rows that have each key. A None in a key finds NULL."""
    keys = list(filter(_fits_a_query, keys))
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
    # Each column is matched by itself, so a key of several may also find rows that nobody wants.
    found: Found = {}
    names = [field.attname for field in (*lookups, *wanted)]
    size, width = MAX_PARAMETERS // len(lookups), len(lookups)
    for start in range(0, len(keys), size):
        columns = map(set, zip(*keys[start : start + size], strict=True))
        rows = objects.filter(*map(_one_of, lookups, columns)).order_by().values_list(*names)
        in_this_query = defaultdict(list)
        for row in rows:
            in_this_query[tuple(map(comparable, lookups, row))].append(row[width:])
        found.update(in_this_query)
    return found


def _one_of(field: Field, values: set[Any]) -> models.Q:
    among = models.Q((f"{field.attname}__in", values - {None}))
    return among | models.Q((f"{field.attname}__isnull", True)) if None in values else among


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


def _fits_a_query(key: Key) -> bool:
    # SQLite raises on a larger integer, which would fail the lookup for every row.
    return all(not isinstance(part, int) or abs(part) < 2**63 for part in key)
