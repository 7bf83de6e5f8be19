"""`ModelWriter`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any

from django.db import IntegrityError, models, transaction
from django.forms import ModelForm

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.exceptions import OutputError
from batchmeta.tables import evidence
from batchmeta.tables.cells.notation import Notation, RuledOut
from batchmeta.tables.item_columns import ItemColumns, pick
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.tables.table import Table
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers.isolation import Rejected
from batchmeta.writers.model import ids, postgresql, refusals, ways
from batchmeta.writers.model.bulk import BulkWay, Recent
from batchmeta.writers.model.bulk_ahead import NextPiece
from batchmeta.writers.model.bulk_saver import BulkSaver
from batchmeta.writers.model.field_errors import reworded
from batchmeta.writers.model.field_mapping import ColumnNames, FieldMapping
from batchmeta.writers.model.form_saver import FormSaver
from batchmeta.writers.model.instances import instance_rows
from batchmeta.writers.model.journal.missing import Missing
from batchmeta.writers.model.journal.naming import Naming
from batchmeta.writers.model.journal.recording import Recording, foresee_undo
from batchmeta.writers.model.journal.removal import Removal
from batchmeta.writers.model.open_quotes import swallowed_rows
from batchmeta.writers.model.plain import PlainWay
from batchmeta.writers.model.relations import related_field
from batchmeta.writers.model.repeats import Repeats
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Field, OnConflict, Target
from batchmeta.writers.model.write_order import WriteOrder
from batchmeta.writers.reporting import Tally, WriteReport
from batchmeta.writers.step import StepWrites


class ModelWriter:
    """Writes dicts or instances, as validating and saving them one after another would.

    It writes in bulk where that passes over none of the site's code. With `form` each item is
    submitted to that `ModelForm`. `bulk=True` passes over `save()` and the signals on purpose.

    It inserts; with `on_conflict` it updates or keeps the rows that match on `unique_fields`; with
    `update_fields` alone it only updates. `queryset` has the rows that a key may find.
    `natural_keys` maps a relation to the field of the related model that its values name.
    `null_values` lists the texts that mean NULL in nullable fields. With `skip_unchanged`, a row
    that already has an item's values is not written. `clean` says whether to call the model's
    `clean()`, which by default is called for dicts.

    With `undoable` it records what `operations.undo` needs. `missing` says what becomes of the
    rows that no item of the step names.

    For files that other people make:

    - `scope`: values that are set on every row. No row that has others is changed.
    - `fields`: all that a dict may set, besides `unique_fields`.
    - `related`: for a relation, the queryset of the rows that a value may name.
    """

    def __init__(
        self,
        model: type[models.Model],
        *,
        on_conflict: OnConflict = None,
        unique_fields: Iterable[str] | None = None,
        update_fields: Iterable[str] | None = None,
        natural_keys: Mapping[str, str] | None = None,
        date_format: str | Sequence[str] = (),
        decimal_separator: str | None = None,
        ignore_unknown: bool = False,
        using: str | None = None,
        copy: bool = True,
        null_values: Iterable[str] = (),
        skip_unchanged: bool = False,
        scope: Mapping[str, Any] | None = None,
        fields: Iterable[str] | None = None,
        related: Mapping[str, models.QuerySet[Any]] | None = None,
        clean: bool | None = None,
        bulk: bool = False,
        form: "type[ModelForm[Any]] | None" = None,
        queryset: models.QuerySet[Any] | None = None,
        undoable: bool = False,
        missing: Missing | None = None,
    ) -> None:
        self.model = model
        self._target = target = Target(
            model,
            on_conflict=on_conflict,
            unique_fields=unique_fields,
            update_fields=update_fields,
            using=using,
            copy=copy,
            skip_unchanged=skip_unchanged,
            scope=scope,
            fields=fields,
            related=related,
            queryset=queryset,
        )
        if form and bulk:
            raise target.misconfigured("bulk=True would ignore form=; drop one of them")
        self._saver = self._make_saver(form, clean, bulk=bulk)
        self._notation = Notation(date_format, decimal_separator)
        self._null_values = frozenset(null_values)
        if isinstance(null_values, str) or not all(isinstance(v, str) for v in self._null_values):
            raise target.misconfigured('null_values= takes a list of texts, such as ["", "n/a"]')
        lookups = dict(map(self._natural_key, (natural_keys or {}).items()))
        self._names = ColumnNames(self._saver, lookups, ignore_unknown=ignore_unknown)
        for name in (each for each in target.settable or () if not target.field_named(each)):
            if all(name != each.partition("__")[0] for each in self._saver.other_names()):
                raise target.misconfigured(
                    f"fields= names {name!r}, which is not one of its columns"
                )
        self._mappings = lru_cache(maxsize=256)(self._make_mapping)
        self._validators_query = False
        self._recent = Recent()
        self._undoable, self.removal = undoable, None
        if missing is not None:
            naming = Naming(target, self._names, self._key_rows, self._with_true_keys)
            self.removal = Removal(missing, self._saver, naming, self._around, undoable=undoable)

    def __call__(self, items: list[Any], /) -> object:
        """Write all of the items, or else none, and raise the error of one that failed.

        A writer that wraps this one passes the result on, so that the step counts what was created.
        """
        step, table = StepWrites.current(), self._target.meta.db_table
        try:
            with (
                step.blind_inserts.declared(table, inserts=self.may_double_rows),
                transaction.atomic(using=self._target.using),
            ):
                return self.write_each(items, lambda error: False, step=step)
        except Rejected as rejected:
            error = rejected.error or rejected
        raise error

    @fast_path_for("__call__")
    def write_each(
        self,
        items: Sequence[Any],
        tolerates: Callable[[Exception], bool],
        undoes: Collection[str] = (),
        retries: Callable[[Exception, int], bool] = lambda error, place: False,
        *,
        step: StepWrites | None = None,
    ) -> WriteReport:
        """Write the items that can be written. Raise `Rejected` for an error not tolerated."""
        target, step = self._target, step or StepWrites()
        if self.removal is not (self.removal and step.removal):
            raise target.misconfigured("with missing= it has to be the writer of run.chunks itself")
        items = ItemColumns.of(items) or items
        ahead = NextPiece(target, step, self._rows_and_way)
        rows, errors, reason = ahead.converted(items)
        if step.reads_table and step.reads_quotes and isinstance(items, ItemColumns):
            swallowed = swallowed_rows(self._saver, self._names, step, items)
            rows, errors = rows.without(swallowed), errors | swallowed
        tally = Tally(tolerates, retries, step.room, partial(reworded, self._saver))
        step.note_way(target.meta.label, reason)
        recording = Recording.of(self._saver, rows.columns, step) if self._undoable else None

        def write(rows: Rows, tally: Tally) -> None:
            plain = partial(
                PlainWay, self._saver, step, tally, recording, is_table=_is_table(items)
            )
            if rows and reason:
                plain(rows).write()
            elif rows:
                bulk = BulkWay(self._saver, tally, recording, rows, self._recent, plain, ahead)
                bulk.write(caller_undoes=target.using in undoes)
                step.note_way(target.meta.label, bulk.reason)

        with transaction.atomic(using=target.using, savepoint=False) if rows else nullcontext():
            rows, taken = self._admit_ids(rows, step) if rows else (rows, {})
            for place, error in sorted((errors | taken).items()):
                tally.refuse(place, error)
            if rows and step.key_log:
                Repeats(target, step.key_log, rows).write(write, tally, step.lines)
            else:
                write(rows, tally)
            if recording and step.journal:
                step.journal(recording.entries())
            if ahead.is_postponed:
                self._check_constraints(items, ahead.read_and_convert)
        if self._undoable and is_rehearsal():
            foresee_undo(self._saver, rows.columns, tally.report.counters, step)
        return tally.report

    def reword(self, error: Exception, items: Sequence[Any]) -> None:
        """Word the error of a constraint that was checked only after the items were written."""
        is_one_dict = len(items) == 1 and isinstance(items[0], Mapping)
        refusals.reword(self._target, error, items[0] if is_one_dict else {})

    @property
    def using(self) -> str:
        """The alias of the database that it writes to."""
        return self._target.using

    @property
    def null_values(self) -> frozenset[str]:
        """The texts that mean NULL."""
        return self._null_values

    @property
    def field_names(self) -> list[str]:
        """The names of the fields that a dict may set."""
        return self._names.settable()

    @property
    def columns_to_find_a_row(self) -> list[str] | None:
        """The key's columns that a new row may leave empty, or None if no stored row is found."""
        target = self._target
        if not (target.key and (target.updates or target.on_conflict)):
            return None
        auto = target.meta.auto_field
        optional = (f for f in target.key if f.null or f.has_default() or f is auto)
        return [field.name for field in optional if field.attname not in target.scope.by_name]

    @property
    def may_double_rows(self) -> bool:
        """Whether an item that is written again can become a second row."""
        return self.columns_to_find_a_row != [] and not self._target.ignores_any_conflict

    @property
    def runs_site_code(self) -> bool:
        """Whether writing an item twice, the first time rolled back, could do something twice."""
        return self._saver.runs_site_code()

    @property
    def links_items(self) -> bool:
        """Whether an item can need a later one, as a child needs its parent."""
        target = self._target
        return any(target.inserts or f in target.update_fields for f in target.parent_fields)

    def split(self, items: Sequence[Any], step: StepWrites) -> list[list[int]]:
        """Return the smallest groups of items that can be written one after another."""
        rows, errors = self._rows(items, step, checks=False)
        return [*([place] for place in sorted(errors)), *WriteOrder(self._target, rows).groups()]

    def _check_constraints(self, items: Sequence[Any], meanwhile: Callable[[], None]) -> None:
        """Do the check that the step is about to, which then finds nothing left to check."""
        try:
            with postgresql.during_queries(self._target, meanwhile):
                self._target.connection.check_constraints()
        except IntegrityError as error:
            self.reword(error, items)
            raise

    def _admit_ids(self, rows: Rows, step: StepWrites) -> tuple[Rows, dict[int, Exception]]:
        return ids.reserve_given_ids(self._target, rows, step)

    def _around(self, work: Callable[[], Any]) -> Any:
        return work()

    def _make_saver(self, form: Any, clean: bool | None, *, bulk: bool) -> Saver:
        if form:
            return FormSaver(self._target, form)
        return (BulkSaver if bulk else Saver)(self._target, clean)

    def _rows_and_way(
        self, items: Sequence[Any], step: StepWrites
    ) -> tuple[Rows, dict[int, Exception], str | None]:
        """Return the rows, the other items' errors, and any reason not to write in bulk."""
        saver = self._saver
        are_instances = not isinstance(items, ItemColumns) and all(
            isinstance(item, models.Model) for item in items
        )
        reason = saver.why_plain(for_instances=are_instances)
        if not (reason or self._validators_query):
            with ways.noting_queries() as queries:
                rows, errors = self._rows(items, step, checks=True)
            self._validators_query = bool(queries) and not are_instances
            reason = ways.by_values(self._target, rows, sends_signals=saver.sends_signals)
            if not (reason or self._validators_query):
                return rows, errors, None
        rows, errors = self._rows(items, step, checks=False)
        return rows, errors, reason or "a validator queries the database"

    def _rows(
        self, items: Sequence[Any], step: StepWrites, *, checks: bool
    ) -> tuple[Rows, dict[int, Exception]]:
        if columns := ItemColumns.of(items):
            return self._dict_rows(range(len(items)), columns, step, checks=checks)
        instances: list[int] = []
        alike: dict[tuple[type, tuple[str, ...]], list[int]] = defaultdict(list)
        for place, item in enumerate(items):
            if isinstance(item, (dict, Mapping)):
                alike[TableRow if type(item) is TableRow else dict, tuple(item)].append(place)
            else:
                self._require_instance(item)
                instances.append(place)
        rows, errors = instance_rows(self._target, instances, pick(items, instances))
        parts = [rows]
        for (kind, keys), places in alike.items():
            cells = [[items[place][key] for place in places] for key in keys]
            columns = ItemColumns(keys, cells, kind)
            valid, invalid = self._dict_rows(places, columns, step, checks=checks)
            parts.append(valid)
            errors |= invalid
        return Rows.merged(parts), errors

    def _dict_rows(
        self, places: Sequence[int], items: ItemColumns, step: StepWrites, *, checks: bool
    ) -> tuple[Rows, dict[int, Exception]]:
        mapping = self._inferred_mapping(items, step, checks=checks)
        if step.cells:
            items = step.cells.mark_others(items, mapping.json_keys)
        if step.reads_table:
            mapping.note_clashes(items, step)
        return mapping.rows(places, items, step)

    def _with_true_keys(self, items: Sequence[Any], step: StepWrites) -> Sequence[Any]:
        return items

    def _key_rows(
        self, places: Sequence[int], items: ItemColumns, step: StepWrites
    ) -> tuple[Rows, set[int]]:
        return self._inferred_mapping(items, step, checks=False).key_rows(places, items)

    def _inferred_mapping(
        self, items: ItemColumns, step: StepWrites, *, checks: bool
    ) -> FieldMapping:
        mapping = self._mapping(items, step, {}, checks=checks)
        found = step.inference.for_chunk(items, mapping.numbers, mapping.dates, step.cells)
        for sentence in filter(None, map(evidence.notice, found, found.values())):
            step.add_notice("notation", sentence)
        return self._mapping(items, step, found, checks=checks) if found else mapping

    def _require_instance(self, item: Any) -> None:
        if not (isinstance(item, self._target.concrete_model) and self._saver.takes_instances):
            takes = f" or {self.model.__name__} instances" * self._saver.takes_instances
            raise OutputError(f"ModelWriter takes dicts{takes}, not {type(item).__name__}.")

    def _mapping(
        self, items: ItemColumns, step: StepWrites, found: Mapping[str, RuledOut], *, checks: bool
    ) -> FieldMapping:
        is_table = items.kind is TableRow
        from_table = is_table or step.reads_table
        ruled_out = tuple((key, tuple(each.items())) for key, each in found.items())
        return self._mappings(
            items.keys, step.table, step.expects_point(), is_table, from_table, checks, ruled_out
        )

    def _make_mapping(
        self,
        keys: tuple[str, ...],
        table: Table | None,
        expects_point: bool,
        is_table: bool,
        from_table: bool,
        checks: bool,
        ruled_out: tuple[tuple[str, tuple[tuple[str, str], ...]], ...],
    ) -> FieldMapping:
        return FieldMapping(
            keys,
            self._saver,
            self._names,
            self._notation.with_options_of(table, expects_point=expects_point),
            {key: dict(each) for key, each in ruled_out},
            is_table=is_table,
            from_table=from_table,
            checks=checks,
            null_values=self._null_values.union(table.null_values if table else ()),
        )

    def _natural_key(self, names: tuple[str, str]) -> tuple[Field, Field]:
        field = self._target.field("natural_keys", names[0], links=True)
        lookup = related_field(field.related_model, names[1]) if field.is_relation else None
        if lookup is None:
            raise self._target.misconfigured(
                f"natural_keys= needs a foreign key and a field of its model, not {names}"
            )
        return field, lookup


def _is_table(items: Sequence[Any]) -> bool:
    if isinstance(items, ItemColumns):
        return items.kind is TableRow
    return all(type(item) is TableRow for item in items)
