"""How each database's tables, indexes and sequences are changed while they are in use."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from itertools import count

from django.db import Error, OperationalError, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta.databases import dialect_of
from batchmeta.databases.base import UNLEASED, unsupported

logger = logging.getLogger("batchmeta")

ALTER_LOCK_TIMEOUT = "250ms"
VISIBLE_RELATIONS = """
    SELECT ARRAY(
        SELECT relname::text FROM pg_class
        WHERE relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND pg_table_is_visible(oid)
          AND relnamespace <> 'pg_catalog'::regnamespace
    )
"""


def schema_of(connection: BaseDatabaseWrapper) -> "Schema":
    """Return the `Schema` that suits a connection's database."""
    kinds = {"mysql": MySQLSchema, "postgresql": PostgreSQLSchema, "sqlite": SQLiteSchema}
    return kinds.get(connection.vendor, Schema)(connection)


class Schema:
    """What migrations and `batch schema` need of a database, beyond Django's schema editor."""

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection
        self._database = dialect_of(connection)
        self._quote = connection.ops.quote_name

    @property
    def table_options(self) -> str:
        """What follows the columns in CREATE TABLE."""
        return ""

    def lock(self) -> AbstractContextManager[None]:
        """Keep other processes from migrating, and wait for one that is."""
        raise unsupported(self.connection)

    def alter_table(self, table: str, alter: Callable[[], None]) -> None:
        """Call `alter`, which locks a table that is in use, and hold up its users only briefly."""
        alter()

    def without_blocking(self, statement: str) -> str:
        """Reword a statement that creates or drops an index, so that writes go on meanwhile."""
        return statement

    def create_index(self, table: str, name: str, statement: str) -> None:
        """Run the statement that creates an index, unless the table has it."""
        if not self._has_index(table, name):
            self._database.execute(statement)

    def drop_index(self, table: str, name: str, statement: str) -> None:
        """Run the statement that drops an index, if the table has it."""
        if self._has_index(table, name):
            self._database.execute(statement)

    def _has_index(self, table: str, name: str) -> bool:
        with self.connection.cursor() as cursor:
            return name in self.connection.introspection.get_constraints(cursor, table)

    def relations(self) -> list[str]:
        """The names of the tables, views and sequences."""
        return self.connection.introspection.table_names(include_views=True)

    def create_sequence(self, name: str) -> list[str]:
        """Return the statements that create one of Spring Batch's id sequences."""
        raise unsupported(self.connection)

    def drop_sequence(self, name: str) -> list[str]:
        """Return the statements that undo `create_sequence`."""
        raise unsupported(self.connection)


class PostgreSQLSchema(Schema):
    """Builds indexes concurrently, and never waits long for a table's lock."""

    @contextmanager
    def lock(self) -> Iterator[None]:
        # On another connection, so that this one can commit each change as `migrate` does.
        with closing(self.connection.copy()) as other:
            other.set_autocommit(False)
            try:
                while not type(self)(other)._try_lock():
                    # An index build waits for every transaction that it finds with a snapshot.
                    other.rollback()
                    time.sleep(0.1)
                yield
            finally:
                with suppress(Error):
                    other.rollback()

    def _try_lock(self) -> bool:
        self._database.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        is_taken = self._database.execute(
            "SELECT pg_try_advisory_xact_lock(hashtext('batchmeta:schema'))"
        )
        # Last, as it takes no snapshot, and ends any that a prepared statement has kept.
        self._database.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        return bool(is_taken)

    def alter_table(self, table: str, alter: Callable[[], None]) -> None:
        # While ALTER waits for a long transaction, every other statement waits behind it.
        def alter_with_lock_timeout() -> None:
            with transaction.atomic(self.connection.alias):
                before = self._database.execute("SHOW lock_timeout")
                self._database.execute(f"SET LOCAL lock_timeout = '{ALTER_LOCK_TIMEOUT}'")
                alter()
                self._database.execute("SELECT set_config('lock_timeout', %s, true)", [before])

        self._until_unlocked(table, alter_with_lock_timeout)

    def create_index(self, table: str, name: str, statement: str) -> None:
        def build() -> None:
            # A concurrent build that was interrupted leaves an index that is of no use.
            is_valid = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)"
            if self._database.execute(is_valid, [self._quote(name)]) is False:
                self._database.execute(self.without_blocking(f"DROP INDEX {self._quote(name)}"))
            Schema.create_index(self, table, name, statement)

        self._until_unlocked(table, build)

    def drop_index(self, table: str, name: str, statement: str) -> None:
        self._until_unlocked(table, partial(super().drop_index, table, name, statement))

    def without_blocking(self, statement: str) -> str:
        if self.connection.in_atomic_block:
            return statement
        return statement.replace(" INDEX ", " INDEX CONCURRENTLY ", 1)

    def _until_unlocked(self, table: str, change: Callable[[], None]) -> None:
        """Call `change`, and again after each lock timeout or deadlock."""
        for tries in count():
            try:
                change()
                return
            except OperationalError as error:
                if not self._database.is_contention(error) or self._database.is_broken():
                    raise
            if tries % 40 == 0:
                logger.warning("Waiting for the transactions that use %s to end.", table)
            time.sleep(0.5)

    def relations(self) -> list[str]:
        # All of the search path: the introspection of django-tenants lists only one schema.
        return list(self._database.execute(VISIBLE_RELATIONS))

    def create_sequence(self, name: str) -> list[str]:
        return [f"CREATE SEQUENCE {self._quote(name)} MAXVALUE 9223372036854775807 NO CYCLE"]

    def drop_sequence(self, name: str) -> list[str]:
        return [f"DROP SEQUENCE {self._quote(name)}"]


class MySQLSchema(Schema):
    """MariaDB has sequences. On MySQL a table with one row stands for each."""

    @property
    def _is_mariadb(self) -> bool:
        return self._database.platform == "mariadb"

    @property
    def table_options(self) -> str:
        # The default collations take "a", "A" and "a " for one key.
        collation = "utf8mb4_nopad_bin" if self._is_mariadb else "utf8mb4_0900_bin"
        return f" ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE {collation}"

    @contextmanager
    def lock(self) -> Iterator[None]:
        name = "CONCAT('batchmeta:', LEFT(DATABASE(), 50))"
        while not self._database.execute(f"SELECT GET_LOCK({name}, 60)"):
            pass
        try:
            yield
        finally:
            with suppress(Error):
                self._database.execute(f"DO RELEASE_LOCK({name})")

    def create_sequence(self, name: str) -> list[str]:
        name = self._quote(name)
        if self._is_mariadb:
            return [f"CREATE SEQUENCE {name} NOCACHE NOCYCLE ENGINE=InnoDB"]
        # Spring's own script has a unique key there, which `sql_require_primary_key` refuses.
        return [
            f"CREATE TABLE {name} (id bigint NOT NULL, unique_key char(1) NOT NULL, "
            "PRIMARY KEY (unique_key)) ENGINE=InnoDB",
            f"INSERT INTO {name} VALUES (0, '0')",
        ]

    def drop_sequence(self, name: str) -> list[str]:
        return [f"DROP {'SEQUENCE' if self._is_mariadb else 'TABLE'} {self._quote(name)}"]


class SQLiteSchema(Schema):
    """Migrates under the write lock. A table stands for each sequence."""

    @contextmanager
    def lock(self) -> Iterator[None]:
        # Django's schema editor needs these checks off, which cannot be done in a transaction.
        with self.connection.constraint_checks_disabled(), self._database.transaction(UNLEASED):
            yield

    def create_sequence(self, name: str) -> list[str]:
        return [f"CREATE TABLE {self._quote(name)} (id integer PRIMARY KEY AUTOINCREMENT)"]

    def drop_sequence(self, name: str) -> list[str]:
        return [f"DROP TABLE {self._quote(name)}"]
