"""Writes many rows at once, with the result of saving them one after another.

Where the two could differ, the write fails instead. The caller then tries fewer rows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, repeat
from operator import itemgetter, not_, or_
from typing import Any

from django.core.exceptions import ValidationError

from batchmeta.writers.model import changes, statements
from batchmeta.writers.model.cleaning import UNSET
from batchmeta.writers.model.field_mapping import required
from batchmeta.writers.model.links import Links
from batchmeta.writers.model.lookups import describe, find, is_compared_loosely
from batchmeta.writers.model.relations import references, resolve
from batchmeta.writers.model.rows import Column, Key, Reference, Row, Rows, RowsByPlace, distinct
from batchmeta.writers.model.target import Field, Target, is_derived
from batchmeta.writers.model.write_order import is_promised, names_of


class ReadsOwnTable(Exception):
    """What a row does depends on the table, so each row has to see the one before it."""


class BatchWrite:
    """One try at writing rows. If it raises, the caller rolls all of it back.

    With `upsert`, stored rows may be updated by a statement that could also insert them. That is
    quicker, but it checks each item as a new row. With `racing`, another process may be adding the
    same key unseen, so new rows are written by such a statement as well.
    """

    def __init__(
        self, target: Target, links: Links, *, upsert: bool = False, racing: bool = False
    ) -> None:
        self.created = self.updated = 0
        self.refused: dict[int, Exception] = {}
        """The errors of the rows that were left out, by place."""
        self._target = target
        self._links = links
        # Such a statement would update a row whatever its scope, and does not tell its id.
        may_upsert = not (target.guards_scope or links)
        self._upsert = upsert and may_upsert
        self._racing = racing and may_upsert
        self._contested = target.constraints.contested_fields - {
            *target.key,
            *target.meta.pk_fields,
        }
        self._key_is_derived = any(map(is_derived, target.key))
        self._key_is_loose = any(is_compared_loosely(f, target.using) for f in target.key)
        self._is_alone = self._has_repeats = False

    def write(self, rows: Rows) -> None:
        """Write rows whose foreign keys are all ids."""
        target, self._is_alone = self._target, len(rows) == 1
        if target.key:
            for keyed in self._rounds(rows):
                self._write_by_key(*keyed)
            return
        rows = self._cleaned(rows)
        if not target.on_conflict:
            self._insert(rows)
        elif not (self._may_upsert(rows) and self._insert_absent(rows)):
            self._insert(rows.without(duplicates(target, rows)))

    def with_parents(self, rows: Rows) -> Rows:
        """Return the rows with the ids of their parents, and refuse those that have none."""
        target = self._target
        missing: dict[int, list[tuple[Field, Reference, ValidationError]]] = defaultdict(list)
        for field in target.parent_fields:
            rows, errors = resolve(target, field, rows)
            orphans = rows.where(map(errors.__contains__, rows.places))
            for parent, places in references(target, field, orphans).items():
                for place in places:
                    missing[place].append((field, parent, errors[place]))
        # A parent that is named by its id may be in this very batch.
        ids = {(field.target_field,) for field in target.parent_fields}
        promised = {lookups for lookups in ids if missing and is_promised(target, lookups)}
        coming: set[Reference] = set()
        for place, row in rows.by_place().items() if missing else ():
            own = set() if row.lacks else set(names_of(row, promised))
            unmet = {
                field.name: error
                for field, parent, error in missing[place]
                if parent not in coming and parent not in own
            }
            if unmet:
                self.refused[place] = ValidationError(unmet)
            else:
                coming |= own
        return rows.without(self.refused)

    def _rounds(self, rows: Rows) -> Iterator[tuple[Rows, list[Key | None]]]:
        """Yield rows with different keys, and those keys."""
        keys = self._keys(rows)
        known = list(filter(None, keys))
        if len(set(known)) == len(known) and not any(rows.reads):
            yield rows, keys
            return
        by_place, self._has_repeats = dict(zip(rows.places, keys, strict=True)), True
        for each in self._apart(rows.by_place(), by_place):
            yield Rows.of(each), [by_place[place] for place in each]

    def _apart(self, rows: RowsByPlace, keys: dict[int, Key | None]) -> Iterator[RowsByPlace]:
        """Put an item whose key came before in a later round."""
        rounds: list[RowsByPlace] = []
        seen: dict[Key | None, list[Row]] = defaultdict(list)
        last = None
        for place, row in rows.items():
            before = seen[keys[place]] if keys[place] else []
            if before and not self._target.updates:
                continue
            if row.reads or (last and last.reads) or (before and self._keeps_place(row, before)):
                yield from rounds
                rounds, seen = [], defaultdict(list)
                before = seen[keys[place]]
            if len(before) == len(rounds):
                rounds.append({})
            rounds[len(before)][place] = last = row
            before.append(row)
        yield from rounds

    def _keeps_place(self, row: Row, before: list[Row]) -> bool:
        """Whether it would matter to other rows if this one were written after them."""
        may_insert = self._target.inserts and not row.lacks and all(each.lacks for each in before)
        if may_insert or self._target.derives:
            return may_insert or self._affects_others(row.updates)
        last = before[-1]
        return self._affects_others(
            field
            for field in row.updates
            if field not in last.updates
            or row.values.get(field.attname) != last.values.get(field.attname)
        )

    def _affects_others(self, updates: Iterable[Field]) -> bool:
        """Whether changing these fields could decide if another row is accepted."""
        changed = self._target.fields if self._target.derives else updates
        return bool(self._contested) and not self._contested.isdisjoint(changed)

    def _keys(self, rows: Rows) -> list[Key | None]:
        """Return each row's key as it will be stored, after any default and `pre_save`."""
        target = self._target
        if self._key_is_derived or not rows.has_all(target.key):
            instances = rows.build(target.model)
            values = {f.attname: [f.pre_save(each, True) for each in instances] for f in target.key}
            rows = rows.with_columns(values)
        return rows.keys(target.key, target.nulls_match)

    def _write_by_key(self, rows: Rows, keys: list[Key | None]) -> None:
        target, wanted = self._target, self._wanted(rows)
        # In these cases the update rests on what is read here.
        locks = (target.derives or target.guards_scope) and target.updates
        objects = target.objects.select_for_update() if locks else target.objects
        stored = find(objects, target.key, [*filter(None, keys)], wanted)
        matches = [*map(stored.get, keys)]  # type: ignore[arg-type]
        if target.guards_scope:
            rows, matches = self._within_scope(rows, matches)

        new = rows.where(map(not_, matches))
        if not target.inserts or any(new.lacks):
            for place, row in new.by_place().items():
                if (row.lacks or not target.inserts) and row.instance is None:
                    self.refused[place] = self._not_stored(row)
            new = new.without(self.refused)
        if target.inserts and (new := self._cleaned(new)):
            self._insert_new(new)
        if target.updates and (old := rows.where(matches)):
            self._update_stored(old, [*filter(None, matches)], (*target.key, *wanted))

    def _wanted(self, rows: Rows) -> Sequence[Field]:
        """Return the fields, besides the key, whose stored values are needed: the scope's last."""
        target, wanted = self._target, list[Field]()
        if target.derives and target.updates:
            wanted += target.meta.concrete_fields
        elif target.skip_unchanged:
            updated = {field for fields in distinct(rows.updates) for field in fields}
            wanted += changes.compared([field for field in target.fields if field in updated])
        wanted += target.meta.pk_fields if self._links else ()
        return [*wanted, *(target.scope.values if target.guards_scope else ())]

    def _within_scope(self, rows: Rows, matches: list[Any]) -> tuple[Rows, list[Any]]:
        """Refuse the items whose key belongs to a row outside the scope."""
        target, scope = self._target, self._target.scope
        inside = [all(scope.holds(m[-len(scope.values) :]) for m in each or ()) for each in matches]
        for place, row in rows.where(map(not_, inside)).by_place().items():
            key = describe(target.key, [row.values.get(field.attname) for field in target.key])
            taken = ValidationError(f"The {key} is already in use.", "unique")
            error = ValidationError({target.key[0].name: taken})
            self._refuse(place, error if target.inserts else self._not_stored(row))
        return rows.where(inside), [*compress(matches, inside)]

    def _cleaned(self, rows: Rows) -> Rows:
        """Run the model's `clean()`, if that is wanted, and refuse the rows that fail it."""
        target, cleaned = self._target, {}
        if not target.runs_clean:
            return rows
        with self._watching():
            for place, row in rows.by_place().items():
                instance = row.build(target.model)
                try:
                    instance.clean()
                except ValidationError as error:
                    self._refuse(place, error)
                    continue
                values = {f.attname: getattr(instance, f.attname) for f in target.fields}
                if not instance._state.adding:
                    values |= {f.attname: row.values[f.attname] for f in target.key}
                cleaned[place] = replace(
                    row, values=values | target.scope.by_name, instance=instance
                )
        return Rows.of(cleaned)

    def _refuse(self, place: int, error: ValidationError) -> None:
        # Other rows of this batch may count on this one, so they are tried again without it.
        if not self._is_alone and (self._has_repeats or self._target.parent_fields):
            raise error
        self.refused[place] = error

    def _update_stored(
        self, rows: Rows, matches: list[Sequence[Sequence[Any]]], fields: Sequence[Field]
    ) -> None:
        """Update rows, given the stored values of `fields` in the rows that each matches."""
        target = self._target
        firsts = zip(*map(itemgetter(0), matches), strict=True)
        stored: dict[Field, Column] = dict(zip(fields, firsts, strict=True))
        keys = {field.attname: stored[field] for field in target.key}
        if self._key_is_loose and len(set(zip(*keys.values(), strict=True))) < len(rows):
            raise ReadsOwnTable
        if target.derives:
            names = [field.attname for field in stored]
            values = map(dict, map(zip, repeat(names), zip(*stored.values(), strict=True)))
            pairs = zip(rows.by_place().items(), values, strict=True)
            rows = Rows.of({place: self._onto(row, each) for (place, row), each in pairs})
            kept = self._cleaned(rows)
            is_kept = [place not in self.refused for place in rows.places]
            stored = {field: [*compress(column, is_kept)] for field, column in stored.items()}
            if not (rows := kept):
                return
        elif self._key_is_derived or not rows.has_all(target.key):
            rows = rows.with_columns(keys)
        relinked = set[int]()
        if self._links:
            pks = dict(zip(rows.places, stored[target.meta.pk], strict=True))
            relinked = self._links.replace(pks)
        # Without a constraint a key may match several rows, of which only one was compared.
        if target.skip_unchanged and max(map(len, matches)) == 1:
            changed = changes.are_changed(target, rows, stored)
            rows = rows.where(map(or_, changed, map(relinked.__contains__, rows.places)))
        self.updated += len(rows)
        if not (target.inserts and self._may_upsert(rows) and self._upsert_at_once(rows)):
            self._update(rows)

    def _onto(self, row: Row, stored: dict[str, Any]) -> Row:
        """Return the update that an item makes to a stored row that derives some of its values."""
        target = self._target
        key = {field.attname: stored[field.attname] for field in target.key}
        given = {f.attname: row.values[f.attname] for f in row.updates if f.attname in row.values}
        if row.instance is not None:
            return row.with_values(stored | given if target.inserts else key)
        names = [field.attname for field in target.meta.concrete_fields]
        instance = target.model.from_db(target.using, names, [stored[name] for name in names])
        for name, value in given.items():
            setattr(instance, name, value)
        # As with `save()`, a field's code may set any other field.
        return Row(key, target.updated_by(target.fields), instance=instance)

    def _not_stored(self, row: Row) -> ValidationError:
        target = self._target
        if target.inserts:
            return ValidationError(required(row.lacks))
        fields = [field for field in target.key if field not in target.scope.values] or target.key
        key = describe(fields, [row.values.get(field.attname) for field in fields])
        error = ValidationError(f"No {target.meta.verbose_name} has {key}.", "does_not_exist")
        return ValidationError({fields[0].name: error})

    def _may_upsert(self, rows: Rows) -> bool:
        return self._upsert and statements.saves_round_trips(self._target, rows)

    def _upsert_at_once(self, rows: Rows) -> bool:
        """Insert or update in one statement, or return False having written nothing."""
        updates = rows.updates[0]
        is_alike = rows.updates.count(updates) == len(rows)
        if not (updates and is_alike) or any(rows.lacks) or any(rows.reads):
            return False
        with self._watching():
            return not self._target.derives and statements.upsert(self._target, rows, updates)

    def _insert_absent(self, rows: Rows) -> bool:
        """Insert in one statement that passes over conflicts, or return False."""
        if any(rows.reads):
            return False
        with self._watching():
            created = statements.insert_absent(self._target, rows)
        self.created += created or 0
        return created is not None

    def _insert_new(self, rows: Rows) -> None:
        """Insert rows whose keys were not found."""
        if self._racing and self._upsert_at_once(rows):
            self.created += len(rows)
        elif not (self._racing and not rows.updates[0] and self._insert_absent(rows)):
            self._insert(rows)

    def _insert(self, rows: Rows) -> None:
        if len(rows) > 1 and any(rows.reads):
            raise ReadsOwnTable
        with self._watching():
            if self._links:
                pks = statements.insert_for_ids(self._target, rows)
                self._links.add(dict(zip(rows.places, pks, strict=True)))
            else:
                statements.insert(self._target, rows)
        self.created += len(rows)

    def _update(self, rows: Rows) -> None:
        kinds = distinct(rows.updates)
        in_turn = self._key_is_loose or any(map(self._affects_others, kinds))
        if in_turn:
            groups: Iterable[Rows] = rows.runs(rows.updates)
        else:
            groups = (rows.where(map(fields.__eq__, rows.updates)) for fields in kinds)
        with self._watching():
            for alike in groups:
                statements.update(self._target, alike, alike.updates[0], in_turn=in_turn)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        connection, queries = self._target.connection, []
        table = connection.ops.quote_name(self._target.meta.db_table)

        def note(execute: Any, sql: Any, *arguments: Any) -> Any:
            queries.append(str(sql))
            return execute(sql, *arguments)

        with connection.execute_wrapper(note):
            yield
        if not self._is_alone and any(q.startswith("SELECT") and table in q for q in queries):
            raise ReadsOwnTable


def duplicates(target: Target, rows: Rows) -> set[int]:
    """Return the places of the rows that a unique key will refuse, if the others are inserted."""
    columns, suspects = [], set[int]()
    for unique in target.constraints.keys:
        if any(is_derived(field) or field.attname not in rows.columns for field in unique.fields):
            continue
        keys = rows.keys(unique.fields, unique.nulls_match)
        for field in unique.fields if not rows.has_all(unique.fields) else ():
            pairs = zip(keys, rows.columns[field.attname], strict=True)
            keys = [None if value is UNSET else key for key, value in pairs]
        counts = Counter(filter(None, keys))
        taken = set(find(target.objects, unique.fields, counts))
        contested = taken.union(compress(counts, map((1).__lt__, counts.values())))
        suspects.update(compress(range(len(rows)), map(contested.__contains__, keys)))
        columns.append((keys, taken))
    refused = set()
    for index in sorted(suspects):
        if any(keys[index] and keys[index] in taken for keys, taken in columns):
            refused.add(rows.places[index])
            continue
        for keys, taken in columns:
            taken.update(filter(None, [keys[index]]))
    return refused
