"""`EditsWriter`: a `ModelWriter` that applies only the edited cells of exported rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.db import transaction

from batchmeta.admin.import_export.edits import Edits, Narrowing
from batchmeta.results.counters import Counters
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.spreadsheet import EXPORTED
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers import ModelWriter
from batchmeta.writers.model.lookups import find, lock
from batchmeta.writers.model.prefetch import with_ids_in_key
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.reporting import WriteReport
from batchmeta.writers.step import StepWrites


class EditsWriter(ModelWriter):
    """A row that has no mark is written as any other writer would write it."""

    def __init__(self, edits: Edits, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._edits, self._gone = edits, 0

    @fast_path_for("__call__")
    def write_each(self, items: Sequence[Any], *args: Any, **kwargs: Any) -> WriteReport:
        if not (items and EXPORTED in items[0]):
            return super().write_each(items, *args, **kwargs)
        if step := kwargs.get("step"):
            step.read_ahead = None  # Narrowing the next piece would need the database.
        # The rows stay locked from the comparison until they are written.
        with transaction.atomic(using=self._target.using, savepoint=False):
            report: WriteReport = super().write_each(items, *args, **kwargs)
        report.counters += Counters(unchanged_count=self._gone)
        return report

    def _rows_and_way(
        self, items: Sequence[Any], step: StepWrites
    ) -> tuple[Rows, dict[int, Exception], str | None]:
        self._gone = 0
        if not (isinstance(items, ItemColumns) and EXPORTED in items.keys):
            return super()._rows_and_way(items, step)
        self._saver.keeps_blanks = True
        narrowing = Narrowing(self._edits, items, self._notations(items, step), step)
        narrowed = narrowing.narrow(partial(self._find, step))
        rows, errors, reason = super()._rows_and_way(narrowed.items, step)
        errors = {at: error for at, error in errors.items() if at not in narrowed.gone}
        self._gone = len(narrowed.gone)
        return rows.without({*narrowed.errors, *narrowed.gone}), errors | narrowed.errors, reason

    def _with_true_keys(self, items: Sequence[Any], step: StepWrites) -> Sequence[Any]:
        if not ((columns := ItemColumns.of(items)) and EXPORTED in columns.keys):
            return items
        return Narrowing(
            self._edits, columns, self._notations(columns, step), step
        ).with_exported_keys()

    def _notations(self, items: ItemColumns, step: StepWrites) -> dict[str, Notation]:
        mapping = self._mapping(items, step, {}, checks=False)
        found = step.inference.for_chunk(items, mapping.numbers, mapping.dates, step.cells)
        notation = self._notation.with_options_of(step.table, expects_point=step.expects_point())
        return {key: notation.without(found.get(key)) for key in items.keys}

    def _find(self, step: StepWrites, keys: ItemColumns) -> Mapping[int, Sequence[Any]]:
        target = self._target
        rows = with_ids_in_key(target, self._rows(keys, step, checks=False)[0])
        wanted = {at: key for at, key in zip(rows.places, rows.keys(target), strict=True) if key}
        lock(target, {*wanted.values()})
        stored, pk = target.stored(for_instances=False), target.meta.pk
        found = find(stored, target.key, {*wanted.values()}, [pk])
        return {at: [row[-1] for row in found.get(key, ())] for at, key in wanted.items()}
