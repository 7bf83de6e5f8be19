"""What a step with `atomic=True` refuses, as it could not roll that back or would take too long."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.db import connections

from batchmeta.databases.read_only import ReadOnly
from batchmeta.databases.transactions import Transactions, configured
from batchmeta.engine.chunks.plan import ChunkPlan
from batchmeta.exceptions import InputError, Unsupported
from batchmeta.readers import IterableReader, QuerySetReader, Reader
from batchmeta.readers.sources import rereading_in_batches
from batchmeta.writers import ModelWriter

MAX_RECORDS = 1_000_000
NO_ROLLBACK = ("MyISAM", "MRG_MyISAM", "Aria", "MEMORY", "CSV", "ARCHIVE")
ONE_DATABASE = "A step with atomic=True writes only to the database that holds batchmeta's tables"


def require_one_transaction(plan: ChunkPlan, transactions: Transactions) -> None:
    """Refuse a step that is known beforehand to write where one rollback does not reach."""
    if not transactions.has_savepoints:
        raise Unsupported("A step with atomic=True needs history in the SQL database.")
    for writer in (each for each in plan.writers if isinstance(each, ModelWriter)):
        connection, name = connections[writer.using], writer.model.__name__
        if not transactions.holds_history(connection.alias):
            raise Unsupported(f"{ONE_DATABASE}, but {name} is in {connection.alias!r}.")
        if (engine := _storage_engine(connection, writer.model._meta.db_table)) in NO_ROLLBACK:
            raise Unsupported(
                f"A step with atomic=True cannot write {name}, since a {engine} table does not "
                "roll back. Convert the table to InnoDB."
            )


@contextmanager
def refusing_other_databases(transactions: Transactions) -> Iterator[None]:
    """Around the step's work: have every other database refuse to write."""
    others = [alias for alias in configured(connections) if not transactions.holds_history(alias)]
    try:
        with ReadOnly(others):
            yield
    except Exception as error:
        if not transactions.is_refused_write(error):
            raise
        raise Unsupported(
            f"{ONE_DATABASE}, and cannot commit on the way, as TRUNCATE does on MySQL. Move that "
            "write to a step of its own."
        ) from error


class SizeLimit:
    """Refuses too many records, as soon as the share that has been read suggests it."""

    def __init__(self, reader: Reader[Any], done: int) -> None:
        """Make it before the reader has read anything. `done` records are committed already."""
        self._records, self._most = done, done + MAX_RECORDS
        self._read_again = rereading_in_batches(reader)
        self._knows_total = isinstance(reader, IterableReader | QuerySetReader)

    def add(self, records: int, share: float | None) -> None:
        """Count records that have been read, which make `share` of the source with the earlier."""
        self._records += records
        is_likely = share and round(self._records / share) > self._most
        if self._records > self._most or (is_likely and (self._knows_total or self._count_all())):
            raise InputError(
                f"There are more than {MAX_RECORDS:,} rows, which is the most that can be written "
                "as all or nothing. Nothing was written. Split the rows, or load them in chunks."
            )

    def _count_all(self) -> bool:
        """Whether a file has too many records, which its size alone cannot tell. It counts once."""
        read_again, self._read_again, records = self._read_again, None, 0
        if read_again:
            batches: Any = read_again()
            with closing(batches):
                for batch in batches:
                    if (records := records + len(batch)) > self._most:
                        return True
        return False


def _storage_engine(connection: Any, table: str) -> str | None:
    if connection.vendor != "mysql":
        return None
    with connection.cursor() as cursor:
        return str(connection.introspection.get_storage_engine(cursor, table))
