"""`Cron`: the schedule on which a job is enqueued."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from django.conf import settings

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

    @property
    def tzinfo(self) -> ZoneInfo:
        """The zone in which the expression is read."""
        return ZoneInfo(str(self.zone or settings.TIME_ZONE))

    @property
    def in_words(self) -> str:
        """The expression in English, such as "At 03:00 every day"."""
        return CronSim(self.expression, datetime.now(UTC)).explain()

    def next_tick(self, after: datetime) -> datetime:
        """Return the first tick after a time, in UTC."""
        ticks = (t.astimezone(UTC) for t in CronSim(self.expression, after.astimezone(self.tzinfo)))
        # In an hour that the clocks repeat, the first match may be that hour's earlier pass.
        return next(tick for tick in ticks if tick > after)

    def next_ticks(self, after: datetime, count: int) -> list[datetime]:
        """Return the first `count` ticks after a time, in UTC."""
        return [after := self.next_tick(after) for _ in range(count)]

    def ticks_at(self, moment: datetime) -> bool:
        """Whether this time is one of the ticks."""
        return self.next_tick(moment.astimezone(UTC) - timedelta(seconds=1)) == moment

    def latest_tick(self, due: datetime, now: datetime) -> datetime:
        """Return the last tick up to `now`, given one that is `due`, however long ago that was."""
        recent = (self.next_tick(now - span) for span in LOOK_BACK if now - span > due)
        tick = next((tick for tick in recent if tick <= now), due)
        while (following := self.next_tick(tick)) <= now:
            tick = following
        return tick.astimezone(UTC)

    def _problems(self) -> Iterator[tuple[str, str]]:
        expression, expected = self.expression, self.expect_within
        try:
            zone = self.tzinfo
        except (ZoneInfoNotFoundError, ValueError, OSError):
            yield "zone", f"There is no time zone {self.zone!r}."
            zone = ZoneInfo("UTC")
        if not isinstance(expression, str) or len(expression) > EXPRESSION_LENGTH:
            yield (
                "expression",
                f"A cron expression is text of up to {EXPRESSION_LENGTH} characters.",
            )
        else:
            try:
                next(CronSim(expression, datetime.now(zone)))
            except CronSimError as error:
                yield "expression", f"{expression!r} is not a cron expression: {error}."
            except StopIteration:
                yield "expression", f"{expression!r} never ticks."
        if not isinstance(self.params, Mapping):
            yield "params", "A schedule's params are a dict."
        if expected is not None and not isinstance(expected, timedelta):
            yield "expect_within", f"expect_within is a timedelta, not {expected!r}."
        elif expected is not None and not timedelta() < expected <= MAX_EXPECTED:
            yield "expect_within", "The time to complete must be above zero, and a year at most."
