"""Transactions that never commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from django.db import connections

from batchmeta.databases.read_only import ReadOnly
from batchmeta.databases.transactions import Transactions, configured, undone
from batchmeta.exceptions import StepFailed, Unsupported


class RolledBack(Transactions):
    """Rolls each transaction back as it ends, so that no lock is held for longer than a chunk."""

    @cached_property
    def refusing_other_writes(self) -> ReadOnly:
        """Within this block, a write raises unless one of these transactions will undo it."""
        return ReadOnly(configured(connections))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.refusing_other_writes.lifted(self.aliases), undone(self.aliases, self.owner):
            yield

    def is_outage(self, error: BaseException) -> bool:
        return not self.is_refused_write(error) and super().is_outage(error)

    def explained(self, error: Exception) -> Exception:
        # A step's failure has been explained already.
        if isinstance(error, StepFailed) or not self.is_refused_write(error):
            return error
        refusal = Unsupported(
            "A preview can undo only what a step writes to BUSINESS_DATABASES. Move this write "
            "into a step, or leave it out when run.dry_run is set."
        )
        refusal.__cause__ = error
        return refusal
