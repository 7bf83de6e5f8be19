"""The process and write phases, inside the chunk's transaction.

A write that fails is halved under savepoints until the bad item is found, unless its writer can
name that item. Items are processed once, unless the processor itself writes, to the database or to
a context: then its writes roll back with the writer's, and it runs again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.core.exceptions import ValidationError

from batchmeta.databases.transactions import Transactions, Watch
from batchmeta.engine.fault_policy import Entry, FaultPolicy, fail
from batchmeta.engine.snapshots import ROWS, cloner
from batchmeta.exceptions import Unsupported
from batchmeta.results.skips import Phase
from batchmeta.utils import text
from batchmeta.writers.base import Writer
from batchmeta.writers.reporting import ItemRefused, WriteReport, is_reporting_writer

Group = list[Entry]


@dataclass(eq=False)
class _Rejected(Exception):
    """Work on a group has to be rolled back. `culprit` is the entry at fault, if it is known."""

    phase: Phase
    error: Exception
    culprit: Entry | None = None


@dataclass
class ChunkProcessor:
    """Processes and writes a chunk's items, and retries or skips those that fail."""

    processor: Callable[[Any], Any] | None
    writers: Sequence[Writer]
    fault_policy: FaultPolicy
    transactions: Transactions
    restoring_contexts: Callable[[], AbstractContextManager[Callable[[], bool]]]

    def __post_init__(self) -> None:
        # With several writers, any of them may refuse an item that the others took.
        only = self.writers[0] if len(self.writers) == 1 else None
        self._reporting = only if is_reporting_writer(only) else None
        reporting = filter(is_reporting_writer, self.writers)
        self._linking = next((writer for writer in reporting if writer.links_items), None)
        self._failures: Counter[tuple[Phase, Entry, int]] = Counter()
        self._rollbacks = 0

    def process(self, entries: Group) -> int:
        """Leave each entry written, filtered or skipped. Return the number of rollbacks."""
        self._failures.clear()
        self._rollbacks = 0
        if self.processor:
            self._narrow(entries, self._process_and_write)
        else:
            for entry in entries:
                entry.output = entry.item
            self._narrow(entries, self._write)
        return self._rollbacks

    def _narrow(self, entries: Group, work: Callable[[Group], None]) -> None:
        groups = [entries]
        savepoint = self.transactions.savepoint if self.fault_policy.enabled else nullcontext
        while groups:
            if not (group := [entry for entry in groups.pop() if not entry.skipped]):
                continue
            try:
                with self.restoring_contexts(), savepoint():
                    work(group)
                continue
            except _Rejected as caught:
                rejected = caught
            self._rollbacks += 1
            groups += reversed(self._regroup(group, rejected))

    def _regroup(self, group: Group, rejected: _Rejected) -> list[Group]:
        """Return what to do next, in order, in place of a group that was rolled back."""
        phase, error, culprit = rejected.phase, rejected.error, rejected.culprit
        if culprit:
            self._retry_or_skip(phase, error, culprit)
            if not self.transactions.has_savepoints or (self._linking and phase == "process"):
                return [group]
            if self._linking:
                return _halves(self._parts(group))
            index = group.index(culprit)
            # The items after it are halved, so that each further bad one has fewer of them
            # processed again.
            rest = _halves(_singly(group[index:])) if phase == "write" else [group[index:]]
            return [group[:index], *rest]
        if not (group := [entry for entry in group if not entry.skipped]):
            raise error
        if self._retries(phase, error, group):
            return [group]
        if not self.transactions.has_savepoints:
            self.fault_policy.require_skippable(error, group)
            fail(_cannot_narrow(error), group)
        if len(group) == 1:
            self.fault_policy.skip(phase, error, group[0])
            return []
        self.fault_policy.require_skippable(error, group)
        parts = self._parts(group)
        # Items that all need each other cannot stand without the one that fails.
        return _halves(parts if len(parts) > 1 else _singly(group))

    def _parts(self, group: Group) -> list[Group]:
        """Return the smallest parts of a group, so ordered that none needs a later one."""
        if not (self._linking and (ready := survivors(group))):
            return _singly(group)
        order = self._linking.write_order([entry.output for entry in ready])
        filtered = [entry for entry in group if entry.output is None and not entry.skipped]
        return [[ready[place] for place in places] for places in order] + _singly(filtered)

    def _retries(self, phase: Phase, error: Exception, group: Group) -> bool:
        self._failures[key := (phase, group[0], len(group))] += 1
        return self.fault_policy.retries(phase, error, self._failures[key])

    def _retry_or_skip(self, phase: Phase, error: Exception, entry: Entry) -> None:
        if not self._retries(phase, error, [entry]):
            self.fault_policy.skip(phase, error, entry)

    def _process_and_write(self, group: Group) -> None:
        with self.transactions.watch() as watch, self.restoring_contexts() as changed:
            self._process(group, watch, changed)
            wrote = watch.touched()
            dirty = wrote or changed()
        if not dirty:
            self._narrow([entry for entry in group if entry.output is not None], self._write)
            return
        try:
            if wrote:
                self._check_constraints()
        except Exception as error:
            raise _Rejected("process", error) from None
        self._write(group, dirty=True)

    def _process(self, group: Group, watch: Watch, changed: Callable[[], bool]) -> None:
        assert self.processor
        # It may change the item, which has to stay as it was read.
        clone = cloner([entry.item for entry in group]) if self.fault_policy.enabled else None
        for entry in group:
            entry.output = None
            while not entry.skipped:
                try:
                    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                    if watch.wrote and self.fault_policy.enabled:
                        self.transactions.require_intact()
                    break
                except Exception as error:
                    if watch.touched() or changed():
                        raise _Rejected("process", error, entry) from None
                    self._retry_or_skip("process", error, entry)

    def _write(self, group: Group, *, dirty: bool = False) -> None:
        """`dirty` says that the processor has written, so a skip has to roll the group back."""
        if not ((group := survivors(group)) and self.writers):
            return
        items, report = [entry.output for entry in group], WriteReport()
        try:
            if self._reporting:
                report = self._reporting.write_each(items, lambda e: not dirty and self._skips(e))
            else:
                for writer in self.writers:
                    writer(_fresh(items))
                    self.transactions.require_intact()
            self._check_constraints(validated=bool(self._reporting))
        except ItemRefused as refusal:
            raise _Rejected("write", refusal.error, group[refusal.place]) from None
        except Exception as error:
            raise _Rejected("write", error) from None
        self._rollbacks += report.rollbacks
        for place, refused in sorted(report.refused.items()):
            self.fault_policy.skip("write", refused, group[place])

    def _skips(self, error: Exception) -> bool:
        # Validating the same item again would give the same error.
        retried = self.fault_policy.may_retry(error) and not isinstance(error, ValidationError)
        return self.fault_policy.may_skip(error) and not retried

    def _check_constraints(self, *, validated: bool = False) -> None:
        # Left to the commit, a deferred constraint would fail the chunk and not the item.
        if self.fault_policy.enabled:
            self.transactions.check_constraints(validated=validated)


def survivors(entries: Group) -> Group:
    """Return the entries that are neither filtered nor skipped."""
    return [entry for entry in entries if entry.output is not None and not entry.skipped]


def _cannot_narrow(error: Exception) -> Unsupported:
    refusal = Unsupported(
        "Skipping a failed write needs savepoints, and so history in the SQL database. "
        f"Reject the item in a processor instead. The write failed with {text.summarise(error)}"
    )
    refusal.__cause__ = error
    return refusal


def _singly(group: Group) -> list[Group]:
    return [[entry] for entry in group]


def _halves(parts: list[Group]) -> list[Group]:
    middle = len(parts) // 2
    return [list(chain(*parts[:middle])), list(chain(*parts[middle:]))]


def _fresh(items: list[Any]) -> list[Any]:
    """Copy the dicts, so that a writer's changes reach neither a retry nor the next writer."""
    return [type(item)(item) if type(item) in ROWS else item for item in items]
