"""Has PostgreSQL print a page of `values()`, for a writer that would only print them itself.

The page arrives as one text. Splitting that into rows takes a fraction of the time in which the
driver builds a value for each cell and Python prints it again.
"""

from collections.abc import Sequence
from operator import length_hint
from typing import Any, NamedTuple, Self

from django.core.exceptions import EmptyResultSet
from django.db import connections, models
from django.db.models.expressions import Col

from batchmeta.databases.large_results import may_be_long, selected
from batchmeta.tables.item_columns import NULL, SEPARATOR, ItemColumns, JoinedColumns

ROW_END = "\x1d"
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
        "{}",
    ),
}
LOADED = (models.DateTimeField, models.FloatField, models.TimeField, models.DecimalField)
"""PostgreSQL prints these otherwise, so they come as an array of values."""
MAX_PLACES = 6
"""With more, Python gives a small `Decimal` an exponent."""
MAX_COLUMNS = 800
MAX_ARGUMENTS = 99
"""Of `concat_ws`, besides the separator."""


class Column(NamedTuple):
    """How one column of a page is fetched."""

    sql: str | None
    """Prints a value, unless that is left to Python."""
    is_nullable: bool

    def cell(self, name: str) -> str:
        """Return SQL for the text of a value."""
        assert self.sql
        text = self.sql.format(name)
        return f"COALESCE({text}::text, '{NULL}')" if self.is_nullable else text


class Printer:
    """Fetches parts of one `values_list()`, whose last column is a key and is not printed."""

    def __init__(self, columns: Sequence[Column], width: int, long: Sequence[int]) -> None:
        self._columns, self._width, self._long = columns, width, long

    @classmethod
    def of(cls, rows: models.QuerySet[Any, Any], width: int) -> Self | None:
        """Return None unless every column is known to come out as it would from Python."""
        connection = connections[rows.db]
        if connection.vendor != "postgresql":
            return None
        connection.ensure_connection()
        if not connection.connection.info.parameter_status("DateStyle").startswith("ISO"):
            return None
        *values, key = selected(rows := rows.all())
        columns, long = list[Column](), []
        for each in values:
            if (field := _stored_field(each)) is None or type(field) not in (*PRINTED, *LOADED):
                return None
            is_printed = (getattr(field, "decimal_places", 0) or 0) <= MAX_PLACES
            is_nullable = each.target.null or each.alias != rows.query.base_table
            if may_be_long(each):
                long.append(len(columns))
            columns.append(Column(PRINTED.get(type(field)) if is_printed else None, is_nullable))
        if type(_stored_field(key)) not in PRINTED or len(columns) > MAX_COLUMNS:
            return None
        return cls([*columns, Column(None, False)], width, long)

    def size(self, items: ItemColumns) -> int:
        """Return about the most memory that some rows of a page take."""
        columns = items.columns
        if isinstance(columns, JoinedColumns) and self._long:
            long: list[Sequence[Any]] = [columns.rows]
        else:
            long = [columns[at] for at in self._long]
        return len(items) * self._width + sum(sum(map(length_hint, each)) for each in long)

    def fetch(
        self, rows: models.QuerySet[Any, Any], keys: Sequence[str]
    ) -> tuple[ItemColumns, Sequence[Any]] | None:
        """Return the items and the last column of a part, unless a text has one of the marks."""
        try:
            sql, params = rows.query.get_compiler(rows.db).as_sql()
        except EmptyResultSet:
            return None
        named = {f"c{number}": column for number, column in enumerate(self._columns)}
        printed = {name: column for name, column in named.items() if column.sql}
        nulls = (f"count(*) - count({name})" for name, c in printed.items() if c.is_nullable)
        aggregates = [
            f"string_agg({_joined([c.cell(name) for name, c in printed.items()])}, '{ROW_END}')",
            " + ".join(nulls) or "0",
            *(f"array_agg({name})" for name in named if name not in printed),
        ]
        with connections[rows.db].cursor() as cursor:
            cursor.execute(
                f"SELECT {', '.join(aggregates)} FROM ({sql}) AS page ({', '.join(named)})", params
            )
            text, null_count, *loaded, last = cursor.fetchone()
        if last is None:
            return ItemColumns(tuple(keys), [[] for _ in keys]), []
        columns: Sequence[Any] = JoinedColumns(lines := text.split(ROW_END), len(printed))
        marks = len(lines), text.count(SEPARATOR), text.count(NULL)
        if marks != (len(last), len(last) * max(len(printed) - 1, 0), null_count):
            return None
        if loaded:
            texts, values = iter(columns), iter(loaded)
            columns = [next(texts if each.sql else values) for each in self._columns[:-1]]
        return ItemColumns(tuple(keys), columns, is_text=not (loaded or null_count)), last


def _joined(cells: Sequence[str]) -> str:
    """Return SQL for the text of a row."""
    if len(cells) > MAX_ARGUMENTS:
        cells = [_joined(cells[:MAX_ARGUMENTS]), _joined(cells[MAX_ARGUMENTS:])]
    return f"concat_ws('{SEPARATOR}', {', '.join(cells) or 'NULL'})"


def _stored_field(column: Any) -> Any:
    """Return the field that gives a column its type, if Django has made that column."""
    if type(column) is not Col or not column.target.model._meta.managed:
        return None
    field: Any = column.target
    while type(field) in (models.ForeignKey, models.OneToOneField):
        field = field.target_field
    return field
