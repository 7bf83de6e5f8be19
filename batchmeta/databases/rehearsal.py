"""Tells writers that the running job is a preview or a dry run, wherever it calls them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from batchmeta.exceptions import Unwind

_is_rehearsal = ContextVar("batchmeta_is_rehearsal", default=False)


class LastingWrite(Unwind):
    """Stops a rehearsal before a write that no rollback would undo."""


@contextmanager
def rehearsing(is_rehearsal: bool) -> Iterator[None]:
    """Say whether all that the block writes to a database will be rolled back."""
    token = _is_rehearsal.set(is_rehearsal)
    try:
        yield
    finally:
        _is_rehearsal.reset(token)


def is_rehearsal() -> bool:
    """Whether a writer must do nothing that a rollback would not undo."""
    return _is_rehearsal.get()
