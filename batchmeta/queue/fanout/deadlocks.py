"""Finds parents that wait for each other, through concurrency keys or children that they share.

Only a waiting parent holds something while it waits without end, so every cycle has one. Whatever
runs, is about to, or waits for its time, a rate or a paused queue, is taken to end some day.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q

from batchmeta.definitions.statuses import UNCLAIMED, Gate, JobStatus
from batchmeta.models import Child, FanOut, Job
from batchmeta.models.children import ChildRole, latest_attempt
from batchmeta.queue.limits import keys, turns

STATE = ("status", "gate", "concurrency_key", "parent_id")


class KeyWaiters(NamedTuple):
    """The waiting list of a concurrency key."""

    name: str


class HeldChildren(NamedTuple):
    """The children of one attempt that wait for a turn under `max_parallel`."""

    parent_id: int


Node = int | KeyWaiters | HeldChildren | None
"""A waiting parent's id, a waiting list, or None for anything that will end by itself."""


@dataclass(frozen=True)
class Dependencies:
    """What a parent or a waiting list waits for."""

    on: list[Node] = field(default_factory=list)
    is_stuck: Callable[[list[bool]], bool] = any
    """Given whether each node in `on` is stuck, says whether this one is."""


@dataclass(frozen=True)
class Cycle:
    """Parents that can never go on, unless one of them fails."""

    parents: list[Job]
    """The one to fail comes first: the newest, of those that hold a key if any does."""
    keys: list[str]

    def __str__(self) -> str:
        holders = {
            key: [job for job in self.parents if job.concurrency_key == key] for key in self.keys
        }
        waits = [
            f"a child needs the concurrency key {key!r}, which is held by {_names(jobs)}"
            for key, jobs in holders.items()
        ]
        cause = "; ".join(waits) or f"{_names(self.parents)} are each other's children"
        # The error is shown to the failed job's tenant.
        if (tenant := self.parents[0].tenant) and any(job.tenant != tenant for job in self.parents):
            cause = "a child needs a concurrency key that a job outside this tenant holds"
        return f"This job was failed, or parents would wait for each other for ever: {cause}."


def may_have_cycle() -> Exists:
    """Whether any waiting parent holds a key or shares a child. Without one there is no cycle."""
    return Exists(_waiting().filter(Q(shares=True) | Q(waiter__concurrency_key__isnull=False)))


def find_cycle() -> Cycle | None:
    """Return a cycle of waits. Without locks on its parents, it may already be gone."""
    graph = _Graph()
    if (stuck := graph.stuck()).isdisjoint(graph.parents):
        return None
    # The smallest reachable set is the cycle itself, without the parents that only wait for it.
    members = min(
        (graph.reached(pk, stuck) for pk in sorted(graph.parents) if pk in stuck), key=len
    )
    needed = sorted(node.name for node in members if isinstance(node, KeyWaiters))
    parents = [graph.parents[node] for node in members if isinstance(node, int)]
    parents.sort(key=lambda job: (job.concurrency_key in needed, job.pk), reverse=True)
    return Cycle(parents, needed)


def _waiting() -> Any:
    shared = Child.objects.filter(fan_out=OuterRef("pk"), role=ChildRole.SHARED)
    waiting = FanOut.objects.active().filter(waiter__status=JobStatus.WAITING)
    # Partitions have no key and no children, so their parent is in no cycle.
    return waiting.filter(of_partitions=False).annotate(shares=Exists(shared))


class _Graph:
    """What each waiting parent waits for."""

    def __init__(self) -> None:
        self.parents: dict[int, Job] = {}
        self._waits: dict[Node, Dependencies] = {}
        going_on = _waiting().exclude(pk__in=FanOut.objects.stopping().values("pk"))
        self._read(going_on.values_list("pk", "parent", "waiter", "shares", named=True))

    def stuck(self) -> set[Node]:
        """Return the nodes that wait for ever, by removing those that can go on until none can."""
        stuck = set(self._waits)
        while free := {node for node in stuck if not self._is_stuck(node, stuck)}:
            stuck -= free
        return stuck

    def reached(self, start: Node, among: Collection[Node]) -> set[Node]:
        """Return a node and those that it waits for, however indirectly."""
        found, new = set[Node](), {start}
        while new:
            found |= new
            new = {
                other for node in new for other in self._waits[node].on if other in among
            } - found
        return found

    def _is_stuck(self, node: Node, stuck: set[Node]) -> bool:
        wait = self._waits[node]
        return bool(wait.on) and wait.is_stuck([other in stuck for other in wait.on])

    def _read(self, rows: Iterable[Any]) -> None:
        fan_outs = {fan_out.parent: fan_out for fan_out in rows}
        waiters = Job.objects.filter(pk__in=[fan_out.waiter for fan_out in fan_outs.values()])
        columns = ("type", "job_id", "tenant", "concurrency", "slot", *STATE)
        self.parents = waiters.filter(status=JobStatus.WAITING).only(*columns).in_bulk()
        # One that was woken between the two queries waits no more.
        fan_outs = {id: each for id, each in fan_outs.items() if each.waiter in self.parents}
        self._waits = {pk: Dependencies() for pk in self.parents}
        self._read_keys()

        held = [node.name for node in self._waits if isinstance(node, KeyWaiters)]
        blocked = Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key__in=held)
        own: list[tuple[int | None, Node]] = [
            *((job.parent_id, job.pk) for job in self.parents.values()),
            *(
                (id, KeyWaiters(key or ""))
                for id, key in blocked.values_list("parent", "concurrency_key").distinct()
            ),
        ]
        for parent_id, node in own:
            if parent_id in fan_outs:
                self._waits[fan_outs[parent_id].waiter].on.append(node)
        for fan_out in fan_outs.values():
            if fan_out.shares:
                self._waits[fan_out.waiter].on.extend(_children(fan_out.pk, ChildRole.SHARED))

        # A parent's own held children add nothing, as it also waits for those that have a turn.
        for node in {node for wait in self._waits.values() for node in wait.on}:
            if isinstance(node, HeldChildren) and node.parent_id in fan_outs:
                self._waits[node] = Dependencies(
                    _children(fan_outs[node.parent_id].pk, ChildRole.TURN), all
                )

    def _read_keys(self) -> None:
        """Add the waiting lists of the keys that parents hold. No job overtakes a list's first."""
        holders: dict[str, list[Job]] = {}
        for job in self.parents.values():
            if job.concurrency_key:
                holders.setdefault(job.concurrency_key, []).append(job)
        firsts = [first.pk for first in turns.firsts(Gate.BLOCKED, holders).values()]
        for first in Job.objects.filter(pk__in=firsts).for_admission():
            jobs = holders[key := first.concurrency_key or ""]
            self._waits[KeyWaiters(key)] = Dependencies(
                [job.pk for job in jobs], partial(_has_no_room, first, jobs)
            )


def _has_no_room(first: Job, holders: list[Job], stuck: list[bool]) -> bool:
    staying = (job for job, stays in zip(holders, stuck, strict=True) if stays)
    return not keys.room(first, {job.slot: job.concurrency for job in staying})


def _children(fan_out_id: int, role: ChildRole) -> list[Node]:
    """Return the nodes of a fan-out's children in one role."""
    children = Child.objects.filter(fan_out=fan_out_id, role=role)
    nodes = set[Node]()
    if role == ChildRole.SHARED:
        children = children.live()  # Many may have completed long ago.
    for pk, status, gate, key, parent_id in children.values_list(
        *map(latest_attempt, ("pk", *STATE))
    ):
        if status == JobStatus.WAITING:
            nodes.add(pk)
        elif status in UNCLAIMED:
            lists: dict[str, Node] = {
                Gate.BLOCKED: KeyWaiters(key),
                Gate.HELD: HeldChildren(parent_id),
            }
            nodes.add(lists.get(gate))
        else:
            nodes.add(None)
    return list(nodes)


def _names(jobs: Iterable[Job]) -> str:
    return " and ".join(map(str, jobs))
