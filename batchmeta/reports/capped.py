"""The first rows of a list that may be too long to show."""

from collections.abc import Iterable
from typing import Any, TypeVar

Row = TypeVar("Row")


class Capped(list[Row]):
    """Rows that know whether more were left out, so that whoever shows them can say so."""

    def __init__(self, rows: Iterable[Row] = (), *, is_cut: bool = False) -> None:
        super().__init__(rows)
        self.is_cut = is_cut


def first(rows: Any, limit: int) -> Capped[Any]:
    """Return the first rows of a queryset or a list. Filter and sort them beforehand."""
    found = list(rows[: limit + 1])
    return Capped(found[:limit], is_cut=len(found) > limit)
