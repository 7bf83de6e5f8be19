"""Deadlocks, lock timeouts and serialization failures, which say nothing about the work."""

import sys
from collections.abc import Iterator

from batchmeta.definitions.policies import Retry
from batchmeta.engine.session import Session
from batchmeta.exceptions import RetryLater
from batchmeta.logs import logger
from batchmeta.utils import text

# About four minutes in all. A lock that is held for longer fails the step.
BACKOFF = Retry(attempts=50, backoff=0.02, max_backoff=5)


class Contention:
    """Recognises contention in one step, and waits before its work is tried again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        # A step may run inside an `except` block, whose error is then the context of any other.
        self._outer = sys.exception()

    def caused(self, error: BaseException) -> bool:
        """Whether the error is contention, or was raised while that was being handled."""
        if isinstance(error, RetryLater):
            return False
        return any(map(self._session.repository.transactions.is_contention, self._chain(error)))

    def waits(self, error: BaseException, failures: int) -> bool:
        """Say whether to try again what has been rolled back, and if so pause first."""
        session = self._session
        if not (self.caused(error) and BACKOFF.allows(error, failures)):
            return False
        # In a test or a dry run, the database may have rolled back the outer transaction too.
        if session.repository.transactions.is_broken():
            return False
        logger.info("Trying again after %s", text.summarise(error))
        session.wait(BACKOFF.pause(failures))
        session.check_stop()
        return True

    def _chain(self, error: BaseException) -> Iterator[BaseException]:
        pending: list[BaseException | None] = [error]
        seen = {id(self._outer)}
        while pending:
            if (link := pending.pop()) is not None and id(link) not in seen:
                seen.add(id(link))
                yield link
                pending += link.__cause__, link.__context__
                pending += link.exceptions if isinstance(link, BaseExceptionGroup) else ()
