"""Checks a column of numbers, dates or truth values as text, without converting it.

A pattern here takes only spellings that Python and PostgreSQL read alike, so COPY can be sent the
text as it is. No rule is stated: a field gets a pattern only if `cleaning` accepts the extremes
that the pattern allows, and any cell that does not match is left to `cleaning`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import product
from types import NoneType
from typing import Any, Self, TypeAlias

from django.core import validators
from django.core.exceptions import ValidationError

from batchmeta.tables.item_columns import pick
from batchmeta.tables.parsing import QUICK_PARSERS, TRUTH, Formats
from batchmeta.writers.model.cleaning import Cleaner
from batchmeta.writers.model.target import Field

Spelling: TypeAlias = tuple[str, list[str]]
"""A pattern, and the extremes among the texts that it takes."""

MAX_DIGITS = 18
DAY = (
    "[12][0-9][0-9][0-9]-(?:(?:0[1-9]|1[0-2])-(?:[12][0-8]|0[1-9]|19)"
    "|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
)
TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?"
ZONE = "(?:Z|[+-](?:0[0-9]|1[0-4]):[0-5][0-9])"
# What lies between two numbers that these accept, they accept as well.
BOUNDS = (validators.MinValueValidator, validators.MaxValueValidator, validators.DecimalValidator)


class PlainText(Sequence[Any]):
    """A column of valid values that are converted from text only if they are asked for."""

    def __init__(self, texts: Sequence[str], kind: type) -> None:
        self.texts = texts
        """Empty text stands for None."""
        self._kind = kind

    @cached_property
    def kinds(self) -> set[type]:
        return {self._kind} if all(self.texts) else {self._kind, NoneType}

    def take(self, indexes: Sequence[int]) -> Self:
        return type(self)(pick(self.texts, indexes), self._kind)

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    @cached_property
    def _values(self) -> list[Any]:
        parse = QUICK_PARSERS[self._kind]
        if NoneType in self.kinds:
            return [parse(text) if text else None for text in self.texts]
        return list(map(parse, self.texts))


def odd_cell_finder(
    field: Field, kind: type | None, formats: Formats, clean: Cleaner
) -> Callable[[Sequence[str]], Sequence[int]] | None:
    """Return a function that gives the indexes of the cells that are not plain, if any can be."""
    is_bounded = all(
        type(each) in BOUNDS and not callable(getattr(each, "limit_value", None))
        for each in field.validators
    )
    if kind is None or field.choices is not None or not is_bounded:
        return None
    for pattern, extremes in _spellings(field, kind):
        if formats.is_plain(kind, extremes) and _are_accepted(extremes, kind, clean):
            odd_line = re.compile(f"\n(?!(?:{pattern}{'|' * field.null})\n|\\Z)")
            return lambda cells: _odd_cells(odd_line, cells)
    return None


def _odd_cells(odd_line: re.Pattern[str], cells: Sequence[str]) -> Sequence[int]:
    text = "\n".join(["", *cells, ""])
    if text.count("\n") > len(cells) + 1:
        text = "\n".join(["", *(cell.replace("\n", " ") for cell in cells), ""])
    indexes, index, start = [], 0, 0
    for match in odd_line.finditer(text):
        index += text.count("\n", start, start := match.start())
        indexes.append(index)
    return indexes


def _are_accepted(texts: list[str], kind: type, clean: Cleaner) -> bool:
    with suppress(ValidationError):
        return all(clean(text) == QUICK_PARSERS[kind](text) for text in texts)
    return False


def _spellings(field: Any, kind: type) -> Iterator[Spelling]:
    """Yield the spellings of a type, the one that takes the most first."""
    if kind is int:
        yield from _numbers(0)
    elif kind is Decimal:
        yield from _numbers(field.decimal_places or 0)
    elif kind is float:
        yield from _numbers(MAX_DIGITS)
    elif field.validators:
        return
    elif kind is bool:
        words = dict.fromkeys(
            spell(w) for spell in (str.lower, str.title, str.upper) for w in TRUTH
        )
        yield "|".join(words), list(words)
    elif kind is date:
        yield DAY, ["1000-01-01", "2999-12-31"]
    elif kind is datetime:
        yield f"{DAY}[T ]{TIME}{ZONE}", ["1000-01-01 00:00:00+14:59", "2999-12-31T23:59:59-14:59"]


def _numbers(places: int) -> Iterator[Spelling]:
    fraction, nines = (rf"(?:\.[0-9]{{1,{places}}}|)", "." + "9" * places) if places else ("", "")
    for digits, least in product(range(MAX_DIGITS, 0, -1), (-1, 0, 1)):
        whole = f"[1-9][0-9]{{0,{digits - 1}}}" + "|0" * (least < 1)
        largest = "9" * digits + nines
        smallest = f"-{largest}" if least < 0 else str(least)
        yield f"{'-?' * (least < 0)}(?:{whole}){fraction}", [smallest, largest]
