"""The sequence behind a table's automatic ids."""

from collections.abc import Callable
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

# An id at the very end of the range marks a special row. Passing it would leave none for others.
POSITION = """
    SELECT seqrelid::int8, pg_sequence_last_value(seqrelid),
        (SELECT max({column}) FROM {table} WHERE {column} < seqmax)
    FROM pg_sequence
    WHERE seqrelid = pg_get_serial_sequence(%s, %s)::regclass AND seqincrement > 0
"""
DRAW = """
    SELECT ARRAY(SELECT nextval(sequence) FROM generate_series(1, %s))
    FROM (SELECT pg_get_serial_sequence(%s, %s)::regclass AS sequence OFFSET 0) AS found
    WHERE has_sequence_privilege(sequence, 'USAGE')
"""
LOCK_SPACE = 0x626D_0000_0000
LAST_STRETCH = 100


def draw(connection: BaseDatabaseWrapper, field: Any, count: int) -> list[int]:
    """Return the next ids of a field, or none if it has no sequence that we may use."""
    table = connection.ops.quote_name(field.model._meta.db_table)
    with connection.cursor() as cursor:
        cursor.execute(DRAW, [count, table, field.column])
        return [id for (ids,) in cursor.fetchall() for id in ids]


def advance(connection: BaseDatabaseWrapper, field: Any, execute_all: Callable[..., None]) -> bool:
    """Move the next automatic id past all stored ones. Say whether the last was not."""
    table, column = map(connection.ops.quote_name, (field.model._meta.db_table, field.column))
    names = {"table": table.replace("%", "%%"), "column": column.replace("%", "%%")}
    with connection.cursor() as cursor:
        cursor.execute(POSITION.format(**names), [table, field.column])
        sequence, last, largest = cursor.fetchone() or (0, None, None)
    if largest is None or (last is not None and last >= largest):
        return largest is not None and last == largest
    # `setval` could move it back, past what another session has just set or drawn. So sessions
    # take turns, and the last stretch is drawn. Rolling back frees the lock and keeps the rest.
    near = largest - LAST_STRETCH
    execute_all(
        "SAVEPOINT batchmeta_sequence",
        f"SELECT pg_advisory_xact_lock({LOCK_SPACE + sequence})",
        f"SELECT setval({sequence}, {near}) WHERE nextval({sequence}) < {near}",
        f"SELECT max(nextval({sequence})) FROM generate_series(currval({sequence}) + 1, {largest})",
        "ROLLBACK TO SAVEPOINT batchmeta_sequence",
        "RELEASE SAVEPOINT batchmeta_sequence",
    )
    return True
