"""The order of a waiting list: by priority, then each fair key in turn, then by time queued.

Jobs with no fair key share one turn, so a list without any is in plain claim order. The cost of
a choice grows with the number of jobs chosen, and not with the length of the list.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, zip_longest
from math import ceil
from typing import NamedTuple, TypeVar

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.queue.limits.lists import Lists, Place, lists_at

T = TypeVar("T")

MOST_PRIORITIES = 20

LastTurns = dict[int, str]
"""For each priority, the fair key that last had a turn."""


class First(NamedTuple):
    """The first job of a waiting list, and whether there may be more."""

    pk: int
    has_more: bool


def firsts(gate: Gate, keys: Iterable[str], passing: Collection[str] = ()) -> dict[str, First]:
    """Return the first job that waits for each key, leaving out the queues in `passing`."""
    if not (wanted := sorted(keys)):
        return {}
    found = lists_at(gate).without(queue__in=passing).firsts(wanted, 2, "pk")
    return {key: First(pk, has_more=bool(rest)) for key, ((pk,), *rest) in found.items()}


def lock_next(waiting: Lists, key: str, wanted: int, last: LastTurns) -> list[Job]:
    """Lock and return the next jobs of a waiting list, passing over those that are locked."""
    jobs: list[Job] = []
    while missing := wanted - len(jobs):
        chosen = choose(waiting, key, missing, last)
        ids = [place.pk for place in chosen]
        locked = Job.objects.lock_at_gate(waiting.gate, ids, skip_locked=True)
        jobs += (locked[pk] for pk in ids if pk in locked)
        if len(ids) < missing or len(jobs) == wanted:
            break
        waiting, last = waiting.without(pk__in=ids), after(last, chosen)
    return jobs


def choose(waiting: Lists, key: str, wanted: int, last: LastTurns) -> list[Place]:
    """Return the next jobs of a waiting list, in order, without locking them."""
    chosen: list[Place] = []
    priority = None
    while (missing := wanted - len(chosen)) and (first := waiting.first(key, below=priority)):
        priority, fair_keys = first.priority, [""]
        # The empty key sorts last, so if it comes first there is no other.
        if first.fair_key:
            fair_keys = waiting.fair_keys(key, priority, last.get(priority, ""), missing)
        chosen += _round_robin(waiting, key, priority, fair_keys, missing)
    return chosen


def after(last: LastTurns, served: Iterable[Place | Job]) -> LastTurns:
    """Return whose turn it last was, once these jobs have had theirs."""
    latest = {job.priority: job.fair_key for job in served}
    earlier = [pair for pair in last.items() if pair[0] not in latest]
    return dict([*earlier, *latest.items()][-MOST_PRIORITIES:])


def interleave(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yield the first of each list, then the second of each, and so on."""
    return (each for each in chain.from_iterable(zip_longest(*lists)) if each is not None)


def _round_robin(
    waiting: Lists, key: str, priority: int, fair_keys: list[str], wanted: int
) -> list[Place]:
    """Take a job of each fair key in turn. Read more of the others when some keys run out."""
    by_key: dict[str, list[Place]] = {name: [] for name in fair_keys}
    longer, ended = fair_keys, 0
    while longer and sum(map(len, by_key.values())) < wanted:
        rounds = ceil((wanted - ended) / len(longer))
        found = waiting.by_fair_key(key, priority, longer, rounds)
        for name in longer:
            by_key[name] = [Place(pk, priority, name) for (pk,) in found.get(name, ())]
        ended += sum(len(by_key[name]) for name in longer if len(by_key[name]) < rounds)
        longer = [name for name in longer if len(by_key[name]) == rounds]
    return list(islice(interleave(by_key.values()), wanted))
