"""Work for the time in which a thread would only wait for the database.

A second thread would not do as well: it would take the interpreter's lock at the first short wait,
and be done before the long one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_work: ContextVar[Callable[[], None] | None] = ContextVar("batchmeta_meanwhile", default=None)


@contextmanager
def offering(work: Callable[[], None] | None) -> Iterator[None]:
    """Let the block do `work` once, or not at all. It must only compute, and must not fail."""
    token = _work.set(work)
    try:
        yield
    finally:
        _work.reset(token)


def use() -> None:
    """Do the work that is on offer. Call this when the server has just been given much to do."""
    if work := _work.get():
        _work.set(None)
        work()
