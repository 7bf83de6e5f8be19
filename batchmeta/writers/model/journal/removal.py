"""Deactivates or deletes the rows that a step's input does not have."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.writers.journal_entry import ROWS_PER_ENTRY, JournalEntry, RowId
from batchmeta.writers.model.journal.dependents import Dependent, dependents
from batchmeta.writers.model.journal.edits import Edits, Wanted, used_by
from batchmeta.writers.model.journal.missing import Missing
from batchmeta.writers.model.journal.naming import Naming
from batchmeta.writers.model.journal.recording import Recording
from batchmeta.writers.model.journal.stored_rows import StoredRows, id_of, pk_of
from batchmeta.writers.model.saver import Saver

MOST_REARRANGED = 20_000
IDS_LISTED_AT_ONCE = 10 * ROWS_PER_ENTRY


@dataclass
class Removed:
    """What became of some missing rows."""

    ids: list[RowId] = field(default_factory=list)
    kept: dict[RowId, str] = field(default_factory=dict)
    """The reason for each row that has to stay."""
    cascade: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many other rows go or change with them: by that effect, and what they are called."""
    entries: list[JournalEntry] = field(default_factory=list)


class Removal:
    """A writer's part in `missing=`. `around` calls its argument as the writer does its writes."""

    def __init__(
        self,
        missing: Missing,
        saver: Saver,
        naming: Naming,
        around: Callable[[Callable[[], Any]], Any],
        *,
        undoable: bool,
    ) -> None:
        self.missing, self.naming, self.target = missing, naming, saver.target
        self._saver, self._around, self.is_undoable = saver, around, undoable
        self.highest_id: int | None = None
        """If it is known, the highest id that there was when the input was made."""
        target = saver.target
        if not isinstance(missing, Missing):
            raise target.misconfigured(f"missing= takes Missing(...), not {missing!r}")
        if not set(target.key).difference(target.scope.values):
            raise target.misconfigured(
                "missing= needs unique_fields=, by which an item names a row"
            )
        self._values = dict(self._value(*pair) for pair in (missing.set or {}).items())

    def present(self) -> Iterator[list[RowId]]:
        """Yield the ids of the rows that could be missing, some at a time."""
        rest = pks = self._in_scope.order_by(*self._order).values_list("pk", flat=True)
        while page := [*rest[:IDS_LISTED_AT_ONCE]]:
            yield [*map(id_of, page)]
            rest = pks.filter(pk__gt=page[-1])

    def describe(self, ids: Sequence[RowId]) -> dict[RowId, str]:
        """Return what the site calls these rows."""
        return {id: str(row) for id, row in self._rows.instances(ids).items()}

    def remove(self, ids: Sequence[RowId], all_missing: Container[RowId]) -> Removed:
        """Remove those of the rows that are still in scope. Call it in a transaction."""
        return self._around(lambda: self._remove(ids, all_missing))  # type: ignore[no-any-return]

    def _remove(self, ids: Sequence[RowId], all_missing: Container[RowId]) -> Removed:
        rows, removed = self._rows, Removed()
        given = None if self.missing.delete else self._values
        recording = (
            Recording(self._saver, given) if self.is_undoable and not is_rehearsal() else None
        )
        if recording:
            recording.before_change(pk_of(rows.model, id) for id in ids)
            if self._may_rearrange:
                recording.watch_whole_table(self._small_table())
        elif not is_rehearsal():
            rows.ids(ids, rows.table.select_for_update())
        ids = [*filter(rows.ids(ids, self._in_scope).__contains__, ids)]
        edits, affected = (
            Edits(self._saver, rows, recording),
            defaultdict[RowId, list[Dependent]](list),
        )
        if self.missing.delete:
            for each in dependents(rows, ids, lambda each: not each.is_of(rows.model)):
                if self._stands_in_the_way(each, all_missing):
                    removed.kept[each.root] = used_by(each.model)
                elif each.effect != "unlinks":
                    affected[each.root].append(each)
                elif recording and each.is_direct:
                    recording.before_unlinking(each)
            removed.kept |= edits.delete([id for id in ids if id not in removed.kept])
        else:
            removed.kept = edits.change(dict.fromkeys(ids, Wanted(self._values)))
        removed.ids = [id for id in ids if id not in removed.kept]
        others = {(e.effect, e.model, e.id) for id in removed.ids for e in affected[id]}
        removed.cascade.update(
            (effect, str(model._meta.verbose_name_plural))
            for effect, model, id in others
            if not (issubclass(rows.model, model) and id in all_missing)
        )
        removed.entries = [*recording.entries()] if recording else []
        return removed

    def cannot_undo(self) -> list[str]:
        """Say so if an undo might have to leave the deleted rows deleted."""
        if not (self.is_undoable and self._may_rearrange and self._small_table() is None):
            return []
        message = _("There are too many %(rows)s for Undo to put a deleted one back in its place.")
        return [message % {"rows": self.target.meta.verbose_name_plural}]

    @property
    def _may_rearrange(self) -> bool:
        """Whether `delete()` may change other rows, as a tree's does, with no `save()` to match."""
        classes = map(vars, self.target.model.__mro__)
        return self.missing.delete and any(
            "delete" in each and "save" not in each for each in classes
        )

    def _small_table(self) -> list[Any] | None:
        pks = [*self._rows.table.values_list("pk", flat=True)[: MOST_REARRANGED + 1]]
        return pks if len(pks) <= MOST_REARRANGED else None

    def _stands_in_the_way(self, dependent: Dependent, all_missing: Container[RowId]) -> bool:
        if not dependent.is_of(self.target.model):
            return dependent.effect == "forbids"
        # One that is missing too goes first, by itself, so that the journal has it.
        if dependent.id in all_missing:
            return not is_rehearsal()
        return dependent.effect != "changes"

    @property
    def _rows(self) -> StoredRows:
        return StoredRows(self.target.model, self.target.using)

    @property
    def _in_scope(self) -> models.QuerySet[Any]:
        """The rows that a key may find, less those that have been deactivated."""
        objects = self.target.stored(for_instances=False)
        # A date is that of the removal, which differs from one import to the next.
        state = {k: v for k, v in self._values.items() if not isinstance(v, date)}
        state = state or {f"{name}__isnull": False for name in self._values}
        return objects.exclude(**state) if state else objects

    @property
    def _order(self) -> list[models.F]:
        # By F(), since "pk" would stand for a parent model's own ordering.
        return [models.F(each.attname) for each in self.target.meta.pk_fields]

    def _value(self, name: str, value: Any) -> tuple[str, Any]:
        field = self.target.field("Missing's set", name)
        if field in self.target.key or field.primary_key:
            raise self.target.misconfigured(f"Missing cannot set {name!r}, which is part of a key")
        if isinstance(value, models.Model):
            return field.attname, getattr(value, field.target_field.attname)  # type: ignore[attr-defined]
        try:
            return field.attname, field.to_python(value)
        except ValidationError as error:
            raise self.target.misconfigured(
                f"in Missing, {error.messages[0].rstrip('.')}"
            ) from None
