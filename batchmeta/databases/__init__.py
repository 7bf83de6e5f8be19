"""What differs by database, in a module or a package for each."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta import conf
from batchmeta.databases.base import Dialect
from batchmeta.databases.mysql import MySQL
from batchmeta.databases.postgresql.dialect import PostgreSQL
from batchmeta.databases.postgresql.psycopg2 import Psycopg2
from batchmeta.databases.sqlite import SQLite

DIALECTS: dict[str, type[Dialect]] = {"mysql": MySQL, "postgresql": PostgreSQL, "sqlite": SQLite}


def dialect(alias: str | None = None) -> Dialect:
    """Return the dialect of this thread's connection, by default to batchmeta's database."""
    return dialect_of(connections[alias or conf.get().DATABASE])


def dialect_of(connection: BaseDatabaseWrapper) -> Dialect:
    """Return the dialect of a given connection."""
    driver = getattr(connection, "Database", None)
    if getattr(driver, "__name__", None) == "psycopg2":
        return Psycopg2(connection)
    return DIALECTS.get(connection.vendor, Dialect)(connection)


@contextmanager
def network_timeouts() -> Iterator[None]:
    """For a process that runs jobs: keep the connections that it opens from hanging for hours."""
    with ExitStack() as stack:
        for alias in {conf.get().DATABASE, *conf.get().BUSINESS_DATABASES} & set(connections):
            stack.enter_context(dialect(alias).network_timeouts())
        yield
