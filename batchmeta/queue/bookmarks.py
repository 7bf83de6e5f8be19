"""Remembers where in the queue's indexes the live jobs are, while an old snapshot is open.

PostgreSQL keeps a job's index entries for as long as any snapshot may see them. Read from its
start, a list then costs more with every job that has left it. So a worker reads only the *spans*
that may hold a live job. Reading a span cuts off its dead start, or drops it.

No job is missed, however late it commits or wherever in a list it lands. Whatever puts a job in a
list stores its transaction's id in `placed_by`, and before it reads, a worker adds spans for the
jobs of every transaction that has ended since it last looked.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from itertools import islice, pairwise
from operator import attrgetter
from typing import Any, TypeVar

from batchmeta.databases import dialect
from batchmeta.databases.postgresql import lists, snapshots
from batchmeta.databases.postgresql.lists import Rows, Span
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import CLAIMABLE, Gate
from batchmeta.models import Job

K = TypeVar("K", bound=Hashable)

OLD_SECONDS = 3
OLD_TRANSACTIONS = 50
"""Makes a snapshot old if the server does not tell this role its age."""
KEEP_SECONDS = 300
"""After this the lists are read whole again, which finds a job that was moved by plain SQL."""
MOST_LISTS = 50_000
MOST_SPANS = 32
"""Of one list. Beyond that the closest are joined."""
MAX_ID = 2**63 - 1

EXPIRED = "EXPIRED"
"""Stands among the gates for the list of leases that have run out."""
INDEXES: dict[str, tuple[str, ...]] = {
    Gate.OPEN: ("queue", "priority", "queued_at"),
    Gate.FAIR: ("queue", "priority", "fair_key", "queued_at"),
    Gate.BLOCKED: ("concurrency_key", "priority", "fair_key", "queued_at"),
    Gate.THROTTLED: ("rate_key", "priority", "fair_key", "queued_at"),
    Gate.DELAYED: ("not_before",),
    EXPIRED: ("lease_expires_at",),
}

Level = tuple[int, str]
"""A priority and a fair key. The higher goes first."""


class _ThisThread(threading.local):
    bookmarks: "Bookmarks | None" = None
    review_at = 0.0


_this_thread = _ThisThread()


def review() -> None:
    """Have this thread keep bookmarks if an old snapshot is open. Call it every few seconds."""
    if time.monotonic() < _this_thread.review_at:
        return
    forget()
    if oldest := dialect().oldest_snapshot():
        is_old = oldest.transactions >= OLD_TRANSACTIONS
        if is_old if oldest.seconds is None else oldest.seconds >= OLD_SECONDS:
            keep()


def keep() -> None:
    """Have this thread keep bookmarks."""
    _this_thread.bookmarks = Bookmarks()
    _this_thread.review_at = time.monotonic() + KEEP_SECONDS


def forget() -> None:
    """Have this thread read the lists from their start."""
    _this_thread.bookmarks, _this_thread.review_at = None, 0


def are_kept() -> bool:
    """Whether this thread keeps bookmarks."""
    return _this_thread.bookmarks is not None


def current() -> "Bookmarks | None":
    """Return this thread's bookmarks, brought up to date, if it keeps any."""
    if (bookmarks := _this_thread.bookmarks) and not bookmarks.catch_up():
        _this_thread.bookmarks = None
    return _this_thread.bookmarks


class Bookmarks:
    """The spans of every list. Of the ready jobs they cover those that this process can run."""

    def __init__(self) -> None:
        self._spans: dict[str, dict[str, dict[Level, list[Span]]]] = defaultdict(dict)
        self._seen: snapshots.Progress | None = None
        self._driver: object = None
        self._lists_added = 0
        self._reader = cache(_reader)
        self._uncommitted: list[list[tuple[str, Span]]] = []
        """Spans as they were before reads that saw this thread's own open transaction."""

    def catch_up(self) -> bool:
        """Add the jobs that were placed since the last call. Return False if lists are too many."""
        connection, jobs = dialect().connection, Job._meta.db_table
        before, now = self._seen, snapshots.progress(connection)
        # After a failover the server may give the same ids to other transactions.
        if not before or connection.connection is not self._driver or now.next < before.next:
            return self._start_over(now)
        ended = {*before.open, before.own, now.own}.difference(now.open)
        runs = [range(before.next, now.next), *(range(id, id + 1) for id in ended if id)]
        placed = lists.placed_spans(connection, jobs, MOST_LISTS, runs) if any(runs) else []
        if len(placed) == MOST_LISTS:
            return self._start_over(now)
        if now.own != before.own:
            placed += (pair for rolled_back in self._uncommitted for pair in rolled_back)
            self._uncommitted = []
        self._add_all([*placed, _expired_between(min(before.at, now.at), now.at)], now)
        return self._has_room()

    def keys(self, gate: str) -> Collection[str]:
        """Return the queues or keys for which jobs may be waiting at a gate."""
        return self._spans[gate].keys()

    def levels(self, gate: str, key: str) -> list[Level]:
        """Return the levels at which a queue or a key may have jobs, in order."""
        return sorted(self._spans[gate].get(key, ()), reverse=True)

    def spans(self, gate: str, key: str = "", levels: Iterable[Level] | None = None) -> list[Span]:
        """Return the spans of a queue or a key in order: all, or those of some levels."""
        by_level = self._spans[gate].get(key, {})
        wanted = self.levels(gate, key) if levels is None else levels
        return [span for level in wanted for span in by_level.get(level, ())]

    def first(self, gate: str, rows: Rows, size: int) -> list[Any]:
        """Return the first of some `values_list` rows in the list of delayed or expired jobs."""
        return self.read(gate, rows, {"": self.spans(gate)}, size).get("", [])

    def first_due(self, rows: Rows, size: int) -> list[Any]:
        """Do `first` for delayed jobs, without looking at the spans that lie in the future."""
        spans = self.spans(Gate.DELAYED)
        due = (span for span in spans if self._seen and span.low[0] <= self._seen.at)
        return self.read(Gate.DELAYED, rows, {"": due}, size).get("", [])

    def first_times(self, gate: str, keys: Iterable[str] = ()) -> dict[str, datetime]:
        """Return the time of the first job of each list that has any: of some keys, or of all."""
        chains = {key: self.spans(gate, key) for key in keys or self.keys(gate)}
        return {key: at for key, [(at,)] in self.read(gate, None, chains, 1).items()}

    def has_any(self, gate: str) -> bool:
        """Whether any job waits at a gate."""
        spans = (span for key in list(self.keys(gate)) for span in self.spans(gate, key))
        return bool(self.read(gate, None, {"": spans}, 1))

    def read(
        self, gate: str, rows: Rows | None, chains: Mapping[K, Iterable[Span]], size: int
    ) -> dict[K, list[Any]]:
        """Return the first of some `values_list` rows in each chain of spans that has any."""
        found: dict[K, list[Any]] = {}
        unread, step = {name: iter(spans) for name, spans in chains.items()}, 1
        while batch := [(name, span) for name in unread for span in islice(unread[name], step)]:
            spans = [span for _, span in batch]
            for (name, _), jobs in zip(batch, self._read(gate, rows, spans, size), strict=True):
                if jobs:
                    found[name] = [*found.get(name, ()), *jobs][:size]
            unread = {name: unread[name] for name, _ in batch if len(found.get(name, ())) < size}
            step *= 2
        return found

    def _read(
        self, gate: str, rows: Rows | None, spans: list[Span], size: int
    ) -> Iterator[list[Any]]:
        found = self._reader(gate, tuple(registry.runnable())).read(spans, rows, size)
        if (connection := dialect().connection).in_atomic_block:
            # The transaction may have taken jobs off the list, and may yet roll back.
            self._uncommitted.append(before := [(gate, span) for span in spans])
            connection.on_commit(before.clear)
        for number, span in enumerate(spans):
            head, jobs = found.get(number, (None, []))
            self._replace(gate, span, head and span._replace(low=head))
            yield jobs

    def _start_over(self, now: snapshots.Progress) -> bool:
        connection = dialect().connection
        if now.own:
            forget()  # What this transaction has changed would hide the committed state.
            return False
        found = lists.all_spans(connection, Job._meta.db_table, MOST_LISTS)
        self._spans.clear()
        self._add_all([*found, _expired_between(datetime.min, now.at)], now)
        self._driver = connection.connection
        return len(found) < MOST_LISTS

    def _add_all(self, spans: Iterable[tuple[str, Span]], seen: snapshots.Progress) -> None:
        for gate, span in spans:
            by_level, level = self._spans[gate].setdefault(span.key, {}), span[1:3]
            self._lists_added += level not in by_level
            by_level[level] = _joined([*by_level.get(level, ()), span])
        self._seen = seen

    def _replace(self, gate: str, old: Span, new: Span | None) -> None:
        by_level, level = self._spans[gate][old.key], old[1:3]
        spans = (new if span is old else span for span in by_level.pop(level))
        if left := [span for span in spans if span]:
            by_level[level] = left
        elif not by_level:
            del self._spans[gate][old.key]

    def _has_room(self) -> bool:
        if self._lists_added < MOST_LISTS // 10:
            return True
        self._lists_added = 0
        by_key = (by_level for keys in self._spans.values() for by_level in keys.values())
        return sum(map(len, by_key)) < MOST_LISTS


def _reader(gate: str, runnable: tuple[str, ...]) -> lists.SpanReader:
    jobs = Job.objects.leased() if gate == EXPIRED else Job.objects.at_gate(Gate(gate))
    # A job that no worker knows would stay at the start of its span for ever.
    listed = jobs.filter(type__in=runnable) if gate in CLAIMABLE else jobs
    return lists.SpanReader(listed, INDEXES[gate])


def _expired_between(start: datetime, end: datetime) -> tuple[str, Span]:
    # A claim needs no `placed_by`: its lease ends in the future, and joins this list in time.
    return EXPIRED, Span("", 0, "", (start, 0), (end, MAX_ID))


def _joined(spans: list[Span]) -> list[Span]:
    """Return spans of one list in order, with none that overlap, and no more than MOST_SPANS."""
    joined: list[Span] = []
    for span in sorted(spans, key=attrgetter("low")):
        if joined and span.low <= joined[-1].high:
            joined[-1] = joined[-1]._replace(high=max(joined[-1].high, span.high))
        else:
            joined.append(span)
    if len(joined) > MOST_SPANS:
        gaps = [after.low[0] - before.high[0] for before, after in pairwise(joined)]
        at = gaps.index(min(gaps))
        joined[at : at + 2] = [joined[at]._replace(high=joined[at + 1].high)]
    return joined
