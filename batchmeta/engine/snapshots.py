"""Lets what is in memory roll back with the database."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, compress, repeat
from operator import is_
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.db.models.base import ModelState

from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.spreadsheet import TableRow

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


class Snapshot:
    """What some values hold now, to be put back in place, so that references to them stay good.

    It looks into containers, model instances and dataclasses, and into any object given directly.
    """

    def __init__(self, values: Sequence[Any]) -> None:
        self._containers: list[Any] = []
        self._contents: list[Any] = []
        self._slots: list[tuple[object, str, Any]] = []
        seen: set[int] = set()
        if isinstance(values, ItemColumns):
            values = [] if values.is_text else [*chain.from_iterable(values.columns)]
        # A level at a time, so that flat rows cost no loop in Python.
        is_given = True
        while kinds := set(map(type, values)) - ATOMS:
            changeable = [*compress(values, map(kinds.__contains__, map(type, values)))]
            new = dict(zip(map(id, changeable), changeable, strict=True))
            for known in seen.intersection(new):
                del new[known]
            seen.update(new)
            level, values = [*new.values()], []
            for kind in kinds:
                alike = [*compress(level, map(is_, map(type, level), repeat(kind)))]
                values += self._save(kind, alike, is_given=is_given)
            is_given = False

    def _save(self, kind: type, alike: list[Any], *, is_given: bool) -> Iterable[Any]:
        """Copy what these values of one class hold, and return that."""
        if issubclass(kind, tuple):
            return chain.from_iterable(alike)
        if issubclass(kind, list | set):
            self._containers += alike
            self._contents += map(list, alike)
            return chain.from_iterable(alike)
        slots = []
        if not issubclass(kind, dict):
            if not (is_given or issubclass(kind, Model | ModelState) or is_dataclass(kind)):
                return ()
            names = [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]
            names = [name for name in names if not name.startswith("__")]
            slots = [(each, name, getattr(each, name, None)) for each in alike for name in names]
            self._slots += slots
            alike = (
                [*map(vars, alike)] if kind.__dictoffset__ and not issubclass(kind, type) else []
            )
        self._containers += alike
        self._contents += map(dict.copy, alike)
        return chain(*map(dict.values, alike), (value for _, _, value in slots))

    def has_changed(self) -> bool:
        """Whether any container has other contents now."""
        pairs = zip(self._containers, self._contents, strict=True)
        return any(now != (set(was) if isinstance(now, set) else was) for now, was in pairs)

    def restore(self) -> None:
        """Undo every change since."""
        for container, content in zip(self._containers, self._contents, strict=True):
            if isinstance(container, list):
                container[:] = content
            else:
                container.clear()
                container.update(content)
        for owner, name, value in self._slots:
            if getattr(owner, name, None) is not value:
                object.__setattr__(owner, name, value)


@contextmanager
def restoring(
    *contexts: dict[str, Any], unless: Callable[[], bool]
) -> Iterator[Callable[[], bool]]:
    """Undo the block's changes if it raises. Yield a function that tells whether there are any."""
    snapshot = Snapshot(contexts)
    try:
        yield snapshot.has_changed
    except BaseException:
        if not unless():
            snapshot.restore()
        raise
