"""Lets what is in memory roll back with the database."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeGuard, TypeVar

from batchmeta.spreadsheet import TableRow

T = TypeVar("T")

ATOMS = frozenset({str, int, float, bool, bytes, type(None)})


def is_row(value: object) -> TypeGuard[dict[Any, Any]]:
    return type(value) in (dict, TableRow)


def clone(value: T) -> T:
    """Copy deeply, with a short cut for a row of text. What cannot be copied is shared."""
    if type(value) in ATOMS:
        return value
    if is_row(value) and ATOMS.issuperset(map(type, value.values())):
        return type(value)(value)  # type: ignore[return-value]
    with suppress(Exception):
        return copy.deepcopy(value)
    return value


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
