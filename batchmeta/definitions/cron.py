"""`Cron`: the schedule on which a job is enqueued."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from django.conf import settings

from batchmeta.definitions.cron_syntax import standard
from batchmeta.exceptions import InvalidParameters

LOOK_BACK = [timedelta(minutes=1), timedelta(hours=1), timedelta(days=1), timedelta(days=32)]
EXPRESSION_LENGTH = 1000
MAX_EXPECTED = timedelta(days=366)


class InvalidCron(InvalidParameters):
    """One argument of a `Cron` is wrong. Its message is a sentence of its own."""

    def __str__(self) -> str:
        return " ".join(self.errors.values())


@dataclass(frozen=True)
class Cron:
    """A schedule, as in `@job(schedule=Cron("0 3 * * *"))`.

    The expression is read in `zone`, or else in the site's TIME_ZONE. Each run gets `params`.
    A tick whose job has not completed `expect_within` after it is reported as missed.
    """

    expression: str
    _: KW_ONLY
    zone: str | ZoneInfo | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    expect_within: timedelta | None = None

    def __post_init__(self) -> None:
        if problems := dict(self._problems()):
            raise InvalidCron(problems)

    @classmethod
    @lru_cache(maxsize=2048)
    def stored(cls, expression: str, zone: str) -> "Cron":
        """Return a saved schedule's times. Release 0.2 saved steps that are refused today."""
        try:
            return cls(standard(expression, strict=False), zone=zone)
        except ValueError:
            return cls(expression, zone=zone)

    @property
    def tzinfo(self) -> ZoneInfo:
        """The zone in which the expression is read."""
        return ZoneInfo(str(self.zone or settings.TIME_ZONE))

    @property
    def in_words(self) -> str:
        """The expression in English, such as "At 03:00 every day"."""
        return CronSim(standard(self.expression), datetime.now(UTC)).explain()

    def ticks(self, after: datetime) -> Iterator[datetime]:
        """Yield the ticks after a time, in UTC."""
        after = after.astimezone(UTC)
        for moment in _matches(standard(self.expression), after.astimezone(self.tzinfo)):
            if moment > after:
                yield (after := moment)

    def next_tick(self, after: datetime) -> datetime:
        """Return the first tick after a time, in UTC."""
        return next(self.ticks(after))

    def next_ticks(self, after: datetime, count: int) -> list[datetime]:
        """Return the first `count` ticks after a time, in UTC."""
        return list(islice(self.ticks(after), count))

    def ticks_at(self, moment: datetime) -> bool:
        """Whether this time is one of the ticks."""
        moment = moment.astimezone(UTC)
        return self.next_tick(moment - timedelta(seconds=1)) == moment

    def latest_tick(self, due: datetime, now: datetime) -> datetime:
        """Return the last tick up to `now`, given one that is `due`, however long ago that was."""
        recent = (self.next_tick(now - span) for span in LOOK_BACK if now - span > due)
        tick = next((tick for tick in recent if tick <= now), due)
        for following in self.ticks(tick):
            if following > now:
                break
            tick = following
        return tick.astimezone(UTC)

    def _problems(self) -> Iterator[tuple[str, str]]:
        expression, expected = self.expression, self.expect_within
        try:
            _ = self.tzinfo
        except (ZoneInfoNotFoundError, ValueError, OSError):
            yield "zone", f"There is no time zone {self.zone!r}."
        if not isinstance(expression, str) or len(expression) > EXPRESSION_LENGTH:
            yield (
                "expression",
                f"A cron expression is text of up to {EXPRESSION_LENGTH} characters.",
            )
        else:
            try:
                next(CronSim(standard(expression), datetime.now(UTC)))
            except (CronSimError, ValueError) as error:
                yield "expression", f"{expression!r} is not a cron expression: {error}."
            except StopIteration:
                yield "expression", f"{expression!r} never ticks."
        if not isinstance(self.params, Mapping):
            yield "params", "A schedule's params are a dict."
        if expected is not None and not isinstance(expected, timedelta):
            yield "expect_within", f"expect_within is a timedelta, not {expected!r}."
        elif expected is not None and not timedelta() < expected <= MAX_EXPECTED:
            yield "expect_within", "The time to complete must be above zero, and a year at most."


def _matches(expression: str, start: datetime) -> Iterator[datetime]:
    """Yield in order the moments that match, from `start` or a little earlier. Some may repeat.

    cronsim only matches readings of the wall clock here. Its own handling of zones differs between
    five and six fields, and assumes that clocks change by whole hours.
    """
    minute, hour = expression.split()[-5:-3]
    is_fixed = not (minute.startswith("*") or hour.startswith("*"))
    # If the clocks are about to go back, earlier readings are still to come.
    repeated = start.replace(fold=1).astimezone(UTC) - start.astimezone(UTC)
    second_pass: deque[datetime] = deque()
    for reading in CronSim(expression, start.replace(tzinfo=None) - repeated):
        first = reading.replace(tzinfo=start.tzinfo, fold=0).astimezone(UTC)
        second = reading.replace(tzinfo=start.tzinfo, fold=1).astimezone(UTC)
        while second_pass and second_pass[0] < first:
            yield second_pass.popleft()
        if first <= second:
            yield first
        elif is_fixed:  # The clocks skip this reading.
            yield _clock_change(second, first, start.tzinfo)
        if first < second and not is_fixed:
            second_pass.append(second)


def _clock_change(before: datetime, after: datetime, zone: tzinfo | None) -> datetime:
    """Return the moment between two others at which a zone's offset changes."""
    offset = after.astimezone(zone).utcoffset()
    seconds = range(int(before.timestamp()), int(after.timestamp()) + 1)
    at = bisect_left(
        seconds, True, key=lambda s: datetime.fromtimestamp(s, zone).utcoffset() == offset
    )
    return datetime.fromtimestamp(seconds[at], UTC)
