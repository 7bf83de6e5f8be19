"""Lets what is in memory roll back with the database."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from typing import Any
from uuid import UUID

from batchmeta.utils.spreadsheet import TableRow

ATOMS = frozenset({str, int, float, bool, bytes, type(None), Decimal, date, datetime, UUID})
ROWS = frozenset({dict, TableRow})


def clone(value: Any) -> Any:
    """Copy deeply, with short cuts for flat rows and positions. What cannot be copied is shared."""
    if _is_immutable(value):
        return value
    kind = type(value)
    if kind in ROWS and ATOMS.issuperset(map(type, value.values())):
        return kind(value)
    if kind is dict and all(map(_is_immutable, value.values())):
        return dict(value)
    with suppress(Exception):
        return copy.deepcopy(value)
    return value


def _is_immutable(value: Any) -> bool:
    return type(value) in ATOMS or (type(value) is tuple and ATOMS.issuperset(map(type, value)))


def cloner(items: Sequence[Any]) -> Callable[[Any], Any]:
    """Return the quickest function that copies each of these items as `clone` would."""
    kinds = set(map(type, items))
    if len(kinds) == 1 and kinds <= ROWS:
        values = chain.from_iterable(map(dict.values, items))
        if set(map(type, values)) <= ATOMS:
            return kinds.pop()
    return clone


@contextmanager
def restoring(
    *contexts: dict[str, Any], unless: Callable[[], bool]
) -> Iterator[Callable[[], bool]]:
    """Undo the block's changes if it raises. In place, so that job code's references stay good.

    Yield a function that tells whether there are any.
    """
    saved: dict[int, tuple[Any, Any]] = {}
    pending: list[Any] = list(contexts)
    while pending:
        value = pending.pop()
        if isinstance(value, tuple):
            pending += value
        elif isinstance(value, dict | list | set) and id(value) not in saved:
            saved[id(value)] = value, copy.copy(value)
            pending += value.values() if isinstance(value, dict) else value
    try:
        yield lambda: any(container != content for container, content in saved.values())
    except BaseException:
        for container, content in () if unless() else saved.values():
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(content)
        raise
