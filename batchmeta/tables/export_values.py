"""How values are spelled in exported files, so that their model fields read them back."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.duration import duration_iso_string
from pydantic_core import to_jsonable_python

from batchmeta.tables.cells import JsonString
from batchmeta.tables.cells.kinds import WRITERS

PRINTED_AS_IS = frozenset({str, int, float, bool, Decimal, date, datetime, UUID})
# Each gives what `str` does, sooner. Dates are slow to print, and a table has few different ones.
PRINTERS: dict[type, Callable[[Any], str]] = {
    bool: ("False", "True").__getitem__,
    date: lru_cache(4096)(date.isoformat),
    float: repr,
    int: repr,
}


def printed(values: Iterable[Any], kinds: set[type]) -> Iterator[str]:
    """Do `map(str, values)`, given the values' types."""
    return map(PRINTERS.get(next(iter(kinds)), str) if len(kinds) == 1 else str, values)


def simplified(value: Any) -> Any:
    """Replace a value of which neither `str` nor JSON gives what its field reads."""
    for applies, write in WRITERS:
        if applies(value):
            return write(value)
    return value


def wall_clock(moment: datetime) -> datetime:
    """Return a time in the current zone, and without the zone wherever that loses nothing."""
    if not moment.tzinfo or moment.year in (MINYEAR, MAXYEAR):
        return moment
    local = timezone.localtime(moment)
    # An hour that comes twice, as the clocks go back, needs its offset.
    is_ambiguous = local.utcoffset() != local.replace(fold=1 - local.fold).utcoffset()
    return local if is_ambiguous else local.replace(tzinfo=None)


def _for_json(value: Any) -> Any:
    if (simple := simplified(value)) is not value:
        return simple
    # A set's order differs between processes, and a restart must write the same bytes.
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    # Pydantic would write years, which Django does not read.
    if isinstance(value, timedelta) and abs(value) >= timedelta(days=365):
        return duration_iso_string(value)
    # Pydantic would round the offset to minutes, and old dates have offsets with seconds.
    if isinstance(value, datetime) and (value.utcoffset() or timedelta()).seconds % 60:
        return value.isoformat()
    return to_jsonable_python(value)


to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_for_json).encode


def to_cells(values: Iterable[Any], kinds: set[type]) -> Iterator[str | None]:
    """Do `map(to_cell, values)`, given the values' types."""
    return printed(values, kinds) if kinds <= PRINTED_AS_IS else map(to_cell, values)


def to_cell(value: Any) -> str | None:
    """Return the text of a CSV cell, or None for NULL."""
    if type(value) in PRINTED_AS_IS:
        return str(value)
    if value is None or (value := simplified(value)) is None:
        return None
    is_json = isinstance(value, (dict, list, tuple, set, frozenset, JsonString))
    return to_json(value) if is_json else str(value)
