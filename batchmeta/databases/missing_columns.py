"""Reads models that are ahead of their tables, as they are when `migrate` has stopped halfway."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.expressions import Col
from django.db.models.sql.compiler import SQLCompiler


def columns_of(connection: BaseDatabaseWrapper, table: str) -> set[str]:
    """Return the names of a table's columns, in lower case."""
    # Not by introspection, which in django-tenants sees only one schema of the search path.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)} WHERE 1 = 0")
        return {column[0].lower() for column in cursor.description}


@contextmanager
def deferring_missing_columns() -> Iterator[None]:
    """Have every queryset of this process defer the fields that have no column yet.

    Django has no public hook that reaches the queries of a site's `save()` and its receivers.
    """
    compiler_class: Any = SQLCompiler
    original = compiler_class.get_default_columns
    tables: dict[tuple[str, str], set[str]] = {}

    def exists(connection: BaseDatabaseWrapper, field: Any) -> bool:
        if (key := (connection.alias, field.model._meta.db_table)) not in tables:
            tables[key] = columns_of(connection, key[1])
        return field.column.strip('"`').lower() in tables[key]

    def get_default_columns(compiler: Any, select_mask: Any, *args: Any, **kwargs: Any) -> Any:
        columns = original(compiler, select_mask, *args, **kwargs)
        _, defers = compiler.query.deferred_loading
        # A deferred field is loaded with `only()`, which must fail with the database's own error.
        if select_mask and not defers:
            return columns
        connection = compiler.connection
        return [c for c in columns if not isinstance(c, Col) or exists(connection, c.target)]

    compiler_class.get_default_columns = get_default_columns
    try:
        yield
    finally:
        compiler_class.get_default_columns = original
