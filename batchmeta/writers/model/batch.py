"""Writes many rows at once, with the result of saving them one after another.

Where the two could differ, the write fails instead. The caller then tries fewer rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError

from batchmeta.writers.model import statements
from batchmeta.writers.model.field_mapping import required
from batchmeta.writers.model.lookups import describe, find, is_compared_loosely
from batchmeta.writers.model.relations import references, resolve
from batchmeta.writers.model.rows import Key, Reference, Row, Rows
from batchmeta.writers.model.target import Field, Target, is_derived
from batchmeta.writers.model.write_order import is_promised, names_of


class ReadsOwnTable(Exception):
    """A default or a `pre_save` looked at the table, so each row has to see the one before it."""


class BatchWrite:
    """One try at writing rows. If it raises, the caller rolls all of it back.

    With `upsert`, the database may match the keys in the statement that writes. That is quicker
    than looking them up, but it checks each item as a new row even where it only updates one.
    """

    def __init__(self, target: Target, *, upsert: bool) -> None:
        self.refused: dict[int, Exception] = {}
        """The errors of the rows that were left out, by place."""
        self._target = target
        self._upsert = upsert
        self._contested = target.constraints.contested_fields - {
            *target.key,
            *target.meta.pk_fields,
        }
        self._key_is_derived = any(map(is_derived, target.key))
        self._is_alone = False

    def write(self, rows: Rows) -> None:
        """Write rows whose foreign keys are all ids."""
        target, self._is_alone = self._target, len(rows) == 1
        if target.key:
            for keyed in self._rounds(rows):
                self._write_by_key(*keyed)
        elif not target.on_conflict:
            self._insert(list(rows.values()))
        elif not (self._upsert and self._write_at_once(list(rows.values()))):
            taken = duplicates(target, rows)
            self._insert([row for place, row in rows.items() if place not in taken])

    def with_parents(self, rows: Rows) -> Rows:
        """Return copies with the ids of their parents, and refuse the rows that have none."""
        target = self._target
        if not target.parent_fields:
            return rows
        rows = {place: row.with_values({}) for place, row in rows.items()}
        missing: dict[int, list[tuple[Field, Reference, ValidationError]]] = defaultdict(list)
        for field in target.parent_fields:
            errors = resolve(target, field, rows)
            for parent, places in references(field, {at: rows[at] for at in errors}).items():
                for place in places:
                    missing[place].append((field, parent, errors[place]))
        # A parent that is named by its id may be in this very batch.
        ids = {(field.target_field,) for field in target.parent_fields}
        promised = {lookups for lookups in ids if missing and is_promised(target, lookups)}
        coming: set[Reference] = set()
        for place, row in rows.items() if missing else ():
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
        return {place: row for place, row in rows.items() if place not in self.refused}

    def _rounds(self, rows: Rows) -> Iterator[tuple[Rows, dict[int, Key | None]]]:
        """Yield rows with different keys. An item whose key came before goes in a later round."""
        target = self._target
        keys = self._keys(rows)
        known = list(filter(None, keys.values()))
        if len(set(known)) == len(known) and not any(map(attrgetter("reads"), rows.values())):
            yield rows, keys
            return
        rounds: list[Rows] = []
        seen: dict[Key | None, list[Row]] = defaultdict(list)
        last = None
        for place, row in rows.items():
            before = seen[keys[place]] if keys[place] else []
            if before and not target.updates:
                continue
            if row.reads or (last and last.reads) or (before and self._keeps_place(row, before)):
                yield from ((each, keys) for each in rounds)
                rounds, seen = [], defaultdict(list)
                before = seen[keys[place]]
            if len(before) == len(rounds):
                rounds.append({})
            rounds[len(before)][place] = last = row
            before.append(row)
        yield from ((each, keys) for each in rounds)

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

    def _keys(self, rows: Rows) -> dict[int, Key | None]:
        """Return each row's key as it will be stored, after any default and `pre_save`."""
        target, keys = self._target, {}
        names = {field.attname for field in target.key}
        for place, row in rows.items():
            if self._key_is_derived or not row.values.keys() >= names:
                instance = row.build(target.model)
                row = row.with_values({f.attname: f.pre_save(instance, True) for f in target.key})
            keys[place] = row.key(target.key, target.nulls_match)
        return keys

    def _write_by_key(self, rows: Rows, keys: dict[int, Key | None]) -> None:
        target, listed = self._target, list(rows.values())
        if self._upsert and target.inserts and self._write_at_once(listed):
            return
        if not (target.inserts or self._key_is_derived) and all(
            map(attrgetter("instance"), listed)
        ):
            self._update(listed)
            return
        objects, wanted = target.objects, target.key
        if target.derives and target.updates:
            # The update rests on what is read here.
            objects, wanted = objects.select_for_update(), tuple(target.meta.concrete_fields)
        stored = find(objects, target.key, set(filter(None, map(keys.get, rows))), wanted)
        names = [field.attname for field in wanted]
        new, old = [], []
        for place, row in rows.items():
            if found := stored.get(keys[place] or ()):
                old.append(self._onto(row, dict(zip(names, found[0], strict=True))))
            elif target.inserts and not row.lacks:
                new.append(row)
            elif row.instance is None:
                self.refused[place] = self._not_stored(row)
        self._insert(new)
        self._update(old)

    def _onto(self, row: Row, stored: dict[str, Any]) -> Row:
        """Return the update that an item makes to a stored row."""
        target = self._target
        key = {field.attname: stored[field.attname] for field in target.key}
        if not (target.derives and target.updates):
            return row.with_values(key)
        given = {f.attname: row.values[f.attname] for f in row.updates if f.attname in row.values}
        if row.instance is not None:
            return row.with_values(stored | given if target.inserts else key)
        instance = target.model.from_db(target.using, list(stored), list(stored.values()))
        for name, value in given.items():
            setattr(instance, name, value)
        # As with `save()`, a field's code may set any other field.
        return Row(key, target.updated_by(target.fields), instance=instance)

    def _not_stored(self, row: Row) -> ValidationError:
        target = self._target
        if target.inserts:
            return ValidationError(required(row.lacks))
        key = describe(target.key, [row.values.get(field.attname) for field in target.key])
        error = ValidationError(f"No {target.meta.verbose_name} has {key}.", "does_not_exist")
        return ValidationError({target.key[0].name: error})

    def _write_at_once(self, rows: list[Row]) -> bool:
        """Insert or update in one statement, or return False having written nothing."""
        target = self._target
        kinds = groupby(rows, attrgetter("updates", "lacks", "reads"))
        (updates, lacks, reads), _ = next(kinds, (((), (), True), None))
        if lacks or reads or next(kinds, None) or (updates and target.derives):
            return False
        with self._watching():
            return statements.upsert(target, rows, updates)

    def _insert(self, rows: list[Row]) -> None:
        if len(rows) > 1 and any(map(attrgetter("reads"), rows)):
            raise ReadsOwnTable
        with self._watching():
            statements.insert(self._target, rows)

    def _update(self, rows: list[Row]) -> None:
        target = self._target
        # Hashing fields is slow, and neighbours mostly share theirs.
        groups = [(fields, list(alike)) for fields, alike in groupby(rows, attrgetter("updates"))]
        in_turn = any(is_compared_loosely(field, target.using) for field in target.key) or any(
            self._affects_others(fields) for fields, _ in groups
        )
        if not in_turn:
            merged: dict[tuple[Field, ...], list[Row]] = defaultdict(list)
            for fields, alike in groups:
                merged[fields] += alike
            groups = list(merged.items())
        with self._watching():
            for fields, alike in groups:
                statements.update(target, alike, fields, in_turn=in_turn)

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
    columns = []
    for unique in target.constraints.keys:
        names = {field.attname for field in unique.fields}
        if not any(map(is_derived, unique.fields)):
            keys = {
                place: key
                for place, row in rows.items()
                if row.values.keys() >= names
                and (key := row.key(unique.fields, unique.nulls_match))
            }
            columns.append((keys, set(find(target.objects, unique.fields, set(keys.values())))))
    refused = set()
    for place in rows:
        if any(place in keys and keys[place] in taken for keys, taken in columns):
            refused.add(place)
            continue
        for keys, taken in columns:
            taken.update([keys[place]] if place in keys else ())
    return refused
