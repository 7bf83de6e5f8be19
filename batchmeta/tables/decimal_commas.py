"""Finds out whether a file has decimal commas, in which case its `1.234` may be thousands."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from batchmeta.tables.cells.money import ONLY_NUMBERS, split_amount
from batchmeta.tables.cells.numbers import POINT_OR_THOUSANDS
from batchmeta.tables.item_columns import ItemColumns

NOTE = "decimal_commas"
COMMA = re.compile(r"^[+-]?(?:\d[\d.]*,\d+|[1-9]\d{0,2}(?:\.\d{3}){2,})$", re.MULTILINE)
EITHER = re.compile(rf"^{POINT_OR_THOUSANDS.pattern}$", re.MULTILINE)
POINT = re.compile(rf"^(?!{POINT_OR_THOUSANDS.pattern}$)[+-]?[\d,]*\.\d+$", re.MULTILINE)
CELL_LENGTH = 50


def find(
    items: ItemColumns,
    numbers: Collection[str],
    notes: dict[str, Any],
    read_again: Callable[[], Iterable[Mapping[str, Any]]] | None,
) -> str:
    """Return a cell like `1,5` or `1.234.567` from the columns that have these keys, or "".

    It decides by a chunk or, where that leaves it open, by the whole file, whose rows
    `read_again` gives. The answer is kept in `notes`.
    """
    if NOTE not in notes:
        texts = _lines(chain.from_iterable(map(items.by_key().__getitem__, numbers)))
        if (cell := _first([texts])) or POINT.search(texts):
            notes[NOTE] = cell
        elif read_again and EITHER.search(texts):
            others = set(items.keys).difference(numbers)
            rows = read_again()
            notes[NOTE] = _first(_lines(_cells(row, numbers, others)) for row in rows)
    return str(notes.get(NOTE) or "")


def _cells(row: Mapping[str, Any], numbers: Collection[str], others: set[str]) -> list[Any]:
    if all(key in row for key in numbers):
        return [row[key] for key in numbers]
    # A processor has renamed a number's column, so it may be any that is not known to be another.
    return [cell for key, cell in row.items() if key not in others]


def _first(texts: Iterable[str]) -> str:
    return next((match[0][:CELL_LENGTH] for match in map(COMMA.search, texts) if match), "")


def _lines(cells: Iterable[Any]) -> str:
    texts = [cell for cell in cells if type(cell) is str]
    if not ONLY_NUMBERS.fullmatch("".join(texts)):
        texts = [amount.number if (amount := split_amount(text)) else text for text in texts]
    return "\n".join(texts)
