"""One more database of the kind under test, with an alias for as long as a test needs it."""

import os
from urllib.parse import urlsplit

import sqlparse
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor

from batchmeta.databases.schema import schema_of
from tests.support.processes import database_url


class Scratch:
    def __init__(self, alias, directory):
        self.alias = alias
        if connection.vendor == "sqlite":
            self.name = str(directory / f"{alias}.sqlite3")
            self.url = f"sqlite:///{self.name}"
        else:
            self.name = f"test_{alias}_{os.getpid()}"
            self.url = urlsplit(database_url())._replace(path=f"/{self.name}").geturl()

    def __enter__(self):
        self._administer(f"CREATE DATABASE {self.name}")
        # A pool would outlive the database, since Django keeps it by alias.
        options = {k: v for k, v in connection.settings_dict["OPTIONS"].items() if k != "pool"}
        own = {"NAME": self.name, "OPTIONS": options}
        connections.settings[self.alias] = connection.settings_dict | own
        self.connection = connections[self.alias]
        return self

    def __exit__(self, *exception):
        self.connection.close()
        del connections[self.alias], connections.settings[self.alias]
        force = " WITH (FORCE)" if connection.vendor == "postgresql" else ""
        self._administer(f"DROP DATABASE {self.name}{force}")

    def _administer(self, statement):
        if connection.vendor != "sqlite":
            with connection.cursor() as cursor:
                cursor.execute(statement)

    def sql(self, script):
        """Run some statements, and return the rows of the last."""
        with self.connection.cursor() as cursor:
            for statement in sqlparse.split(script):
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else None

    def migrate(self, zero=False, to=None):
        executor = MigrationExecutor(self.connection)
        latest = executor.loader.graph.leaf_nodes("batchmeta")
        executor.migrate([("batchmeta", to)] if zero or to else latest)

    def relations(self):
        names = {name.lower() for name in schema_of(self.connection).relations()}
        return {name for name in names if name.startswith("batch_") and "_id_seq" not in name}

    def shape(self):
        """Every column, index and constraint, as the server reports them."""
        tables = self.relations() & set(self.connection.introspection.table_names())
        tables = {table for table in tables if "_seq" not in table}
        return self.relations(), {t: (sorted(self.columns(t)), self.constraints(t)) for t in tables}

    def columns(self, table):
        with self.connection.cursor() as cursor:
            found = self.connection.introspection.get_table_description(cursor, table)
        return [*map(_without_null_default, found)]

    def constraints(self, table):
        with self.connection.cursor() as cursor:
            return self.connection.introspection.get_constraints(cursor, table)


def _without_null_default(column):
    """SQLite and MySQL tell DEFAULT (NULL) from no default, though they do the same."""
    if column.default not in (None, "NULL"):
        return column
    is_noted = getattr(column, "extra", "") == "DEFAULT_GENERATED"
    return column._replace(default=None, **{"extra": ""} if is_noted else {})
