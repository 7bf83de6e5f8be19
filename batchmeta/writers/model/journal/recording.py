"""`Recording`: compares the rows of one write before and after it, for the step's journal."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Self

from django.db import models
from django.utils.translation import gettext as _

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.results.counters import Counters
from batchmeta.results.notes import UNDOABLE
from batchmeta.utils.batches import batched
from batchmeta.writers.journal_entry import ROWS_PER_ENTRY, JournalEntry, OldRow, RowId
from batchmeta.writers.model.journal.dependents import Dependent, dependents
from batchmeta.writers.model.journal.stored_rows import StoredRow, StoredRows, id_of
from batchmeta.writers.model.journal.table_watch import TableWatch
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Target, is_required
from batchmeta.writers.step import StepWrites

TEXT_PER_ENTRY = 2_000_000


class Recording:
    """Is told of a row before it is changed, and again once its write has succeeded.

    `given` names what the items set. None stands for every column.
    """

    def __init__(self, saver: Saver, given: Collection[str] | None) -> None:
        self._saver, self._target = saver, saver.target
        self.rows = StoredRows(saver.target.model, saver.target.using)
        self.watch = TableWatch(saver.target)
        self._given = self.rows.fields if given is None else given
        self._before: dict[RowId, StoredRow] = {}
        self._created: list[RowId] = []
        self._changed: dict[RowId, None] = {}
        self._has_saved = self._may_rearrange = False
        self._all_pks: Sequence[Any] | None = None
        self._moved = set[RowId]()
        """The rows whose write has updated others of their table, as a move in a tree does."""
        self._saved: list[RowId] = []
        """The new rows that went through the site's code, which may have added others."""
        self._updated_tables = set[str]()
        """The tables that this code has updated meanwhile."""
        self._linked_from: dict[RowId, dict[str, list[RowId]]] = defaultdict(dict)

    @classmethod
    def of(cls, saver: Saver, given: Collection[str], step: StepWrites) -> Self | None:
        """Return one for a write of a step, unless that is rehearsed."""
        if not step.journal:
            raise saver.target.misconfigured("undoable= works only in the steps of run.chunks")
        # Half an undo would free the file to be imported again, on top of the other half.
        is_whole = step.notes.setdefault(UNDOABLE, not step.has_written)
        return cls(saver, given) if is_whole and not is_rehearsal() else None

    def before_change(self, pks: Iterable[Any]) -> None:
        """Lock and read the rows that may be about to change."""
        if ids := [id for id in map(id_of, pks) if id not in self._before]:
            self._before |= self.rows.read(ids, lock=True)

    def watch_whole_table(self, pks: Sequence[Any] | None) -> None:
        """Also record what deleting does to the table's other rows. None says they are too many."""
        self._all_pks, self._may_rearrange = pks, True
        self.before_change(pks or ())

    def before_unlinking(self, dependent: Dependent) -> None:
        """Note a link to a row that is about to be deleted."""
        name = f"{dependent.field.model._meta.label}.{dependent.field.name}"
        self._linked_from[dependent.root].setdefault(name, []).append(dependent.id)

    def wrote(self, created: Collection[Any] = (), changed: Iterable[Any] = ()) -> None:
        """Note rows that were written in bulk."""
        are_plain = set(map(type, created)) <= {int, str}
        self._created += created if are_plain else map(id_of, created)
        self._changed |= dict.fromkeys(map(id_of, changed))

    def saved(self, pk: Any, *, is_new: bool, own_updates: int = 1) -> None:
        """Note a row that was written alone, which by itself takes `own_updates` statements."""
        self._has_saved = True
        if is_new:
            self.wrote(created=[pk])
            self._saved.append(id_of(pk))
            self._updated_tables |= self.watch.take_updated_tables()
            return
        self.wrote(changed=[pk])
        if self.watch.own_updates > own_updates:
            self._moved.add(id_of(pk))

    def entries(self) -> Iterator[JournalEntry]:
        """Yield what has been done, in the order in which the journal is to have it."""
        digests = self.rows.digests(self._created)
        # Rows that were saved one by one may depend on each other, and are undone together.
        most = sys.maxsize if self._has_saved else ROWS_PER_ENTRY
        *full, entry = [
            self._entry(created=some, digests=[*map(digests.get, some)])
            for some in batched(digests, most)
        ] or [self._entry()]
        yield from full
        entry.attached, size = self._attached(), 0
        if self._may_rearrange and self._moved:
            entry.together = True
            self.wrote(changed=self._all_pks or ())
        for old in self._old_rows([id for id in self._changed if id not in digests]):
            if not entry.together and (len(entry) == most or size > TEXT_PER_ENTRY):
                yield entry
                entry, size = self._entry(), 0
            entry.old.append(old)
            size += sum(len(each) for each in old.values.values() if isinstance(each, str))
        if entry:
            yield entry

    def _entry(self, **rows: Any) -> JournalEntry:
        target, bulk = self._target, not self._saver.sends_signals
        return JournalEntry(target.meta.label, target.chosen_alias, bulk, self.rows.columns, **rows)

    def _old_rows(self, ids: list[RowId]) -> Iterator[OldRow]:
        rows, after = self.rows, self.rows.read(ids) if ids else {}
        has_other_input = not set(self._given) <= self._target.by_attname.keys()
        for id in ids:
            old, new = self._before.get(id), after.get(id)
            if old and not new and self._may_rearrange and self._moved and self._all_pks is None:
                yield OldRow(id, None, {}, {}, {})
            elif old and not new:
                values = {k: v for k, v in old.values.items() if not self._is_position(id, k)}
                yield OldRow(id, None, rows.to_json(values), old.links, self._linked_from[id])
            elif new and not old:  # The site's `save()` has written to a row that no key found.
                yield OldRow(id, new.digest, {}, {}, {})
            elif old and new:
                differing = (name for name in rows.columns if old.values[name] != new.values[name])
                values = {
                    k: old.values[k]
                    for k in differing
                    if self._is_input(id, k) or _is_emptied(old.values[k], new.values[k])
                }
                names = (k for k in old.links | new.links if old.links.get(k) != new.links.get(k))
                links = {name: old.links.get(name, []) for name in names}
                if values or links or has_other_input:
                    yield OldRow(id, new.digest, rows.to_json(values), links, {})

    def _is_input(self, id: RowId, name: str) -> bool:
        """Whether an undo is to set a column, or else leave it to the code that worked it out."""
        has_moved = id in self._moved or self.watch.own_table in self._updated_tables
        return name in self._given or (self.rows.fields[name].editable and not has_moved)

    def _is_position(self, id: RowId, name: str) -> bool:
        """Whether a deleted row's value is its place among the others, which have since moved."""
        field = self.rows.fields[name]
        is_derived = not (field.editable or field.is_relation or field.primary_key)
        return id in self._moved and not self._may_rearrange and is_derived and is_required(field)

    def _attached(self) -> dict[str, str]:
        """Return the rows that came into being with the new ones, and so may go with them."""
        found: dict[Any, list[Dependent]] = defaultdict(list)
        for each in filter(self._is_new, dependents(self.rows, self._saved, self._is_new)):
            found[each.model].append(each)
        attached: dict[str, str] = {}
        for model, some in found.items():
            digests = StoredRows(model, self.rows.using).digests({each.id for each in some})
            attached |= {each.name: digests[each.id] for each in some}
        return attached

    def _is_new(self, dependent: Dependent) -> bool:
        """Nobody else can refer to an uncommitted row, so only our UPDATE could make an old one."""
        field, table = dependent.field, dependent.model._meta.db_table
        if dependent.is_of(self._target.model):
            return False
        is_part = dependent.effect == "unlinks" or (field.one_to_one and not field.null)
        return is_part or self._target.connection.ops.quote_name(table) not in self._updated_tables


def foresee_undo(saver: Saver, given: Collection[str], done: Counters, step: StepWrites) -> None:
    """Have a preview say what an undo of this write would leave."""
    sentences = saver.cannot_undo() if done.created_count else []
    for sentence in (
        *sentences,
        *(_not_restored(saver.target, given) if done.updated_count else ()),
    ):
        step.add_notice("undo", sentence)


def _is_emptied(old: Any, new: Any) -> bool:
    """Whether NULL has become empty text, as it does when a form is saved."""
    return old is None and new == ""


def _not_restored(target: Target, given: Collection[str]) -> Iterator[str]:
    for name in given:
        if (field := target.by_attname.get(name)) is None:
            yield _(
                "Undo restores only what a row itself stores. Whatever the column “%(name)s” "
                "changes elsewhere stays."
            ) % {"name": name}
        elif isinstance(field, models.ManyToManyField) and _has_details(field):
            yield _(
                "Undo cannot restore what is stored with the links that the column “%(name)s” "
                "removes."
            ) % {"name": name}


def _has_details(link: Any) -> bool:
    """Whether each link is a row of the site's own model, with more than its two ends."""
    through = link.remote_field.through._meta
    return not through.auto_created and sum(not f.primary_key for f in through.fields) > 2
