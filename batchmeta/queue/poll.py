"""The one query with which an idle worker learns whether there is anything to do."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet, Subquery

from batchmeta.definitions.statuses import WAITING_LISTS, Gate
from batchmeta.models import FanOut, Job, Message, RateWindow, Schedule, Tick, Wait
from batchmeta.models.clock import Now
from batchmeta.models.compiled import Compiled
from batchmeta.queue import bookmarks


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
    marks = bookmarks.current()
    answers = Compiled.evaluate(_questions, tuple(queues), not marks)
    now, next_rate_due, fan_out, tick, deadline, wait, message, *about_jobs = answers
    jobs = _from_bookmarks(marks, queues) if marks else _from_answers(about_jobs, queues)
    return Poll(
        now,
        jobs.plain | jobs.fair,
        jobs.fair,
        jobs.next_due,
        next_rate_due,
        jobs.has_expired,
        bool(fan_out),
        jobs.waiting_gates,
        tick,
        deadline,
        min(filter(None, (wait, message)), default=None),
    )


class _Jobs(NamedTuple):
    plain: set[str]
    fair: set[str]
    next_due: datetime | None
    has_expired: bool
    waiting_gates: list[Gate]


def _first(rows: QuerySet[Any], column: str) -> Subquery:
    return Subquery(rows.values(column)[:1])


def _questions(queues: tuple[str, ...], about_jobs: bool) -> list[Any]:
    return [
        Now(),
        _first(RateWindow.objects.filter(due_at__isnull=False).order_by("due_at"), "due_at"),
        _first(FanOut.objects.active().order_by("active_since"), "pk"),
        _first(Schedule.objects.order_by("next_tick"), "next_tick"),
        _first(Tick.objects.order_by("due_at"), "due_at"),
        _first(Wait.objects.filter(check_at__isnull=False).order_by("check_at"), "check_at"),
        _first(Message.objects.filter(check_at__isnull=False).order_by("check_at"), "check_at"),
        *(_questions_about_jobs(queues) if about_jobs else ()),
    ]


def _questions_about_jobs(queues: tuple[str, ...]) -> list[Any]:
    plain, fair = Job.objects.at_gate(Gate.OPEN), Job.objects.at_gate(Gate.FAIR)
    heads = [plain.filter(queue=queue).in_claim_order() for queue in queues]
    heads += [fair.filter(queue=queue).in_turn_order() for queue in queues]
    heads = heads or [jobs.order_by(way) for jobs in (plain, fair) for way in ("queue", "-queue")]
    return [
        _first(Job.objects.at_gate(Gate.DELAYED).order_by("not_before"), "not_before"),
        _first(Job.objects.expired(), "pk"),
        *(
            _first(Job.objects.at_gate(gate).order_by(key), "pk")
            for gate, key in WAITING_LISTS.items()
        ),
        *(_first(head, "queue") for head in heads),
    ]


def _from_answers(answers: list[Any], queues: Collection[str]) -> _Jobs:
    next_due, expired, *rest = answers
    waiting, heads = rest[: len(WAITING_LISTS)], rest[len(WAITING_LISTS) :]
    half = len(heads) // 2
    return _Jobs(
        _ready_queues(Gate.OPEN, heads[:half], look_between=not queues),
        _ready_queues(Gate.FAIR, heads[half:], look_between=not queues),
        next_due,
        bool(expired),
        [gate for gate, first in zip(WAITING_LISTS, waiting, strict=True) if first],
    )


def _from_bookmarks(marks: bookmarks.Bookmarks, queues: Collection[str]) -> _Jobs:
    return _Jobs(
        set(marks.first_times(Gate.OPEN, queues)),
        set(marks.first_times(Gate.FAIR, queues)),
        marks.first_times(Gate.DELAYED).get(""),
        marks.has_any(bookmarks.EXPIRED),
        [gate for gate in WAITING_LISTS if marks.has_any(gate)],
    )


def _ready_queues(gate: Gate, found: list[str | None], *, look_between: bool) -> set[str]:
    names = set(filter(None, found))
    if look_between and len(names) > 1:
        # One index lookup a queue, where DISTINCT would read every ready job.
        ordered = Job.objects.at_gate(gate).order_by("queue").values_list("queue", flat=True)
        name = found[0]
        while name := ordered.filter(queue__gt=name).first():
            names.add(name)
    return names
