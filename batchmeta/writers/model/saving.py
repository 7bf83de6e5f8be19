"""Saves a chunk's rows in batches, and narrows a batch that fails down to the row at fault."""

from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DatabaseError, IntegrityError, OperationalError, models, transaction

from batchmeta.databases import dialect_of
from batchmeta.results.counters import Counters
from batchmeta.writers.model.batch import BatchWrite, ReadsOwnTable, duplicates
from batchmeta.writers.model.links import Links
from batchmeta.writers.model.relations import references, resolve
from batchmeta.writers.model.rows import Reference, Row, Rows
from batchmeta.writers.model.target import ForeignKey, Target
from batchmeta.writers.model.write_order import Batch, Family, names_of
from batchmeta.writers.reporting import ItemRefused, WriteAgain, WriteReport

# What one row's values can cause. Anything else, such as a deadlock, is the whole chunk's.
ROW_ERRORS = (DatabaseError, OverflowError, ReadsOwnTable, TypeError, ValidationError, ValueError)


@dataclass
class RecentFailures:
    """What the last write met, as the next is likely to. It decides only what is tried first."""

    any: bool = False
    duplicates: bool = False


class Saver:
    """Saves the rows of one chunk, and notes in `report` those that it cannot.

    A batch of one row is what a plain loop does. A larger batch is only a short cut to the same.
    """

    def __init__(
        self,
        target: Target,
        links: Links,
        tolerates: Callable[[Exception], bool],
        recent: RecentFailures,
    ) -> None:
        self.report = WriteReport()
        self._new_write = partial(BatchWrite, target, links)
        self._recent = recent
        self._target = target
        self._tolerates = tolerates

    def refuse(self, place: int, error: Exception) -> None:
        """Leave an item out, or raise `ItemRefused` if its error is not tolerated."""
        if not self._tolerates(error):
            raise ItemRefused(place, error)
        self.report.refused[place] = error

    def save(self, rows: Rows, *, caller_undoes: bool) -> None:
        """Write or refuse each row. With `caller_undoes`, this may raise `WriteAgain` instead."""
        recent = self._recent
        expects_duplicates, recent.duplicates = recent.duplicates, False
        if self._target.parent_fields:
            while rows:
                rows = self._save_parents_first(rows)
        elif caller_undoes and not recent.any:
            self._save_without_savepoint(rows)
        elif not (expects_duplicates and self._save_around_duplicates(rows)):
            list(self._narrow(rows, upsert=True))
        recent.any = bool(self.report.counters.rollback_count)

    def _save_without_savepoint(self, rows: Rows) -> None:
        write = self._new_write(upsert=True)
        try:
            write.write(rows)
        except Exception as error:
            if not _is_row_error(error):
                raise
            self._recent.any, self._recent.duplicates = True, self._may_have_duplicates(error)
            raise WriteAgain from error
        self._note(write, rows)

    def _save_parents_first(self, rows: Rows) -> Rows:
        """Return the rows that are left, if a refusal may have changed their order."""
        batches = Family(self._target, rows).batches()
        moved = [place for batch in batches for place in batch.rows] != list(rows.places)
        done, refusals = set[int](), len(self.report.refused)
        for batch in batches:
            if batch.is_cycle:
                steps = self._cycle(batch)
            else:
                steps = self._narrow(Rows.of(batch.rows), upsert=True)
            for places in steps:
                done.update(places)
                if (moved or batch.is_cycle) and len(self.report.refused) > refusals:
                    return rows.without(done)
        return rows.without(done)

    def _narrow(self, rows: Rows, *, upsert: bool = False) -> Iterator[Sequence[int]]:
        """Yield the places of rows as they are written or refused."""
        target = self._target
        error = self._try(rows, upsert=upsert)
        # No short cut is taken this time. And another process may just have added the key.
        if error and target.on_conflict and (upsert or len(rows) == 1):
            error = self._try(rows, racing=len(rows) == 1 and self._is_duplicate(error))
        if error is None:
            yield rows.places
        elif len(rows) == 1:
            takes_any_conflict = target.on_conflict == "ignore" and not target.key
            if takes_any_conflict and self._is_duplicate(error):
                self.report.counters += Counters(unchanged_count=1)
            else:
                self.refuse(rows.places[0], error)
            yield rows.places
        elif self._may_have_duplicates(error) and self._save_around_duplicates(rows):
            yield rows.places
        else:
            for part in _singly(rows) if isinstance(error, ReadsOwnTable) else _halves(rows):
                yield from self._narrow(part)

    def _may_have_duplicates(self, error: Exception) -> bool:
        target = self._target
        inserts_only = not (target.on_conflict or target.updates or target.parent_fields)
        return inserts_only and isinstance(error, IntegrityError)

    def _save_around_duplicates(self, rows: Rows) -> bool:
        """Look the duplicates up and insert the rest, or else save nothing and return False."""
        write, taken = self._new_write(), set[int]()
        with self._savepoint() as errors:
            if taken := duplicates(self._target, rows):
                write.write(free := rows.without(taken))
        if errors or not taken:
            return False
        self._note(write, free)
        self._recent.duplicates = True
        self._try_each(rows.where(map(taken.__contains__, rows.places)))
        return True

    def _try_each(self, duplicates: Rows) -> None:
        """Have the database refuse each row in its own words. One savepoint serves for all."""
        connection = self._target.connection
        savepoint: Any = connection.savepoint()
        for row in _singly(duplicates):
            try:
                (write := self._new_write()).write(row)
            except Exception as error:
                if not _is_row_error(error):
                    raise
                connection.set_rollback(False)
                connection.savepoint_rollback(savepoint)
                self.report.counters += Counters(rollback_count=1)
                self.refuse(row.places[0], error)
            else:
                self._note(write, row)
                connection.savepoint_commit(savepoint)
                savepoint = connection.savepoint()
        connection.savepoint_commit(savepoint)

    def _try(self, rows: Rows, *, upsert: bool = False, racing: bool = False) -> Exception | None:
        """Write all of the rows that are not refused, or else nothing, and return the error."""
        write = self._new_write(upsert=upsert, racing=racing)
        with self._savepoint() as errors:
            write.write(write.with_parents(rows))
        if errors:
            return errors[0]
        self._note(write, rows)
        return None

    def _note(self, write: BatchWrite, rows: Sized) -> None:
        """Add to the report what a write that has succeeded did with these rows."""
        for place, error in sorted(write.refused.items()):
            self.refuse(place, error)
        self.report.counters += Counters(
            created_count=write.created,
            updated_count=write.updated,
            unchanged_count=len(rows) - len(write.refused) - write.created - write.updated,
        )

    def _is_duplicate(self, error: Exception) -> bool:
        return dialect_of(self._target.connection).is_duplicate(error)

    def _cycle(self, batch: Batch) -> Iterator[Sequence[int]]:
        """Write rows that name each other: first without their parents, and then with them."""
        target, unfinished, cycle = self._target, {}, Rows.of(batch.rows)
        place = min(batch.rows)
        with self._savepoint() as errors:
            for place, row in batch.rows.items():
                unfinished[place] = self._write_without_parents(place, row, cycle)
            for place, (write, fields, stored) in unfinished.items():
                alone = Rows.of({place: batch.rows[place]})
                for field in target.parent_fields:
                    alone, unmatched = resolve(target, field, alone)
                    if unmatched:
                        raise ValidationError({field.name: unmatched[place]})
                if fields:
                    stored.update(**{field.attname: alone.column(field)[0] for field in fields})
                    write.updated = 1 - write.created
        if errors:
            self.refuse(place, errors[0])
            yield [place]
            return
        for place, (write, _, _) in unfinished.items():
            self._note(write, [place])
        yield cycle.places

    def _write_without_parents(
        self, place: int, row: Row, cycle: Rows
    ) -> tuple[BatchWrite, list[ForeignKey], models.QuerySet[Any]]:
        """Return the write, the foreign keys that are still to set, and the stored row."""
        target, alone, later = self._target, Rows.of({place: row}), []
        for field in target.parent_fields:
            alone, unmatched = resolve(target, field, alone)
            later += [field] if unmatched else []
        row = alone.by_place()[place]
        for field in later:
            if isinstance(row.values[field.attname], Reference):
                row.values[field.attname] = _stand_in(field, place)
        # What its children call it is what tells it from other rows.
        lookups = {
            each.lookups for f in target.parent_fields for each in references(target, f, cycle)
        }
        name = next(names_of(row, {target.key} if target.key else lookups), None)
        fields = (name or next(names_of(row, lookups))).lookups
        stored = target.in_scope.filter(**{f.attname: row.values[f.attname] for f in fields})
        is_new = not stored.exists()
        write, connection = self._new_write(), target.connection
        deferred = connection.features.can_defer_constraint_checks
        with nullcontext() if deferred else connection.constraint_checks_disabled():
            write.write(Rows.of({place: row}))
        if write.refused:
            raise write.refused[place]
        return write, [field for field in later if is_new or field in row.updates], stored

    @contextmanager
    def _savepoint(self) -> Iterator[list[Exception]]:
        """Roll the block back if a row fails it, and put the error in the list."""
        errors: list[Exception] = []
        try:
            with transaction.atomic(using=self._target.using):
                yield errors
        except Exception as error:
            if not _is_row_error(error):
                raise
            self.report.counters += Counters(rollback_count=1)
            errors.append(error)


def _is_row_error(error: Exception) -> bool:
    return isinstance(error, ROW_ERRORS) and not isinstance(error, OperationalError)


def _halves(rows: Rows) -> list[Rows]:
    middle = len(rows) // 2
    return [rows.take(range(middle)), rows.take(range(middle, len(rows)))]


def _singly(rows: Rows) -> list[Rows]:
    return [rows.take([index]) for index in range(len(rows))]


def _stand_in(field: ForeignKey, place: int) -> Any:
    """Return a value for a foreign key whose row has no id yet."""
    if field.null:
        return None
    is_number = isinstance(field.target_field, models.IntegerField)
    return -1 - place if is_number else field.target_field.get_default()
