"""Reads the jobs at a gate in order: from the start of its index, or where bookmarks say."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, Self

from batchmeta.databases import dialect
from batchmeta.databases.base import CLAIM_ORDER
from batchmeta.databases.postgresql.lists import Span
from batchmeta.definitions.statuses import WAITING_LISTS, Gate
from batchmeta.models import Job
from batchmeta.models.job_queries import TURN_ORDER, JobQuerySet
from batchmeta.queue import bookmarks


class Place(NamedTuple):
    """A job on a waiting list."""

    pk: int
    priority: int
    fair_key: str


def lists_at(gate: Gate, jobs: JobQuerySet | None = None) -> "Lists":
    """Return the lists of all the jobs at a gate, or of some."""
    jobs = (Job.objects.all() if jobs is None else jobs).at_gate(gate)
    marks = bookmarks.current()
    return MarkedLists(gate, jobs, marks) if marks else Lists(gate, jobs)


@dataclass(frozen=True)
class Lists:
    """The waiting lists at one gate. Each has a key, which for ready jobs is their queue."""

    gate: Gate
    jobs: JobQuerySet

    def without(self, **excluded: Any) -> Self:
        """Leave out some jobs."""
        return replace(self, jobs=self.jobs.exclude(**excluded))

    def firsts(self, keys: Collection[str], size: int, *columns: str) -> dict[str, list[Any]]:
        """Return some columns of the first jobs of each list that has any, in the index's order."""
        rows = self._rows(self._column, *columns).order_by(self._column, *self._order)
        return dialect().first_of_each(rows, self._column, keys, size)

    def page(self, after: str, size: int) -> list[int]:
        """Return the ids of the first jobs whose keys follow `after`, in the order of the keys."""
        following = self.jobs.filter(**{f"{self._column}__gt": after}).order_by(self._column)
        return list(following.values_list("pk", flat=True)[:size])

    def first(self, key: str, below: int | None = None) -> Place | None:
        """Return a list's first job in the index's order, or its first below a priority."""
        jobs = self._of(key) if below is None else self._of(key).filter(priority__lt=below)
        return next(map(Place._make, jobs.values_list(*Place._fields)[:1]), None)

    def fair_keys(self, key: str, priority: int, last: str, count: int) -> list[str]:
        """Return up to `count` of the fair keys that have a job, in their turn after `last`."""
        level, descending = self._of(key).filter(priority=priority), dialect().descending_values
        found = descending(level.filter(fair_key__lt=last), "fair_key", count) if last else []
        if len(found) < count:
            found += descending(level.filter(fair_key__gte=last), "fair_key", count - len(found))
        return found

    def by_fair_key(
        self, key: str, priority: int, fair_keys: Collection[str], size: int
    ) -> dict[str, list[Any]]:
        """Return the ids of the first jobs of each of these fair keys that has any, in rows."""
        rows = self._of(key).filter(priority=priority).values_list("fair_key", "pk")
        return dialect().first_of_each(rows, "fair_key", fair_keys, size)

    @property
    def _column(self) -> str:
        return WAITING_LISTS.get(self.gate, "queue")

    @property
    def _order(self) -> tuple[str, ...]:
        return CLAIM_ORDER if self.gate == Gate.OPEN else TURN_ORDER

    def _of(self, key: str) -> JobQuerySet:
        return self.jobs.filter(**{self._column: key}).order_by(*self._order)

    def _rows(self, *columns: str) -> Any:
        return self.jobs.values_list(*columns)


@dataclass(frozen=True)
class MarkedLists(Lists):
    """Gives the same answers from bookmarks, except that keys sort as Python sorts them."""

    marks: bookmarks.Bookmarks

    def firsts(self, keys: Collection[str], size: int, *columns: str) -> dict[str, list[Any]]:
        chains = {key: self.marks.spans(self.gate, key) for key in keys}
        return self.marks.read(self.gate, self._rows(*columns), chains, size)

    def page(self, after: str, size: int) -> list[int]:
        keys = sorted(key for key in self.marks.keys(self.gate) if key > after)
        spans = (span for key in keys for span in self.marks.spans(self.gate, key))
        return [pk for (pk,) in self._read(spans, size, "pk")]

    def first(self, key: str, below: int | None = None) -> Place | None:
        spans = self.marks.spans(self.gate, key)
        lower = (span for span in spans if below is None or span.priority < below)
        return next(map(Place._make, self._read(lower, 1, *Place._fields)), None)

    def fair_keys(self, key: str, priority: int, last: str, count: int) -> list[str]:
        known = [name for level, name in self.marks.levels(self.gate, key) if level == priority]
        in_turn = iter(sorted(known, key=lambda name: name >= last))
        found: list[str] = []
        while names := list(islice(in_turn, count - len(found))):
            found += filter(self.by_fair_key(key, priority, names, 1).__contains__, names)
        return found

    def by_fair_key(
        self, key: str, priority: int, fair_keys: Collection[str], size: int
    ) -> dict[str, list[Any]]:
        chains = {name: self.marks.spans(self.gate, key, [(priority, name)]) for name in fair_keys}
        return self.marks.read(self.gate, self._rows("pk"), chains, size)

    def _read(self, spans: Iterable[Span], size: int, *columns: str) -> list[Any]:
        return self.marks.read(self.gate, self._rows(*columns), {"": spans}, size).get("", [])
