"""`Rate`: how many jobs may start in any stretch of time."""

from dataclasses import dataclass
from datetime import timedelta

MAX_LIMIT = 2**31 - 1
MAX_PERIOD = timedelta(days=366)


@dataclass(frozen=True, init=False)
class Rate:
    """At most `limit` starts in any `per` seconds, over all workers. Every attempt counts.

    Jobs with the same `key` share the limit. By default it is the job's name.
    """

    limit: int
    per: float
    key: str | None

    def __init__(self, limit: int, per: float | timedelta = 1, key: str | None = None) -> None:
        seconds = per.total_seconds() if isinstance(per, timedelta) else per
        if type(limit) is not int or not 1 <= limit <= MAX_LIMIT:
            raise ValueError(
                f"A rate's limit is a whole number from 1 to {MAX_LIMIT:,}. "
                "For one start in two seconds, write Rate(1, per=2)."
            )
        if type(seconds) not in (int, float) or not 0 < seconds <= MAX_PERIOD.total_seconds():
            raise ValueError("A rate's `per` is a number of seconds, above 0 and up to a year.")
        if not (key is None or (isinstance(key, str) and 0 < len(key) <= 255 and "\0" not in key)):
            raise ValueError("A rate's key has 1 to 255 characters, none of them NUL.")
        vars(self).update(limit=limit, per=seconds, key=key)
