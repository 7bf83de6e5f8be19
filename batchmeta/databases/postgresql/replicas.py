"""How far PostgreSQL's standbys are behind, and a throttle that waits for them."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db import connections

from batchmeta import conf
from batchmeta.databases.transactions import configured
from batchmeta.exceptions import Unsupported
from batchmeta.logs import logger

POLL_SECONDS = 0.25

# Not logical subscribers, whose position can stand still for good while their tables are idle.
STANDBYS = """
    SELECT current_user, state IS NULL, application_name, replay_lsn - '0/0',
        pg_current_wal_flush_lsn() - '0/0',
        EXTRACT(EPOCH FROM COALESCE(replay_lag, '0') + (clock_timestamp() - reply_time))
    FROM pg_stat_replication
    WHERE NOT EXISTS (
        SELECT FROM pg_replication_slots WHERE active_pid = pid AND slot_type = 'logical'
    )
"""


class Standby(NamedTuple):
    """A row of `STANDBYS`."""

    role: str
    is_hidden: bool
    name: str
    replayed: int | None
    flushed: int
    reported_lag: float | None

    def lag(self, seen: Sequence[tuple[float, int]]) -> float:
        """Return the seconds since the log last ended at a position that is replayed here.

        The standby's own report serves only until that is known, since it can be ten seconds old,
        and stays large after the standby has caught up with an idle primary.
        """
        if self.replayed is None:  # A backup, which replays nothing.
            return 0
        (first, _), (now, _) = seen[0], seen[-1]
        if level := [at for at, position in seen if position <= self.replayed]:
            return now - level[-1]
        return max(now - first, float(self.reported_lag or 0))


class ReplicaThrottle:
    """Pauses while a standby of batchmeta's database, or of a business database, is behind."""

    def __init__(self, seconds: float) -> None:
        if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
            raise ValueError(f"replicas_within() takes seconds above 0, not {seconds!r}.")
        self.seconds = seconds
        self._seen: dict[str, list[tuple[float, int]]] = {}
        """By alias, the latest times at which the primary was asked, and where its log ended."""
        self._has_warned = False

    def __call__(self) -> None:
        """Return once the standbys are within the limit."""
        for seconds in self.pauses():
            time.sleep(seconds)

    def pauses(self) -> Iterator[float]:
        """Yield the seconds to wait before looking again. A step can be stopped between them."""
        for alias in configured(sorted({conf.get().DATABASE, *conf.get().BUSINESS_DATABASES})):
            if connections[alias].vendor == "postgresql":
                yield from self._pauses_for(alias)
            elif connections[alias].vendor != "sqlite" and not self._has_warned:
                self._has_warned = True
                logger.warning("replicas_within() does not watch %r: it is no PostgreSQL.", alias)

    def _pauses_for(self, alias: str) -> Iterator[float]:
        lag, name = self._lag(alias)
        if lag > self.seconds:
            logger.info("Pausing, since the replica %r is %.1f s behind.", name, lag)
        while lag > self.seconds:
            yield min(POLL_SECONDS, self.seconds / 4)
            lag, _ = self._lag(alias)

    def _lag(self, alias: str) -> tuple[float, str]:
        """Return the seconds by which the slowest standby is behind, and its name."""
        with connections[alias].cursor() as cursor:
            cursor.execute(STANDBYS)
            standbys = [Standby(*row) for row in cursor.fetchall()]
        if hidden := next((each for each in standbys if each.is_hidden), None):
            raise Unsupported(
                f"The database role {hidden.role} may not see how far the replicas are behind. "
                f'Have an administrator run: GRANT pg_read_all_stats TO "{hidden.role}"'
            )
        if not standbys:
            return 0, ""
        now = time.monotonic()
        seen = [*self._seen.get(alias, ()), (now, standbys[0].flushed)]
        too_old = sum(now - at > self.seconds for at, _ in seen)
        self._seen[alias] = seen = seen[max(too_old - 1, 0) :]
        return max((each.lag(seen), each.name) for each in standbys)
