"""What a file's cells show about its decimal separator and its date order.

`1,5` rules out the decimal point, and `31/01/2026` every order but day first. A cell such as
`1.234` or `01/02/2026` is read by what its file leaves. Numbers are taken together, and dates
column by column.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from django.utils.translation import gettext as _

from batchmeta.tables.cells import dates, numbers
from batchmeta.tables.cells.notation import POINTS, RuledOut, settled
from batchmeta.tables.item_columns import ItemColumns, joined_texts
from batchmeta.tables.skip_export import OPTIONS, carried_evidence
from batchmeta.tables.table import DATE_ORDERS
from batchmeta.utils.batches import batched

BATCH = 1000
CELL_LENGTH = 50
THREE_PLACES = re.compile(r"[.,\uff0e\uff0c]\d\d\d")
OPEN_NUMBER = re.compile(r"(?<!\d)[1-9\uff11-\uff19]\d{0,2}[.,\uff0e\uff0c]\d{3}(?![.,]?\d)")
SHAPES = str.maketrans("123456789,", "000000000.")
GROUPING = {point: re.compile(rf"[{point}]\d{{2,3}}[{point}]") for point in POINTS}
OPEN_DATE = re.compile(r"\0\s*\d\d? ?[./\-\uff0d-\uff0f]")

Row = Mapping[str, Any]


def has_open_number(cells: Sequence[Any]) -> bool:
    """Whether some cell may be like `1.234`."""
    text = _joined(cells)
    if text.isascii():
        # Counting is many times quicker than searching, and rules out most columns.
        shape = text.translate(SHAPES)
        if shape.count(".000") == shape.count(".0000"):
            return False
    return bool(THREE_PLACES.search(text) and OPEN_NUMBER.search(text))


def has_open_date(cells: Sequence[Any]) -> bool:
    """Whether some cell may be like `01/02/2026`."""
    return bool(OPEN_DATE.search("\0" + _joined(cells)))


class Evidence:
    """Collects what the cells of some columns rule out."""

    def __init__(self) -> None:
        self._of_numbers = defaultdict[str, dict[str, str]](dict)
        self._of_dates = defaultdict[str, dict[str, str]](dict)
        self._carried: dict[str, RuledOut] = {}
        """If the rows are a download of skipped rows: what their first file ruled out."""

    def add(
        self,
        batches: Iterable[Sequence[Row]],
        number_keys: Collection[str],
        date_keys: Collection[str],
    ) -> None:
        """Take in these columns of some batches of rows."""
        for batch in batches:
            for key in number_keys:
                found, text = self._of_numbers[key], _joined(_cells(batch, key))
                if any(_may_rule_out(point, text) for point in POINTS if point not in found):
                    _rule_out(found, _texts(batch, key), POINTS, numbers.points_of)
            for key in (key for key in date_keys if has_open_date(_cells(batch, key))):
                _rule_out(self._of_dates[key], _texts(batch, key), DATE_ORDERS, dates.orders_of)
            for cell in _texts(batch, OPTIONS) if OPTIONS in batch[0] else ():
                for key, ruled_out in carried_evidence(cell).items():
                    self._carried[key] = {**ruled_out, **self._carried.get(key, {})}

    def of_numbers(self, keys: Collection[str]) -> RuledOut:
        """Return the decimal separators that these columns rule out between them."""
        carried = [self._carried[key] for key in keys if key in self._carried]
        if carried and not any(carried):
            return {}  # A download spells a workbook's numbers with a point, which shows nothing.
        found = [*carried, *(self._of_numbers[key] for key in keys)]
        return {point: each[point] for each in found[::-1] for point in POINTS if point in each}

    def of_dates(self, key: str) -> RuledOut:
        """Return the date orders that a column rules out."""
        found = {**self._of_dates[key], **self._carried.get(key, {})}
        return {order: found[order] for order in DATE_ORDERS if order in found}


def survey(rows: Iterable[Row]) -> dict[str, RuledOut]:
    """Return what is ruled out by column, where no field says which have numbers or dates."""
    first = [*islice(remaining := iter(rows), BATCH)]
    keys = [key for key in {key: None for row in first for key in row} if str(key)[:1] != "_"]
    number_keys = [key for key in keys if _are_mostly_numbers(_texts(first, key))]
    (evidence := Evidence()).add(batched(chain(first, remaining), BATCH), number_keys, keys)
    of_numbers = dict.fromkeys(number_keys, evidence.of_numbers(number_keys))
    return of_numbers | {key: found for key in keys if (found := evidence.of_dates(key))}


def _are_mostly_numbers(texts: Iterable[str]) -> bool:
    fits = [bool(text.isdecimal() or numbers.points_of(text)) for text in texts if text]
    return sum(fits) * 2 >= len(fits)


def notice(key: str, ruled_out: RuledOut) -> str:
    """Say what is inferred for a column, or return "" if nothing is."""
    sentences = {
        ".": _("Numbers such as 1.234 are read with a decimal point, as the file has “%(cell)s”."),
        ",": _("Numbers such as 1.234 are read with a decimal comma, as the file has “%(cell)s”."),
        "DMY": _("Dates in the column “%(key)s” are read day first, as it has “%(cell)s”."),
        "MDY": _("Dates in the column “%(key)s” are read month first, as it has “%(cell)s”."),
        "YMD": _("Dates in the column “%(key)s” are read year first, as it has “%(cell)s”."),
    }
    if not (left := settled(ruled_out, POINTS) or settled(ruled_out, DATE_ORDERS)):
        return ""
    return sentences[left] % {"key": key, "cell": next(iter(ruled_out.values()))}


def _rule_out(
    ruled_out: dict[str, str],
    cells: Iterable[str],
    choices: Collection[str],
    fitting: Callable[[str], Collection[str]],
) -> None:
    for cell in cells:
        # A cell that fits no choice is a mistake, and shows nothing.
        if fits := fitting(cell):
            for choice in choices:
                if choice not in fits and choice not in ruled_out:
                    ruled_out[choice] = cell.strip()[:CELL_LENGTH]


def _may_rule_out(point: str, text: str) -> bool:
    """Whether some cell has the other separator, or has this one between groups of digits."""
    other = "," if point == "." else "."
    return other in text or not text.isascii() or bool(GROUPING[point].search(text))


def _cells(rows: Sequence[Row], key: str) -> Sequence[Any]:
    if isinstance(rows, ItemColumns) and key in rows.keys:
        return rows.by_key()[key]
    return [row.get(key) for row in rows]


def _texts(rows: Sequence[Row], key: str) -> Iterable[str]:
    return {cell: None for cell in _cells(rows, key) if isinstance(cell, str)}


def _joined(cells: Sequence[Any]) -> str:
    return joined_texts(cells, "\0")
