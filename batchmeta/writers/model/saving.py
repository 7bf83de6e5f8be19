"""Saves a chunk's rows in batches, and narrows a batch that fails down to the row at fault."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DatabaseError, IntegrityError, OperationalError, models, transaction

from batchmeta.databases import dialect_of
from batchmeta.results.counters import Counters
from batchmeta.writers.model.batch import BatchWrite, ReadsOwnTable, duplicates
from batchmeta.writers.model.relations import references, resolve
from batchmeta.writers.model.rows import Reference, Row, Rows
from batchmeta.writers.model.target import ForeignKey, Target
from batchmeta.writers.model.write_order import Batch, Family, names_of
from batchmeta.writers.reporting import ItemRefused, WriteReport

# What one row's values can cause. Anything else, such as a deadlock, is the whole chunk's.
ROW_ERRORS = (DatabaseError, OverflowError, ReadsOwnTable, TypeError, ValidationError, ValueError)


class Saver:
    """Saves the rows of one chunk, and notes in `report` those that it cannot.

    A batch of one row is what a plain loop does. A larger batch is only a short cut to the same.
    """

    def __init__(self, target: Target, tolerates: Callable[[Exception], bool]) -> None:
        self.report = WriteReport()
        self._target = target
        self._tolerates = tolerates

    def refuse(self, place: int, error: Exception) -> None:
        """Leave an item out, or raise `ItemRefused` if its error is not tolerated."""
        if not self._tolerates(error):
            raise ItemRefused(place, error)
        self.report.refused[place] = error

    def save(self, rows: Rows) -> None:
        """Write or refuse each row."""
        if self._target.parent_fields:
            while rows:
                rows = self._save_parents_first(rows)
        else:
            list(self._narrow(rows, upsert=True))

    def _save_parents_first(self, rows: Rows) -> Rows:
        """Return the rows that are left, if a refusal may have changed their order."""
        batches = Family(self._target, rows).batches()
        moved = [place for batch in batches for place in batch.rows] != list(rows)
        left, refusals = dict(rows), len(self.report.refused)
        for batch in batches:
            steps = self._cycle(batch) if batch.is_cycle else self._narrow(batch.rows, upsert=True)
            for done in steps:
                for place in done:
                    del left[place]
                if (moved or batch.is_cycle) and len(self.report.refused) > refusals:
                    return left
        return left

    def _narrow(self, rows: Rows, *, upsert: bool = False) -> Iterator[list[int]]:
        """Yield the places of rows as they are written or refused."""
        target = self._target
        error = self._try(rows, upsert=upsert)
        # The rows are looked up this time. And another process may just have added the key.
        if error and target.on_conflict and (upsert or len(rows) == 1):
            error = self._try(rows)
        if error is None:
            yield list(rows)
        elif len(rows) == 1:
            [place] = rows
            takes_any_conflict = target.on_conflict == "ignore" and not target.key
            if not (takes_any_conflict and dialect_of(target.connection).is_duplicate(error)):
                self.refuse(place, error)
            yield [place]
        else:
            for part in self._split(rows, error):
                yield from self._narrow(part)

    def _split(self, rows: Rows, error: Exception) -> list[Rows]:
        """Return what is still to write of a batch that failed, in smaller parts."""
        target, pairs = self._target, list(rows.items())
        if isinstance(error, ReadsOwnTable):
            return [{place: row} for place, row in pairs]
        if isinstance(error, IntegrityError) and not (target.on_conflict or target.updates):
            # One lookup finds all duplicates. Each is still tried, for the database's own error.
            taken: set[int] = set()
            with self._savepoint():
                taken = set() if target.parent_fields else duplicates(target, rows)
            if taken and not self._try({at: row for at, row in pairs if at not in taken}):
                return [{place: row} for place, row in pairs if place in taken]
        return [dict(pairs[: len(pairs) // 2]), dict(pairs[len(pairs) // 2 :])]

    def _try(self, rows: Rows, *, upsert: bool = False) -> Exception | None:
        """Write all of the rows that are not refused, or else nothing, and return the error."""
        write = BatchWrite(self._target, upsert=upsert)
        with self._savepoint() as errors:
            write.write(write.with_parents(rows))
        for place, error in () if errors else sorted(write.refused.items()):
            self.refuse(place, error)
        return errors[0] if errors else None

    def _cycle(self, batch: Batch) -> Iterator[list[int]]:
        """Write rows that name each other: first without their parents, and then with them."""
        target, unfinished = self._target, {}
        place = min(batch.rows)
        with self._savepoint() as errors:
            for place, row in batch.rows.items():
                unfinished[place] = self._write_without_parents(place, row, batch.rows)
            for place, (fields, stored) in unfinished.items():
                row = batch.rows[place].with_values({})
                for field in target.parent_fields:
                    if error := resolve(target, field, {place: row}).get(place):
                        raise ValidationError({field.name: error})
                if fields:
                    stored.update(**{field.attname: row.values[field.attname] for field in fields})
        if errors:
            self.refuse(place, errors[0])
        yield [place] if errors else list(batch.rows)

    def _write_without_parents(
        self, place: int, row: Row, cycle: Rows
    ) -> tuple[list[ForeignKey], models.QuerySet[Any]]:
        """Return the foreign keys that are still to set, and the stored row."""
        target, row = self._target, row.with_values({})
        later = [field for field in target.parent_fields if resolve(target, field, {place: row})]
        for field in later:
            if isinstance(row.values[field.attname], Reference):
                row.values[field.attname] = _stand_in(field, place)
        # What its children call it is what tells it from other rows.
        lookups = {each.lookups for f in target.parent_fields for each in references(f, cycle)}
        name = next(names_of(row, {target.key} if target.key else lookups), None)
        fields = (name or next(names_of(row, lookups))).lookups
        stored = target.objects.filter(**{f.attname: row.values[f.attname] for f in fields})
        is_new = not stored.exists()
        write, connection = BatchWrite(target, upsert=False), target.connection
        deferred = connection.features.can_defer_constraint_checks
        with nullcontext() if deferred else connection.constraint_checks_disabled():
            write.write({place: row})
        if write.refused:
            raise write.refused[place]
        return [field for field in later if is_new or field in row.updates], stored

    @contextmanager
    def _savepoint(self) -> Iterator[list[Exception]]:
        """Roll the block back if a row fails it, and put the error in the list."""
        errors: list[Exception] = []
        try:
            with transaction.atomic(using=self._target.using):
                yield errors
        except ROW_ERRORS as error:
            if isinstance(error, OperationalError):
                raise
            self.report.counters += Counters(rollback_count=1)
            errors.append(error)


def _stand_in(field: ForeignKey, place: int) -> Any:
    """Return a value for a foreign key whose row has no id yet."""
    if field.null:
        return None
    is_number = isinstance(field.target_field, models.IntegerField)
    return -1 - place if is_number else field.target_field.get_default()
