"""Takes back one entry of a step's journal, without destroying what was done since."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.apps import apps
from django.core.exceptions import ObjectDoesNotExist
from django.db import models, transaction
from django.utils.translation import gettext as _

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.exceptions import InputChanged
from batchmeta.writers.journal_entry import JournalEntry, OldRow, RowId
from batchmeta.writers.model import changes
from batchmeta.writers.model.journal.dependents import Dependent, dependents
from batchmeta.writers.model.journal.edits import Edits, Wanted, used_by
from batchmeta.writers.model.journal.stored_rows import StoredRows, id_of
from batchmeta.writers.model.relations import id_field
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import is_required
from batchmeta.writers.reporting import Change


@dataclass
class Reversed:
    """What became of an entry's rows. A new row that somebody has deleted is in none of these."""

    removed: list[RowId] = field(default_factory=list)
    restored: list[RowId] = field(default_factory=list)
    kept: dict[RowId, str] = field(default_factory=dict)
    """The reason for each row that stays as it is."""


def row_name(model: Any, id: RowId) -> str:
    """Return what tells a row from those of any table."""
    return f"{model._meta.concrete_model._meta.label} {id}"


class Reversal:
    """Use it in a transaction, after every later entry has been taken back.

    A preview writes nothing, so it names in `undone` the rows that it would have taken back by now.
    """

    def __init__(self, saver: Saver, entry: JournalEntry, undone: Container[str] = ()) -> None:
        self._target, self._entry, self._undone = saver.target, entry, undone
        self._rows = rows = StoredRows(saver.target.model, saver.target.using, entry.columns)
        self._edits = Edits(saver, rows)
        self._old = {old.id: old for old in reversed(entry.old)}
        self._done = Reversed()
        self._done_names = set[str]()
        if gone := set(entry.columns) - rows.fields.keys():
            raise InputChanged(
                f"{entry.model} no longer has the field {min(gone)}, so there is no telling which "
                "of its rows have been edited since the import.",
                advises_new_instance=False,
            )

    def run(self) -> Reversed:
        """Remove and restore the rows that nobody has touched since."""
        if not self._entry.together:
            return self._take_back()
        with transaction.atomic(self._rows.using):
            done = self._take_back()
            transaction.set_rollback(bool(done.kept), self._rows.using)
        if done.kept:
            reason = _("Its place among the other rows has changed since the import.")
            deleted = (id for id, old in self._old.items() if not old.digest)
            return Reversed(kept={id: done.kept.get(id, reason) for id in deleted})
        return done

    def _take_back(self) -> Reversed:
        done = self._done
        created, old = self._untouched()
        # One row may have to wait for another: a parent for its child, or a key for its holder.
        while created or old:
            refused = self._restore(old) | self._remove(created)
            if len(refused) == len(created) + len(old) and not self._remove_cycles(created):
                done.kept |= refused
                break
            created, old = (
                [id for id in ids if not self._is_undone(self._rows.model, id, since_start=True)]
                for ids in (created, old)
            )
        return done

    def describe(self, ids: Collection[RowId]) -> dict[RowId, str]:
        """Return what the site calls those of the rows that are the user's, or were deleted."""
        visible = self._rows.ids(ids, self._target.stored(for_instances=False))
        names = {id: str(row) for id, row in self._rows.instances(visible).items()}
        for old in filter(None, map(self._old.get, ids)):
            if old.values and not old.digest:
                # The site's `__str__` may need a related row that is gone.
                with suppress(ObjectDoesNotExist, AttributeError):
                    names[old.id] = str(self._target.model(**self._wanted(old).values))
        return names

    def samples(self, ids: Collection[RowId]) -> list[Change]:
        """Describe how these rows would be restored."""
        found, stored, names = list[Change](), self._rows.instances(ids), self.describe(ids)
        for id in ids:
            (values, links), row = self._wanted(self._old[id]), stored.get(id)
            pairs = {name: (getattr(row, name, None), value) for name, value in values.items()}
            for link, members in links.items():
                pairs[link.attname] = row and [*getattr(row, link.name).all()], members
            change = changes.sample(self._target, {}, pairs, is_new=row is None)
            found.append(Change(change.action, names.get(id, ""), change.fields))
        return found

    def _untouched(self) -> tuple[list[RowId], list[RowId]]:
        """Lock the rows. Return the new and the other ones that are as the import left them."""
        entry, rows, kept = self._entry, self._rows, self._done.kept
        left: dict[RowId, str | None] = dict(zip(entry.created, entry.digests, strict=True))
        left |= {id: old.digest for id, old in self._old.items()}
        now, filled = rows.digests(left, lock=not is_rehearsal()), self._with_new_values()
        for id, digest in left.items():
            old = self._old.get(id)
            if self._is_undone(rows.model, id) or (now.get(id) == digest and id not in filled):
                if old and digest and not (old.values or old.links):
                    kept[id] = _("What the import changed is not stored in the row itself.")
                elif old and not (digest or old.values):
                    kept[id] = _("It cannot be put back in its place among the other rows.")
            elif id not in now:
                kept |= {id: _("It has been deleted since the import.")} if old else {}
            elif digest is None:
                kept[id] = _("Another row has been given its id since the import.")
            else:
                kept[id] = _("It has been edited since the import.")
        exist = (id for id in entry.created if id in now or self._is_undone(rows.model, id))
        return [id for id in exist if id not in kept][::-1], [
            id for id in self._old if id not in kept
        ]

    def _with_new_values(self) -> set[RowId]:
        """Return the new rows that have a value in a column that was added since."""
        rows, covered = self._rows, self._entry.columns
        added = {name: rows.fields[name] for name in StoredRows(rows.model, rows.using).columns}
        defaults = {name: each.get_default() for name, each in added.items() if name not in covered}
        return rows.ids(self._entry.created, rows.table.exclude(**defaults)) if defaults else set()

    def _restore(self, ids: list[RowId]) -> dict[RowId, str]:
        wanted = {id: self._wanted(self._old[id]) for id in ids}
        refused = self._dangling(wanted)
        changed, deleted = (
            {id: wanted[id] for id in ids if id not in refused and has_row(self._old[id].digest)}
            for has_row in (bool, lambda digest: not digest)
        )
        refused |= self._edits.add(deleted, self._link_again) | self._edits.change(changed)
        self._note(self._done.restored, (id for id in ids if id not in refused))
        return refused

    def _wanted(self, old: OldRow) -> Wanted:
        links: dict[Any, Any] = {
            link: self._members(link.related_model, old.links[link.name])
            for link in self._target.meta.many_to_many
            if link.name in old.links and _can_be_set(link)
        }
        known = {name: value for name, value in old.values.items() if name in self._rows.fields}
        return Wanted(self._rows.from_json(known), links)

    def _members(self, model: Any, ids: list[RowId]) -> list[models.Model]:
        found = StoredRows(model, self._rows.using).instances(ids)
        return [found[id] for id in ids if id in found]

    def _link_again(self, instance: models.Model) -> None:
        for name, ids in self._old[id_of(instance.pk)].linked_from.items():
            label, _dot, link = name.rpartition(".")
            for other in self._members(apps.get_model(label), ids):
                getattr(other, link).add(instance)

    def _dangling(self, wanted: dict[RowId, Wanted]) -> dict[RowId, str]:
        """Refuse the rows whose related row is gone. The database would tell only at the commit."""
        refused = {}
        keys: list[Any] = self._target.foreign_keys
        for key in (each for each in keys if each.db_constraint):
            model, to = key.related_model, id_field(key).attname
            values = {id: each.values.get(key.attname) for id, each in wanted.items()}
            if needed := set(values.values()) - {None}:
                table = models.QuerySet[Any](model, using=self._rows.using)
                needed -= set(table.filter(**{f"{to}__in": needed}).values_list(to, flat=True))
            for id, value in values.items():
                is_itself = key in self._target.parent_fields and id_of(value) == id
                if value in needed and not (is_itself or self._is_undone(model, id_of(value))):
                    message = _("Its former %(name)s has been deleted since the import.")
                    refused[id] = message % {"name": key.verbose_name}
        return refused

    def _remove(self, ids: list[RowId]) -> dict[RowId, str]:
        refused = {id: used_by(each[0].model) for id, each in self._later_work(ids).items()}
        refused |= self._edits.delete([id for id in ids if id not in refused])
        self._note(self._done.removed, (id for id in ids if id not in refused))
        return refused

    def _later_work(self, ids: Collection[RowId]) -> dict[RowId, list[Dependent]]:
        """Return, for each row that has some, the dependents that did not come with it.

        Of those in other tables one is enough, and there may be millions.
        """
        attached, model = self._entry.attached, self._rows.model
        found, own = (
            defaultdict[RowId, list[Dependent]](list),
            defaultdict[Any, list[Dependent]](list),
        )
        for each in dependents(self._rows, ids, lambda each: each.name in attached):
            if each.name in attached:
                own[each.model].append(each)
            elif not self._is_undone(each.model, each.id):
                is_sibling = issubclass(model, each.model) and each.id in ids
                if is_sibling or all(
                    e.id in ids and issubclass(model, e.model) for e in found[each.root]
                ):
                    found[each.root].append(each)
        for kind, some in own.items():
            digests = StoredRows(kind, self._rows.using).digests({each.id for each in some})
            for each in some:
                if each.effect != "unlinks" and digests.get(each.id) != attached[each.name]:
                    found[each.root].append(each)
        return found

    def _remove_cycles(self, ids: list[RowId]) -> bool:
        """Remove, all or none, the new rows that only refer to each other. Say whether it did."""
        model, users = self._rows.model, self._later_work(ids)
        cycle, count = set(users), -1
        for key in self._target.parent_fields:  # MySQL deletes no row that refers to itself.
            itself = {key.attname: models.F(id_field(key).attname)}
            cycle |= self._rows.ids(ids, self._rows.table.filter(**itself))
        while len(cycle) != count:
            count = len(cycle)
            cycle = {
                id
                for id in cycle
                if all(issubclass(model, e.model) and e.id in cycle for e in users[id])
            }
        with transaction.atomic(self._rows.using):
            if not is_rehearsal():
                parents = {key.attname: None for key in self._target.parent_fields if key.null}
                for rows in self._rows.among(cycle) if parents else ():
                    rows.update(**parents)
            if not cycle or self._edits.delete([*cycle]):
                transaction.set_rollback(True, self._rows.using)
                return False
        self._note(self._done.removed, cycle)
        return True

    def _note(self, done: list[RowId], ids: Iterable[RowId]) -> None:
        for id in ids:
            done.append(id)
            self._done_names.add(row_name(self._rows.model, id))

    def _is_undone(self, model: Any, id: RowId, *, since_start: bool = False) -> bool:
        """Whether a row is as it was before the import, though a preview does not show that."""
        name = row_name(model, id)
        if since_start:
            return name in self._done_names
        return is_rehearsal() and (name in self._done_names or name in self._undone)


def _can_be_set(link: Any) -> bool:
    """Whether a link needs nothing but its two ends."""
    if not isinstance(link, models.ManyToManyField):
        return True
    through: Any = link.remote_field.through
    ends = {link.m2m_field_name(), link.m2m_reverse_field_name()}
    return not any(is_required(each) for each in through._meta.fields if each.name not in ends)
