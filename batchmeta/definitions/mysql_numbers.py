"""The numbers that MySQL rounds as it parses JSON. MariaDB keeps the text, and rounds none."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.db import connections

from batchmeta import conf

EXACT_DIGITS = 15
EXACT_EXPONENT = 22


def rounded_in_queue(value: Any) -> list[int | float]:
    """Return the numbers in a JSON value that the queue's database may not give back exactly."""
    numbers = list(_at_risk(value))
    if not (numbers and conf.has_queue()):
        return []
    connection: Any = connections[conf.get().DATABASE]
    return numbers if connection.vendor == "mysql" and not connection.mysql_is_mariadb else []


def as_text(value: Any) -> Any:
    """Return a JSON value with those numbers as text, which an annotation can turn back."""
    if isinstance(value, dict):
        return {key: as_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_text(member) for member in value]
    return repr(value) if may_be_rounded(value) else value


def may_be_rounded(value: Any) -> bool:
    """Whether it is an integer past 64 bits, or a float with many digits or a large exponent."""
    if isinstance(value, float):
        _, digits, exponent = Decimal(repr(value)).as_tuple()
        return len(digits) > EXACT_DIGITS or abs(int(exponent)) > EXACT_EXPONENT
    return isinstance(value, int) and not -(2**63) <= value < 2**64


def _at_risk(value: Any) -> Iterator[int | float]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _at_risk(member)
    elif may_be_rounded(value):
        yield value
