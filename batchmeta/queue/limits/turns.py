"""The order of a waiting list: by priority, then each fair key in turn, then by time queued.

Jobs with no fair key share one turn, so a list without any is in plain claim order. The cost of
a choice grows with the number of jobs chosen, and not with the length of the list.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, count, groupby, islice, zip_longest
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar

from batchmeta.definitions.statuses import WAITING_LISTS, Gate
from batchmeta.models import Job
from batchmeta.models.job_queries import TURN_ORDER, JobQuerySet

T = TypeVar("T")

PAGE = 32
KEYS_PAGE = 100
MOST_PRIORITIES = 20

LastTurns = dict[int, str]
"""For each priority, the fair key that last had a turn."""


class Place(NamedTuple):
    """A job on a waiting list."""

    pk: int
    priority: int
    fair_key: str


class First(NamedTuple):
    """The first job of a waiting list, and whether there may be more."""

    pk: int
    has_more: bool


def firsts(gate: Gate, keys: Iterable[str], passing: Collection[str] = ()) -> dict[str, First]:
    """Return the first job that waits for each key, leaving out the queues in `passing`."""
    # A subquery for each key would take fewer statements, but MariaDB answers it wrongly.
    column, unseen, found = WAITING_LISTS[gate], set(keys), {}
    waiting = Job.objects.at_gate(gate).exclude(queue__in=passing).order_by(column, *TURN_ORDER)
    while unseen:
        size = min(2 * len(unseen), KEYS_PAGE)
        rows = waiting.filter(**{f"{column}__in": unseen}).values_list(column, "pk")[:size]
        for key, jobs in groupby(page := list(rows), itemgetter(0)):
            (_, pk), *rest = jobs
            found[key] = First(
                pk, has_more=bool(rest) or (len(page) == size and key == page[-1][0])
            )
        unseen = unseen - found.keys() if len(page) == size else set()
    return found


def lock_next(waiting: JobQuerySet, gate: Gate, wanted: int, last: LastTurns) -> list[Job]:
    """Lock and return the next jobs of a waiting list, passing over those that are locked."""
    jobs: list[Job] = []
    seen: list[int] = []
    while missing := wanted - len(jobs):
        chosen = choose(waiting.exclude(pk__in=seen), missing, last)
        ids = [place.pk for place in chosen]
        locked = Job.objects.lock_at_gate(gate, ids, skip_locked=True)
        jobs += (locked[pk] for pk in ids if pk in locked)
        if len(ids) < missing:
            break
        seen += ids
        last = after(last, chosen)
    return jobs


def choose(waiting: JobQuerySet, wanted: int, last: LastTurns) -> list[Place]:
    """Return the next jobs of a waiting list, in order, without locking them."""
    rows = waiting.in_turn_order().values_list(*Place._fields)

    def read(size: int, **where: Any) -> list[Place]:
        return list(map(Place._make, rows.filter(**where)[:size]))

    chosen: list[Place] = []
    below: dict[str, int] = {}
    while (missing := wanted - len(chosen)) and (first := read(1, **below)):
        _, priority, fair_key = first[0]

        def read_level(size: int, priority: int = priority, **where: Any) -> list[Place]:
            return read(size, priority=priority, **where)

        # The empty key sorts last, so if it comes first there is no other.
        if fair_key:
            chosen += _round_robin(read_level, missing, last.get(priority, ""))
        else:
            chosen += read_level(missing)
        below = {"priority__lt": priority}
    return chosen


def after(last: LastTurns, served: Iterable[Place | Job]) -> LastTurns:
    """Return whose turn it last was, once these jobs have had theirs."""
    latest = {job.priority: job.fair_key for job in served}
    earlier = [pair for pair in last.items() if pair[0] not in latest]
    return dict([*earlier, *latest.items()][-MOST_PRIORITIES:])


def interleave(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yield the first of each list, then the second of each, and so on."""
    return (each for each in chain.from_iterable(zip_longest(*lists)) if each is not None)


def _round_robin(read: Callable[..., list[Place]], wanted: int, last: str) -> list[Place]:
    by_key, longer = _next_keys(read, wanted, last)

    def total(rounds: int) -> int:
        return sum(rounds if key in longer else min(rounds, len(by_key[key])) for key in by_key)

    while longer:
        rounds = next(rounds for rounds in count(1) if total(rounds) >= wanted)
        if not (short := [key for key in longer if len(by_key[key]) < rounds]):
            break
        for key in short:
            by_key[key] = read(rounds, fair_key=key)
            if len(by_key[key]) < rounds:
                longer.remove(key)
    return list(islice(interleave(by_key.values()), wanted))


def _next_keys(
    read: Callable[..., list[Place]], wanted: int, last: str
) -> tuple[dict[str, list[Place]], set[str]]:
    """Return the first jobs of the keys that follow `last`, and the keys that may have more."""
    by_key: dict[str, list[Place]] = {}
    longer = set()
    below, from_top = {"fair_key__lt": last} if last else {}, not last
    while len(by_key) < wanted:
        page = read(PAGE, **below)
        found = {key: list(jobs) for key, jobs in groupby(page, attrgetter("fair_key"))}
        gone_round = not found.keys().isdisjoint(by_key)
        by_key |= {key: jobs for key, jobs in found.items() if key not in by_key}
        if gone_round:
            break
        if len(page) == PAGE:
            longer.add(page[-1].fair_key)
            below = {"fair_key__lt": page[-1].fair_key}
        elif from_top:
            break
        else:
            below, from_top = {}, True
    return by_key, longer
