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
    """Return such a number as text, which an annotation turns back. Other values pass through."""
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
