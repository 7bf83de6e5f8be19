"""What batchmeta needs of a database, done through the ORM where that is possible."""

import random
import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import tzinfo
from functools import cache
from itertools import count
from typing import Any, NamedTuple, TypeVar

from django.db import DatabaseError, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Case, Expression, JSONField, Model, QuerySet, Value, When

from batchmeta import conf
from batchmeta.databases import internals, lists
from batchmeta.exceptions import Unsupported
from batchmeta.utils.text import causes

T = TypeVar("T")
M = TypeVar("M", bound=Model)
Sql = internals.Sql
Insert = tuple[Sequence[Model], Collection[str]]
"""Rows to insert, and the messages that announce them."""

CLAIM_ORDER = ("-priority", "queued_at", "id")
UNLEASED = "unleased"
"""The owner of job code that runs without a lease."""


class OpenSnapshot(NamedTuple):
    """Something that keeps the database from removing the old versions of rows."""

    holder: str
    seconds: float | None
    """Its age, if the server tells this role."""
    transactions: int
    """How many have written since it began."""


class WriteRefused(DatabaseError):
    """For a database that cannot be made to refuse a write itself."""


def silence_limit() -> int:
    """Return the seconds after which the server ends a bookkeeping transaction that says nothing.

    Such a transaction has no lease to expire. If its process freezes, its locks hold up recoveries
    and other workers' renewals, so it has to end well within one lease.
    """
    return max(1, min(3, int(conf.get().LEASE_SECONDS / 2)))


@cache
def db_default_fields(model: type[Model]) -> list[str]:
    """Return the fields that have a `db_default`."""
    fields: Any = model._meta.concrete_fields
    return [field.attname for field in fields if field.has_db_default()]


def unsupported(connection: BaseDatabaseWrapper) -> Unsupported:
    """Return the error for a database that batchmeta has no dialect for."""
    return Unsupported(f"batchmeta cannot keep its tables in {connection.display_name}.")


class Dialect:
    """What batchmeta does on one connection. A subclass overrides what its database does better."""

    single_writer = False
    """Whether one transaction keeps every other from writing, a lease renewal too."""
    has_copy = False
    """Whether job code can write through a cursor without `execute`, unseen by Django."""

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection

    @property
    def platform(self) -> str:
        """The database's name for `batch schema --platform`."""
        return self.connection.vendor

    def shortcomings(self, history_zone: tzinfo) -> Iterator[str]:
        """Say what this server lacks that batchmeta needs."""
        yield from ()

    @contextmanager
    def network_timeouts(self) -> Iterator[None]:
        """Have both ends of the alias's new connections, in any thread, notice a silent network."""
        yield

    # Transactions

    @contextmanager
    def transaction(self, owner: str | None = None, isolation: str | None = None) -> Iterator[None]:
        """Open a transaction, or a savepoint inside the caller's.

        One with an `owner` runs job code, and is marked so that `evict` can end it. One without
        is bookkeeping, which neither waits long for a lock nor keeps one long.
        """
        if self.connection.in_atomic_block:
            with transaction.atomic(self.connection.alias):
                yield
        else:
            with self._revealing_outage(), self._begin(owner, isolation):
                yield

    def transact(self, work: Callable[[], T], patience: float = 15, **how: str | None) -> T:
        """Call `work` in a transaction, and again after a deadlock or lock timeout."""
        give_up = time.monotonic() + patience
        for tries in count():
            try:
                with self.transaction(**how):
                    return work()
            except DatabaseError as error:
                ours = not self.connection.in_atomic_block
                if not (ours and self.is_contention(error) and time.monotonic() < give_up):
                    raise
            time.sleep(random.uniform(0, min(0.005 * 2 ** min(tries, 8), 0.5)))
        raise AssertionError("unreachable")

    @contextmanager
    def _begin(self, owner: str | None, isolation: str | None) -> Iterator[None]:
        with transaction.atomic(self.connection.alias):
            yield

    @contextmanager
    def _revealing_outage(self) -> Iterator[None]:
        """Raise an outage in place of any other error that a dead connection has caused."""
        self.connection.ensure_connection()
        driver = self.connection.connection
        try:
            yield
        except Exception as error:
            source = internals.raised_by(error)
            if not (source is self.connection and self.is_outage(error)):
                with self.connection.wrap_database_errors:
                    self._probe(driver)
            raise

    def _probe(self, driver: Any) -> None:
        """Raise the driver's usual error if its connection is dead."""

    def is_duplicate(self, error: BaseException) -> bool:
        """Whether the error says that another row has the same unique values."""
        return False

    def may_be_on(self, duplicate: BaseException, field: Any) -> bool:
        """Whether the constraint that a duplicate has met may be one on this field."""
        return True

    def require_current_snapshot(self) -> None:
        """Fail with contention if this transaction does not see what others have committed."""

    def stale_lock_ends_transaction(self) -> bool:
        """Whether locking a row that has changed since the snapshot may roll everything back."""
        return False

    def advance_ids(self, field: Any) -> bool:
        """Move the next automatic id past all stored ones. Say whether the last was not."""
        return False

    def draw_ids(self, field: Any, count: int) -> list[int]:
        """Return the next automatic ids of a field, or none if only an INSERT can take them."""
        return []

    def quick_compression(self, size: int) -> AbstractContextManager[None]:
        """Prefer speed in storing values of so many bytes in all. Use it inside a transaction."""
        return nullcontext()

    def insert_large(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run an INSERT for each of some rows that hold many bytes, inside a transaction."""
        with self.connection.cursor() as cursor:
            for row in rows:
                # With DEBUG on, execute() would keep each row in the connection's query log.
                cursor.executemany(sql, [row])

    def last_insert_id(self) -> int:
        """Return the id of the row just inserted, where an INSERT cannot return it."""
        raise NotImplementedError

    def is_being_inserted(self, row: Model, key: Sequence[str]) -> bool:
        """Whether an open transaction has inserted a row with the same unique `key` as this one.

        It does not wait for that transaction. One that has just committed may count too.
        """
        try:
            with self.transaction():
                self._refuse_lock_waits()
                type(row)._base_manager.bulk_create([row])
                transaction.set_rollback(True, self.connection.alias)
        except DatabaseError as error:
            if self.is_contention(error):
                return True
            if not self.is_duplicate(error):
                raise
        return False

    def _refuse_lock_waits(self) -> None:
        """Have the rest of this transaction fail where it would wait for a lock."""

    def is_contention(self, error: BaseException) -> bool:
        """Whether the error comes from a deadlock, a lock timeout or a serialization failure.

        It may be the driver's own, Django's, or any that was raised from one of those.
        """
        return any(map(self._is_contention, causes(error)))

    def _is_contention(self, driver_error: BaseException) -> bool:
        return False

    def is_bad_value(self, error: BaseException) -> bool:
        """Whether the database refuses a value, though the error is not Django's `DataError`."""
        is_djangos = isinstance(error, DatabaseError)
        return self._is_bad_value(error.__cause__ or error if is_djangos else error)

    def _is_bad_value(self, driver_error: BaseException) -> bool:
        return False

    def is_outage(self, error: BaseException) -> bool:
        """Whether the error says that the connection is useless, and nothing about the work."""
        return False

    def is_idle_timeout(self, error: BaseException) -> bool:
        """Whether an outage is only the site's limit on a transaction that job code left idle."""
        return False

    def is_read_only(self, error: BaseException) -> bool:
        """Whether the server refuses all writes, as after a failover. That is an outage."""
        return False

    def is_full(self, error: BaseException) -> bool:
        """Whether the server has refused a connection because it has too many."""
        return False

    def connection_limit(self) -> int | None:
        """How many connections the server allows this user, if it has a limit."""
        return None

    def is_broken(self) -> bool:
        """Whether the open transaction can only roll back."""
        return self.connection.needs_rollback

    def watch_writes(self) -> Callable[[], bool]:
        """Return a function that asks the database whether anything has been written since.

        Call this first in a transaction or a savepoint. In doubt the answer is yes.
        """
        return lambda: True

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        """As `watch_writes`, but only for stored rows that are changed or deleted."""
        yield self.watch_writes()

    def sealed(self) -> AbstractContextManager[None]:
        """Keep job code from committing the transaction that has just begun, as DDL may."""
        return nullcontext()

    def read_only(self) -> AbstractContextManager[None]:
        """Have the database refuse writes. By default they roll back, and raise at the end."""
        return self._refusing_writes_afterwards()

    @contextmanager
    def _refusing_writes_afterwards(self) -> Iterator[None]:
        with transaction.atomic(self.connection.alias):
            has_written = self.watch_writes()
            yield
            if has_written():
                raise WriteRefused("Job code wrote where it may only read.")

    def is_refused_write(self, error: BaseException) -> bool:
        """Whether the error comes from what `read_only` or `sealed` does not allow."""
        return isinstance(error, WriteRefused) or any(map(self._is_refused_write, causes(error)))

    def _is_refused_write(self, driver_error: BaseException) -> bool:
        return False

    def check_constraints(self, *, validated: bool = False) -> None:
        """Check deferred constraints now. `validated` rows have had their foreign keys checked."""

    def evict(self, jobs: str, owner: str | None = None) -> None:
        """End the transactions of `owner`, or of whoever lost a lease in the table `jobs`."""

    def let_renewals_in(self) -> None:
        """Wait for lease renewals that another's transaction may have kept out."""

    def oldest_snapshot(self) -> OpenSnapshot | None:
        """Return the oldest snapshot of any other session, where that slows the queue."""
        return None

    def cancel_statement(self) -> None:
        """From another thread, cancel what the connection is running."""

    def hang_up(self) -> bool:
        """From another thread, end the session where possible. Say whether it holds no lock now."""
        return not self.connection.in_atomic_block

    # Queries

    def insert(self, rows: Sequence[M], channel: str, messages: Collection[str]) -> None:
        """Insert rows, give them what the database generates, and `notify`."""
        type(rows[0])._default_manager.bulk_create(rows)
        if not self.connection.features.can_return_rows_from_bulk_insert:
            self._read_generated(rows)
        for message in messages:
            self.notify(channel, message)

    def _read_generated(self, rows: Sequence[M]) -> None:
        """Read ids and defaults back, on MySQL and on SQLite before 3.35, which lack RETURNING."""
        model = type(rows[0])
        key = next(f.attname for f in model._meta.concrete_fields if f.unique and not f.primary_key)
        by_key = {getattr(row, key): row for row in rows}
        stored = model._default_manager.filter(**{f"{key}__in": by_key})
        for values in stored.values(key, "id", *db_default_fields(model)):
            vars(by_key[values[key]]).update(values)

    def insert_many(self, batches: Iterable[Insert], channel: str) -> None:
        """Do `insert` for each batch. The code that yields the batches must not write."""
        for rows, messages in batches:
            self.insert(rows, channel, messages)

    def claimer(
        self, queues: Sequence[QuerySet[M]], changes: Mapping[str, Any], columns: Sequence[str]
    ) -> Callable[[int], list[M]]:
        """Return a function that applies `changes` to the first `limit` rows of locking querysets.

        There is one queryset for each queue. The rows come with at least `columns` loaded.
        """
        rows = queues[0].model._default_manager.all()

        def claim(limit: int) -> list[M]:
            found = [pk for queue in queues for pk in queue.values_list("pk", flat=True)[:limit]]
            first = rows.filter(pk__in=found).order_by(*CLAIM_ORDER)[:limit]
            claimed = rows.filter(pk__in=list(first.values_list("pk", flat=True)))
            claimed.update(**changes)
            return list(claimed.order_by(*CLAIM_ORDER))

        return lambda limit: self.transact(lambda: claim(limit))

    def claimer_by_id(
        self, rows: QuerySet[M], changes: Mapping[str, Any], columns: Sequence[str]
    ) -> Callable[[list[int]], list[M]] | None:
        """Do `claimer` for given ids that are unlocked and among `rows`, if one statement can."""
        return None

    def update_unlocked(self, rows: QuerySet[Any], **changes: Any) -> int:
        """Update those of the rows that no other transaction has locked, and return how many."""

        def update() -> int:
            free = list(rows.select_for_update(skip_locked=True).values_list("pk", flat=True))
            return QuerySet(rows.model, using=rows.db).filter(pk__in=free).update(**changes)

        return self.transact(update)

    def _candidates_sql(self, queue: QuerySet[Any]) -> Sql:
        """Select the priority, time and id of a claim's rows, with no limit and no lock yet."""
        rows = internals.unsliced(queue, locking=False).values_list("priority", "queued_at", "id")
        return internals.select_sql(rows, self.connection)

    def _update_sql(self, model: type[Model], changes: Mapping[str, Any]) -> Sql:
        """Return an UPDATE with no WHERE yet."""
        return internals.update_sql(QuerySet(model), changes, self.connection)

    def update_both(self, first: Sql, second: Sql) -> int:
        """Run UPDATEs of two different tables, and return how many rows the second changed."""
        with self.connection.cursor() as cursor:
            cursor.execute(*first)
            cursor.execute(*second)
            return int(cursor.rowcount)

    def update_last(self, update: Sql) -> bool:
        """Run a transaction's last statement, and say whether it has changed a row.

        If it has, the transaction may have committed too, which saves a round trip.
        """
        with self.connection.cursor() as cursor:
            cursor.execute(*update)
            return bool(cursor.rowcount)

    first_of_each = staticmethod(lists.first_of_each)
    descending_values = staticmethod(lists.descending_values)

    def lock_first(self, rows: QuerySet[Any], limit: int) -> list[Any] | None:
        """Lock the first rows that nobody has locked, or return None if their query will do."""
        return None

    def json_by_id(self, values: Mapping[int, Any]) -> Expression:
        """An expression that gives each row its own JSON value, or NULL."""
        cases = (When(pk=id, then=Value(value, JSONField())) for id, value in values.items())
        return Case(*cases, output_field=JSONField())

    def notify(self, channel: str, message: str) -> None:
        """Send `message` to listeners once the transaction commits, where the database can."""

    def listen(self, channel: str, timeout: float) -> Generator[str | None]:
        """Yield messages, on a connection of its own, and None when `timeout` passes quietly."""
        yield from ()

    # Spring Batch's times and ids

    timestamp_type: str | None = None
    """The type of a timestamp without a zone, where Django's own has one."""
    _zone_function: str | None = None
    """The SQL function that converts a time from one zone to another."""

    def from_wall_clock(self, sql: str, zone: tzinfo) -> Sql:
        """Convert a time in `zone` to the form in which Django keeps its own datetimes."""
        return self._between_zones(sql, str(zone), self.connection.timezone_name)

    def to_wall_clock(self, sql: str, zone: tzinfo) -> Sql:
        """Convert one of Django's datetimes to the time in `zone`."""
        return self._between_zones(sql, self.connection.timezone_name, str(zone))

    def _between_zones(self, sql: str, source: str, target: str) -> Sql:
        if not self._zone_function:
            raise unsupported(self.connection)
        if source == target:
            return sql, []
        return f"{self._zone_function}({sql}, %s, %s)", [source, target]

    def next_id(self, sequence: str) -> int:
        """Take the next id from a sequence."""
        raise unsupported(self.connection)

    # Running statements

    def _quote(self, name: str) -> str:
        return self.connection.ops.quote_name(name)

    def _ask_driver(self, sql: str) -> list[Any]:
        """Run a statement that no execute wrapper is to see, and return its rows."""
        connection = self.connection
        with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def _ask_driver_each(self, *statements: str) -> None:
        for sql in statements:
            self._ask_driver(sql)

    def execute_all(self, *statements: str) -> None:
        """Run statements that take no parameters, in as few round trips as can be."""
        for sql in statements:
            self.execute(sql)

    def joins_statements(self, sql: object, cursor: Any) -> bool:
        """Whether the cursor takes other statements ahead of this one, in the same text."""
        return False

    def skip_results(self, cursor: Any, count: int) -> None:
        """Move a cursor past the results of such statements."""

    def execute(self, sql: str, params: Sequence[Any] | None = None) -> Any:
        """Run one statement, and return its first value if it has one."""
        with self.connection.cursor() as cursor:
            cursor.execute(sql, params)
            row = cursor.fetchone() if cursor.description else None
        return row[0] if row else None
