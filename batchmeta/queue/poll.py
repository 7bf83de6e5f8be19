"""The one query with which an idle worker learns whether there is anything to do."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet, Subquery

from batchmeta.definitions.statuses import WAITING_LISTS, Gate
from batchmeta.models import Deadline, FanOut, Job, Message, RateWindow, Schedule, Wait
from batchmeta.models.clock import Now
from batchmeta.models.compiled import Compiled


@dataclass(frozen=True)
class Poll:
    """What there is to do, as of `now` on the database's clock."""

    now: datetime
    ready_queues: set[str]
    fair_queues: set[str]
    """Those of the ready queues that have a job with a fair key."""
    next_due: datetime | None
    next_rate_due: datetime | None
    has_expired: bool
    has_fan_out: bool
    """Whether any job waits for child jobs or partitions."""
    waiting_gates: list[Gate]
    """The gates at which a job waits for a concurrency key or a rate."""
    next_tick: datetime | None
    next_deadline: datetime | None
    next_alarm: datetime | None
    """When a sleep, a wait or a new message is next to be checked."""


def poll(queues: Collection[str] = ()) -> Poll:
    """Look at the named queues, or at all of them."""
    answers = Compiled.evaluate(_questions, tuple(queues))
    now, next_due, next_rate_due, expired, fan_out, tick, deadline, wait, message, *rest = answers
    waiting, heads = rest[: len(WAITING_LISTS)], rest[len(WAITING_LISTS) :]
    waiting_gates = [gate for gate, first in zip(WAITING_LISTS, waiting, strict=True) if first]
    half = len(heads) // 2
    plain = _ready_queues(Gate.OPEN, heads[:half], look_between=not queues)
    fair = _ready_queues(Gate.FAIR, heads[half:], look_between=not queues)
    return Poll(
        now,
        plain | fair,
        fair,
        next_due,
        next_rate_due,
        bool(expired),
        bool(fan_out),
        waiting_gates,
        tick,
        deadline,
        min(filter(None, (wait, message)), default=None),
    )


def _questions(queues: tuple[str, ...]) -> list[Any]:
    def first(rows: QuerySet[Any], column: str) -> Subquery:
        return Subquery(rows.values(column)[:1])

    plain, fair = Job.objects.at_gate(Gate.OPEN), Job.objects.at_gate(Gate.FAIR)
    heads = [plain.filter(queue=queue).in_claim_order() for queue in queues]
    heads += [fair.filter(queue=queue).in_turn_order() for queue in queues]
    heads = heads or [jobs.order_by(way) for jobs in (plain, fair) for way in ("queue", "-queue")]
    return [
        Now(),
        first(Job.objects.at_gate(Gate.DELAYED).order_by("not_before"), "not_before"),
        first(RateWindow.objects.filter(due_at__isnull=False).order_by("due_at"), "due_at"),
        first(Job.objects.expired(), "pk"),
        first(FanOut.objects.active().order_by("active_since"), "pk"),
        first(Schedule.objects.order_by("next_tick"), "next_tick"),
        first(Deadline.objects.order_by("due_at"), "due_at"),
        first(Wait.objects.filter(check_at__isnull=False).order_by("check_at"), "check_at"),
        first(Message.objects.filter(check_at__isnull=False).order_by("check_at"), "check_at"),
        *(
            first(Job.objects.at_gate(gate).order_by(key), "pk")
            for gate, key in WAITING_LISTS.items()
        ),
        *(first(head, "queue") for head in heads),
    ]


def _ready_queues(gate: Gate, found: list[str | None], *, look_between: bool) -> set[str]:
    names = set(filter(None, found))
    if look_between and len(names) > 1:
        # One index lookup a queue, where DISTINCT would read every ready job.
        ordered = Job.objects.at_gate(gate).order_by("queue").values_list("queue", flat=True)
        name = found[0]
        while name := ordered.filter(queue__gt=name).first():
            names.add(name)
    return names
