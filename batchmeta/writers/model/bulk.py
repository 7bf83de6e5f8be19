"""The bulk way: writes a chunk in a few statements, and leaves failing rows to the plain way."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import DatabaseError, IntegrityError, OperationalError, transaction

from batchmeta.databases import dialect_of
from batchmeta.writers.model.bulk_write import BulkWrite
from batchmeta.writers.model.plain import PlainWay
from batchmeta.writers.model.relations import references_in, resolve
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.tally import Tally
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.model.ways import NeedsPlainWay
from batchmeta.writers.reporting import WriteAgain

# What one row's values can cause.
ROW_ERRORS = (DatabaseError, NeedsPlainWay, OverflowError, TypeError, ValidationError, ValueError)


@dataclass
class RecentFailures:
    """What the last chunk met, as the next is likely to. It decides only what is tried first."""

    any: bool = False
    duplicates: bool = False


class BulkWay:
    """Writes one chunk's rows, and adds what became of each to the tally."""

    def __init__(
        self,
        saver: Saver,
        tally: Tally,
        rows: Rows,
        recent: RecentFailures,
        plain: Callable[[Rows], PlainWay],
    ) -> None:
        self.reason: str | None = None
        """Why some valid rows went the plain way, if they did."""
        self._saver, self._target, self._tally = saver, saver.target, tally
        self._rows, self._recent, self._plain = rows, recent, plain
        self._finds_duplicates = recent.duplicates

    def write(self, *, caller_undoes: bool) -> None:
        """Write or refuse each row. With `caller_undoes`, this may raise `WriteAgain` instead."""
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
        spares_savepoint = caller_undoes and not recent.any
        recent.any = recent.duplicates = False
        if rows := resolved.without(errors):
            self._isolate(rows, has_savepoint=not spares_savepoint)

    def _isolate(self, rows: Rows, *, has_savepoint: bool = True) -> None:
        """Try the rows together, then without their duplicates, and then in halves."""
        target, recent, room = self._target, self._recent, self._tally.room
        write = BulkWrite(target, self._saver, room, finds_duplicates=self._finds_duplicates)
        try:
            with transaction.atomic(using=target.using) if has_savepoint else nullcontext():
                write.write(rows)
        except ROW_ERRORS as error:
            if not _may_be_a_rows_fault(target, error):
                raise
            recent.any = True
            recent.duplicates |= (is_conflict := isinstance(error, IntegrityError))
            if not has_savepoint:
                raise WriteAgain from error
            if isinstance(error, NeedsPlainWay):
                self.reason, parts = str(error), []
            else:
                self._tally.count(rollback_count=1)
                parts = [rows] if is_conflict and not self._finds_duplicates else _halves(rows)
                self._finds_duplicates |= is_conflict
        else:
            self._note(write, rows)
            return
        for part in parts:
            self._isolate(part)
        if not parts:
            self._write_plainly(rows.places)

    def _note(self, write: BulkWrite, rows: Rows) -> None:
        self._recent.duplicates |= bool(write.duplicates)
        self._tally.count(
            created_count=write.created,
            updated_count=write.updated,
            unchanged_count=len(rows) - len(write.left) - write.created - write.updated,
        )
        for place, change in write.changes.items():
            self._tally.add_change(place, change)
        if write.left:
            self._write_plainly(write.left)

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


def _halves(rows: Rows) -> list[Rows]:
    middle = len(rows) // 2
    return [rows.take(range(middle)), rows.take(range(middle, len(rows)))] if middle else []
