"""Finds the bad items among many: write them together and, if that fails, in smaller groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

from batchmeta.results.skips import Phase

Group: TypeAlias = Sequence[int]
"""Some items, by their indexes."""


@dataclass(eq=False)
class Rejected(Exception):
    """The work on a group of items failed, and the caller must roll it back."""

    error: Exception | None
    """None if no item is to blame yet, and the same group is to be tried again."""
    culprit: int | None = None
    """The index of the item at fault, if it is known."""
    phase: Phase = "write"


def isolate(groups: Sequence[Group], attempt: Callable[[Group], Sequence[Group]]) -> None:
    """Attempt each group in order.

    `attempt` returns nothing once it has written or refused each item of its group. Otherwise it
    rolls back, and returns the groups to attempt in its place, such as its `halves`.
    """
    pending = [*reversed(groups)]
    while pending:
        if group := pending.pop():
            pending += reversed(attempt(group))


def singly(group: Group) -> list[Group]:
    """Return a group for each item."""
    return [[index] for index in group]


def halves(parts: Sequence[Group]) -> list[Group]:
    """Join the parts into two groups, so that no part is split."""
    middle = len(parts) // 2
    return [[*chain(*parts[:middle])], [*chain(*parts[middle:])]]
