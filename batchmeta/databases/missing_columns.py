"""Reads models that are ahead of their tables, as they are when `migrate` has stopped halfway."""

from contextlib import AbstractContextManager
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta.databases import internals


def columns_of(connection: BaseDatabaseWrapper, table: str) -> set[str]:
    """Return the names of a table's columns, in lower case."""
    # Not by introspection, which in django-tenants sees only one schema of the search path.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)} WHERE 1 = 0")
        return {column[0].lower() for column in cursor.description}


def deferring_missing_columns() -> AbstractContextManager[None]:
    """Have every queryset of this process defer the fields that have no column yet."""
    tables: dict[tuple[str, str], set[str]] = {}

    def is_missing(connection: BaseDatabaseWrapper, field: Any) -> bool:
        if (key := (connection.alias, field.model._meta.db_table)) not in tables:
            tables[key] = columns_of(connection, key[1])
        return field.column.strip('"`').lower() not in tables[key]

    return internals.deferring(is_missing)
