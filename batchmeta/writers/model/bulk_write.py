"""One try at writing many rows at once, with the result of saving them one after another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, groupby
from operator import itemgetter, not_
from types import NoneType
from typing import Any

from batchmeta.writers.model import changes, ids
from batchmeta.writers.model.cleaning import UNSET
from batchmeta.writers.model.columns import with_defaults
from batchmeta.writers.model.duplicates import Duplicates
from batchmeta.writers.model.journal.recording import Recording
from batchmeta.writers.model.links import Links
from batchmeta.writers.model.lookups import duplicates, find, lock
from batchmeta.writers.model.rows import Column, Key, Rows, kinds_of
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.statements import Statements
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.model.ways import NeedsPlainWay
from batchmeta.writers.reporting import Change


class BulkWrite:
    """Writes rows whose relations are all ids. If it raises, the caller rolls all of it back.

    A row that is likely to be refused is left for the plain way, which words the error.
    """

    def __init__(
        self,
        saver: Saver,
        statements: Statements,
        recording: Recording | None,
        room: Counter[str],
        *,
        finds_duplicates: bool,
        expects_changes: bool,
    ) -> None:
        self.created = self.updated = 0
        self.created_pks: list[Any] = []
        self.updated_pks: list[Any] = []
        """Both are complete only with a recording."""
        self.left: set[int] = set()
        """The places of the rows that are left for the plain way."""
        self.duplicates: list[Duplicates] = []
        """Those of `left` that a unique constraint will refuse."""
        self.changes: dict[int, Change] = {}
        self._target, self._saver, self._room = saver.target, saver, room.copy()
        self._statements, self._recording = statements, recording
        self._finds_duplicates = finds_duplicates or saver.target.ignores_any_conflict
        self._expects_changes = expects_changes

    def write(self, rows: Rows) -> None:
        """Write the rows, except those that it adds to `left`."""
        if not (rows := self._without_unchanged(rows)):
            return
        keys = rows.keys(self._target)
        known = [*filter(None, keys)]
        if len(set(known)) == len(known):
            self._write_distinct(rows, keys)
            return
        for indexes in _rounds(keys):
            self._write_distinct(rows.take(indexes), [keys[index] for index in indexes])
            if self.left:
                raise NeedsPlainWay("a key comes twice among rows that are refused")

    def _without_unchanged(self, rows: Rows) -> Rows:
        """Leave out rows that `_update` is sure to pass over, without fetching what is stored."""
        target, saver = self._target, self._saver
        if self._expects_changes or not (target.skip_unchanged and saver.may_change):
            return rows
        fields = [*self._compared(rows), *target.scope.values]
        if (
            not target.unique_key
            or target.hides_rows
            or rows.has_instances
            or any(field.many_to_many for field in target.updated_by(rows.columns))
            or any(NoneType in kinds_of(rows.column(f)) for f in saver.required if f.null)
        ):
            return rows
        if (indexes := self._statements.not_stored(rows, fields)) is None:
            return rows
        # By key, since a row that equals the stored one has to undo an earlier row's change.
        keys = rows.column(target.key[0]) if len(target.key) == 1 else rows.keys(target)
        kept = {None, "", *map(keys.__getitem__, indexes)}
        return rows.where(map(kept.__contains__, keys))

    def _write_distinct(self, rows: Rows, keys: Sequence[Key | None]) -> None:
        target, known = self._target, [*filter(None, keys)]
        if not known:
            self._insert(rows)
            return
        objects = target.stored(for_instances=rows.are_instances)
        is_all_key = target.scope.values.keys() <= set(target.key) and not target.hides_rows
        if target.updates and not is_all_key:
            # Without a lock, a row could leave the queryset before it is updated.
            lock(target, known)
        wanted = [*target.meta.pk_fields, *self._compared(rows)]
        with self._statements.reading_ahead():
            stored = find(objects, target.key, known, wanted)
        matches = [*map(stored.get, keys)]  # type: ignore[arg-type]
        found = [*filter(None, matches)]
        if max(map(len, found), default=1) > 1:
            raise NeedsPlainWay("a key finds several rows")
        if target.updates and not self._saver.may_change:
            self.left.update(compress(rows.places, matches))
        elif target.updates and found:
            records, fields = [*map(itemgetter(0), found)], enumerate(wanted, len(target.key))
            columns: dict[Field, Column] = {
                field: [*map(itemgetter(at), records)] for at, field in fields
            }
            self._update(rows if len(found) == len(rows) else rows.where(matches), columns)
        if len(found) < len(rows):
            self._insert(rows.where(map(not_, matches)) if found else rows)

    def _compared(self, rows: Rows) -> list[Field]:
        """Return the fields whose stored values are needed."""
        target, contested = self._target, self._target.constraints.contested_fields
        needs_all = target.skip_unchanged or self._room["update"] or self._saver.after_bulk
        return [
            field
            for field in target.updated_by(rows.columns)
            if not (field.many_to_many or getattr(field, "auto_now", False))
            and (needs_all or field in contested)
        ]

    def _insert(self, rows: Rows) -> None:
        target, saver = self._target, self._saver
        if not (target.inserts and saver.may_add):
            self.left.update(rows.places)
            return
        for alike in rows.alike():
            needed = target.fields if alike.has_instances else saver.required
            if not alike.has_all(needed):
                self.left.update(alike.places)
        if not (rows := self._without_blanks(rows.without(self.left))):
            return
        full = with_defaults(target, rows)
        links = [link for link in target.meta.many_to_many if link.attname in rows.columns]
        if self._finds_duplicates and (taken := duplicates(target, full)):
            if not target.ignores_any_conflict:
                self.duplicates += Duplicates.among(full.only(taken), taken)
                self.left.update(taken)
            full = full.without(taken)
            rows = rows.without(taken) if links or self._room["create"] else full
        pks: list[Any] = []
        for run, has_ids in _with_or_without_ids(target, full):
            if links or saver.after_bulk or self._recording:
                pks += self._statements.insert_for_ids(run)
            else:
                self.created += self._statements.insert(run)
            if has_ids:
                ids.advance_sequence(target)
        self.created += len(pks)
        self.created_pks += pks
        for link in links:
            members = zip(pks, rows.column(link), strict=True)
            Links(target, link).set({pk: each for pk, each in members if each}, {})
        if saver.after_bulk and pks:
            saver.after_bulk(dict.fromkeys(pks))
        for index in range(len(rows))[: self._room["create"]]:
            values = rows.row(index).values
            pairs = {name: (None, value) for name, value in values.items()}
            self._sample(rows.places[index], values, pairs, "create")

    def _update(self, rows: Rows, stored: dict[Field, Column]) -> None:
        target, pk_fields = self._target, self._target.meta.pk_fields
        rows = rows.with_columns({field.attname: stored.pop(field) for field in pk_fields})
        pks = rows.pks(target)
        if len(set(pks)) < len(pks):
            raise NeedsPlainWay("two spellings of a key find one row")
        before: dict[int, dict[str, Any]] = defaultdict(dict)  # What changes, by the row's index.
        for field, old in stored.items():
            new = rows.columns[field.attname]
            if field.attname in rows.gaps:
                new = [
                    was if value is UNSET else value for value, was in zip(new, old, strict=True)
                ]
            for index in changes.differing(field, new, old):
                if field in target.constraints.contested_fields:
                    raise NeedsPlainWay(f"{field.name} changes, which is in a unique constraint")
                before[index][field.attname] = old[index]
        links = (field for field in target.updated_by(rows.columns) if field.many_to_many)
        relinks = [self._plan_links(link, pks, rows.column(link), before) for link in links]
        indexes = sorted(before) if target.skip_unchanged else range(len(rows))
        changed = rows.take(indexes)
        if self._recording:
            self._recording.before_change(some := [pks[index] for index in indexes])
            self.updated_pks += some
        for relink in relinks:
            relink()
        if len(self._without_blanks(rows)) < len(rows):
            raise NeedsPlainWay("a required value is emptied")
        for alike in changed.alike():
            fields = target.written_by(alike.columns)
            self.updated += self._statements.update(alike, fields) if fields else len(alike)
        if self._saver.after_bulk and changed:
            self._saver.after_bulk({pks[index]: [*before[index]] for index in indexes})
        for index in sorted(filter(before.get, before))[: self._room["update"]]:
            values = rows.row(index).values
            pairs = {name: (old, values[name]) for name, old in before[index].items()}
            self._sample(rows.places[index], values, pairs, "update")

    def _plan_links(
        self, link: Field, pks: Column, members: Column, before: dict[int, dict[str, Any]]
    ) -> Callable[[], None]:
        """Add the rows whose links differ to `before`, and return what writes those links."""
        links, wanted = Links(self._target, link), {}
        stored = links.stored(pks)
        for index, (pk, related) in enumerate(zip(pks, members, strict=True)):
            if related is not None and stored[pk].keys() != set(related):
                before[index][link.attname], wanted[pk] = [*stored[pk]], related
        return partial(links.set, wanted, stored)

    def _without_blanks(self, rows: Rows) -> Rows:
        """Leave the rows that have NULL in a field that is required although it is nullable."""
        for field in (field for field in self._saver.required if field.null and rows):
            if NoneType in kinds_of(column := rows.columns.get(field.attname, ())):
                self.left.update(compress(rows.places, (value is None for value in column)))
        return rows.without(self.left)

    def _sample(
        self, place: int, values: Mapping[str, Any], pairs: Mapping[str, Any], action: str
    ) -> None:
        self._room[action] -= 1
        self.changes[place] = changes.sample(self._target, values, pairs, is_new=action == "create")


def _rounds(keys: Sequence[Key | None]) -> list[list[int]]:
    """Return the indexes of each key's first row, then those of its second, and so on."""
    rounds: dict[int, list[int]] = defaultdict(list)
    seen = Counter[Key | None]()
    for index, key in enumerate(keys):
        rounds[seen[key]].append(index)
        seen[key] += key is not None
    return [*rounds.values()]


def _with_or_without_ids(target: Target, rows: Rows) -> Iterator[tuple[Rows, bool]]:
    """Yield neighbours that all have an automatic id given, or all lack it, and which it is."""
    field = ids.automatic_id(target)
    given = rows.columns.get(field.attname, [None]) if field else [None]
    if NoneType in (kinds := kinds_of(given)) and len(kinds) > 1:
        for has_ids, run in groupby(range(len(rows)), lambda index: given[index] is not None):
            yield rows.take([*run]), has_ids
    elif rows:
        yield rows, NoneType not in kinds
