"""Keeps a column to one currency, since a field stores an amount without it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from operator import not_
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from batchmeta.tables.cells import FormattedNumber
from batchmeta.tables.cells.money import ONLY_NUMBERS, currency_of

NOTE = "currencies"


def other_currencies(
    name: str, cells: Sequence[Any], notes: dict[str, Any]
) -> Iterator[tuple[int, ValidationError]]:
    """Yield the index and the error of each amount that is not in its column's first currency.

    That currency is kept in `notes` under `name`, for later chunks and for a restart.
    """
    for index in _may_have_currency(cells):
        currency = currency_of(cells[index])
        if currency and currency != (
            first := notes.setdefault(NOTE, {}).setdefault(name, currency)
        ):
            message = _(
                "“%(value)s” is in %(currency)s, but earlier amounts are in %(first)s. A column "
                "that mixes currencies is ambiguous. Give all of its amounts in one."
            )
            params = {"value": str(cells[index]), "currency": currency, "first": first}
            yield index, ValidationError(message, "mixed_currencies", params)


def _may_have_currency(cells: Sequence[Any]) -> Iterable[int]:
    """Return the indexes of the cells that need a closer look."""
    indexes, is_number = range(len(cells)), ONLY_NUMBERS.fullmatch
    with suppress(TypeError):
        if is_number("".join(cells)):
            return ()
        return compress(indexes, map(not_, map(is_number, cells)))
    shows_text = any(issubclass(kind, str | FormattedNumber) for kind in set(map(type, cells)))
    return indexes if shows_text else ()
