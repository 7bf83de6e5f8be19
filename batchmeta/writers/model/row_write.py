"""Validates and saves one row, once it is known whether it is new."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.tables.table import Audience
from batchmeta.writers.model import changes
from batchmeta.writers.model.insert_watch import InsertWatch
from batchmeta.writers.model.lookups import duplicates
from batchmeta.writers.model.prefetch import Prefetch
from batchmeta.writers.model.rehearsal import rehearse
from batchmeta.writers.model.relations import may_keep_order
from batchmeta.writers.model.required import missing_columns, required
from batchmeta.writers.model.rows import Row, Rows
from batchmeta.writers.model.saver import Edit, Saver
from batchmeta.writers.model.target import Field
from batchmeta.writers.reporting import Change
from batchmeta.writers.step import StepWrites

Effect = Literal["created_count", "updated_count", "unchanged_count"]


class Written(NamedTuple):
    """What became of one row."""

    effect: Effect
    instance: models.Model | None = None
    change: Change | None = None
    deferred: Sequence[Any] = ()
    """What is left for `Saver.after_rows` to do."""


class RowWrite:
    """Saves rows one by one. `is_table` says that every item of the step has the same keys."""

    def __init__(
        self,
        saver: Saver,
        step: StepWrites,
        prefetch: Prefetch,
        room: Counter[str],
        *,
        is_table: bool,
    ) -> None:
        self.insert_watch = InsertWatch(saver.target)
        self._saver, self._target, self._prefetch = saver, saver.target, prefetch
        self._step, self._room, self._is_table = step, room, is_table
        self._fills_while_saving = saver.fills_while_saving()
        self._made_up = set[Any]()
        """The rows that a rehearsal has stored with made-up values, which no form could show."""

    def save(self, row: Row, stored: models.Model | None) -> Written:
        """Insert, update or keep a row, as the writer's options say."""
        target = self._target
        if stored is None and target.inserts:
            return self._insert(row)
        if stored is None or not target.updates:
            self._saver.check(row, stored, self._prefetch)
            return Written("unchanged_count", stored)
        others = [name for name in row.values if name not in target.by_attname]
        names = [*(field.attname for field in target.updated_by(row.values)), *others]
        return self.update(row, stored, names, target.update_fields)

    def update(
        self,
        row: Row,
        stored: models.Model,
        names: Collection[str],
        update_fields: Sequence[Field] = (),
    ) -> Written:
        """Give a stored row the item's values for `names`."""
        target, is_shown = self._target, self._room["update"] > 0
        if stored.pk in self._made_up:
            return Written("updated_count")
        compares = target.skip_unchanged or is_shown
        before = changes.snapshot(target, stored, names) if compares else {}
        edit = self._saver.edit(row, stored, names, self._prefetch, self._step, update_fields)
        pairs = {}
        if is_shown or (compares and edit.is_changed is None):
            pairs = self._differences(edit, before, names, update_fields)
        if target.skip_unchanged and not (pairs if edit.is_changed is None else edit.is_changed):
            return Written("unchanged_count", stored)
        change = self._sample(edit, pairs, is_new=False) if is_shown and pairs else None
        if is_rehearsal():
            rehearse(self._saver, edit.instance, row.values)
            return Written("updated_count", edit.instance, change)
        edit.save()
        return Written(self._updated_or_not(), edit.instance, change, edit.deferred)

    def _insert(self, row: Row) -> Written:
        target, change = self._target, None
        edit = self._saver.edit(row, None, row.values, self._prefetch, self._step)
        if target.ignores_any_conflict and self._is_taken(edit.instance, row):
            return Written("unchanged_count")
        if self._room["create"] > 0:
            values = changes.snapshot(target, edit.instance, row.values)
            values |= {link.attname: members for link, members in edit.links.items()}
            pairs = {name: (None, value) for name, value in values.items() if name in row.values}
            change = self._sample(edit, pairs, is_new=True)
        if not self._fills_while_saving:
            self._require_values(edit.instance, row)
        if is_rehearsal():
            if rehearse(self._saver, edit.instance, row.values):
                self._made_up.add(edit.instance.pk)
            return Written("created_count", edit.instance, change)
        count = self.insert_watch.inserted_by(
            edit.save, lambda: self._require_values(edit.instance, row)
        )
        effect: Effect = "created_count" if count else "unchanged_count"
        # The site's `save()` may have written to a stored row in its place.
        effect = self._updated_or_not() if count is None else effect
        return Written(effect, edit.instance, change, edit.deferred)

    def _updated_or_not(self) -> Effect:
        return "updated_count" if self._prefetch.writes else "unchanged_count"

    def _differences(
        self,
        edit: Edit,
        before: dict[str, Any],
        names: Collection[str],
        update_fields: Sequence[Field],
    ) -> dict[str, tuple[Any, Any]]:
        after = changes.snapshot(self._target, edit.instance, names)
        if update_fields:
            after = {f.attname: after[f.attname] for f in update_fields if f.attname in after}
        pairs = changes.differences(self._target, before, after)
        for link, members in edit.links.items():
            if not _are_same(link, old := [*getattr(edit.instance, link.name).all()], members):
                pairs[link.attname] = old, members
        return pairs

    def _sample(self, edit: Edit, pairs: dict[str, Any], *, is_new: bool) -> Change:
        key = {field.attname: getattr(edit.instance, field.attname) for field in self._target.key}
        return changes.sample(self._target, key, pairs, is_new=is_new)

    def _is_taken(self, instance: models.Model, row: Row) -> bool:
        """Whether a stored row has one of the unique keys that an item gives."""
        given = (field.attname for field in self._target.fields if field.attname in row.values)
        columns = {name: [value] for name in given if (value := getattr(instance, name)) != ""}
        return bool(duplicates(self._target, Rows([0], columns, [None])))

    def _require_values(self, instance: models.Model, row: Row) -> None:
        """Refuse a new row that is about to be inserted with a required field still empty."""
        target, saver = self._target, self._saver
        if row.instance is not None or saver.checks_required:
            return
        lacking = [f for f in saver.required if getattr(instance, f.attname) in (None, "")]
        no_column = [field for field in lacking if field.attname not in row.values]
        # With no row to update either, nothing in the file could be written.
        is_hopeless = self._is_table and no_column
        if is_hopeless and not (target.updates and target.stored(for_instances=False).exists()):
            raise missing_columns(saver, no_column, Audience.of(self._step.table))
        if lacking:
            raise ValidationError(required(lacking))


def _are_same(link: Field, old: Sequence[Any], new: Sequence[Any]) -> bool:
    """Compare a field's links. One that takes names is given those in place of rows."""
    if all(isinstance(each, models.Model) for each in new):
        gather = list if may_keep_order(link) else set
        return gather(each.pk for each in old) == gather(each.pk for each in new)
    return set(map(str, old)) == set(map(str, new))
