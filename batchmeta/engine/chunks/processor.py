"""The process and write phases, inside the chunk's transaction.

A write that fails is halved under savepoints until the bad item is found, unless its writer can
name that item. Items are processed once, unless the processor itself writes, to the database or to
a context: then its writes roll back with the writer's, and it runs again.

Most pieces have no failure, so the first try takes no savepoint of its own: the caller rolls back.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError

from batchmeta.databases.transactions import Transactions, Watch
from batchmeta.engine.chunks.fault_policy import FaultPolicy
from batchmeta.engine.chunks.piece import Piece
from batchmeta.engine.chunks.write_back import RowLocks
from batchmeta.engine.session import CallAgain
from batchmeta.engine.snapshots import ROWS, Snapshot
from batchmeta.exceptions import Unsupported
from batchmeta.results.counters import Counters
from batchmeta.results.skips import Phase
from batchmeta.tables.item_columns import ItemColumns, pick
from batchmeta.utils import text
from batchmeta.writers.base import Writer
from batchmeta.writers.isolation import Group, Rejected, halves, isolate, singly
from batchmeta.writers.reporting import WriteReport, is_reporting_writer
from batchmeta.writers.step import StepWrites


class BeginAgain(Exception):
    """Roll back the piece's transaction or savepoint, and call `process` in a new one."""


@dataclass
class PieceProcessor:
    """Processes and writes one piece's items, and retries or skips those that fail."""

    piece: Piece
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
        """Whether each item needs its own savepoint, so that `save()` runs once for each."""
        self._one_at_a_time = False
        """Whether items have been written singly, which leaves deferred constraints to the end."""
        self._failures: Counter[tuple[Phase, int, int]] = Counter()
        self._counters = Counters()
        self._outputs: list[Any] = [None] * len(self.piece.places) if self.processor else []
        self.piece.outputs = self._outputs if self.processor else self.piece.items
        self._first_failure: Rejected | None = None
        self._processing_is_pure = True
        """Whether processing has so far touched neither the database nor a context."""
        self._settled = set[int]()
        """The items that need not be processed again in another transaction."""
        self._passed = set[int]()
        """The items that had an output in a transaction that was rolled back."""
        self._snapshots: list[Snapshot] = []
        # Without a fault policy, the only thing to roll back to is the start of the transaction.
        can_undo = self.transactions.has_savepoints and (
            self.fault_policy.enabled or not self.processor
        )
        self._undoes: Sequence[str] = self.transactions.aliases if can_undo else ()

    def process(self) -> Counters:
        """Leave each item written, filtered or skipped. Return the writers' own counters.

        Call it first in a transaction or a savepoint, since it may raise `BeginAgain`.
        """
        places, self.step.cells = self.piece.places, self.piece.cells
        work = self._process_and_write if self.processor else self._write
        if self._first_failure:
            self._isolate(self._regroup(places, self._first_failure), work)
        elif not self.transactions.has_savepoints:
            self._isolate([places], work)
        elif self._saves_once and not self.processor:
            self._isolate(self._to_write(places), work)
        elif self._saves_once and not self._linking:
            # If the processor uses the database, each item needs a savepoint around that too.
            self._isolate([places[:1]], work)
            self._isolate(
                [places[1:]] if self._processing_is_pure else self._one_by_one(places[1:]), work
            )
        elif rejected := self._try(places, work, nullcontext):
            self._first_failure = rejected
            raise BeginAgain
        if self._one_at_a_time:
            self._check_all_items()
        if any(self._outputs[at] is None for at in self._passed - self.piece.skipped.keys()):
            # The processor may remember these items from that transaction, as a set of keys does.
            raise CallAgain
        return self._counters

    def start_over(self) -> None:
        """Forget what has become of the items, as their transaction has been rolled back."""
        while self._snapshots:
            self._snapshots.pop().restore()
        for place, skip in [*self.piece.skipped.items()]:
            if skip.phase == "write" or place not in self._settled:
                self.fault_policy.forget(self.piece.skipped.pop(place))
        self._passed.update(at for at, output in enumerate(self._outputs) if output is not None)
        self.piece.changes.clear()
        self.piece.keys.clear()
        self._first_failure, self._one_at_a_time = None, False
        self._counters = Counters(rollback_count=self._counters.rollback_count + 1)

    def _check_all_items(self) -> None:
        """Check deferred constraints just once, since SQLite scans its whole database for that."""
        try:
            self._check_constraints()
        except IntegrityError:
            self._saves_once = False
            self.start_over()
            raise BeginAgain from None

    def _isolate(self, groups: list[Group], work: Callable[[Group], None]) -> None:
        savepoint = self.transactions.savepoint if self.fault_policy.enabled else nullcontext

        def attempt(group: Group) -> list[Group]:
            rejected = self._try(group := self.piece.unskipped(group), work, savepoint)
            return self._regroup(group, rejected) if rejected else []

        isolate(groups, attempt)

    def _try(
        self,
        group: Group,
        work: Callable[[Group], None],
        savepoint: Callable[[], AbstractContextManager[None]],
    ) -> Rejected | None:
        try:
            if group:
                with self.restoring_contexts(), savepoint():
                    work(group)
        except Rejected as raised:
            rejected = raised
        else:
            return None
        if rejected.error and self.fault_policy.needs_new_transaction(rejected.error):
            self.fault_policy.fail(rejected.error, self.piece.ends(group))
        self._counters += Counters(rollback_count=1)
        return rejected

    def _regroup(self, group: Group, rejected: Rejected) -> list[Group]:
        """Return what to do next, in order, in place of a group that was rolled back."""
        phase, error, culprit = rejected.phase, rejected.error, rejected.culprit
        if error is None:
            self._undoes = ()
            return [group]
        if culprit is not None:
            self._retry_or_skip(phase, error, culprit)
            if not self.transactions.has_savepoints or (self._linking and phase == "process"):
                return [group]
            if self._saves_once:
                return self._one_by_one(group)
            if self._linking:
                return halves(self._parts(group))
            index = group.index(culprit)
            # The items after it are halved, so that each further bad one has fewer of them
            # processed again.
            rest = halves(singly(group[index:])) if phase == "write" else [group[index:]]
            return [group[:index], *rest]
        if not (group := self.piece.unskipped(group)):
            raise error
        if self._retries(phase, error, group):
            return [group]
        ends = self.piece.ends(group)
        self.fault_policy.require_skippable(error, ends)
        if not self.transactions.has_savepoints:
            self.fault_policy.fail(_cannot_isolate(error), ends)
        if len(group) == 1:
            self._skip(phase, error, group[0])
            return []
        parts = self._parts(group)
        # Items that all need each other cannot stand without the one that fails.
        parts = parts if len(parts) > 1 else singly(group)
        return parts if self._saves_once else halves(parts)

    def _to_write(self, group: Group) -> list[Group]:
        """Return the groups to write. A lone `ModelWriter` keeps its items apart itself."""
        return self._one_by_one(group) if self._saves_once and not self._reporting else [group]

    def _one_by_one(self, group: Group) -> list[Group]:
        self._one_at_a_time = True
        return self._parts(group)

    def _parts(self, group: Group) -> list[Group]:
        """Return the smallest parts into which the writers allow a group to be split."""
        piece = self.piece
        if not (self._linking and (ready := piece.survivors(group))):
            return singly(group)
        parts = self._linking.split(pick(piece.outputs, ready), self.step)
        filtered = [place for place in piece.unskipped(group) if piece.outputs[place] is None]
        return [*(pick(ready, part) for part in parts), *singly(filtered)]

    def _retries(self, phase: Phase, error: Exception, group: Group) -> bool:
        self._failures[key := (phase, group[0], len(group))] += 1
        return self.fault_policy.retries(phase, error, self._failures[key])

    def _retry_or_skip(self, phase: Phase, error: Exception, place: int) -> None:
        if not self._retries(phase, error, [place]):
            self._skip(phase, error, place)

    def _skip(self, phase: Phase, error: Exception, place: int) -> None:
        self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))

    def _process_and_write(self, group: Group) -> None:
        with self.transactions.watch() as watch, self.restoring_contexts() as changed:
            if self.row_locks:
                self.row_locks.before_processing(group)
            settled = self._settled
            self._process(
                [p for p in group if p not in settled] if settled else group, watch, changed
            )
            wrote = watch.touched()
            dirty = wrote or changed()
            if self.row_locks and (stale := self.row_locks.stale(self.piece.unskipped(group))):
                if dirty:
                    raise Rejected(None, phase="process")
                self._process(stale, watch, changed)
                wrote = watch.touched()
                dirty = wrote or changed()
        self._processing_is_pure = self._processing_is_pure and not (dirty or watch.queried)
        if self._processing_is_pure:
            self._settled.update(group)
            # A writer's snapshots are still needed, but only a fault policy leaves any by now.
            self._snapshots = self._snapshots if self.fault_policy.enabled else []
        if not dirty:
            self._isolate(self._to_write(self.piece.survivors(group)), self._write)
            return
        try:
            if wrote:
                self._check_constraints(validated=self._one_at_a_time)
        except Exception as error:
            raise Rejected(error, phase="process") from None
        self._write(group, dirty=True)

    def _process(self, group: Group, watch: Watch, changed: Callable[[], bool]) -> None:
        piece, processor, outputs = self.piece, self.processor, self._outputs
        assert processor
        # It may change an item, which a retry or a skip needs as it was read.
        tolerant = self.fault_policy.enabled
        items = piece.copies(group) if tolerant else pick(piece.items, group)
        if not tolerant:
            self._snapshots.append(Snapshot(piece.items))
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
                        self._processing_is_pure = False
                        raise Rejected(error, place, "process") from None
                    self._retry_or_skip("process", error, place)
                if place in piece.skipped:
                    break
                [item] = piece.copies([place])

    def _write(self, group: Group, *, dirty: bool = False) -> None:
        """`dirty` says that the processor has written, so a skip has to roll the group back."""
        if not ((group := self.piece.survivors(group)) and self.writers):
            return
        items, results = pick(self.piece.outputs, group), list[object]()
        self._snapshots.append(snapshot := Snapshot(self._changeable(items)))
        lines = pick(self.piece.lines, group)
        self.step.lines = lines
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
                with self.step.blind_inserts.watching():
                    for writer in self.writers:
                        self.step.lines = lines if is_reporting_writer(writer) else None
                        results.append(writer(_fresh(items)))
                        self.transactions.require_intact()
            self._check_written(items)
        except Exception as error:
            snapshot.restore()
            self._snapshots.pop()
            if not isinstance(error, Rejected):
                raise Rejected(error) from None
            # The writer counts within the items that it was given.
            raise Rejected(
                error.error, None if error.culprit is None else group[error.culprit]
            ) from None
        for report in results:
            if isinstance(report, WriteReport):
                self._counters += report.counters
                for index, refused in sorted(report.refused.items()):
                    self._skip("write", refused, group[index])
                for index, change in report.changes.items():
                    # A writer of the job's own may have passed on other items than it was given.
                    line = self.piece.lines[group[index]] if self._reporting else None
                    self.piece.changes[group[0], index] = line, change
                keys = report.keys
                if not (self._reporting and group == self.piece.places):
                    keys = [(group[min(index, len(group) - 1)], key) for index, key in keys]
                self.piece.keys.update(dict.fromkeys(keys))

    def _check_written(self, items: Sequence[Any]) -> None:
        try:
            self._check_constraints(validated=bool(self._reporting or self._one_at_a_time))
        except IntegrityError as error:
            if self._reporting:
                self._reporting.reword(error, items)
            raise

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


def _cannot_isolate(error: Exception) -> Unsupported:
    refusal = Unsupported(
        "Skipping a failed write needs savepoints, and so history in the SQL database. "
        f"Reject the item in a processor instead. The write failed with {text.summarise(error)}"
    )
    refusal.__cause__ = error
    return refusal


def _fresh(items: Sequence[Any]) -> list[Any]:
    """Copy the dicts, so that a writer's changes reach neither a retry nor the next writer."""
    if isinstance(items, ItemColumns):
        return list(items)
    return [type(item)(item) if type(item) in ROWS else item for item in items]
