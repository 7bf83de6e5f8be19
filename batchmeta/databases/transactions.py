"""The transaction in which a step's work and its checkpoint commit."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from batchmeta import conf
from batchmeta.databases import dialect, dialect_of, internals
from batchmeta.databases.base import UNLEASED, Dialect
from batchmeta.exceptions import TransactionBroken
from batchmeta.logs import logger
from batchmeta.utils.text import causes


class Transactions:
    """Transactions over some databases. The first commits last, so history never runs ahead."""

    has_savepoints = True
    """Without them, `savepoint()` is good only until the transaction has written."""
    _seals = False

    def __init__(
        self,
        aliases: Iterable[str] | None = None,
        *,
        owner: str = UNLEASED,
        before_commit: Callable[[], None] = lambda: None,
        lock_claim: Callable[[], None] = lambda: None,
    ) -> None:
        if aliases is None:
            aliases = configured([conf.get().DATABASE, *conf.get().BUSINESS_DATABASES])
        self.aliases = list(dict.fromkeys(aliases))
        self.owner = owner
        self.lock_claim = lock_claim
        """Locks the owner's row in the queue, or raises `OwnershipLost`."""
        self._before_commit = before_commit

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Open a transaction on each database, marked with its owner so that it can be evicted.

        If an `on_commit` callback fails, the others still run, and then its error is raised.
        """
        nested, errors = self.depth() > 0, list[Exception]()
        with ExitStack() as stack:
            for alias in self.aliases:
                stack.enter_context(dialect(alias).transaction(self.owner))
                if self._seals and not nested:
                    stack.enter_context(dialect(alias).sealed())
            yield
            self.require_intact()
            if nested:
                # In a test or a dry run no commit follows that would check them.
                self.check_constraints()
            else:
                for alias in self.aliases:
                    internals.wrap_commit_hooks(connections[alias], partial(_call_hook, errors))
            self._before_commit()
        if errors:
            raise errors[0]

    @contextmanager
    def sealing(self) -> Iterator[None]:
        """Keep job code from committing any transaction that is opened within the block."""
        self._seals = True
        try:
            yield
        finally:
            self._seals = False

    @contextmanager
    def history_only(self) -> Iterator[None]:
        """Leave out the business databases, so that a step can record that one of them is down."""
        aliases = self.aliases
        try:
            self.aliases = [alias for alias in aliases if self.holds_history(alias)]
            yield
        finally:
            self.aliases = aliases

    def holds_history(self, alias: str) -> bool:
        """Whether this is batchmeta's own database."""
        return alias == conf.get().DATABASE

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Open a savepoint on each database."""
        with ExitStack() as stack:
            for alias in self.aliases:
                stack.enter_context(transaction.atomic(alias))
            yield
            self.require_intact()

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Keep nothing that the block writes, in any database."""
        with undone(configured(connections)):
            yield

    def depth(self) -> int:
        """Return how many `atomic()` blocks are open, over all the databases."""
        return sum(len(connections[alias].atomic_blocks) for alias in self.aliases)

    def is_open(self) -> bool:
        """Whether a transaction is open, be it one whose `atomic()` was cut off as it ended."""
        used = (connections[alias] for alias in self.aliases)
        return any(each.connection is not None and not each.autocommit for each in used)

    def is_broken(self) -> bool:
        """Whether a transaction is open that can only roll back."""
        used = (connections[alias] for alias in self.aliases)
        return any(each.in_atomic_block and dialect_of(each).is_broken() for each in used)

    def require_intact(self) -> None:
        """Raise where Django would roll back in silence."""
        if self.is_broken():
            raise TransactionBroken(
                "Job code caught a database error and continued, but the transaction cannot. "
                "Let the error pass, or put atomic() around the statement that may fail."
            )

    def check_constraints(self, *, validated: bool = False) -> None:
        """Check deferred constraints now. `validated` rows have had their foreign keys checked."""
        self.require_intact()
        for alias in self.aliases:
            dialect(alias).check_constraints(validated=validated)

    def check_business_constraints(self) -> None:
        """Check deferred constraints now, on the databases that commit before batchmeta's."""
        for alias in self.aliases[1:]:
            dialect(alias).check_constraints(validated=True)

    def is_outage(self, error: BaseException) -> bool:
        """Whether the error, or one that it was raised from, is the loss of our own database.

        The loss of any other is an error of the job's, like that of any system that it calls.
        """
        connection = failed_connection(error)
        return connection is not None and self.holds_history(connection.alias)

    def is_contention(self, error: BaseException) -> bool:
        """Whether the error is a deadlock or the like, in any of the site's databases."""
        return any(each.is_contention(error) for each in self._dialects)

    def is_bad_value(self, error: BaseException) -> bool:
        """Whether any of the site's databases refuses a value, with an error of another kind."""
        return any(each.is_bad_value(error) for each in self._dialects)

    def is_refused_write(self, error: BaseException) -> bool:
        """Whether any of the site's databases has refused to write, or to commit."""
        return any(each.is_refused_write(error) for each in self._dialects)

    def explained(self, error: Exception) -> Exception:
        """Return the error, or a clearer one if these transactions are what caused it."""
        return error

    @cached_property
    def _dialects(self) -> list[Dialect]:
        return [*{type(each): each for each in map(dialect, configured(connections))}.values()]

    def committed_nothing(self, error: BaseException) -> bool:
        """Whether an error at commit came from the database that commits first."""
        return not self.aliases or internals.raised_by(error) is connections[self.aliases[-1]]

    @contextmanager
    def watch(self) -> Iterator["Watch"]:
        """Yield a `Watch` on the statements that the block runs."""
        watch = Watch([connections[alias] for alias in self.aliases])
        with ExitStack() as stack:
            for alias in self.aliases:
                stack.enter_context(connections[alias].execute_wrapper(watch))
            yield watch


class Watch:
    """Tells whether job code has written. Make it first in a transaction or a savepoint."""

    def __init__(self, watched: list[BaseDatabaseWrapper]) -> None:
        self.queried = False
        """Whether any statement has run."""
        self.wrote = False
        """Whether a write is known of, without asking the database."""
        self._watched = watched
        self._hooks = [len(connection.run_on_commit) for connection in watched]
        dialects = map(dialect_of, watched)
        # Any other database is asked only once it has been sent a statement.
        self._has_written = {d.connection: d.watch_writes() for d in dialects if d.has_copy}

    def __call__(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        self.queried = True
        if (connection := arguments[-1]["connection"]) not in self._has_written:
            self._has_written[connection] = dialect_of(connection).watch_writes()
        before, self.wrote = self.wrote, True
        result = execute(*arguments)
        # Even a SELECT counts if it fails, as that may break the transaction.
        self.wrote = before
        return result

    def touched(self) -> bool:
        """Whether it has left anything to roll back."""
        self.wrote = self.wrote or any(ask() for ask in self._has_written.values())
        return self.wrote or self._hooks != [len(each.run_on_commit) for each in self._watched]


@contextmanager
def undone(aliases: Iterable[str], owner: str | None = None) -> Iterator[None]:
    """Open a transaction on each database that job code cannot commit, and then roll it back."""
    with ExitStack() as stack:
        for each in map(dialect, aliases):
            alias, is_nested = each.connection.alias, each.connection.in_atomic_block
            stack.enter_context(each.transaction(owner) if owner else transaction.atomic(alias))
            if not is_nested:
                stack.enter_context(each.sealed())
            stack.callback(transaction.set_rollback, True, alias)
        yield


def failed_connection(error: BaseException) -> BaseDatabaseWrapper | None:
    """Return the connection whose loss is the error, or one that the error was raised from."""
    for cause in causes(error):
        connection = internals.raised_by(cause)
        if connection and dialect_of(connection).is_outage(cause):
            return connection
    return None


def close_failed_connection(error: BaseException) -> bool:
    """Close the connection that an error shows to be lost, so that the next query reconnects.

    Return False if that has to wait, because the connection is inside a transaction.
    """
    if failed := failed_connection(error):
        # The error may have come from another thread, whose connection is not ours to close.
        if (connection := connections[failed.alias]).in_atomic_block:
            return False
        internals.force_close(connection)
    return True


def _call_hook(errors: list[Exception], hook: Callable[[], object], robust: bool) -> None:
    try:
        hook()
    except Exception as error:
        logger.exception("An on_commit() callback failed, after its transaction had committed")
        if not robust:
            errors.append(error)


def configured(aliases: Iterable[str]) -> list[str]:
    """Leave out the stand-in that Django provides for a site with no SQL database."""
    return [a for a in aliases if connections.settings[a]["ENGINE"] != "django.db.backends.dummy"]
