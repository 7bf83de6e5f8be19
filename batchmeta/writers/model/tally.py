"""Collects what becomes of a chunk's items, whichever way they are written."""

from collections import Counter
from collections.abc import Callable

from batchmeta.results.counters import Counters
from batchmeta.writers.isolation import Rejected
from batchmeta.writers.reporting import Change, WriteReport


class Tally:
    """Builds a `WriteReport`. `room` says how many more changes of each action to describe."""

    def __init__(
        self,
        tolerates: Callable[[Exception], bool],
        retries: Callable[[Exception, int], bool],
        room: Counter[str],
    ) -> None:
        self.report = WriteReport()
        self.retries, self.room = retries, room.copy()
        self._tolerates = tolerates

    def count(self, **counts: int) -> None:
        """Add to the counters."""
        self.report.counters += Counters(**counts)

    def refuse(self, place: int, error: Exception) -> None:
        """Leave an item out, or raise `Rejected` if its error is not tolerated."""
        if not self._tolerates(error):
            raise Rejected(error, place)
        self.report.refused[place] = error

    def add_change(self, place: int, change: Change) -> None:
        """Describe a row's change for a preview."""
        self.room[change.action] -= 1
        self.report.changes[place] = change
