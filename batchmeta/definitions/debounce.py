"""`Debounce`: a burst of enqueues runs once."""

from dataclasses import dataclass
from datetime import timedelta

from batchmeta.definitions.rate import MAX_PERIOD


@dataclass(frozen=True, init=False)
class Debounce:
    """Run once, with the last parameters, when `key` has not been enqueued for `seconds`.

    `at_most` limits the wait, from the first enqueue of the burst. The key is a template over the
    job's parameters, as in `"reindex:{shop_id}"`.
    """

    key: str
    seconds: float
    at_most: float | None

    def __init__(
        self, key: str, seconds: float | timedelta, at_most: float | timedelta | None = None
    ) -> None:
        if not (isinstance(key, str) and 0 < len(key) <= 255 and "\0" not in key):
            raise ValueError("A debounce's key has 1 to 255 characters, none of them NUL.")
        quiet = _seconds("seconds", seconds)
        longest = None if at_most is None else _seconds("at_most", at_most)
        if longest is not None and longest < quiet:
            raise ValueError("A debounce's `at_most` cannot be shorter than its `seconds`.")
        vars(self).update(key=key, seconds=quiet, at_most=longest)


def _seconds(name: str, given: float | timedelta) -> float:
    seconds = given.total_seconds() if isinstance(given, timedelta) else given
    if type(seconds) not in (int, float) or not 0 <= seconds <= MAX_PERIOD.total_seconds():
        raise ValueError(f"A debounce's `{name}` is a number of seconds, from 0 up to a year.")
    return seconds
