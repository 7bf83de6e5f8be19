"""Changes, adds and deletes rows by their ids, and says why any of them could not be."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import DataError, IntegrityError, models, transaction
from django.utils.translation import gettext as _

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.writers.isolation import Group, halves, isolate, singly
from batchmeta.writers.journal_entry import RowId
from batchmeta.writers.model import refusals
from batchmeta.writers.model.journal.recording import Recording
from batchmeta.writers.model.journal.stored_rows import StoredRows, pk_of
from batchmeta.writers.model.journal.table_watch import TableWatch
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.statements import statements_for
from batchmeta.writers.model.target import Field
from batchmeta.writers.model.ways import NeedsPlainWay, overrides

REFUSALS = (ValidationError, PermissionDenied, IntegrityError, DataError, NeedsPlainWay)


class Wanted(NamedTuple):
    """The values and the links that a row is to have."""

    values: Mapping[str, Any]
    links: Mapping[Field, Sequence[models.Model]] = {}


class Edits:
    """Goes through the site's code, or writes in bulk where there is none.

    Each method returns the reason for every row that it had to leave as it was. In a preview or a
    dry run it only asks for permission.
    """

    def __init__(self, saver: Saver, rows: StoredRows, recording: Recording | None = None) -> None:
        self._saver, self._target, self._rows = saver, saver.target, rows
        self._recording = recording
        self._watch = recording.watch if recording else TableWatch(saver.target)

    def change(self, wanted: Mapping[RowId, Wanted]) -> dict[RowId, str]:
        """Give stored rows other values and links."""
        saver, hidden = self._saver, wanted.keys() - self._visible(wanted)
        is_bulk = saver.may_change and not saver.why_plain(for_instances=True)
        groups: dict[object, list[RowId]] = defaultdict(list)
        for id, each in wanted.items():
            is_alone = not is_bulk or each.links or id in hidden
            groups[id if is_alone else tuple(each.values)].append(id)

        def change(ids: list[RowId]) -> None:
            if len(ids) > 1:
                self._update({id: wanted[id].values for id in ids})
                return
            [instance] = self._rows.instances(ids).values()
            saver.require_permission("change", [instance])
            if not is_rehearsal():
                saver.put(instance, *wanted[ids[0]])
                # A row that the import has hidden may come back among the user's.
                self._require_visible(hidden.intersection(ids))
                self._note(instance.pk, own_updates=1)

        return self._each([*groups.values()], change)

    def add(self, wanted: Mapping[RowId, Wanted], then: Callable[[Any], None]) -> dict[RowId, str]:
        """Store deleted rows again, and call `then` with each."""
        target = self._target

        def add(ids: list[RowId]) -> None:
            values, links = wanted[ids[0]]
            instance = target.model(**values)
            instance._state.db = target.chosen_alias
            self._saver.require_permission("add", [instance])
            if is_rehearsal():
                instance.validate_unique()
            else:
                self._saver.put(instance, values, links)
                # Saving takes the row for a new one, and gives it the present time and the like.
                names = (name for name in self._rows.columns if name in values)
                kept = {
                    k: values[k] for k in names if self._rows.fields[k] not in target.meta.pk_fields
                }
                target.table.filter(pk=instance.pk).update(**kept)
                self._require_visible(ids)
                then(instance)

        return self._each([[id] for id in wanted], add)

    def delete(self, all_ids: Sequence[RowId]) -> dict[RowId, str]:
        """Delete rows, and no others of their table."""
        saver, visible = self._saver, self._visible(all_ids)
        has_own_delete = overrides(self._target.model, "delete")

        def delete(ids: list[RowId]) -> None:
            if not (instances := [*self._rows.instances(ids).values()]):
                return  # It went with another.
            pks = [instance.pk for instance in instances]
            saver.require_permission("delete", instances)
            if not is_rehearsal():
                saver.delete(instances)
            if self._watch.own_deletions > len(instances):
                message = _("Deleting it would delete other %(rows)s too.")
                raise ValidationError(message % {"rows": self._target.meta.verbose_name_plural})
            for pk in pks:
                # Django's own updates only empty the keys that referred to the row.
                self._note(pk, own_updates=0 if has_own_delete else self._watch.own_updates)

        ids = [id for id in all_ids if id in visible]
        refused = self._each([[id] for id in ids] if saver.deletes_singly() else [ids], delete)
        return refused | {id: out_of_reach() for id in all_ids if id not in visible}

    def _each(
        self, groups: Sequence[Sequence[RowId]], write: Callable[[list[RowId]], None]
    ) -> dict[RowId, str]:
        refused: dict[RowId, str] = {}

        def attempt(ids: Any) -> list[Group]:
            self._watch.reset()
            try:
                with transaction.atomic(self._target.using):
                    write(ids)
            except REFUSALS as error:
                if len(ids) > 1:
                    return halves(singly(ids))
                refused[ids[0]] = self._reason(error)
            return []

        with self._target.connection.execute_wrapper(self._watch):
            isolate(groups, attempt)  # type: ignore[arg-type]
        return refused

    def _update(self, values: Mapping[RowId, Mapping[str, Any]]) -> None:
        """Write rows that all get values for the same columns."""
        if is_rehearsal():
            return
        target, names = self._target, [*next(iter(values.values()))]
        pks = [pk_of(target.model, id) for id in values]
        parts = zip(*pks, strict=True) if len(target.meta.pk_fields) > 1 else [pks]
        columns = {f.attname: [*part] for f, part in zip(target.meta.pk_fields, parts, strict=True)}
        columns |= {name: [each[name] for each in values.values()] for name in names}
        fields = [f for f in target.fields if f.attname in names or getattr(f, "auto_now", False)]
        statements_for(target).update(Rows(range(len(pks)), columns, [None] * len(pks)), fields)
        if self._saver.after_bulk:
            self._saver.after_bulk(dict.fromkeys(pks, names))
        if self._recording:
            self._recording.wrote(changed=pks)

    def _note(self, pk: Any, *, own_updates: int) -> None:
        if self._recording:
            self._recording.saved(pk, is_new=False, own_updates=own_updates)

    def _visible(self, ids: Collection[RowId]) -> set[RowId]:
        objects = self._target.stored(for_instances=False)
        return self._rows.ids(ids, objects) if objects.query.has_filters() else set(ids)

    def _require_visible(self, ids: Collection[RowId]) -> None:
        if len(self._visible(ids)) < len(ids):
            raise PermissionDenied(out_of_reach())

    def _reason(self, error: Exception) -> str:
        if isinstance(error, ValidationError):
            return " ".join(error.messages)
        if isinstance(error, models.ProtectedError | models.RestrictedError):
            return used_by(type(next(iter(error.args[1]))))
        refusals.reword(self._target, error, {})
        return str(error).partition("\n")[0] or out_of_reach()


def out_of_reach() -> str:
    """Return the reason for keeping a row that is not the user's."""
    return _("It is not among the rows that you may change.")


def used_by(model: Any) -> str:
    """Return the reason for keeping a row that others refer to."""
    return _("It is in use by %(rows)s.") % {"rows": model._meta.verbose_name_plural}
