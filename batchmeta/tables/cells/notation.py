"""`Notation`: how one table spells its numbers and dates."""

import copy
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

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
POINTS = (".", ",")
THREE_PLACES = re.compile(r"\.\d\d\d(?!\d)")
FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~"))}

RuledOut: TypeAlias = Mapping[str, str]
"""For each decimal separator or date order that a file rules out, a cell that does so."""


class Notation:
    """The options by which cells are read, and the audience of their errors."""

    def __init__(
        self,
        date_format: str | Sequence[str],
        decimal_separator: str | None,
        *,
        ruled_out: RuledOut | None = None,
        audience: Audience = Audience.PROGRAMMER,
        expects_point: bool = True,
    ) -> None:
        if decimal_separator not in (None, ".", ","):
            raise ValueError('decimal_separator= takes "." or ",".')
        self.date_formats = [date_format] if isinstance(date_format, str) else list(date_format)
        self.point = decimal_separator
        self.audience = audience
        self.ruled_out = ruled_out or {}
        self.expects_point = expects_point

    def with_options_of(self, table: Table | None, *, expects_point: bool = False) -> "Notation":
        """Return a copy in which the table's options, where it has any, take precedence.

        `expects_point` is that of the table's reader.
        """
        date_format = (table and table.date_format) or self.date_formats
        point = (table and table.decimal_separator) or self.point
        expects_point = expects_point or table is None
        return Notation(
            date_format, point, audience=Audience.of(table), expects_point=expects_point
        )

    def without(self, ruled_out: RuledOut | None) -> "Notation":
        """Return a copy for a column of which the file rules this out."""
        notation = copy.copy(self)
        notation.ruled_out = ruled_out or {}
        return notation

    @property
    def assumes_point(self) -> bool:
        """Whether `1.234` is what it is in Python."""
        return self.expects_point and "." not in self.ruled_out

    def is_plain(self, kind: type, texts: Sequence[str]) -> bool:
        """Whether Python's own parser for `kind`, if it takes these texts, reads them rightly."""
        if kind in (date, datetime):
            return not self.date_formats
        joined = "\0".join(texts)
        if "_" in joined or self.point == ",":
            return "_" not in joined and "." not in joined
        is_point = self.point or self.assumes_point or settled(self.ruled_out, POINTS) == "."
        return bool(is_point) or not THREE_PLACES.search(joined)

    def null_advice(self, field: Any, text: str) -> str:
        """Return a sentence to add to the error of a text such as `n/a`, or ""."""
        if not getattr(field, "null", False) or any(map(str.isdecimal, text)):
            return ""
        option = self.audience.advice("null_values=", "“Texts for no value” (null_values)")
        return f". If it means that there is no value, add it to {option}"


def settled(ruled_out: RuledOut, choices: Collection[str]) -> str | None:
    """Return the one choice that is not ruled out, if there is just one."""
    left = [choice for choice in choices if choice not in ruled_out]
    return left[0] if len(left) == 1 else None


def narrow(text: str) -> str:
    """Replace the full-width digits and signs of East Asian keyboards."""
    return text if text.isascii() else text.translate(FROM_FULL_WIDTH)


def invalid(value: Any, problem: str) -> ValidationError:
    """Return an error that reads: “value” problem."""
    params = {"value": value, "problem": problem}
    return ValidationError("“%(value)s” %(problem)s.", code="invalid", params=params)
