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
    compiler: Any = rows.query.get_compiler(rows.db)
    # This also joins the tables of select_related().
    selected = [column for column, _, _ in compiler.get_select()[0]]
    if not (sizes := [_Bytes(column) for column in selected if _may_be_long(column)]):
        return None
    sized: QuerySet[Any, Any] = rows.annotate(**{alias: sum(sizes[1:], sizes[0])})
    return sized


def _may_be_long(column: Any) -> bool:
    field = column.output_field
    while field.is_relation:
        field = field.target_field
    kind = field.get_internal_type()
    is_short_text = kind != "TextField" and 0 < (field.max_length or 0) <= SHORT_TEXT
    return not (kind.endswith(SHORT_TYPES) or is_short_text or isinstance(column, Value))


class _Bytes(Func):
    template = "COALESCE(LENGTH(%(expressions)s), 0)"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        # Not pg_column_size(), which gives the size after compression.
        cast = "" if isinstance(self.source_expressions[0].output_field, BinaryField) else "::text"
        template = f"COALESCE(OCTET_LENGTH((%(expressions)s){cast}), 0)::bigint"
        return self.as_sql(compiler, connection, template=template)
