"""The database's clock, which every lease and due time goes by."""

from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings
from django.db.models import (
    BigIntegerField,
    DateTimeField,
    Expression,
    ExpressionWrapper,
    Func,
    functions,
)
from django.utils import timezone

from batchmeta.databases.mysql import MySQL
from batchmeta.models.compiled import Compiled


class Now(functions.Now):
    """The time of the statement, not of its transaction."""

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        if settings.USE_TZ:
            return super().as_sqlite(compiler, connection, **extra)
        # Without USE_TZ Django stores local time, but its own Now() still gives UTC.
        return "STRFTIME('%%Y-%%m-%%d %%H:%%M:%%f', 'NOW', 'localtime')", []

    def as_mysql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return MySQL(connection).now(), []


class TransactionId(Func):
    """The id of the present transaction on PostgreSQL, and elsewhere NULL."""

    template = "NULL"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return "pg_current_xact_id()::text::bigint", []


def from_now(delay: timedelta | float) -> Expression:
    """Return an expression for the database's time plus `delay`, which may be in seconds."""
    if not isinstance(delay, timedelta):
        delay = timedelta(seconds=delay)
    return ExpressionWrapper(Now() + delay, output_field=DateTimeField())


def due_by() -> Expression:
    """Return the database's time, spelled as Python would. Due times are set and compared by it.

    SQLite compares text, in which its own 0.123 comes before Python's 0.123000.
    """
    return from_now(0)


def now() -> datetime:
    """Ask the database for its time."""
    moment: datetime = Compiled.evaluate(_now)[0]
    return moment


def _now() -> list[Expression]:
    return [Now()]


def aware(moment: datetime) -> datetime:
    """Give a stored time its zone, which it lacks without USE_TZ."""
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_default_timezone())


def in_utc(moment: datetime | None) -> datetime | None:
    """Return a stored time in UTC, as job code sees it."""
    return moment and aware(moment).astimezone(UTC)


def spelled(moment: datetime) -> str:
    """Return a stored time as text in the site's zone."""
    return spelled_in(moment, settings.TIME_ZONE)


def spelled_in(moment: datetime, zone: str) -> str:
    """Return a stored time as text in a zone, or in the site's if this host lacks that one."""
    try:
        there = aware(moment).astimezone(ZoneInfo(zone))
    except (ZoneInfoNotFoundError, ValueError):
        there = timezone.localtime(aware(moment))
    return f"{there:%Y-%m-%d %H:%M:%S %Z}"


def storable(moment: datetime) -> datetime:
    """Return a time in the form that the ORM stores, with or without USE_TZ."""
    if settings.USE_TZ:
        # PostgreSQL refuses an offset of 16 hours or more.
        return aware(moment).astimezone(UTC)
    return timezone.make_naive(aware(moment), timezone.get_default_timezone())
