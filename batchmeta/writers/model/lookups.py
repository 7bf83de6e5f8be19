"""Finds the stored rows that have any of a chunk's keys, in as few queries as it can."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from operator import attrgetter, itemgetter
from typing import Any, TypeAlias

from django.db import connections, models

from batchmeta.writers.model.constraints import UniqueKey
from batchmeta.writers.model.key_filters import key_filters
from batchmeta.writers.model.rows import Key, Rows, comparables
from batchmeta.writers.model.target import Field, Target

Found: TypeAlias = dict[Key, Sequence[Any]]

# Django's figure for SQLite is from before version 3.32, which allows 32,766.
MAX_PARAMETERS = 30_000


def find(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: Collection[Key],
    wanted: Sequence[Field] | None = (),
) -> Found:
    """Return the rows that have each key, as their `lookups` and then their `wanted` values.

    With `wanted=None` they are instances. A None in a key finds NULL.
    """
    keys = list(keys)
    found = _query(objects, lookups, keys, wanted)
    if found and is_compared_loosely(lookups, objects.db):
        missing = [key for key in keys if key not in found]
        found |= _spelled_otherwise(objects, lookups, missing, wanted)
    return found


def lock(target: Target, keys: Collection[Key]) -> None:
    """Lock the rows with these keys. The site's queryset may have joins, which cannot be locked."""
    if target.connection.features.has_select_for_update:
        objects = target.table.filter(**target.scope.by_name).select_for_update()
        _query(objects, target.key, list(keys), ())


def duplicates(target: Target, rows: Rows) -> dict[int, list[UniqueKey]]:
    """Return, by place, the unique keys that will refuse a row if the others are inserted."""
    columns, suspects = [], set[int]()
    for unique in (each for each in target.constraints.keys if rows.has_all(each.fields)):
        keys = rows.tuples(unique.fields, unique.nulls_match)
        counts = Counter(filter(None, keys))
        taken = set(find(target.table, unique.fields, counts))
        contested = taken.union(compress(counts, map((1).__lt__, counts.values())))
        suspects.update(compress(range(len(rows)), map(contested.__contains__, keys)))
        columns.append((unique, keys, taken))
    refused = {}
    for index in sorted(suspects):
        if broken := [
            each for each, keys, taken in columns if keys[index] and keys[index] in taken
        ]:
            refused[rows.places[index]] = broken
            continue
        for _, keys, taken in columns:
            taken.update(filter(None, [keys[index]]))
    return refused


def is_compared_loosely(fields: Sequence[Field], alias: str) -> bool:
    """Whether the database may take different texts for one value, as MySQL does `a` and `A`."""
    connection = connections[alias]
    texts = [each for each in fields if isinstance(each, models.CharField | models.TextField)]
    return any(
        connection.vendor == "mysql"
        or getattr(field, "db_collation", None)
        or field.db_type(connection) == "citext"
        for field in texts
    )


def describe(lookups: Sequence[Field], key: Sequence[Any]) -> str:
    """Spell a key for a message, as in: code “A” and level “2”."""
    parts = zip(lookups, key, strict=True)
    return " and ".join(f"an empty {f.name}" if v is None else f"{f.name} “{v}”" for f, v in parts)


def _query(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: list[Key],
    wanted: Sequence[Field] | None,
) -> Found:
    found: Found = {}
    size = MAX_PARAMETERS // len(lookups)
    for start in range(0, len(keys), size):
        matching = objects.filter(*key_filters(objects, lookups, keys[start : start + size]))
        if wanted is None:
            rows = list(matching.order_by())
            getters: list[Any] = [attrgetter(field.attname) for field in lookups]
        else:
            rows = list(matching.order_by().values_list(*(f.attname for f in (*lookups, *wanted))))
            getters = [*map(itemgetter, range(len(lookups)))]
        pairs = zip(lookups, getters, strict=True)
        stored = [*zip(*(comparables(f, [*map(get, rows)]) for f, get in pairs), strict=True)]
        in_this_query: Found = dict(zip(stored, zip(rows), strict=True))
        found |= in_this_query if len(in_this_query) == len(rows) else _grouped(stored, rows)
    return found


def _grouped(keys: list[Key], rows: list[Any]) -> Found:
    groups: dict[Key, list[Any]] = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        # A join can give one row several times. Two are enough to show that a key is ambiguous.
        if len(groups[key]) < 2 and row not in groups[key]:
            groups[key].append(row)
    return dict(groups)


def _spelled_otherwise(
    objects: models.QuerySet[Any],
    lookups: Sequence[Field],
    keys: list[Key],
    wanted: Sequence[Field] | None,
) -> Iterator[tuple[Key, list[Any]]]:
    """Bisect the keys, since only the database knows which texts it treats as equal."""
    found = _query(objects, lookups, keys, wanted)
    asked = [set(column) for column in zip(*keys, strict=True)]
    if all(all(map(set.__contains__, asked, key)) for key in found):
        return
    if len(keys) == 1:
        yield keys[0], [row for rows in found.values() for row in rows]
        return
    for half in keys[: len(keys) // 2], keys[len(keys) // 2 :]:
        yield from _spelled_otherwise(objects, lookups, half, wanted)
