"""`Cron`: the schedule on which a job is enqueued."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from django.conf import settings

LOOK_BACK = [timedelta(minutes=1), timedelta(hours=1), timedelta(days=1), timedelta(days=32)]


@dataclass(frozen=True)
class Cron:
    """A schedule, as in `@job(schedule=Cron("0 3 * * *"))`.

    The expression is read in `zone`, or else in the site's TIME_ZONE. Each run gets `params`.
    """

    expression: str
    _: KW_ONLY
    zone: str | ZoneInfo | None = None
    params: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self.next_tick(datetime.now(UTC))
        except CronSimError as error:
            raise ValueError(f"{self.expression!r} is not a cron expression: {error}.") from None
        except StopIteration:
            raise ValueError(f"{self.expression!r} never ticks.") from None
        except ZoneInfoNotFoundError:
            raise ValueError(f"There is no time zone {self.zone!r}.") from None

    @property
    def tzinfo(self) -> ZoneInfo:
        """The zone in which the expression is read."""
        return ZoneInfo(str(self.zone or settings.TIME_ZONE))

    def next_tick(self, after: datetime) -> datetime:
        """Return the first tick after a time, in UTC."""
        ticks = (t.astimezone(UTC) for t in CronSim(self.expression, after.astimezone(self.tzinfo)))
        # In an hour that the clocks repeat, the first match may be that hour's earlier pass.
        return next(tick for tick in ticks if tick > after)

    def latest_tick(self, due: datetime, now: datetime) -> datetime:
        """Return the last tick up to `now`, given one that is `due`, however long ago that was."""
        recent = (self.next_tick(now - span) for span in LOOK_BACK if now - span > due)
        tick = next((tick for tick in recent if tick <= now), due)
        while (following := self.next_tick(tick)) <= now:
            tick = following
        return tick.astimezone(UTC)
