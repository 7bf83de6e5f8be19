"""Claims in two steps: chooses jobs, and then locks them.

One locking statement is faster, but it can neither give each fair key its turn nor start reading
at a bookmark.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import CLAIMABLE, UNCLAIMED, Gate
from batchmeta.models import Job, Queue
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.columns import CLAIMED
from batchmeta.queue.limits import turns
from batchmeta.queue.limits.lists import Place, lists_at

PLAIN = ""
"""Stands among the names of queues for all the jobs with no fair key."""


class TwoStepClaimer:
    """Claims for one worker. Each worker keeps its own record of which fair key is next."""

    def __init__(self, names: Collection[str], changes: Mapping[str, Any]) -> None:
        self._known = Job.objects.filter(type__in=names)
        self._changes = changes
        self._last_turns: dict[str, turns.LastTurns] = defaultdict(dict)
        self._last_source = PLAIN

    def claim(self, queues: Collection[str], fair_queues: Collection[str], limit: int) -> list[Job]:
        """Lease up to `limit` jobs. Call it in a transaction."""
        paused = set(Queue.objects.filter(paused_at__isnull=False).values_list("name", flat=True))
        taken: list[Job] = []
        seen: list[int] = []
        # Choose, and then lock. Choose again in place of the jobs that another worker has locked.
        while missing := limit - len(taken):
            unseen = self._known.exclude(pk__in=seen)
            offers = {PLAIN: _first_plain(unseen, set(queues) - paused, missing)}
            for queue in set(fair_queues) - paused:
                waiting = lists_at(Gate.FAIR, unseen)
                offers[queue] = turns.choose(waiting, queue, missing, self._last_turns[queue])
            ids = [place.pk for _, place in self._merge(offers, missing)]
            leased = {job.pk: job for job in self._lease(ids)} if ids else {}
            taken += (leased[pk] for pk in ids if pk in leased)
            seen += ids
            if len(ids) < missing:
                break
        return taken

    def _merge(self, offers: Mapping[str, list[Place]], wanted: int) -> list[tuple[str, Place]]:
        """Take jobs by priority, and at equal priority from each source in turn."""
        levels: dict[int, dict[str, list[tuple[str, Place]]]] = defaultdict(dict)
        for source in sorted(offers, key=lambda name: (name <= self._last_source, name)):
            for place in offers[source]:
                levels[place.priority].setdefault(source, []).append((source, place))
        in_order = (
            pair
            for priority in sorted(levels, reverse=True)
            for pair in turns.interleave(levels[priority].values())
        )
        chosen = list(islice(in_order, wanted))
        for source in offers.keys() - {PLAIN}:
            served = (place for name, place in chosen if name == source)
            self._last_turns[source] = turns.after(self._last_turns[source], served)
        if chosen and len(levels[chosen[-1][1].priority]) > 1:
            self._last_source = chosen[-1][0]
        return chosen

    @cached_property
    def _lease(self) -> Callable[[list[int]], list[Job]]:
        ready = Job.objects.filter(gate__in=CLAIMABLE).having(UNCLAIMED)
        return dialect().claimer_by_id(ready, self._changes, CLAIMED) or self._lock_and_lease

    def _lock_and_lease(self, ids: list[int]) -> list[Job]:
        rows = Job.objects.filter(pk__in=Job.objects.lock_claimable(ids))
        rows.update(**self._changes)
        return rows.loaded(CLAIMED)


def _first_plain(jobs: JobQuerySet, queues: Collection[str], limit: int) -> list[Place]:
    found = lists_at(Gate.OPEN, jobs.due()).firsts(queues, limit, "priority", "queued_at", "pk")
    in_order = sorted((-priority, at, pk) for rows in found.values() for priority, at, pk in rows)
    return [Place(pk, -lowness, "") for lowness, _, pk in in_order]
