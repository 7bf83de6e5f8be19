"""`Retry` and `Skip`: which errors are tolerated, and how often."""

import random
from dataclasses import dataclass

Exceptions = tuple[type[Exception], ...]


def _exceptions(given: Exceptions) -> Exceptions:
    for kind in given:
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            raise TypeError(f"Expected an exception class, not {kind!r}.")
    return given


@dataclass(frozen=True, init=False)
class Retry:
    """Try up to `attempts` times in all, after one of `exceptions` or, given none, after any.

    The pause starts at `backoff` seconds and doubles up to `max_backoff`. Up to a quarter more is
    added at random, so that jobs that failed together do not return together.
    """

    exceptions: Exceptions
    attempts: int
    backoff: float
    max_backoff: float

    def __init__(
        self,
        *exceptions: type[Exception],
        attempts: int = 3,
        backoff: float = 1,
        max_backoff: float = 3600,
    ) -> None:
        if attempts < 1:
            raise ValueError("Retry.attempts counts the first try too, so it is at least 1.")
        if not (backoff >= 0 and max_backoff >= 0):
            raise ValueError("Retry.backoff cannot be negative.")
        vars(self).update(
            exceptions=_exceptions(exceptions) or (Exception,),
            attempts=attempts,
            backoff=backoff,
            max_backoff=max(backoff, max_backoff),
        )

    def allows(self, error: BaseException, failures: int) -> bool:
        """Whether to try again after this error, given the failures so far, including this one."""
        return failures < self.attempts and isinstance(error, self.exceptions)

    def pause(self, failures: int) -> float:
        """Return the seconds to wait after so many failures."""
        doubled = self.backoff * 2.0 ** min(failures - 1, 64)
        return min(doubled, self.max_backoff) * random.uniform(1, 1.25)


@dataclass(frozen=True, init=False)
class Skip:
    """Set aside items that fail with one of `exceptions`, up to `limit` in the whole instance.

    A `limit` of None allows any number.
    """

    exceptions: Exceptions
    limit: int | None

    def __init__(self, *exceptions: type[Exception], limit: int | None = 10) -> None:
        if not exceptions:
            raise TypeError("Skip needs the exception classes that it may take.")
        if limit is not None and limit < 0:
            raise ValueError("Skip.limit cannot be negative.")
        vars(self).update(exceptions=_exceptions(exceptions), limit=limit)

    def takes(self, error: BaseException) -> bool:
        """Whether an item that fails with this error may be skipped."""
        return isinstance(error, self.exceptions)
