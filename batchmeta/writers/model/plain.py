"""The plain way: finds each row, validates it and saves it, as the site's own code would."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, Literal, NamedTuple

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, models

from batchmeta.databases import dialect_of
from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.databases.savepoints import Savepoints
from batchmeta.exceptions import TransactionBroken
from batchmeta.results.counters import Counters
from batchmeta.writers.model import changes, ids
from batchmeta.writers.model.insert_watch import InsertWatch
from batchmeta.writers.model.lookups import describe, duplicates, find
from batchmeta.writers.model.prefetch import Prefetch
from batchmeta.writers.model.rehearsal import rehearse
from batchmeta.writers.model.relations import id_field, reference_to
from batchmeta.writers.model.required import missing_columns, required
from batchmeta.writers.model.rows import Key, Row, Rows, comparable
from batchmeta.writers.model.saver import DuplicateKey, Edit, Saver
from batchmeta.writers.model.target import Field, has_own_pre_save
from batchmeta.writers.model.write_order import WriteOrder
from batchmeta.writers.reporting import Change, ItemRefused, WriteReport

Effect = Literal["created_count", "updated_count", "unchanged_count"]


class Written(NamedTuple):
    """What became of one row."""

    effect: Effect
    instance: models.Model | None = None
    change: Change | None = None
    edit: Edit | None = None


class PlainWay:
    """Writes the rows of one chunk, each under a savepoint, and notes in `report` how it went.

    `room` says how many changes of each action to describe. `is_table` says that every item of the
    step has the same keys.
    """

    def __init__(
        self,
        saver: Saver,
        tolerates: Callable[[Exception], bool],
        retries: Callable[[Exception, int], bool],
        room: Counter[str],
        *,
        is_table: bool,
    ) -> None:
        self.report = WriteReport()
        self.saver, self.room = saver, room.copy()
        self._target = saver.target
        self._rehearsed = set[Any]()
        """The rows that a rehearsal has stored with made-up values, which no form could show."""
        self._tolerates, self._retries, self._is_table = tolerates, retries, is_table

    def refuse(self, place: int, error: Exception) -> None:
        """Leave an item out, or raise `ItemRefused` if its error is not tolerated."""
        if not self._tolerates(error):
            raise ItemRefused(place, error)
        self.report.refused[place] = error

    def add_change(self, place: int, change: Change) -> None:
        """Describe a row's change for a preview."""
        self.room[change.action] -= 1
        self.report.changes[place] = change

    def write(self, rows: Rows) -> None:
        """Write or refuse each row."""
        target, keys = self._target, rows.keys(self._target)
        self._connection = target.connection
        self._rows, self._keys = rows.by_place(), dict(zip(rows.places, keys, strict=True))
        self._prefetch = Prefetch(target, rows, keys)
        self._fills_while_saving = self.saver.fills_while_saving()
        self._effects, self._saved = Counter[str](), list[Edit]()
        self._dialect = dialect_of(self._connection)
        self._insert_watch, self._savepoints = InsertWatch(target), Savepoints(self._connection)
        with ExitStack() as stack:
            for wrapper in (self._prefetch, self._insert_watch, self._savepoints):
                stack.enter_context(self._connection.execute_wrapper(wrapper))
            self._write_in_order(rows)
        if self._saved and not is_rehearsal():
            self.saver.after_rows(self._saved)
        self.report.counters += Counters(**self._effects)
        if (field := ids.automatic_id(target)) and target.inserts and any(rows.column(field)):
            ids.advance_sequence(target)

    def _write_in_order(self, rows: Rows) -> None:
        order = WriteOrder(self._target, rows)
        for group in order.groups():
            later = {place: order.parents_within(place, group) for place in group}
            self._place = group[0]
            try:
                written = self._write_cycle(later) if any(later.values()) else self._write(group[0])
            except Exception as error:
                if not self._retries(fault := self._rows_fault(error), self._place):
                    self.refuse(self._place, fault)
                if others := set(group) - self.report.refused.keys():
                    self._write_in_order(rows.only(others))
                continue
            for place, each in written.items():
                self._effects[each.effect] += 1
                self._saved += [each.edit] if each.edit else []
                if each.change:
                    self.add_change(place, each.change)

    def _write(self, place: int) -> dict[int, Written]:
        target, row, key = self._target, self._rows[place], self._keys[place]
        stored = self._find(row, key)
        try:
            with self._savepoint():
                return {place: self._save(row, stored)}
        except IntegrityError as error:
            if stored is None and self._sequence_was_behind(row, error):
                return self._write(place)
            if target.ignores_any_conflict and self._is_duplicate(error):
                return {place: UNCHANGED}
            if stored or not (key and self._is_duplicate(error)):
                raise
            # Another process may just have added the key.
            if not (stored := self._find(row, key)):
                self._explain_duplicate(row, key, error)
                raise
        with self._savepoint():
            return {place: self._save(row, stored)}

    def _write_cycle(self, later: dict[int, list[str]]) -> dict[int, Written]:
        """Write rows that name each other: first without those parents, and then with them."""
        target, written = self._target, {}
        can_defer = self._connection.features.can_defer_constraint_checks
        unchecked = nullcontext() if can_defer else self._connection.constraint_checks_disabled()
        with self._savepoint(), unchecked:
            for self._place, names in later.items():
                row = self._rows[self._place]
                values = {name: v for name, v in row.values.items() if name not in names}
                if (stored := self._find(row, self._keys[self._place])) is None:
                    values |= {name: self._stand_in(name, row.values[name]) for name in names}
                written[self._place] = self._save(Row(values, row.instance), stored)
            for self._place, names in later.items():
                first = written[self._place]
                parents = Row({name: self._rows[self._place].values[name] for name in names})
                if first.effect != "created_count":
                    names = [field.attname for field in target.updated_by(names)]
                self._prefetch.next_row()
                if not (first.instance and names):
                    self.saver.check(parents, first.instance, self._prefetch)
                elif not first.instance._state.adding:  # A rehearsal may not have stored it.
                    last = self._apply(parents, first.instance, names, ())
                    written[self._place] = last if first.effect == "unchanged_count" else first
        return written

    def _find(self, row: Row, key: Key | None) -> Any:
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
        if found or target.inserts:
            return found[0] if found else None
        if key is None:
            raise ValidationError(required(target.key))
        # An instance whose row is gone is passed over, but not one whose row is out of reach.
        if row.instance is None or find(target.table, target.key, [key]):
            raise self._about_key("No %(model)s has %(key)s.", "does_not_exist", row)
        return None

    def _save(self, row: Row, stored: models.Model | None) -> Written:
        target = self._target
        if stored is None and target.inserts:
            return self._apply(row, None, row.values, ())
        if stored is None or not target.updates:
            self.saver.check(row, stored, self._prefetch)
            return Written("unchanged_count", stored)
        if stored.pk in self._rehearsed:
            return Written("updated_count")
        others = [name for name in row.values if name not in target.by_attname]
        names = [*(field.attname for field in target.updated_by(row.values)), *others]
        return self._apply(row, stored, names, target.update_fields)

    def _apply(
        self,
        row: Row,
        stored: models.Model | None,
        names: Collection[str],
        update_fields: Sequence[Field],
    ) -> Written:
        """Validate and save a new row, or those of an item's values that a stored row takes."""
        target, action = self._target, "update" if stored else "create"
        compares = stored and (target.skip_unchanged or self.room[action])
        before = changes.snapshot(target, stored, names) if stored and compares else {}
        edit = self.saver.edit(row, stored, names, self._prefetch, update_fields)
        if stored is None and target.ignores_any_conflict and self._is_taken(edit.instance, row):
            return UNCHANGED
        pairs = {}
        if self.room[action] or (compares and edit.is_changed is None):
            pairs = self._differences(edit, before, names, update_fields, is_new=stored is None)
        is_changed = bool(pairs) if edit.is_changed is None else edit.is_changed
        if stored and target.skip_unchanged and not is_changed:
            return Written("unchanged_count", stored)
        change = None
        if self.room[action] and (pairs or stored is None):
            key = {field.attname: getattr(edit.instance, field.attname) for field in target.key}
            change = changes.sample(target, key, pairs, is_new=stored is None)
        effect = self._store(edit, row, is_new=stored is None)
        return Written(effect, edit.instance, change, edit)

    def _store(self, edit: Edit, row: Row, *, is_new: bool) -> Effect:
        def check() -> None:
            self._require_values(edit.instance, row)

        if is_new and not self._fills_while_saving:
            check()
        if is_rehearsal():
            if rehearse(self.saver, edit.instance, row.values):
                self._rehearsed.add(edit.instance.pk)
            return "created_count" if is_new else "updated_count"
        if not is_new:
            edit.save()
        elif self._insert_watch.inserts(edit.save, check):
            return "created_count"
        return "updated_count" if self._prefetch.writes[""] > is_new else "unchanged_count"

    def _differences(
        self,
        edit: Edit,
        before: dict[str, Any],
        names: Collection[str],
        update_fields: Sequence[Field],
        *,
        is_new: bool,
    ) -> dict[str, tuple[Any, Any]]:
        after = changes.snapshot(self._target, edit.instance, names)
        if is_new or update_fields:
            written = {field.attname for field in update_fields} if update_fields else names
            after = {name: value for name, value in after.items() if name in written}
        added: dict[str, tuple[Any, Any]] = {name: (None, value) for name, value in after.items()}
        pairs = added if is_new else changes.differences(self._target, before, after)
        for link, members in edit.links.items():
            old = [] if is_new else [*getattr(edit.instance, link.name).all()]
            if is_new or not _are_same(old, members):
                pairs[link.attname] = old, members
        return pairs

    def _require_values(self, instance: models.Model, row: Row) -> None:
        """Refuse a new row that is about to be inserted with a required field still empty."""
        target = self._target
        lacking = [
            field
            for field in self.saver.required
            if not (row.instance or self.saver.checks_required)
            if getattr(instance, field.attname) in (None, "")
        ]
        no_column = [field for field in lacking if field.attname not in row.values]
        stored = target.stored(for_instances=False) if no_column and target.updates else None
        if self._is_table and no_column and not (stored is not None and stored.exists()):
            raise missing_columns(self.saver, no_column)
        if lacking:
            raise ValidationError(required(lacking))

    def _is_duplicate(self, error: Exception) -> bool:
        return isinstance(error, DuplicateKey) or self._dialect.is_duplicate(error)

    def _is_taken(self, instance: models.Model, row: Row) -> bool:
        """Whether a stored row has one of the unique keys that an item gives."""
        given = (field.attname for field in self._target.fields if field.attname in row.values)
        values = {name: value for name in given if (value := getattr(instance, name)) != ""}
        return bool(duplicates(self._target, Rows.of({0: Row(values)})))

    def _sequence_was_behind(self, row: Row, error: Exception) -> bool:
        """Whether a row with no id was given a stored row's, which will not happen again."""
        field = ids.automatic_id(self._target)
        if not (field and row.values.get(field.attname) is None and self._is_duplicate(error)):
            return False
        is_on_id = self._dialect.may_be_on(error, field)
        return is_on_id and ids.advance_sequence(self._target)

    def _explain_duplicate(self, row: Row, key: Key, error: Exception) -> None:
        """Raise a better error for a key that is taken, though it finds no row."""
        target, dialect = self._target, self._dialect
        if target.unique_key:
            if find(target.table, target.key, [key]):
                raise self._about_key("The %(key)s is already in use.", "unique", row) from None
            if all(dialect.may_be_on(error, field) for field in target.key):
                dialect.require_current_snapshot()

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
        dialect = self._dialect
        if dialect.is_contention(error) or dialect.is_broken():
            raise error
        if isinstance(error, DuplicateKey):
            return IntegrityError(*error.args)
        if dialect.is_bad_value(error) and not isinstance(error, DataError):
            refusal = DataError(*error.args)
            refusal.__cause__ = error
            return refusal
        return error

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        try:
            with self._savepoints.piece():
                yield
                if self._dialect.is_broken():
                    raise TransactionBroken(
                        f"Saving a {self._target.meta.verbose_name} caught a database error and "
                        "went on. Put atomic() around the statement that may fail."
                    )
        except Exception:
            self._effects["rollback_count"] += bool(self._prefetch.writes)
            raise


UNCHANGED = Written("unchanged_count")


def _are_same(old: Sequence[Any], new: Sequence[Any]) -> bool:
    """Compare a field's links. One that takes names is given those in place of rows."""
    if all(isinstance(each, models.Model) for each in new):
        return {each.pk for each in old} == {each.pk for each in new}
    return set(map(str, old)) == set(map(str, new))
