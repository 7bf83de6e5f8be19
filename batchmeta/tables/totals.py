"""Recognises a row of totals at the end of a table, and subtotals anywhere.

No sign is enough alone: a product may be called Total, and 3 follows 1 and 2. A row is taken for
totals when two of three agree: its label, its shape, and its being the sum of a column or the
count of the rows.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from statistics import median
from typing import Any, TypeAlias

from batchmeta.tables.item_columns import ItemColumns

Row: TypeAlias = Mapping[str, Any]
Column: TypeAlias = tuple[str, str]
"""A key, and the decimal separator with which its texts are read."""

WORDS = (
    "(?:grand |sub-?)?tota(?:l|ls|le|li|les|ux|al|lt)|sum|summ[ae]|suma|somm[ae]|soma|som|count|"
    "average|(?:end|zwischen)(?:summe|betrag)|(?:ins)?gesamt[a-z]*|ergebnis|anzahl|"
    "i alt|yhteensä|kokku|razem|ogółem|celkem|spolu|összesen|ukupno|skupaj|(?:genel )?toplam|"
    "σύνολο|итого?|всего|разом|всього|общо|المجموع|الإجمالي|合計|合计|総計|总计|總計|합계|총계|"
    "रकम|कुल|รวม|tổng(?: cộng)?|jumlah"
)
LABEL = re.compile(rf"\W*(?:{WORDS})(?:[\s:(].*|\W*)", re.IGNORECASE | re.DOTALL)
SUBTOTAL = re.compile(
    r"(?:sub[- ]?tota(?:l|le|al)|sous-total|zwischen(?:summe|total|ergebnis)|teilergebnis|delsumma|"
    r"mezisoučet|подытог|小計|小计|소계)(?:[ :(].*)?$",
    re.IGNORECASE,
)
AMOUNT = re.compile(r"(?:[A-Za-z]{1,3}[ $]|[^\w]){0,4}?(\d[\d.,'\u2019\s]*)\D{0,12}")
COUNT = re.compile(r"(\d{1,9}) \D+")
MAX_CELL_LENGTH = 60
ROUNDING = 0.001
"""By what share a total may differ from the sum of the rounded numbers above it."""


@dataclass
class _Sum:
    total: float = 0
    terms: int = 0

    def is_no_coincidence(self) -> bool:
        """Whether an ordinary row would hardly have this number by chance."""
        digits = f"{abs(self.total):.12g}".replace(".", "").strip("0")
        return self.terms >= 5 or (self.terms >= 3 and len(digits) >= 3)


class LastRow:
    """One of a table's last rows, compared with some of the rows just above it."""

    def __init__(self, row: Row, above: Sequence[Row]) -> None:
        self._above = above
        self._amounts = _amounts(row, row)
        filled = [cell for cell in row.values() if _is_filled(cell)]
        self._has_label = bool(filled) and _is_label(filled[0])
        counts = (COUNT.fullmatch(cell) for cell in filled if isinstance(cell, str))
        self._counts = {int(count[1]) for count in counts if count}
        usual = [k for k in (above or [{}])[0] if all(_is_filled(each.get(k)) for each in above)]
        gaps = sum(not _is_filled(row.get(key)) for key in usual)
        shapes = {_shape(each[usual[0]]) for each in above} if usual else set()
        has_other_key = len(shapes) == 1 and _shape(row.get(usual[0])) not in shapes
        self._has_other_shape = has_other_key or gaps > (0 if self._has_label else len(usual) // 3)

    @property
    def stands_out(self) -> bool:
        """Whether it has the label of a total, or another shape than the rows above."""
        return self._has_label or self._has_other_shape

    def may_be_totals(self, row_count: int) -> bool:
        """Whether it is worth adding up the whole table, which has about so many rows."""
        if self.stands_out:
            return self._has_label or bool(self._amounts)
        above = [_amounts(row, row) for row in self._above]
        for column, amount in self._amounts.items():
            terms = [row.get(column, 0) for row in above]
            if any(terms) and abs(amount) * (1 + ROUNDING) >= max(
                abs(sum(terms)), abs(median(terms)) * row_count / 20
            ):
                return True
        return False

    def is_totals(self, all_above: Iterable[Row]) -> bool:
        """Decide, given every row above it. They are read only if that is needed."""
        if self._has_label and self._has_other_shape:
            return True
        sums, keys = defaultdict[Column, _Sum](_Sum), {key for key, _ in self._amounts}
        count = 0
        for row in all_above:
            count += 1
            for column, amount in _amounts(row, keys).items():
                sums[column].total += amount
                sums[column].terms += bool(amount)
        if self.stands_out and count > 1 and count in self._counts:
            return True
        found = ((amount, sums[column]) for column, amount in self._amounts.items() if amount)
        return any(self._is_sum(amount, above) for amount, above in found if above.total)

    def _is_sum(self, amount: float, above: _Sum) -> bool:
        if self._has_label and above.terms > 2:
            # It may include tax, or be from before a row was changed.
            return amount / above.total > 0.8
        if self.stands_out:
            has_terms = self._has_label or above.terms > 1
            return has_terms and math.isclose(amount, above.total, rel_tol=ROUNDING)
        return above.is_no_coincidence() and math.isclose(amount, above.total, rel_tol=1e-11)


def is_subtotal(row: Row) -> bool:
    """Whether a row's first cell calls it a subtotal, and it has an amount."""
    first = next(iter(row.values()), None)
    return isinstance(first, str) and bool(SUBTOTAL.match(first) and _amounts(row, row))


def has_subtotal(rows: Sequence[Row]) -> bool:
    """Whether `is_subtotal` holds for any row. Columns are not made into rows just to see."""
    if not isinstance(rows, ItemColumns):
        return any(map(is_subtotal, rows))
    first = rows.columns[0]
    texts = first if rows.is_text else [cell for cell in first if isinstance(cell, str)]
    return any(map(SUBTOTAL.match, texts)) and any(map(is_subtotal, rows))


def _is_filled(cell: Any) -> bool:
    return cell is not None and cell != ""


def _is_label(cell: Any) -> bool:
    return isinstance(cell, str) and bool(LABEL.fullmatch(cell[:MAX_CELL_LENGTH]))


def _shape(cell: Any) -> str:
    """Tell words, codes, counts such as `30 items`, and nothing apart."""
    if not _is_filled(cell):
        return ""
    if COUNT.fullmatch(text := str(cell)[:MAX_CELL_LENGTH]):
        return "count"
    return "code" if any(map(str.isdigit, text.partition(" ")[0])) else "words"


def _amounts(row: Row, keys: Iterable[str]) -> dict[Column, float]:
    """Read the numbers with each decimal separator, since the table's may not have been chosen."""
    amounts = {}
    for key in keys:
        cell = row.get(key)
        for point in ".,":
            with suppress(ValueError, OverflowError):
                amounts[key, point] = _amount(cell, point)
    return amounts


def _amount(cell: Any, point: str) -> float:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        return float(cell)
    if not (isinstance(cell, str) and len(cell) <= MAX_CELL_LENGTH):
        raise ValueError
    if not (match := AMOUNT.fullmatch(cell)):
        raise ValueError
    amount = float(re.sub(rf"[^\d{point}]", "", match[1]).replace(point, "."))
    return -amount if {"-", "\u2212", "("} & set(cell[: match.start(1)]) else amount
