"""Tells writers that the running job is a preview or a dry run, wherever it calls them."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

from batchmeta.exceptions import Unwind
from batchmeta.utils.context_variables import set_to

_is_rehearsal = ContextVar("batchmeta_is_rehearsal", default=False)


class LastingWrite(Unwind):
    """Stops a rehearsal before a write that no rollback would undo."""


def rehearsing(is_rehearsal: bool) -> AbstractContextManager[None]:
    """Say whether all that the block writes to a database will be rolled back."""
    return set_to(_is_rehearsal, is_rehearsal)


def is_rehearsal() -> bool:
    """Whether a writer must do nothing that a rollback would not undo."""
    return _is_rehearsal.get()
