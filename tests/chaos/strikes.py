"""Which jobs each fault took from their owners, and how long it was until their work resumed."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter

from batchmeta.models import Job
from tests.chaos import journal
from tests.chaos.site import PATIENCE, eventually

MARGIN = 5
"""Seconds beyond the lease in which work has to resume."""
CUT_SHORT = ("LeaseLost", "JobInterrupted")


class Strike:
    def __init__(self, signal, errors, which, complaints):
        self.signal = signal
        self.at = time.time()
        self.taken = []
        self.cut_short = []
        """Those, and any that it cut short in another way than it was meant to."""
        self._errors = errors
        self._which = which
        self._complaints = complaints

    def took_jobs(self):
        """Wait for the claims that were held at that moment, and say if any was cut short."""

        # Where all are struck, some may be frozen too, and one is proof enough.
        if not eventually(lambda: self.take_stock() or (self.taken and not self._which)):
            self._complain("were not recovered")
        return bool(self.taken)

    def take_stock(self):
        """Note which of those claims were cut short, and say whether all of them have ended."""
        held = journal.held_at(self.at, **self._which)
        self.taken = [t for t in held if (t.error or "").startswith(self._errors)]
        self.cut_short = [t for t in held if (t.error or "").startswith(self._errors + CUT_SHORT)]
        return all(tenure.outcome for tenure in held)

    def await_resumption(self):
        if not eventually(lambda: all(_cancelled(t) or journal.resumed_at(t) for t in self.taken)):
            self._complain("did not resume")
        return True

    def _complain(self, what):
        self._complaints.append(f"The jobs of {self._which} {what} within {PATIENCE} s.")


@dataclass(frozen=True)
class Resumption:
    """Of the slowest job that a kill or a freeze took. Times are seconds since then."""

    signal: str
    story: str
    """The claims up to then, which show where the time went."""
    resumed: float
    downtime: float
    """How much of that PostgreSQL was shut down for."""
    struck_again: bool
    """`resumed` is when another fault took the job from its next owner, and started a new clock."""

    @property
    def seconds(self):
        return self.resumed - self.downtime


class Strikes:
    def __init__(self, complaints):
        self.one_outage_at_a_time = threading.Lock()
        self._complaints = complaints
        self._strikes = []
        self._outages = []

    def begin(self, signal=None, errors=CUT_SHORT, **which):
        """Call it just before the fault. `which` filters tenures, and a `signal` is timed."""
        self._strikes.append(strike := Strike(signal, errors, which, self._complaints))
        return strike

    @contextmanager
    def outage(self):
        began = time.time()
        yield
        self._outages.append((began, time.time()))

    def resumptions(self):
        for strike in self._strikes:
            strike.take_stock()
        for strike in filter(attrgetter("signal"), self._strikes):
            taken = (t for t in strike.taken if not (_cancelled(t) or self._survived(strike, t)))
            times = (self._time(strike, t) for t in taken)
            if slowest := max(filter(None, times), key=attrgetter("seconds"), default=None):
                yield slowest

    def _survived(self, strike, tenure):
        """Whether the worker woke with this claim intact, and lost it to a later kill or freeze."""
        later = (each for each in self._strikes if each.signal and each.at > strike.at)
        return any(tenure in each.taken for each in later)

    def _time(self, strike, tenure):
        if not (end := journal.resumed_at(tenure)):
            return None
        successors = list(journal.successors(tenure))
        later = (each.at for each in self._strikes if set(successors) & set(each.cut_short))
        # An outage or a lost answer also hits claims that its strike has not listed.
        lost = (t.ended for t in successors if (t.error or "").startswith("LeaseLost"))
        again = min([*later, *lost, end])
        until = min(end, again)
        downtime = sum(max(0, min(until, up) - max(strike.at, down)) for down, up in self._outages)
        story = "".join(
            f"\n    {t} {t.began - strike.at:.1f} to {(t.ended or until) - strike.at:.1f} s: "
            f"{t.outcome} {t.error[:80]}"
            for t in (tenure, *successors)
            if t.began <= until
        )
        return Resumption(strike.signal, story, until - strike.at, downtime, again < end)


def _cancelled(tenure):
    """Whether an operator ended the lineage before it could resume."""
    later = Job.objects.attempts(tenure.lineage).filter(pk__gte=tenure.attempt)
    cancelled = later.filter(status="CANCELLED").first()
    last = later.last()
    # A partition that times out while its parent is being stopped is not retried either.
    if last.partition and last.status == "FAILED" and last.parent.status == "CANCELLED":
        cancelled = cancelled or last
    resumed = cancelled and journal.resumed_at(tenure)
    return bool(cancelled) and not (resumed and resumed < cancelled.completion_time.timestamp())
