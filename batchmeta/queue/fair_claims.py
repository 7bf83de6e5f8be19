"""Claims jobs that have a fair key, in turn with each other and with the jobs that have none."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from itertools import islice
from typing import Any

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job, Queue
from batchmeta.queue.columns import CLAIMED
from batchmeta.queue.limits import turns

PLAIN = ""
"""Stands among the names of queues for all the jobs with no fair key."""


class FairClaimer:
    """Remembers whose turn it is, for one worker. Each worker goes round the keys by itself."""

    def __init__(self, names: Collection[str], changes: Mapping[str, Any]) -> None:
        self._known = Job.objects.filter(type__in=names)
        self._changes = changes
        self._last_turns: dict[str, turns.LastTurns] = defaultdict(dict)
        self._last_source = PLAIN

    def claim(
        self,
        queues: Collection[str],
        fair_queues: Collection[str],
        limit: int,
        claim_plain: Callable[[int], list[Job]],
    ) -> list[Job]:
        """Lease up to `limit` jobs. Call it in a transaction."""
        paused = set(Queue.objects.filter(paused_at__isnull=False).values_list("name", flat=True))
        plain = self._first_plain(set(queues) - paused, limit)
        fair_ids: list[int] = []
        seen: list[int] = []
        plain_count = 0
        # Choose, and then lock. Choose again in place of the jobs that another worker has locked.
        while missing := limit - len(fair_ids) - plain_count:
            offers = {PLAIN: plain[plain_count:]}
            for queue in set(fair_queues) - paused:
                waiting = self._known.at_gate(Gate.FAIR).filter(queue=queue).exclude(pk__in=seen)
                offers[queue] = turns.choose(waiting, missing, self._last_turns[queue])
            chosen = self._merge(offers, missing)
            ids = [place.pk for source, place in chosen if source != PLAIN]
            plain_count += len(chosen) - len(ids)
            locked = Job.objects.lock_ids_at_gate(Gate.FAIR, ids)
            fair_ids += filter(locked.__contains__, ids)
            seen += ids
            if len(chosen) < missing:
                break
        return [*self._lease(fair_ids), *(claim_plain(plain_count) if plain_count else ())]

    def _first_plain(self, queues: Collection[str], limit: int) -> list[turns.Place]:
        ready = self._known.at_gate(Gate.OPEN).in_claim_order().values_list(*turns.Place._fields)
        found = (row for queue in queues for row in ready.filter(queue=queue)[:limit])
        return sorted(map(turns.Place._make, found), key=lambda place: -place.priority)

    def _merge(
        self, offers: Mapping[str, list[turns.Place]], wanted: int
    ) -> list[tuple[str, turns.Place]]:
        """Take jobs by priority, and at equal priority from each source in turn."""
        levels: dict[int, dict[str, list[tuple[str, turns.Place]]]] = defaultdict(dict)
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

    def _lease(self, ids: list[int]) -> list[Job]:
        rows = Job.objects.filter(pk__in=ids)
        rows.update(**self._changes)
        jobs = {job.pk: job for job in rows.loaded(CLAIMED)}
        return [jobs[pk] for pk in ids]
