"""How far PostgreSQL's standbys are behind, and a throttle that waits for them."""

import math
import time
from collections.abc import Iterator

from django.db import connections

from batchmeta import conf
from batchmeta.databases.transactions import configured
from batchmeta.exceptions import Unsupported
from batchmeta.logs import logger

POLL_SECONDS = 0.25

# Not logical subscribers, whose position can stand still for good while their tables are idle.
STANDBYS = """
    SELECT current_user, state IS NULL, application_name, replay_lsn - '0/0',
        pg_current_wal_flush_lsn() - '0/0', EXTRACT(EPOCH FROM replay_lag)
    FROM pg_stat_replication
    WHERE NOT EXISTS (
        SELECT FROM pg_replication_slots WHERE active_pid = pid AND slot_type = 'logical'
    )
"""


class ReplicaThrottle:
    """Pauses while a standby of batchmeta's database, or of a business database, is behind."""

    def __init__(self, seconds: float) -> None:
        if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
            raise ValueError(f"replicas_within() takes seconds above 0, not {seconds!r}.")
        self.seconds = seconds
        self._written: dict[str, list[tuple[int, float]]] = {}
        """By alias, each position of the log that a standby has yet to replay, and since when."""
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
            yield POLL_SECONDS
            lag, _ = self._lag(alias)

    def _lag(self, alias: str) -> tuple[float, str]:
        """Return the seconds by which the slowest standby is behind, and its name.

        `replay_lag` alone would not do, since it changes only when a standby reports: it stays
        small for one that has frozen, and large for one that has caught up with an idle primary.
        """
        with connections[alias].cursor() as cursor:
            cursor.execute(STANDBYS)
            rows = cursor.fetchall()
        now, written = time.monotonic(), self._written.get(alias, [])
        slowest, replayed_by_all, flushed = (0.0, ""), math.inf, 0
        for role, is_hidden, name, replayed, flushed, reported in rows:
            if is_hidden:
                raise Unsupported(
                    f"The database role {role} may not see how far the replicas are behind. "
                    f'Have an administrator run: GRANT pg_read_all_stats TO "{role}"'
                )
            # A backup has no position, since it replays nothing.
            if replayed is not None and replayed < flushed:
                since = next((at for position, at in written if position > replayed), now)
                slowest = max(slowest, (max(now - since, float(reported or 0)), name))
                replayed_by_all = min(replayed_by_all, replayed)
        earlier = [each for each in written if replayed_by_all < each[0] <= flushed]
        is_new = replayed_by_all < flushed and not (earlier and earlier[-1][0] == flushed)
        self._written[alias] = [*earlier, (flushed, now)] if is_new else earlier
        return slowest
