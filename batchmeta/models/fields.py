"""Column types that Spring Batch has and Django lacks."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import lookups
from django.db.models.expressions import Col, Func

from batchmeta import conf
from batchmeta.databases import dialect_of

if TYPE_CHECKING:
    from django.db.models.expressions import Combinable

    _DateTimeField = models.DateTimeField[datetime | Combinable | None, Any]
    _CharField = models.CharField[str, str]
else:
    _DateTimeField, _CharField = models.DateTimeField, models.CharField


class FlagField(_CharField):
    """A `char(1)` column, which holds Y or N."""

    def db_type(self, connection: Any) -> str:
        return "char(1)"


class WallClockField(_DateTimeField):
    """A timestamp without a zone, holding the time in HISTORY_TIME_ZONE.

    It is converted in SQL, so truncation, arithmetic and comparison all see an ordinary datetime.
    """

    def db_type(self, connection: Any) -> str | None:
        return dialect_of(connection).timestamp_type or super().db_type(connection)

    def cast_db_type(self, connection: Any) -> str | None:
        return super().db_type(connection)

    def get_col(self, alias: str, output_field: Any = None) -> Col:
        return WallClockColumn(alias, self, output_field)

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        if value is None:
            return None
        if not hasattr(value, "as_sql"):
            value = models.Value(self.get_prep_value(value), models.DateTimeField())
        return ToWallClock(value, output_field=models.DateTimeField())


class WallClockColumn(Col):
    """Reads a `WallClockField` as an ordinary datetime."""

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        sql, _ = super().as_sql(compiler, connection)
        return dialect_of(connection).from_wall_clock(sql, conf.get().HISTORY_TIME_ZONE)


class ToWallClock(Func):
    """Converts a datetime to what a `WallClockField` stores."""

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        sql, params = compiler.compile(self.get_source_expressions()[0])
        sql, zones = dialect_of(connection).to_wall_clock(sql, conf.get().HISTORY_TIME_ZONE)
        return sql, (*params, *zones)


def _register_indexable(comparison: Any) -> None:
    """Convert the value instead of the column, so that the column's index can answer."""

    class Indexable(comparison):  # type: ignore[misc]
        def as_sql(self, compiler: Any, connection: Any) -> Any:
            if not (isinstance(self.lhs, WallClockColumn) and isinstance(self.rhs, datetime)):
                return super().as_sql(compiler, connection)
            stored = self.lhs.target.get_db_prep_save(self.rhs, connection)
            bare = Col(self.lhs.alias, self.lhs.target)
            return comparison(bare, stored).as_sql(compiler, connection)

    WallClockField.register_lookup(Indexable)


_register_indexable(lookups.GreaterThan)
_register_indexable(lookups.GreaterThanOrEqual)
_register_indexable(lookups.LessThan)
_register_indexable(lookups.LessThanOrEqual)
