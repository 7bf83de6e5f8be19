"""A step's transaction, with MongoDB's around those of any SQL databases."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

from pymongo import ReadPreference, WriteConcern
from pymongo.client_session import ClientSession, TransactionOptions  # type: ignore[attr-defined]
from pymongo.errors import ConnectionFailure, OperationFailure, PyMongoError
from pymongo.read_concern import ReadConcern

from batchmeta.databases.mongodb.client import bound, database
from batchmeta.databases.mongodb.trace import ABORTED, Trace, current
from batchmeta.databases.transactions import Transactions, Watch
from batchmeta.exceptions import TransactionBroken
from batchmeta.utils.text import causes

T = TypeVar("T")

TRANSIENT = "TransientTransactionError"
# LockTimeout, WriteConflict.
CONTENTION = (24, 112)
# With less, a failover could take back a chunk that has been reported as done.
MAJORITY = WriteConcern("majority")
OPTIONS = TransactionOptions(ReadConcern("snapshot"), MAJORITY, ReadPreference.PRIMARY)


class MongoTransactions(Transactions):
    """`Transactions` that include MongoDB, which commits last since history is there."""

    has_savepoints = False
    _in_dry_run = False

    @cached_property
    def session(self) -> ClientSession:
        """Never handed back to pymongo's pool, so that killing it can hit nobody else."""
        return database().client.start_session(default_transaction_options=OPTIONS)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if current.get():
            yield
            return
        try:
            with bound(self.session, Trace()), self.session.start_transaction():
                with super().transaction():
                    yield
                if self._in_dry_run:
                    self.session.abort_transaction()
        except OperationFailure as error:
            if error.code in ABORTED:
                raise _aborted() from error
            raise

    def transact(self, work: Callable[[], T]) -> T:
        """Call `work` in a transaction on MongoDB alone, and again after a conflict."""

        def attempt(session: ClientSession) -> T:
            with bound(self.session, Trace()):
                return work()

        return work() if current.get() else self.session.with_transaction(attempt)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Roll back by starting the transaction again, which is right until it has written."""
        trace = current.get()
        if trace and trace.wrote:
            raise TransactionBroken("MongoDB cannot roll back a part of a transaction.")
        try:
            with super().savepoint():
                yield
        except Exception as error:
            if trace and trace.aborted:
                raise _aborted() from error
            if trace and trace.wrote:
                self.session.abort_transaction()
                self.session.start_transaction()
                trace.wrote = trace.broken = trace.aborted = False
            raise

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Each transaction rolls back as it ends: one around them all would outlive its limit."""
        self._in_dry_run = True
        try:
            with super().dry_run():
                yield
        finally:
            self._in_dry_run = False

    def depth(self) -> int:
        return super().depth() + bool(current.get())

    def require_intact(self) -> None:
        super().require_intact()
        if (trace := current.get()) and trace.broken:
            raise TransactionBroken(
                "Job code caught an error from MongoDB and continued, but the transaction cannot."
            )

    def is_outage(self, error: BaseException) -> bool:
        return any(map(_is_outage, causes(error)))

    def is_contention(self, error: BaseException) -> bool:
        conflicts = isinstance(error, OperationFailure) and error.code in CONTENTION
        return conflicts or super().is_contention(error)

    def holds_history(self, alias: str) -> bool:
        return False

    @contextmanager
    def watch(self) -> Iterator[Watch]:
        with super().watch() as watch:
            trace = current.get() or Trace()
            trace.watches.append(watch)
            try:
                yield watch
            finally:
                trace.watches.remove(watch)


def _is_outage(error: BaseException) -> bool:
    if isinstance(error, PyMongoError) and error.has_error_label("UnknownTransactionCommitResult"):
        return True
    # The failure may be that of another client, which a reader has.
    return isinstance(error, ConnectionFailure) and (
        error.has_error_label(TRANSIENT)
        or not database().client.topology_description.has_writable_server()
    )


def _aborted() -> TransactionBroken:
    return TransactionBroken(
        "MongoDB has aborted the transaction. It does so after transactionLifetimeLimitSeconds, "
        "by default 60: use smaller chunks, or atomic=False for a long step."
    )
