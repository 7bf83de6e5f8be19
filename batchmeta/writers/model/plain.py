"""The plain way: finds each row and saves it under a savepoint, as the site's own code would."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, models

from batchmeta.databases import dialect_of
from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.databases.savepoints import Savepoints
from batchmeta.exceptions import TransactionBroken
from batchmeta.writers.model import ids, refusals
from batchmeta.writers.model.journal.recording import Recording
from batchmeta.writers.model.lookups import describe, find
from batchmeta.writers.model.prefetch import Prefetch
from batchmeta.writers.model.relations import id_field, reference_to
from batchmeta.writers.model.required import required
from batchmeta.writers.model.row_write import RowWrite, Written
from batchmeta.writers.model.rows import Key, Reference, Row, Rows, comparable
from batchmeta.writers.model.saver import DuplicateKey, Saver
from batchmeta.writers.model.target import Field, has_own_pre_save
from batchmeta.writers.model.write_order import WriteOrder
from batchmeta.writers.reporting import Tally
from batchmeta.writers.step import StepWrites


class PlainWay:
    """Writes some rows of a chunk, and adds what became of each to the tally."""

    def __init__(
        self,
        saver: Saver,
        step: StepWrites,
        tally: Tally,
        recording: Recording | None,
        rows: Rows,
        *,
        is_table: bool,
    ) -> None:
        self._saver, self._tally, self._all = saver, tally, rows
        self._recording = recording
        self._target = target = saver.target
        self._connection, self._dialect = target.connection, dialect_of(target.connection)
        keys = rows.keys(target)
        self._rows, self._keys = rows.by_place(), dict(zip(rows.places, keys, strict=True))
        self._prefetch = Prefetch(target, rows)
        self._row = RowWrite(saver, step, self._prefetch, tally.room, is_table=is_table)
        self._savepoints = Savepoints(self._connection)
        self._counts, self._deferred = Counter[str](), list[Any]()
        self._id, self._gave_ids = ids.automatic_id(target), False
        self._rehearsed: dict[Key, Row] = {}
        """The last item for each key that a rehearsal has created."""
        self._place = 0
        """The place of the row that is being written."""

    def write(self) -> None:
        """Write or refuse each row."""
        with ExitStack() as stack:
            if self._recording:
                self._recording.before_change(self._prefetch.stored_pks)
                stack.enter_context(self._connection.execute_wrapper(self._recording.watch))
            for wrapper in (self._prefetch, self._row.insert_watch, self._savepoints):
                stack.enter_context(self._connection.execute_wrapper(wrapper))
            self._write_in_order(self._all)
        self._saver.after_rows(self._deferred)
        self._tally.count(**self._counts)
        if self._gave_ids:
            ids.advance_sequence(self._target)

    def _write_in_order(self, rows: Rows) -> None:
        order, tally = WriteOrder(self._target, rows), self._tally
        for group in order.groups():
            later = {place: order.parents_within(place, group) for place in group}
            self._place = group[0]
            try:
                is_cycle = any(later.values())
                written = self._write_cycle(later) if is_cycle else {group[0]: self._write_one()}
            except Exception as error:
                if not tally.retries(fault := self._rows_fault(error), self._place):
                    tally.refuse(self._place, fault)
                if others := set(group) - tally.report.refused.keys():
                    self._write_in_order(rows.only(others))
                continue
            for place, each in written.items():
                if each.effect == "created_count" and is_rehearsal():
                    each = self._unless_repeated(place, each)
                self._counts[each.effect] += 1
                self._deferred += each.deferred
                if self._recording and each.instance and each.effect != "unchanged_count":
                    self._recording.saved(each.instance.pk, is_new=each.effect == "created_count")
                if each.change:
                    tally.add_change(place, each.change)

    def _unless_repeated(self, place: int, created: Written) -> Written:
        """A rehearsal does not find its own row if only the site's code puts it in the queryset."""
        target, row = self._target, self._rows[place]
        if (key := self._keys[place]) is None:
            return created
        earlier, self._rehearsed[key] = self._rehearsed.get(key), row
        if earlier is None:
            return created
        is_same = not target.updates or (target.skip_unchanged and earlier.values == row.values)
        return Written("unchanged_count" if is_same else "updated_count")

    def _write_one(self) -> Written:
        row, key = self._rows[self._place], self._key()
        if (stored := self._find(row, key)) is None:
            self._before_insert(row)
        try:
            with self._savepoint():
                return self._row.save(row, stored)
        except IntegrityError as error:
            is_duplicate = isinstance(error, DuplicateKey) or self._dialect.is_duplicate(error)
            if stored is not None or not is_duplicate:
                raise
            if self._sequence_was_behind(row, error):
                return self._write_one()
            if self._target.ignores_any_conflict:
                return Written("unchanged_count")
            # Another process may just have added the key.
            if key is None or (stored := self._find(row, key)) is None:
                self._explain_duplicate(row, key, error)
                raise
        with self._savepoint():
            return self._row.save(row, stored)

    def _write_cycle(self, later: dict[int, list[str]]) -> dict[int, Written]:
        """Write rows that name each other: first without those parents, and then with them."""
        written = {}
        can_defer = self._connection.features.can_defer_constraint_checks
        unchecked = nullcontext() if can_defer else self._connection.constraint_checks_disabled()
        with self._savepoint(), unchecked:
            for self._place, names in later.items():
                row = self._rows[self._place]
                values = {name: v for name, v in row.values.items() if name not in names}
                if (stored := self._find(row, self._key())) is None:
                    self._before_insert(row)
                    values |= {name: self._stand_in(name, row.values[name]) for name in names}
                written[self._place] = self._row.save(Row(values, row.instance), stored)
            for self._place, names in later.items():
                written[self._place] = self._with_parents(written[self._place], names)
        return written

    def _with_parents(self, first: Written, names: list[str]) -> Written:
        parents = Row({name: self._rows[self._place].values[name] for name in names})
        if first.effect != "created_count":
            names = [field.attname for field in self._target.updated_by(names)]
        self._prefetch.next_row()
        if first.instance is None or not names:
            self._saver.check(parents, first.instance, self._prefetch)
        elif not first.instance._state.adding:  # A rehearsal may not have stored it.
            last = self._row.update(parents, first.instance, names)
            return last if first.effect == "unchanged_count" else first
        return first

    def _key(self) -> Key | None:
        """Return the current row's key, with an id for each related row that it names."""
        if (key := self._keys[self._place]) is None:
            return None
        parts = zip(self._target.key, key, strict=True)
        return tuple(self._id_of(f, p) if isinstance(p, Reference) else p for f, p in parts)

    def _id_of(self, field: Field, reference: Reference) -> Any:
        try:
            related = self._prefetch.related(field, reference)
        except ValidationError as error:
            raise ValidationError({field.name: error}) from None
        return comparable(field, getattr(related, id_field(field).attname))

    def _find(self, row: Row, key: Key | None) -> models.Model | None:
        """Return the stored row that an item's key finds, if any."""
        target = self._target
        self._prefetch.next_row()
        found = self._prefetch.stored(key) if key else []
        if key and not found and any(map(has_own_pre_save, target.key)):
            # Such a field may store another spelling than it is given.
            values = {k: v for k, v in row.values.items() if k in target.positions}
            instance = target.model(**values)
            spelled = tuple(comparable(f, f.pre_save(instance, True)) for f in target.key)
            found = self._prefetch.stored(spelled) if spelled != key else []
        if len(found) > 1:
            raise self._about_key("More than one %(model)s has %(key)s.", "ambiguous", row)
        if self._recording:
            self._recording.before_change(each.pk for each in found)
            self._recording.watch.reset()
        if found or target.inserts:
            return found[0] if found else None
        if key is None:
            raise ValidationError(required(target.key))
        # An instance whose row is gone is passed over, but not one whose row is out of reach.
        if row.instance is None or find(target.table, target.key, [key]):
            raise self._about_key("No %(model)s has %(key)s.", "does_not_exist", row)
        return None

    def _before_insert(self, row: Row) -> None:
        """Move the sequence past the ids that earlier items gave, before a row draws from it."""
        has_id = self._id is not None and row.values.get(self._id.attname) is not None
        if self._gave_ids and not has_id:
            ids.advance_sequence(self._target)
        self._gave_ids = has_id

    def _sequence_was_behind(self, row: Row, duplicate: Exception) -> bool:
        """Whether the sequence gave out an id that is taken. If so, move the sequence on."""
        if self._id is None or row.values.get(self._id.attname) is not None:
            return False
        return self._dialect.may_be_on(duplicate, self._id) and ids.advance_sequence(self._target)

    def _explain_duplicate(self, row: Row, key: Key | None, duplicate: Exception) -> None:
        """Raise a clearer error if the key belongs to a row that the queryset hides."""
        target = self._target
        if key is None or not target.unique_key:
            return
        if find(target.table, target.key, [key]):
            raise self._about_key("The %(key)s is already in use.", "unique", row) from None
        if all(self._dialect.may_be_on(duplicate, field) for field in target.key):
            self._dialect.require_current_snapshot()

    def _about_key(self, message: str, code: str, row: Row) -> ValidationError:
        target = self._target
        fields = [field for field in target.key if field not in target.scope.values] or target.key
        values = [row.values.get(field.attname) for field in fields]
        params = {"model": target.meta.verbose_name, "key": describe(fields, values)}
        return ValidationError({fields[0].name: ValidationError(message, code, params)})

    def _stand_in(self, name: str, value: Any) -> models.Model | None:
        """Return a parent for a new row whose own parent has no id yet."""
        field: Any = self._target.by_attname[name]
        if field.null:
            return None
        reference, to = reference_to(field, value), id_field(field)
        if reference and reference.lookups == (to,):
            id = reference.key[0]
        else:
            id = -1 - self._place if isinstance(to, models.IntegerField) else to.get_default()
        return field.related_model(**{to.attname: id})  # type: ignore[no-any-return]

    def _rows_fault(self, error: Exception) -> Exception:
        """Return the error to refuse a row with. Raise one that says nothing about the row."""
        if self._dialect.is_contention(error) or self._dialect.is_broken():
            raise error
        if isinstance(error, DuplicateKey):
            return IntegrityError(*error.args)
        if self._dialect.is_bad_value(error) and not isinstance(error, DataError):
            refusal = DataError(*error.args)
            refusal.__cause__, error = error, refusal
        refusals.reword(self._target, error, self._rows[self._place].values)
        return error

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        try:
            with self._savepoints.piece():
                yield
                if self._dialect.is_broken():
                    raise TransactionBroken(
                        f"Saving a {self._target.meta.verbose_name} caught a database error and "
                        "continued. Put atomic() around the statement that may fail."
                    )
        except Exception:
            self._counts["rollback_count"] += bool(self._prefetch.writes)
            raise
