"""Reading results that may not fit in memory. Drivers fetch a whole result by default."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connections, transaction
from django.db.models import BigIntegerField, BinaryField, Func, QuerySet, Value
from django.db.models.query import ValuesListIterable

ROWS_PER_FETCH = 2000
SHORT_TEXT = 1000
SHORT_TYPES = tuple(
    f"{name}Field"
    for name in "Auto Integer Boolean Float Decimal Date Time Duration UUID IPAddress".split()  # noqa: SIM905
)


@contextmanager
def streamed(rows: QuerySet[Any, Any]) -> Iterator[Iterator[Any]]:
    """Yield the tuples of a `values_list()` from one statement, in memory that does not grow.

    The block must not use the connection. Nothing is left on it afterwards.
    """
    rows = rows.using(rows.db)
    connection: Any = connections[rows.db]
    with ExitStack() as stack:
        if connection.vendor == "postgresql":
            # Within a transaction, a server-side cursor works behind PgBouncer too.
            stack.enter_context(transaction.atomic(rows.db))
        elif connection.vendor == "mysql":
            connection.ensure_connection()
            driver = connection.connection
            stack.callback(setattr, driver, "cursorclass", driver.cursorclass)
            driver.cursorclass = connection.Database.cursors.SSCursor
        yield iter(ValuesListIterable(rows, chunked_fetch=True, chunk_size=ROWS_PER_FETCH))


def with_row_size(rows: QuerySet[Any, Any], alias: str) -> QuerySet[Any, Any] | None:
    """Annotate the bytes in each row's long columns. Return None if it selects no such column."""
    rows = rows.all()
    if not (sizes := [_Bytes(column) for column in selected(rows) if may_be_long(column)]):
        return None
    sized: QuerySet[Any, Any] = rows.annotate(**{alias: sum(sizes[1:], sizes[0])})
    return sized


def selected(rows: QuerySet[Any, Any]) -> list[Any]:
    """Return the columns that a queryset selects. This adds the joins of select_related() to it."""
    compiler: Any = rows.query.get_compiler(rows.db)
    return [column for column, _, _ in compiler.get_select()[0]]


def may_be_long(column: Any) -> bool:
    """Whether a column's type leaves room for more than a short text."""
    is_short_type = _field_of(column).get_internal_type().endswith(SHORT_TYPES)
    return not (is_short_type or short_length(column) or isinstance(column, Value))


def short_length(column: Any) -> int:
    """Return the most characters of a column of short text, and 0 for any other column."""
    field = _field_of(column)
    length: int = field.max_length or 0
    return length if field.get_internal_type() != "TextField" and length <= SHORT_TEXT else 0


def _field_of(column: Any) -> Any:
    field = column.output_field
    while field.is_relation:
        field = field.target_field
    return field


class _Bytes(Func):
    template = "COALESCE(LENGTH(%(expressions)s), 0)"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        # Not pg_column_size(), which gives the size after compression.
        cast = "" if isinstance(self.source_expressions[0].output_field, BinaryField) else "::text"
        template = f"COALESCE(OCTET_LENGTH((%(expressions)s){cast}), 0)::bigint"
        return self.as_sql(compiler, connection, template=template)
