"""Has PostgreSQL print a page of `values()`, for a writer that would only print them itself.

Each column of the page arrives as one text. Splitting that takes a fraction of the time in which
the driver builds a value for each cell and Python prints it again.
"""

from collections.abc import Sequence
from operator import length_hint
from typing import Any, NamedTuple, Self

from django.core.exceptions import EmptyResultSet
from django.db import connections, models
from django.db.models.expressions import Col

from batchmeta.databases.large_results import SHORT_TEXT
from batchmeta.readers.base import MAX_BLOCK_BYTES
from batchmeta.tables.cells import CELL_BYTES
from batchmeta.tables.item_columns import ItemColumns

SEPARATOR, NULL = "\x1f", "\x1e"
AS_TEXT = "{}::text"
# What gives the text that `str` would, by the exact class of a field.
PRINTED: dict[type, str] = {
    models.BooleanField: "CASE {} WHEN true THEN 'True' WHEN false THEN 'False' END",
    **dict.fromkeys(
        [
            *(models.AutoField, models.BigAutoField, models.SmallAutoField),
            *(models.IntegerField, models.BigIntegerField, models.SmallIntegerField),
            *(models.PositiveIntegerField, models.PositiveBigIntegerField),
            *(models.PositiveSmallIntegerField, models.DecimalField),
            *(models.CharField, models.TextField, models.EmailField, models.SlugField),
            *(models.URLField, models.DateField, models.UUIDField),
        ],
        AS_TEXT,
    ),
}
LOADED = (models.DateTimeField, models.FloatField, models.TimeField, models.DecimalField)
"""PostgreSQL prints these otherwise, so they come as an array of values."""
MAX_PLACES = 6
"""With more, Python gives a small `Decimal` an exponent."""
MAX_COLUMNS = 800


class Column(NamedTuple):
    """How one column of a page is fetched."""

    sql: str | None
    """Prints a value, unless that is left to Python."""
    is_nullable: bool

    def aggregates(self, name: str) -> str:
        """Return SQL for all of its values, and for how many of them are NULL."""
        if self.sql is None:
            return f"array_agg({name}), 0"
        text, nulls = self.sql.format(name), "0"
        if self.is_nullable:
            text, nulls = f"COALESCE({text}, '{NULL}')", f"count(*) - count({name})"
        return f"string_agg({text}, '{SEPARATOR}'), {nulls}"

    def values(self, joined: Any, nulls: int) -> list[Any] | None:
        """Undo `aggregates`. Return None if a text could be taken for NULL."""
        values: list[Any] = joined.split(SEPARATOR) if self.sql else joined
        if not nulls:
            return values
        return [None if v == NULL else v for v in values] if values.count(NULL) == nulls else None


class Printer:
    """Fetches parts of one `values_list()`, whose last column is a key and is not printed."""

    def __init__(self, columns: Sequence[Column], width: int, long: Sequence[int]) -> None:
        self._columns, self._width, self._long = columns, width, long
        self.page_size = MAX_BLOCK_BYTES // width

    @classmethod
    def of(cls, rows: models.QuerySet[Any, Any]) -> Self | None:
        """Return None unless every column is known to come out as it would from Python."""
        connection = connections[rows.db]
        if connection.vendor != "postgresql":
            return None
        connection.ensure_connection()
        if not connection.connection.info.parameter_status("DateStyle").startswith("ISO"):
            return None
        query = rows.all().query
        compiler: Any = query.get_compiler(rows.db)
        *selected, key = (column for column, _, _ in compiler.get_select()[0])
        columns, width, long = list[Column](), CELL_BYTES, []
        for each in selected:
            if (field := _stored_field(each)) is None or type(field) not in (*PRINTED, *LOADED):
                return None
            is_printed = (getattr(field, "decimal_places", 0) or 0) <= MAX_PLACES
            is_nullable = each.target.null or each.alias != query.base_table
            if isinstance(field, models.TextField | models.CharField) and not _is_short(field):
                long.append(len(columns))
            columns.append(Column(PRINTED.get(type(field)) if is_printed else None, is_nullable))
            width += CELL_BYTES + (field.max_length if _is_short(field) else 0)
        if type(_stored_field(key)) not in PRINTED or len(columns) > MAX_COLUMNS:
            return None
        return cls([*columns, Column(None, False)], width, long)

    def size(self, columns: Sequence[Sequence[Any]]) -> int:
        """Return about the most memory that some rows of a page take."""
        texts = sum(sum(map(length_hint, columns[at])) for at in self._long)
        return len(columns[0]) * self._width + texts

    def fetch(
        self, rows: models.QuerySet[Any, Any], keys: Sequence[str]
    ) -> tuple[ItemColumns, Sequence[Any]] | None:
        """Return the items and the last column of a part, unless a text has one of the marks."""
        try:
            sql, params = rows.query.get_compiler(rows.db).as_sql()
        except EmptyResultSet:
            return None
        names = [f"c{number}" for number in range(len(self._columns))]
        selected = ", ".join(map(Column.aggregates, self._columns, names))
        with connections[rows.db].cursor() as cursor:
            cursor.execute(f"SELECT {selected} FROM ({sql}) AS page ({', '.join(names)})", params)
            found = cursor.fetchone()
        if (last := found[-2]) is None:
            return ItemColumns(tuple(keys), [[] for _ in keys]), []
        if None in found:
            return None
        columns: list[Any] = [*map(Column.values, self._columns[:-1], found[::2], found[1::2])]
        if not all(each and len(each) == len(last) for each in columns):
            return None
        is_text = all(each.sql for each in self._columns[:-1]) and not any(found[1::2])
        return ItemColumns(tuple(keys), columns, is_text=is_text), last


def _is_short(field: Any) -> bool:
    return not isinstance(field, models.TextField) and 0 < (field.max_length or 0) <= SHORT_TEXT


def _stored_field(column: Any) -> Any:
    """Return the field that gives a column its type, if Django has made that column."""
    if type(column) is not Col or not column.target.model._meta.managed:
        return None
    field: Any = column.target
    while type(field) in (models.ForeignKey, models.OneToOneField):
        field = field.target_field
    return field
