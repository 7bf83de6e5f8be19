"""Reads the first rows of many lists a page at a time. PostgreSQL has a faster way of its own."""

from collections.abc import Collection
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

PAGE = 100
"""How many values to look for in one statement."""


def first_of_each(
    rows: QuerySet[Any, Any], column: str, values: Collection[str], size: int
) -> dict[str, list[Any]]:
    """Return the first `size` rows with each of some values in a column, if there are any.

    `rows` are tuples that start with that column and are ordered by it. It is left out of them.
    """
    # A subquery for each value would take fewer statements, but MariaDB answers it wrongly.
    found: dict[str, list[Any]] = {}
    unseen, count = list(values), PAGE
    # MariaDB sorts all of a value's rows if the order names a column that has only that value.
    of_one = rows.order_by(*(n for n in rows.query.order_by if n not in (column, f"-{column}")))
    while asked := unseen[:count]:
        limit = len(asked) * size
        page = list((rows if asked[1:] else of_one).filter(**{f"{column}__in": asked})[:limit])
        groups = {k: [row[1:] for row in group] for k, group in groupby(page, itemgetter(0))}
        if len(page) == limit and len(groups[page[-1][0]]) < size:
            groups.popitem()  # The page ends in the middle of this value's rows.
        found |= {value: group[:size] for value, group in groups.items()}
        done = set(groups if len(page) == limit else asked)
        unseen = [value for value in unseen if value not in done]
        count = min(2 * len(done), PAGE)
    return found


def descending_values(rows: QuerySet[Any], column: str, limit: int) -> list[str]:
    """Return the first distinct values of a column, by which `rows` are in descending order."""
    found: list[str] = []
    rest = values = rows.values_list(column, flat=True)
    while len(found) < limit:
        found += dict.fromkeys(page := list(rest[:PAGE]))
        if len(page) < PAGE:
            break
        rest = values.filter(**{f"{column}__lt": found[-1]})
    return found[:limit]
