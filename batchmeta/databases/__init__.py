"""What differs by database, one module each."""

from django.db import connections

from batchmeta import conf
from batchmeta.databases.base import Dialect
from batchmeta.databases.postgresql import PostgreSQL
from batchmeta.databases.sqlite import SQLite

DIALECTS: dict[str, type[Dialect]] = {"postgresql": PostgreSQL, "sqlite": SQLite}


def dialect(alias: str | None = None) -> Dialect:
    """Return the dialect of this thread's connection, by default to batchmeta's database."""
    connection = connections[alias or conf.get().DATABASE]
    return DIALECTS.get(connection.vendor, Dialect)(connection)
