"""The process and write phases, inside the chunk's transaction.

A write that fails is narrowed under savepoints, by halving unless its writer can tell why.
Items are processed once, unless the processor itself writes, to the database or to a context: then
its writes roll back with the writer's, and it runs again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError

from batchmeta.databases.transactions import Transactions, Watch
from batchmeta.engine.fault_policy import Entry, FaultPolicy, fail
from batchmeta.engine.snapshots import ROWS, cloner
from batchmeta.exceptions import Unsupported
from batchmeta.results.skips import Phase
from batchmeta.utils import text
from batchmeta.writers.base import ValidatingWriter, Writer

Group = list[Entry]

BAD_VALUE = (DataError, OverflowError, TypeError, ValidationError, ValueError)


@dataclass(eq=False)
class _Rejected(Exception):
    """Work on a group has to be rolled back. `culprit` is the entry at fault, if it is known."""

    phase: Phase
    error: Exception
    culprit: Entry | None = None
    dirty: bool = False
    """The processor's own writes go with it."""


@dataclass
class ChunkProcessor:
    processor: Callable[[Any], Any] | None
    writers: Sequence[Writer]
    fault_policy: FaultPolicy
    transactions: Transactions
    restoring_contexts: Callable[[], AbstractContextManager[Callable[[], bool]]]

    def __post_init__(self) -> None:
        # With several writers, a later one's keys may exist only once an earlier one has written.
        only = self.writers[0] if len(self.writers) == 1 else None
        self._validator = only if isinstance(only, ValidatingWriter) else None
        self._failures: Counter[tuple[Phase, Entry, int]] = Counter()
        self._rollbacks = 0
        self._looked_for_duplicates = False

    def settle(self, entries: Group) -> int:
        """Leave each entry written, filtered or skipped. Return the number of rollbacks."""
        self._failures.clear()
        self._rollbacks, self._looked_for_duplicates = 0, False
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
            if not self.transactions.has_savepoints:
                return [group]
            index = group.index(culprit)
            # The writer sees a group only once all of it is processed. Halving what is left
            # keeps many invalid items from each costing that much again.
            rest = _halves(group[index:]) if phase == "write" else [group[index:]]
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
        clashed = phase == "write" and isinstance(error, IntegrityError) and not rejected.dirty
        return (clashed and self._duplicates_last(group)) or _halves(group)

    def _duplicates_last(self, group: Group) -> list[Group]:
        """Write the rest at once, and then let the database refuse each duplicate by itself."""
        if not self._validator or self._looked_for_duplicates:
            return []
        self._looked_for_duplicates = True
        group, places = survivors(group), set()
        # A key may be too bad even to look up. Halving finds that item too.
        with suppress(*BAD_VALUE), self.transactions.savepoint():
            places = self._validator.duplicates([entry.validated for entry in group])
        rest = [entry for place, entry in enumerate(group) if place not in places]
        return [rest, *([group[place]] for place in sorted(places))] if places else []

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
            entry.output = entry.validated = None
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
        if self._validator:
            self._validate(self._validator, survivors(group), dirty=dirty)
            items = [entry.validated for entry in survivors(group)]
        else:
            items = [entry.output for entry in survivors(group)]
        if not (items and self.writers):
            return
        try:
            for writer in self.writers:
                writer(items if self._validator else _fresh(items))
                self.transactions.require_intact()
            self._check_constraints(validated=bool(self._validator))
        except Exception as error:
            raise _Rejected("write", error, dirty=dirty) from None

    def _validate(self, validator: ValidatingWriter, group: Group, *, dirty: bool) -> None:
        if not (group := [entry for entry in group if entry.validated is None]):
            return
        try:
            results = validator.validate([entry.output for entry in group])
        except Exception as error:
            raise _Rejected("write", error) from None
        for entry, result in zip(group, results, strict=True):
            if not isinstance(result, Exception):
                entry.validated = result
            elif dirty:
                raise _Rejected("write", result, entry)
            else:
                self.fault_policy.skip("write", result, entry)

    def _check_constraints(self, *, validated: bool = False) -> None:
        # Left to the commit, a deferred constraint would fail the chunk and not the item.
        if self.fault_policy.enabled:
            self.transactions.check_constraints(validated=validated)


def survivors(entries: Group) -> Group:
    return [entry for entry in entries if entry.output is not None and not entry.skipped]


def _cannot_narrow(error: Exception) -> Unsupported:
    refusal = Unsupported(
        "Skipping a failed write needs savepoints, and so history in the SQL database. "
        f"Reject the item in a processor instead. The write failed with {text.summarise(error)}"
    )
    refusal.__cause__ = error
    return refusal


def _halves(group: Group) -> list[Group]:
    middle = len(group) // 2
    return [group[:middle], group[middle:]]


def _fresh(items: list[Any]) -> list[Any]:
    """A writer may take a dict apart, and yet it or the next writer is given it again."""
    return [type(item)(item) if type(item) in ROWS else item for item in items]
