"""What PostgreSQL says about the transactions that are open."""

from datetime import datetime
from typing import NamedTuple

from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta.databases.base import OpenSnapshot

# A snapshot holds back only its own database, or all if it is a standby's. A transaction that has
# written holds back every snapshot on the server. VACUUM holds back nothing.
OLDEST = """
    SELECT holder, extract(epoch FROM statement_timestamp() - since)::float, behind
    FROM (
        SELECT concat('process ', pid, ' (' || nullif(application_name, '') || ')'), xact_start,
               greatest(age(backend_xid), CASE WHEN coalesce(datname = current_database(), true)
                                          THEN age(backend_xmin) END)
        FROM pg_stat_activity
        WHERE usesysid IS NOT NULL AND pid <> pg_backend_pid()
          AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
        UNION ALL
        SELECT 'prepared transaction ' || gid, prepared, age(transaction) FROM pg_prepared_xacts
        UNION ALL
        SELECT 'replication slot ' || slot_name, NULL, age(xmin) FROM pg_replication_slots
    ) AS open (holder, since, behind)
    WHERE behind IS NOT NULL
    ORDER BY behind DESC, since NULLS FIRST LIMIT 1
"""
PROGRESS = """
    SELECT statement_timestamp() AT TIME ZONE 'UTC', pg_snapshot_xmax(snapshot)::text::bigint,
           ARRAY(SELECT pg_snapshot_xip(snapshot)::text::bigint),
           pg_current_xact_id_if_assigned()::text::bigint
    FROM pg_current_snapshot() AS snapshot
"""


class Progress(NamedTuple):
    """Which transactions had ended at a moment: those below `next` that are not `open` or `own`."""

    at: datetime
    """In UTC, without a zone."""
    next: int
    open: list[int]
    own: int | None
    """The asking transaction, if it has written."""


def oldest(connection: BaseDatabaseWrapper) -> OpenSnapshot | None:
    """Return what has kept VACUUM from removing rows for longest, if anything does."""
    with connection.cursor() as cursor:
        cursor.execute(OLDEST)
        return OpenSnapshot(*row) if (row := cursor.fetchone()) else None


def progress(connection: BaseDatabaseWrapper) -> Progress:
    """Ask which transactions have ended."""
    with connection.cursor() as cursor:
        cursor.execute(PROGRESS)
        return Progress(*cursor.fetchone())
