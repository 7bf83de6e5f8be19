"""The process and write phases, inside the chunk's transaction.

A write that fails is halved under savepoints until the bad item is found, unless its writer can
name that item. Items are processed once, unless the processor itself writes, to the database or to
a context: then its writes roll back with the writer's, and it runs again.

Most chunks have no failure, so the first try takes no savepoint: it rolls back the transaction.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError

from batchmeta.databases.transactions import Transactions, Watch
from batchmeta.engine.chunks.chunk import Chunk, Places
from batchmeta.engine.chunks.fault_policy import FaultPolicy, fail
from batchmeta.engine.chunks.write_back import RowLocks
from batchmeta.engine.session import CallAgain
from batchmeta.engine.snapshots import ROWS, Snapshot
from batchmeta.exceptions import Unsupported
from batchmeta.results.counters import Counters
from batchmeta.results.skips import Phase
from batchmeta.tables.item_columns import ItemColumns, pick
from batchmeta.utils import text
from batchmeta.writers.base import Writer
from batchmeta.writers.reporting import ItemRefused, WriteAgain, WriteReport, is_reporting_writer
from batchmeta.writers.step import StepWrites


class BeginAgain(Exception):
    """Roll the chunk's transaction back, and call `process` in a new one."""


@dataclass(eq=False)
class _Rejected(Exception):
    """Work on a group has to be rolled back. `culprit` is the place at fault, if it is known."""

    phase: Phase
    error: Exception
    culprit: int | None = None


@dataclass
class ChunkProcessor:
    """Processes and writes one chunk's items, and retries or skips those that fail."""

    chunk: Chunk
    processor: Callable[[Any], Any] | None
    writers: Sequence[Writer]
    step: StepWrites
    fault_policy: FaultPolicy
    transactions: Transactions
    restoring_contexts: Callable[[], AbstractContextManager[Callable[[], bool]]]
    row_locks: RowLocks | None = None

    def __post_init__(self) -> None:
        # With several writers, any of them may refuse an item that the others took.
        only = self.writers[0] if len(self.writers) == 1 else None
        self._reporting = only if is_reporting_writer(only) else None
        reporting = filter(is_reporting_writer, self.writers)
        self._linking = next((writer for writer in reporting if writer.links_items), None)
        self._saves_once = (
            self.fault_policy.enabled
            and self.transactions.has_savepoints
            and any(getattr(writer, "runs_site_code", False) for writer in self.writers)
        )
        """Whether a bad item must not undo its neighbours, which the site's code has saved."""
        self._one_at_a_time = False
        self._failures: Counter[tuple[Phase, int, int]] = Counter()
        self._counters = Counters()
        self._outputs: list[Any] = [None] * len(self.chunk.places) if self.processor else []
        self.chunk.outputs = self._outputs if self.processor else self.chunk.items
        self._first_failure: _Rejected | None = None
        self._is_pure = True
        """Whether processing has so far touched neither the database nor a context."""
        self._settled = set[int]()
        """The places whose outputs stay good in another transaction."""
        self._passed = set[int]()
        """The places that had an output in a transaction that met contention."""
        self._snapshots: list[Snapshot] = []
        # Without a fault policy, the only thing to roll back to is the start of the transaction.
        can_undo = self.transactions.has_savepoints and (
            self.fault_policy.enabled or not self.processor
        )
        self._undoes: Sequence[str] = self.transactions.aliases if can_undo else ()

    def process(self) -> Counters:
        """Leave each item written, filtered or skipped. Return what only writing could count.

        Call it first in the transaction, since it may raise `BeginAgain`.
        """
        places = self.chunk.places
        work = self._process_and_write if self.processor else self._write
        if self._first_failure:
            self._narrow(self._regroup(places, self._first_failure), work)
        elif not self.transactions.has_savepoints:
            self._narrow([places], work)
        elif self._saves_once and not self.processor:
            self._narrow(self._to_write(places), work)
        elif self._saves_once and not self._linking:
            # If the processor uses the database, each item needs a savepoint around that too.
            self._narrow([places[:1]], work)
            self._narrow([places[1:]] if self._is_pure else self._apart(places[1:]), work)
        elif rejected := self._try(places, work, nullcontext):
            self._first_failure = rejected
            raise BeginAgain
        if self._one_at_a_time:
            self._check_all_items()
        if any(self._outputs[at] is None for at in self._passed - self.chunk.skipped.keys()):
            # The processor may remember these items from that transaction, as a set of keys does.
            raise CallAgain
        return self._counters

    def start_over(self) -> None:
        """Forget what has become of the items, as their transaction has been rolled back."""
        while self._snapshots:
            self._snapshots.pop().restore()
        for place, skip in [*self.chunk.skipped.items()]:
            if skip.phase == "write" or place not in self._settled:
                self.fault_policy.forget(self.chunk.skipped.pop(place))
        self._passed.update(at for at, output in enumerate(self._outputs) if output is not None)
        self.chunk.changes.clear()
        self._first_failure, self._one_at_a_time = None, False
        self._counters = Counters(rollback_count=self._counters.rollback_count + 1)

    def _check_all_items(self) -> None:
        """SQLite checks its whole database, so that is done once. If it fails, halve after all."""
        try:
            self._check_constraints()
        except IntegrityError:
            self._saves_once = False
            self.start_over()
            raise BeginAgain from None

    def _narrow(self, groups: list[Places], work: Callable[[Places], None]) -> None:
        groups = groups[::-1]
        savepoint = self.transactions.savepoint if self.fault_policy.enabled else nullcontext
        while groups:
            group = self.chunk.unskipped(groups.pop())
            if rejected := self._try(group, work, savepoint):
                groups += reversed(self._regroup(group, rejected))

    def _try(
        self,
        group: Places,
        work: Callable[[Places], None],
        savepoint: Callable[[], AbstractContextManager[None]],
    ) -> _Rejected | None:
        try:
            if group:
                with self.restoring_contexts(), savepoint():
                    work(group)
        except _Rejected as raised:
            rejected = raised
        else:
            return None
        if self.fault_policy.needs_new_transaction(rejected.error):
            fail(rejected.error, self.chunk.ends(group))
        self._counters += Counters(rollback_count=1)
        return rejected

    def _regroup(self, group: Places, rejected: _Rejected) -> list[Places]:
        """Return what to do next, in order, in place of a group that was rolled back."""
        phase, error, culprit = rejected.phase, rejected.error, rejected.culprit
        if isinstance(error, WriteAgain):
            self._undoes = ()
            return [group]
        if culprit is not None:
            self._retry_or_skip(phase, error, culprit)
            if not self.transactions.has_savepoints or (self._linking and phase == "process"):
                return [group]
            if self._saves_once:
                return self._apart(group)
            if self._linking:
                return _halves(self._parts(group))
            index = group.index(culprit)
            # The items after it are halved, so that each further bad one has fewer of them
            # processed again.
            rest = _halves(_singly(group[index:])) if phase == "write" else [group[index:]]
            return [group[:index], *rest]
        if not (group := self.chunk.unskipped(group)):
            raise error
        if self._retries(phase, error, group):
            return [group]
        ends = self.chunk.ends(group)
        self.fault_policy.require_skippable(error, ends)
        if not self.transactions.has_savepoints:
            fail(_cannot_narrow(error), ends)
        if len(group) == 1:
            self._skip(phase, error, group[0])
            return []
        parts = self._parts(group)
        # Items that all need each other cannot stand without the one that fails.
        parts = parts if len(parts) > 1 else _singly(group)
        return parts if self._saves_once else _halves(parts)

    def _to_write(self, group: Places) -> list[Places]:
        """Return the groups to write. A lone `ModelWriter` keeps its items apart itself."""
        return self._apart(group) if self._saves_once and not self._reporting else [group]

    def _apart(self, group: Places) -> list[Places]:
        self._one_at_a_time = True
        return self._parts(group)

    def _parts(self, group: Places) -> list[Places]:
        """Return the smallest parts of a group, so ordered that none needs a later one."""
        chunk = self.chunk
        if not (self._linking and (ready := chunk.survivors(group))):
            return _singly(group)
        order = self._linking.write_order(pick(chunk.outputs, ready), self.step)
        filtered = [place for place in chunk.unskipped(group) if chunk.outputs[place] is None]
        return [*(pick(ready, part) for part in order), *_singly(filtered)]

    def _retries(self, phase: Phase, error: Exception, group: Places) -> bool:
        self._failures[key := (phase, group[0], len(group))] += 1
        return self.fault_policy.retries(phase, error, self._failures[key])

    def _retry_or_skip(self, phase: Phase, error: Exception, place: int) -> None:
        if not self._retries(phase, error, [place]):
            self._skip(phase, error, place)

    def _skip(self, phase: Phase, error: Exception, place: int) -> None:
        self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))

    def _process_and_write(self, group: Places) -> None:
        with self.transactions.watch() as watch, self.restoring_contexts() as changed:
            if self.row_locks:
                self.row_locks.before_processing(group)
            settled = self._settled
            self._process(
                [p for p in group if p not in settled] if settled else group, watch, changed
            )
            wrote = watch.touched()
            dirty = wrote or changed()
            if self.row_locks and (stale := self.row_locks.stale(self.chunk.unskipped(group))):
                if dirty:
                    raise _Rejected("process", WriteAgain())
                self._process(stale, watch, changed)
                wrote = watch.touched()
                dirty = wrote or changed()
        self._is_pure = self._is_pure and not (dirty or watch.queried)
        if self._is_pure:
            self._settled.update(group)
            # A writer's snapshots are still needed, but only a fault policy leaves any by now.
            self._snapshots = self._snapshots if self.fault_policy.enabled else []
        if not dirty:
            self._narrow(self._to_write(self.chunk.survivors(group)), self._write)
            return
        try:
            if wrote:
                self._check_constraints(validated=self._one_at_a_time)
        except Exception as error:
            raise _Rejected("process", error) from None
        self._write(group, dirty=True)

    def _process(self, group: Places, watch: Watch, changed: Callable[[], bool]) -> None:
        chunk, processor, outputs = self.chunk, self.processor, self._outputs
        assert processor
        # It may change an item, which a retry or a skip needs as it was read.
        tolerant = self.fault_policy.enabled
        items = chunk.copies(group) if tolerant else pick(chunk.items, group)
        if not tolerant:
            self._snapshots.append(Snapshot(chunk.items))
        for place, item in zip(group, items, strict=True):
            while True:
                try:
                    outputs[place] = processor(item)
                    if watch.queried and tolerant:
                        self.transactions.require_intact()
                    break
                except Exception as error:
                    outputs[place] = None
                    if watch.touched() or changed():
                        self._is_pure = False
                        raise _Rejected("process", error, place) from None
                    self._retry_or_skip("process", error, place)
                if place in chunk.skipped:
                    break
                [item] = chunk.copies([place])

    def _write(self, group: Places, *, dirty: bool = False) -> None:
        """`dirty` says that the processor has written, so a skip has to roll the group back."""
        if not ((group := self.chunk.survivors(group)) and self.writers):
            return
        items, results = pick(self.chunk.outputs, group), list[object]()
        self._snapshots.append(snapshot := Snapshot(self._changeable(items)))
        try:
            if self._reporting and dirty:
                results.append(
                    self._reporting.write_each(items, lambda error: False, step=self.step)
                )
            elif self._reporting:
                results.append(
                    self._reporting.write_each(
                        items,
                        self.fault_policy.may_skip,
                        self._undoes,
                        lambda error, index: self._retries_write(error, group[index]),
                        step=self.step,
                    )
                )
            else:
                for writer in self.writers:
                    results.append(writer(_fresh(items)))
                    self.transactions.require_intact()
            self._check_constraints(validated=bool(self._reporting or self._one_at_a_time))
        except Exception as error:
            snapshot.restore()
            self._snapshots.pop()
            if isinstance(error, ItemRefused):
                raise _Rejected("write", error.error, group[error.place]) from None
            raise _Rejected("write", error) from None
        for report in results:
            if isinstance(report, WriteReport):
                self._counters += report.counters
                for index, refused in sorted(report.refused.items()):
                    self._skip("write", refused, group[index])
                for index, change in report.changes.items():
                    # A writer of the job's own may have passed on other items than it was given.
                    line = self.chunk.lines[group[index]] if self._reporting else None
                    self.chunk.changes[group[0], index] = line, change

    def _changeable(self, items: Sequence[Any]) -> Sequence[Any]:
        """Return the items that a writer may change. `ModelWriter` changes only instances."""
        if self._reporting and (isinstance(items, ItemColumns) or set(map(type, items)) <= ROWS):
            return ()
        return items

    def _retries_write(self, error: Exception, place: int) -> bool:
        # Validating the same item again would give the same error.
        return not isinstance(error, ValidationError) and self._retries("write", error, [place])

    def _check_constraints(self, *, validated: bool = False) -> None:
        # Left to the commit, a deferred constraint would fail the chunk and not the item.
        if self.fault_policy.enabled:
            self.transactions.check_constraints(validated=validated)


def _cannot_narrow(error: Exception) -> Unsupported:
    refusal = Unsupported(
        "Skipping a failed write needs savepoints, and so history in the SQL database. "
        f"Reject the item in a processor instead. The write failed with {text.summarise(error)}"
    )
    refusal.__cause__ = error
    return refusal


def _singly(group: Places) -> list[Places]:
    return [[place] for place in group]


def _halves(parts: list[Places]) -> list[Places]:
    middle = len(parts) // 2
    return [list(chain(*parts[:middle])), list(chain(*parts[middle:]))]


def _fresh(items: Sequence[Any]) -> list[Any]:
    """Copy the dicts, so that a writer's changes reach neither a retry nor the next writer."""
    if isinstance(items, ItemColumns):
        return list(items)
    return [type(item)(item) if type(item) in ROWS else item for item in items]
