"""The bulk way: writes a chunk in a few statements, and leaves failing rows to the plain way."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DatabaseError, IntegrityError, OperationalError, transaction

from batchmeta.databases import dialect_of
from batchmeta.writers.isolation import Group, Rejected, halves, isolate, singly
from batchmeta.writers.model.bulk_ahead import NextPiece
from batchmeta.writers.model.bulk_write import BulkWrite
from batchmeta.writers.model.journal.recording import Recording
from batchmeta.writers.model.plain import PlainWay
from batchmeta.writers.model.relations import references_in, resolve
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.statements import statements_for
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.model.ways import NeedsPlainWay
from batchmeta.writers.reporting import Tally

# The errors that one row's values can cause.
ROW_ERRORS = (DatabaseError, NeedsPlainWay, OverflowError, TypeError, ValidationError, ValueError)


@dataclass
class Recent:
    """What the last chunk met. It decides only what the next one tries first."""

    failures: bool = False
    duplicates: bool = False
    changes: bool = False
    """Whether most of its rows were new or changed."""


class BulkWay:
    """Writes one chunk's rows, and adds what became of each to the tally."""

    def __init__(
        self,
        saver: Saver,
        tally: Tally,
        recording: Recording | None,
        rows: Rows,
        recent: Recent,
        plain: Callable[[Rows], PlainWay],
        ahead: NextPiece[Any],
    ) -> None:
        self.reason: str | None = None
        """Why some valid rows went the plain way, if they did."""
        self._saver, self._target, self._tally = saver, saver.target, tally
        self._rows, self._recent, self._plain = rows, recent, plain
        self._statements = statements_for(saver.target, ahead)
        self._finds_duplicates, self._recording = recent.duplicates, recording

    def write(self, *, caller_undoes: bool) -> None:
        """Write or refuse each row. With `caller_undoes`, the first try may take no savepoint."""
        target, recent, rows = self._target, self._recent, self._rows
        resolved, errors = resolve_all(target, rows, target.parent_fields)
        if errors or not all(_is_settled(target, field, rows) for field in target.parent_fields):
            self.reason = "rows name each other"
            self._write_plainly(rows.places)
            return
        others = [field for field in target.relations if field not in target.parent_fields]
        resolved, errors = resolve_all(target, resolved, others)
        for place, error in sorted(errors.items()):
            self._tally.refuse(place, error)
        needs_savepoint = recent.failures or not caller_undoes
        recent.failures = recent.duplicates = False
        rows = resolved.without(errors)
        isolate([range(len(rows))], partial(self._attempt, rows, needs_savepoint))

    def _attempt(self, all_rows: Rows, needs_savepoint: bool, group: Group) -> list[Group]:
        """Try rows together. If that fails, try them without their duplicates, then in halves."""
        target, recent, rows = self._target, self._recent, all_rows.take(group)
        write = BulkWrite(
            self._saver,
            self._statements,
            self._recording,
            self._tally.room,
            finds_duplicates=self._finds_duplicates,
            expects_changes=recent.changes,
        )
        try:
            with transaction.atomic(using=target.using) if needs_savepoint else nullcontext():
                write.write(rows)
        except ROW_ERRORS as error:
            if not _may_be_a_rows_fault(target, error):
                raise
            recent.failures = True
            recent.duplicates |= isinstance(error, IntegrityError)
            if not needs_savepoint:
                raise Rejected(None) from error
            if smaller := self._regroup(group, error):
                return smaller
        else:
            self._note(write, rows)
            return []
        self._write_plainly(rows.places)
        return []

    def _regroup(self, group: Group, error: Exception) -> list[Group]:
        """Return what to try in bulk next, or nothing to leave the rows to the plain way."""
        if isinstance(error, NeedsPlainWay):
            self.reason = str(error)
            return []
        self._tally.count(rollback_count=1)
        if isinstance(error, IntegrityError) and not self._finds_duplicates:
            self._finds_duplicates = True
            return [group]
        return halves(singly(group)) if len(group) > 1 else []

    def _note(self, write: BulkWrite, rows: Rows) -> None:
        self._recent.duplicates |= bool(write.duplicates)
        self._recent.changes = 2 * (write.created + write.updated) > len(rows)
        if self._recording:
            self._recording.wrote(write.created_pks, write.updated_pks)
        self._tally.count(
            created_count=write.created,
            updated_count=write.updated,
            unchanged_count=len(rows) - len(write.left) - write.created - write.updated,
        )
        for place, change in write.changes.items():
            self._tally.add_change(place, change)
        target, tally = self._target, self._tally
        followers = {place for each in write.duplicates for place in each.followers(target)}
        if write.left:
            self._write_plainly(write.left - followers)
        for each in write.duplicates:
            try:
                each.refuse(target, self._statements, tally, self._rows)
            except ROW_ERRORS as error:
                if not _may_be_a_rows_fault(target, error):
                    raise
        if rest := followers - tally.report.refused.keys():
            self._write_plainly(rest)

    def _write_plainly(self, places: Iterable[int]) -> None:
        self._plain(self._rows.only(set(places))).write()


def resolve_all(
    target: Target, rows: Rows, fields: list[Field]
) -> tuple[Rows, dict[int, Exception]]:
    """Return the rows with ids in these relations, and the errors of those that name no row."""
    unmatched: dict[int, dict[str, ValidationError]] = defaultdict(dict)
    for field in fields:
        rows, errors = resolve(target, field, rows)
        for place, error in errors.items():
            unmatched[place][field.name] = error
    return rows, {place: ValidationError(by_field) for place, by_field in unmatched.items()}


def _is_settled(target: Target, field: Field, rows: Rows) -> bool:
    """Whether writing these rows cannot change which stored parents they name."""
    lookups = {reference.lookups for reference in references_in(field, rows)}
    is_limited = target.related(field, for_instances=rows.are_instances).query.has_filters()
    return not lookups or (not is_limited and all(map(target.constraints.key, lookups)))


def _may_be_a_rows_fault(target: Target, error: Exception) -> bool:
    dialect = dialect_of(target.connection)
    if dialect.is_contention(error) or dialect.is_outage(error):
        return False
    return not isinstance(error, OperationalError) or dialect.is_bad_value(error)
