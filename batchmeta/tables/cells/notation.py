"""`Notation`: how one table spells its numbers and dates."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError

from batchmeta.tables.table import Audience, Table

TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)
USUAL_TRUTH = {spell(w): TRUTH[w] for w in TRUTH for spell in (str.lower, str.title, str.upper)}
QUICK_PARSERS: dict[type, Callable[[str], Any]] = {
    int: int,
    float: float,
    Decimal: Decimal,
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    bool: USUAL_TRUTH.__getitem__,
}
"""For text in which `Notation.is_plain` finds nothing special."""


class Notation:
    """The options by which cells are read, and the audience of their errors."""

    def __init__(
        self,
        date_format: str | Sequence[str],
        decimal_separator: str | None,
        *,
        comma_cell: str = "",
        audience: Audience = Audience.PROGRAMMER,
    ) -> None:
        """`comma_cell` is a number like `1,5` in the file, so that `1.234` may be thousands."""
        if decimal_separator not in (None, ".", ","):
            raise ValueError('decimal_separator= takes "." or ",".')
        self.date_formats = [date_format] if isinstance(date_format, str) else list(date_format)
        self.point = decimal_separator
        self.audience = audience
        self.comma_cell = "" if decimal_separator else comma_cell

    def with_options_of(self, table: Table | None, *, comma_cell: str = "") -> "Notation":
        """Return a copy in which the table's options, where it has any, take precedence."""
        date_format = (table and table.date_format) or self.date_formats
        point = (table and table.decimal_separator) or self.point
        return Notation(date_format, point, comma_cell=comma_cell, audience=Audience.of(table))

    def is_plain(self, kind: type, texts: Sequence[str]) -> bool:
        """Whether Python's own parser for `kind`, if it takes these texts, reads them rightly."""
        if kind in (date, datetime):
            return not self.date_formats
        joined = "".join(texts)
        is_point_special = self.point == "," or self.comma_cell
        return "_" not in joined and not (is_point_special and "." in joined)


def invalid(value: Any, problem: str) -> ValidationError:
    """Return an error that reads: “value” problem."""
    params = {"value": value, "problem": problem}
    return ValidationError("“%(value)s” %(problem)s.", code="invalid", params=params)
