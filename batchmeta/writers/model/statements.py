"""The bulk way's SQL. `statements_for` chooses the strategy that suits a writer's database."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from operator import length_hint
from typing import Any

from django.db import transaction

from batchmeta.databases import dialect_of
from batchmeta.utils.batches import batched
from batchmeta.writers.model import postgresql
from batchmeta.writers.model.bulk_ahead import NextPiece
from batchmeta.writers.model.columns import (
    FieldValues,
    are_plain,
    build,
    database_columns,
    placeholders,
)
from batchmeta.writers.model.ids import automatic_id
from batchmeta.writers.model.rows import Rows, is_expression, kinds_of
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.model.ways import NeedsPlainWay

VALUES_PER_INSERT = 999
CHARACTERS_PER_INSERT = 250_000


def statements_for(target: Target, ahead: NextPiece[Any] | None = None) -> "Statements":
    """Return the fastest strategy that the database, its driver and `copy=` allow."""
    connection: Any = target.connection
    if connection.vendor != "postgresql":
        return Statements(target, ahead)
    can_copy = target.copy and connection.Database.__name__ == "psycopg"
    return (CopyStatements if can_copy else PostgreSQLStatements)(target, ahead)


class Statements:
    """Writes by `executemany`, since `bulk_create` takes ten times as long as SQLite itself.

    Writes return how many rows they wrote, which a trigger can make fewer than they were given.
    """

    def __init__(self, target: Target, ahead: NextPiece[Any] | None) -> None:
        self._target, self._ahead = target, ahead if ahead and ahead.is_offered else None
        self._table = self._quote(target.meta.db_table)

    def reading_ahead(self) -> AbstractContextManager[None]:
        """Around a long query: read the step's next piece during it, if the driver can."""
        return nullcontext()

    def not_stored(self, rows: Rows, fields: Sequence[Field]) -> list[int] | None:
        """Return the indexes of the rows that are new or differ in `fields`, if that is quick."""
        return None

    def are_taken(self, rows: Rows, key: Sequence[Field]) -> bool:
        """Whether the database confirms that this key keeps out each row. It writes none.

        It raises if a row has another fault.
        """
        target, connection = self._target, self._target.connection
        if not connection.features.supports_update_conflicts_with_target:
            return False
        columns = database_columns(target, rows, target.fields, add=True)
        if not (columns and self._insert_sql(columns)):
            return False
        clause = f"ON CONFLICT ({', '.join(self._names(key))}) DO NOTHING"
        with transaction.atomic(target.using), connection.cursor() as cursor:
            inserted = 0
            for statement in self._inserts(columns, clause):
                cursor.execute(*statement)
                inserted += cursor.rowcount
            transaction.set_rollback(True, target.using)
        return not inserted

    def insert(self, rows: Rows) -> int:
        """Insert rows in order. Either all have an id, or none has."""
        return self._insert(
            rows, database_columns(self._target, rows, self._target.fields, add=True)
        )

    def insert_for_ids(self, rows: Rows) -> Sequence[Any]:
        """Insert rows as `insert` does, and return their primary keys. All must be written."""
        target, field = self._target, automatic_id(self._target)
        if field and rows.column(field)[0] is None:
            if not (drawn := dialect_of(target.connection).draw_ids(field, len(rows))):
                return self._insert_numbered(rows, field)
            rows = rows.with_columns({field.attname: drawn})
        if any(map(is_expression, kinds_of(pks := rows.pks(target)))):
            raise NeedsPlainWay("the database works out the primary key")
        if self.insert(rows) != len(rows):
            raise NeedsPlainWay("a trigger drops rows")
        return pks

    def update(self, rows: Rows, fields: Sequence[Field]) -> int:
        """Set `fields` in the rows that have these primary keys, in any order."""
        keys = database_columns(self._target, rows, self._target.meta.pk_fields, add=False)
        values = database_columns(self._target, rows, fields, add=False)
        if not (keys and values):
            raise NeedsPlainWay("a value takes SQL to express")
        return self._update(rows, keys, values)

    def _insert(self, rows: Rows, columns: FieldValues | None) -> int:
        if columns and (sql := self._insert_sql(columns)):
            return self._execute_many(sql, columns)
        return self._bulk_create(rows)

    def _bulk_create(self, rows: Rows) -> int:
        return len(self._target.table.bulk_create(build(self._target, rows)))

    def _insert_numbered(self, rows: Rows, field: Field) -> list[int]:
        """Insert rows that the database numbers, and return their ids."""
        columns = database_columns(self._target, rows, self._target.fields, add=True)
        if not (columns and (sql := self._insert_sql(columns))):
            raise _needs_ids()
        connection, ids = self._target.connection, list[int]()
        with connection.cursor() as cursor:
            if connection.features.can_return_rows_from_bulk_insert:
                for statement in self._inserts(columns, f"RETURNING {self._names([field])[0]}"):
                    cursor.execute(*statement)
                    # The ids rise with the rows, which SQLite may return in any order.
                    ids += sorted(id for (id,) in cursor.fetchall())
            else:
                for record in zip(*columns.values(), strict=True):
                    cursor.execute(sql, record)
                    ids += [cursor.lastrowid] * cursor.rowcount
        if len(ids) != len(rows):
            raise NeedsPlainWay("a trigger drops rows")
        return ids

    def _update(self, rows: Rows, keys: FieldValues, values: FieldValues) -> int:
        if any(map(placeholders, keys | values)):
            raise NeedsPlainWay("a value takes SQL to express")
        changes, match = ([f"{name} = %s" for name in self._names(each)] for each in (values, keys))
        sql = f"UPDATE {self._table} SET {', '.join(changes)} WHERE {' AND '.join(match)}"
        return self._execute_many(sql, values | keys)

    def _insert_sql(self, columns: FieldValues) -> str | None:
        if any(map(placeholders, columns)):
            return None
        names = ", ".join(self._names(columns))
        return f"INSERT INTO {self._table} ({names}) VALUES {_slots(columns)}"

    def _inserts(self, columns: FieldValues, clause: str) -> Iterator[tuple[str, list[Any]]]:
        """Yield statements that each insert many of the rows, and end in `clause`."""
        sql, more = self._insert_sql(columns), f", {_slots(columns)}"
        for records in _batches(columns):
            yield f"{sql}{more * (len(records) - 1)} {clause}", [*chain.from_iterable(records)]

    def _execute_many(self, sql: str, columns: FieldValues) -> int:
        records = list(zip(*columns.values(), strict=True))
        with self._target.connection.cursor() as cursor:
            if len(records) == 1:
                cursor.execute(sql, records[0])
            else:
                cursor.executemany(sql, records)
            return int(cursor.rowcount)

    def _names(self, columns: Iterable[Field]) -> list[str]:
        return [self._quote(str(field.column)) for field in columns]

    def _quote(self, name: str) -> str:
        return self._target.connection.ops.quote_name(name).replace("%", "%%")


class PostgreSQLStatements(Statements):
    """Inserts by `bulk_create`, since `executemany` takes a round trip for each row."""

    def _insert(self, rows: Rows, columns: FieldValues | None) -> int:
        return super()._insert(rows, columns) if len(rows) == 1 else self._bulk_create(rows)

    def _bulk_create(self, rows: Rows) -> int:
        counts: list[int] = []

        def count(execute: Callable[..., Any], *arguments: Any) -> Any:
            result = execute(*arguments)
            counts.append(arguments[-1]["cursor"].rowcount)
            return result

        instances = build(self._target, rows)
        try:
            with self._target.connection.execute_wrapper(count):
                self._target.table.bulk_create(instances)
        except AssertionError as error:  # Django expects an id back for each row.
            raise NeedsPlainWay("a trigger drops rows") from error
        return sum(counts)

    def _insert_numbered(self, rows: Rows, field: Field) -> list[int]:
        raise _needs_ids()  # With no sequence to draw from, ids need not rise.


class CopyStatements(PostgreSQLStatements):
    """Writes by COPY, unless there are too few rows to repay its extra round trips."""

    def reading_ahead(self) -> AbstractContextManager[None]:
        if not self._ahead:
            return nullcontext()
        return postgresql.during_queries(self._target, self._ahead.read)

    def not_stored(self, rows: Rows, fields: Sequence[Field]) -> list[int] | None:
        target = self._target
        if len(rows) < postgresql.MIN_STAGED_ROWS or not rows.has_all([*target.key, *fields]):
            return None
        keys, values = ({f: rows.column(f) for f in each} for each in (target.key, fields))
        if not all(are_plain(target, *column) for column in (keys | values).items()):
            return None
        ahead = self._ahead
        with postgresql.during_queries(target, ahead.read_and_convert) if ahead else nullcontext():
            return postgresql.not_stored(target, keys, values)

    def _insert(self, rows: Rows, columns: FieldValues | None) -> int:
        if len(rows) > 1 and columns and postgresql.can_copy(columns):
            meanwhile = partial(self._ahead.during_insert, columns) if self._ahead else None
            return postgresql.insert(self._target, columns, meanwhile)
        return super()._insert(rows, columns)

    def _update(self, rows: Rows, keys: FieldValues, values: FieldValues) -> int:
        if len(rows) >= postgresql.MIN_STAGED_ROWS and postgresql.can_copy(keys | values):
            return postgresql.update(self._target, keys, values)
        return super()._update(rows, keys, values)


def _slots(columns: FieldValues) -> str:
    return f"({', '.join(['%s'] * len(columns))})"


def _batches(columns: FieldValues) -> Iterator[list[tuple[Any, ...]]]:
    """Return the rows in groups that fit one statement, by their values and by their length."""
    records = zip(*columns.values(), strict=True)
    longest = sum(max(map(length_hint, column)) for column in columns.values())
    size = max(min(VALUES_PER_INSERT // len(columns), CHARACTERS_PER_INSERT // (longest or 1)), 1)
    return batched(records, size)


def _needs_ids() -> NeedsPlainWay:
    return NeedsPlainWay("the ids of new rows are needed, and only an INSERT for each tells them")
