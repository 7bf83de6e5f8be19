"""Keeps a completed step that runs again from repeating its writes, or undoing a later step's."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import deepcopy
from typing import Any

from django.db import connections

from batchmeta.databases import dialect
from batchmeta.databases.read_only import ReadOnly
from batchmeta.databases.transactions import configured
from batchmeta.engine.history import JOB_CONTEXT, WROTE, StepHistory
from batchmeta.engine.session import Session
from batchmeta.exceptions import Unwind
from batchmeta.repository import contexts


class MustNotWrite(Unwind):
    """Leaves a step that has written more than it may this time, and rolls that back."""


class Rerun:
    """Watches the writes of a step that has `allow_start_if_complete`."""

    def __init__(self, session: Session, history: StepHistory, *, only_reads: bool) -> None:
        self.may_write = "nothing" if only_reads else session.history.may_write(history)
        self.is_limited = self.may_write != "anything"
        self._wrote = False
        self._transactions = session.repository.transactions
        self._context = session.context
        self._of_later_steps: dict[str, Any] = {}
        """The values in the job's context that have changed since the step last completed."""
        is_repeated = self.is_limited and not only_reads
        if is_repeated and JOB_CONTEXT in (noted := history.completed_rows[-1].checkpoint):
            now = _digests(self._context)
            changed = (key for key in now if now[key] != noted[JOB_CONTEXT].get(key))
            self._of_later_steps = {key: deepcopy(self._context[key]) for key in changed}

    def settle(self) -> dict[str, Any]:
        """Restore what later steps put in the job's context. Return what to store of that."""
        self._context.update(deepcopy(self._of_later_steps))
        own = {k: v for k, v in self._context.items() if k not in self._of_later_steps}
        wrote = {WROTE: True} if self._wrote else {}
        return {JOB_CONTEXT: _digests(own), **wrote}

    @contextmanager
    def limiting(self) -> Iterator[None]:
        """Around the step: refuse every write that its transactions could not roll back."""
        transactions = self._transactions
        others = set(configured(connections)).difference(transactions.aliases)
        with self._read_only(others), transactions.sealing():
            yield

    def read_only(self) -> AbstractContextManager[None]:
        """Around job code that runs with no transaction open."""
        return self._read_only(set(self._transactions.aliases))

    @contextmanager
    def inside_transaction(self) -> Iterator[None]:
        """Around job code that runs first in the step's transaction."""
        aliases = self._transactions.aliases
        with ExitStack() as stack:
            watch = stack.enter_context(self._transactions.watch())
            # The watch misses a write through the driver's cursor, if no other statement runs.
            writes = [dialect(alias).watch_writes() for alias in aliases]
            watched = aliases if self.may_write == "additions" else ()
            changes = [stack.enter_context(dialect(alias).watch_changes()) for alias in watched]

            def has_written() -> bool:
                return watch.touched() or any(ask() for ask in writes)

            def check() -> None:
                if self.may_write == "nothing" and has_written():
                    raise MustNotWrite
                if self.may_write == "additions" and (watch.wrote or any(ask() for ask in changes)):
                    raise MustNotWrite

            def checking(execute: Callable[..., Any], *arguments: Any) -> Any:
                # At once, before the step goes on to delete the files of the rows, say.
                result = execute(*arguments)
                check()
                return result

            for alias in aliases if self.is_limited else ():
                wrappers = connections[alias].execute_wrappers
                wrappers.insert(0, checking)
                stack.callback(wrappers.remove, checking)
            yield
            check()
            self._wrote = self._wrote or has_written()

    @contextmanager
    def _read_only(self, aliases: set[str]) -> Iterator[None]:
        if not self.is_limited:
            yield
            return
        try:
            with ReadOnly(aliases):
                yield
        except Exception as error:
            if self._transactions.is_refused_write(error):
                raise MustNotWrite from error
            raise


def _digests(context: Mapping[str, Any]) -> dict[str, int]:
    encoded = {key: contexts.join({key: value}, {}) for key, value in context.items()}
    return {key: zlib.crc32(text.encode(errors="replace")) for key, text in encoded.items()}
