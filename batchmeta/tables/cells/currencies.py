"""Keeps a column to one currency, since a field stores an amount without it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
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
    if not _may_have_currency(cells):
        return
    currencies = [*map(currency_of, cells)]
    if set(currencies) <= {"", notes.get(NOTE, {}).get(name)}:
        return
    for index, currency in enumerate(currencies):
        if currency and currency != (
            first := notes.setdefault(NOTE, {}).setdefault(name, currency)
        ):
            message = _(
                "“%(value)s” is in %(currency)s, but earlier amounts are in %(first)s. A column "
                "that mixes currencies is ambiguous. Give all of its amounts in one."
            )
            params = {"value": str(cells[index]), "currency": currency, "first": first}
            yield index, ValidationError(message, "mixed_currencies", params)


def _may_have_currency(cells: Sequence[Any]) -> bool:
    with suppress(TypeError):
        return not ONLY_NUMBERS.fullmatch("".join(cells))
    return any(issubclass(kind, str | FormattedNumber) for kind in set(map(type, cells)))
