"""For job code that expects autocommit, and in a test or a dry run does not get it."""

from collections.abc import Iterator
from contextlib import contextmanager

from batchmeta.databases.transactions import Transactions


@contextmanager
def like_autocommit(transactions: Transactions) -> Iterator[None]:
    """Keep a database error from breaking the outer transaction, where it has to be recorded."""
    if not transactions.depth():
        yield
        return
    error = None
    try:
        # Only a broken savepoint rolls back. Any other error leaves the writes in place.
        with transactions.savepoint():
            try:
                yield
            except BaseException as raised:
                error = raised
    finally:
        if error:
            raise error
