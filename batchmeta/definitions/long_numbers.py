"""The numbers that a JSON column does not give back as they were."""

from decimal import Decimal
from typing import Any

from django.db import connections

from batchmeta import conf

# PostgreSQL's jsonb writes a number without an exponent, so a float this large loses its point.
SMALLEST_FLOAT_READ_AS_INT = 1e16
EXACT_DIGITS = 15
EXACT_EXPONENT = 22


def as_text(value: Any) -> Any:
    """Return a JSON value with those numbers as text, which an annotation can turn back."""
    if isinstance(value, dict):
        return {key: as_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_text(member) for member in value]
    is_huge = isinstance(value, float) and abs(value) >= SMALLEST_FLOAT_READ_AS_INT
    return repr(value) if is_huge or (may_be_rounded(value) and _queue_rounds()) else value


def may_be_rounded(value: Any) -> bool:
    """Whether it is an integer past 64 bits, or a float with many digits or a large exponent."""
    if isinstance(value, float):
        _, digits, exponent = Decimal(repr(value)).as_tuple()
        return len(digits) > EXACT_DIGITS or abs(int(exponent)) > EXACT_EXPONENT
    return isinstance(value, int) and not -(2**63) <= value < 2**64


def _queue_rounds() -> bool:
    """MySQL rounds as it parses JSON. MariaDB keeps the text."""
    if not conf.has_queue():
        return False
    connection: Any = connections[conf.get().DATABASE]
    return connection.vendor == "mysql" and not connection.mysql_is_mariadb
