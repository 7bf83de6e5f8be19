"""The keys that jobs wait for, and how much of each limit is in use."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from django.db.models import Count, Max, Min

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job, RateWindow, clock
from batchmeta.reports import capped
from batchmeta.reports.capped import Capped

LONGEST = 20
"""How many keys of each kind are reported. It also bounds the number of metrics."""


@dataclass(frozen=True)
class LimitState:
    """One key for which jobs wait."""

    limited_by: Literal["concurrency", "rate", "fair_key"]
    key: str
    waiting: int
    used: int
    """Slots that are held, starts that count against the rate, or a fair key's running jobs."""
    limit: int | None = None
    per: float | None = None


def limit_states() -> Capped[LimitState]:
    """Return the keys with most jobs waiting. The cost does not grow with history."""
    waiting = [
        _longest(Gate.BLOCKED, "concurrency_key", limit=Min("concurrency")),
        _longest(Gate.THROTTLED, "rate_key", limit=Min("rate_limit"), per=Max("rate_period")),
        _longest(Gate.FAIR, "fair_key"),
    ]
    blocked, throttled, fair = map(dict, waiting)

    held = Counter(Job.objects.holding(*blocked).values_list("concurrency_key", flat=True))
    started = {w.key: w.used(_now()) for w in RateWindow.objects.filter(key__in=throttled)}
    leased = Job.objects.leased().filter(fair_key__in=fair)
    running = Counter(leased.values_list("fair_key", flat=True))
    states = [
        *(LimitState("concurrency", key, used=held[key], **of) for key, of in blocked.items()),
        *(LimitState("rate", key, used=started.get(key, 0), **of) for key, of in throttled.items()),
        *(LimitState("fair_key", key, used=running[key], **of) for key, of in fair.items()),
    ]
    return Capped(states, is_cut=any(each.is_cut for each in waiting))


def rate_free_at(key: str) -> datetime | None:
    """Return when the next of a rate's starts stops counting, or None if there is none."""
    window = RateWindow.objects.filter(key=key).first()
    moment = window.free_at(_now()) if window else None
    return clock.storable(datetime.fromtimestamp(moment, UTC)) if moment else None


def _longest(gate: Gate, column: str, **limits: Any) -> Capped[tuple[str, dict[str, Any]]]:
    counts = Job.objects.at_gate(gate).values(column).annotate(waiting=Count("*"), **limits)
    found = capped.first(counts.order_by("-waiting", column), LONGEST)
    return Capped(((row.pop(column), row) for row in found), is_cut=found.is_cut)


def _now() -> float:
    return clock.aware(clock.now()).timestamp()
