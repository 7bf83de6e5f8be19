"""Chooses who gets a concurrency key next, for many keys in a few statements.

A key has numbered slots, and a job takes one below its `concurrency`. A unique index keeps a slot
from having two holders. The locks here ensure that a slot is passed on once it is free.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue.limits import turns
from batchmeta.queue.limits.lists import lists_at

Holders = dict[int, int]
"""The slots of a key that are taken, each with the `concurrency` of its holder."""


@dataclass(frozen=True)
class WaitingList:
    """The jobs that wait for one key. The first of them is locked."""

    first: Job
    has_more: bool
    last_turns: turns.LastTurns


def waiting_for(key: str) -> JobQuerySet:
    """Return the jobs that wait for a key."""
    return Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key=key)


def lock_holders(keys: Collection[str]) -> set[str]:
    """Lock the holders of these keys. Return the keys with a holder that somebody else locked."""
    holders = Job.objects.holding(*keys).values_list("pk", "concurrency_key")
    if not (ids := [pk for pk, _ in holders]):
        return set()
    free = Job.objects.filter(pk__in=ids).order_by("pk").select_for_update(skip_locked=True)
    locked = set(free.values_list("pk", flat=True))
    # Read again: a holder may have ended meanwhile, and passed its key on.
    return {key for pk, key in holders.all() if key and pk not in locked}


def lock_waiting_lists(jobs: Iterable[Job]) -> dict[str, WaitingList]:
    """Lock the first job that waits for each of these jobs' keys. These had the last turn."""
    last_turns = {
        job.concurrency_key: turns.after({}, [job]) for job in jobs if job.concurrency_key
    }
    firsts = turns.firsts(Gate.BLOCKED, last_turns)
    if not firsts:
        return {}
    locked = Job.objects.lock_at_gate(Gate.BLOCKED, [first.pk for first in firsts.values()])
    return {
        key: WaitingList(job, first.has_more, last_turns[key])
        for key, first in firsts.items()
        # The first job may have left the list before we had its lock.
        if (job := locked.get(first.pk) or _lock_first(key))
    }


def next_holders(lists: dict[str, WaitingList]) -> list[Job]:
    """Lock and return the jobs that can have a slot now, each with its `slot` set."""
    admitted, taken = [], holders_of(lists)
    for key, waiting in lists.items():
        holders, candidates = taken[key], [waiting.first]
        free = room(waiting.first, holders)
        if free and waiting.has_more and (free > 1 or waiting.first.fair_key):
            candidates = turns.lock_next(lists_at(Gate.BLOCKED), key, free, waiting.last_turns)
        for job in candidates:
            if not room(job, holders):
                break
            take_slot(job, holders)
            admitted.append(job)
    return admitted


def with_room(waiting: Sequence[Job]) -> list[Job]:
    """Return those of some waiting jobs for which their key has a slot."""
    taken = holders_of({job.concurrency_key or "" for job in waiting})
    return [job for job in waiting if room(job, taken[job.concurrency_key or ""])]


def holders_of(keys: Iterable[str]) -> dict[str, Holders]:
    """Return the holders of each key."""
    taken: dict[str, Holders] = defaultdict(dict)
    holders = Job.objects.holding(*keys)
    for key, slot, concurrency in holders.values_list("concurrency_key", "slot", "concurrency"):
        taken[key or ""][slot] = concurrency
    return taken


def room(job: Job, holders: Holders) -> int:
    """Return how many jobs like this one may join the holders. The lowest limit of all applies."""
    return max(0, min([job.concurrency, *holders.values()]) - len(holders))


def take_slot(job: Job, holders: Holders) -> None:
    """Give a job the lowest free slot, which is below its `concurrency` if there is `room`."""
    job.slot = next(slot for slot in count() if slot not in holders)
    holders[job.slot] = job.concurrency


def _lock_first(key: str) -> Job | None:
    return waiting_for(key).in_turn_order().for_admission().select_for_update().first()
