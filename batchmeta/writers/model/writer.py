"""`ModelWriter`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.expressions import RawSQL

from batchmeta.databases import internals
from batchmeta.definitions.tables import Table, current_table
from batchmeta.exceptions import OutputError
from batchmeta.utils.item_columns import ItemColumns
from batchmeta.utils.spreadsheet import TableRow
from batchmeta.writers.model.field_mapping import FieldMapping, required, settable_names
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.links import Links
from batchmeta.writers.model.relations import related_field, resolve
from batchmeta.writers.model.rows import Row, Rows, RowsByPlace, comparable, is_expression
from batchmeta.writers.model.samples import sample
from batchmeta.writers.model.saving import RecentFailures, Saver
from batchmeta.writers.model.target import Field, OnConflict, Target
from batchmeta.writers.model.write_order import Family
from batchmeta.writers.reporting import ItemRefused, WriteReport, room_for_changes


class ModelWriter:
    """Writes dicts or instances in bulk, with the result of saving them one after another.

    Dicts are converted and validated by the model's fields. It inserts; with `on_conflict` it
    updates or keeps the rows that match on `unique_fields`; with `update_fields` alone it only
    updates. `natural_keys` maps a relation to the field of the related model that its values
    name. `null_values` lists the texts that mean NULL in nullable fields. With
    `skip_unchanged`, a row that already has an item's values is not written. `clean` runs the
    model's own `clean()`.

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
        clean: bool = False,
    ) -> None:
        self.model = model
        self.ignore_unknown = ignore_unknown
        self._target = target = Target(
            *(model, on_conflict, unique_fields, update_fields, using, copy, skip_unchanged),
            scope=scope,
            fields=fields,
            related=related,
            clean=clean,
        )
        self._formats = Formats(date_format, decimal_separator)
        self._natural_keys = dict(map(self._natural_key, (natural_keys or {}).items()))
        self._null_values = frozenset(null_values)
        if isinstance(null_values, str) or not all(isinstance(v, str) for v in self._null_values):
            raise target.misconfigured('null_values= takes a list of texts, such as ["", "n/a"]')
        named = {*(natural_keys or ()), *(related or ()), *(f.name for f in target.settable or ())}
        self._link_fields = [
            field
            for field in target.meta.many_to_many
            # `ignore_unknown` passes over such a column, unless an option names it.
            if (field.name in named or not ignore_unknown) and not field.remote_field.symmetrical
        ]
        self._mappings = lru_cache(maxsize=256)(self._make_mapping)
        self._instance_updates = target.updated_by(target.fields)
        # An update must not load the fields that the queryset deferred.
        needed = target.fields if target.inserts else (*target.key, *target.update_fields)
        self._instance_names = {field.attname for field in needed}
        self._foreign_keys = [field for field in needed if isinstance(field, models.ForeignKey)]
        self._recent = RecentFailures()

    def __call__(self, items: list[Any], /) -> object:
        """Write all of the items, or else none, and raise the error of one that failed.

        A writer that wraps this one passes the result on, so that the step counts what was created.
        """
        try:
            with transaction.atomic(using=self._target.using):
                return self.write_each(items, lambda error: False)
        except ItemRefused as refusal:
            error = refusal.error
        raise error

    def write_each(
        self,
        items: Sequence[Any],
        tolerates: Callable[[Exception], bool],
        undoes: Collection[str] = (),
    ) -> WriteReport:
        """Write the items that can be written. Raise `ItemRefused` for an error not tolerated."""
        target, using = self._target, self._target.using
        rows, errors = self._validated(items)
        links = self._links(items)
        for place, by_field in links.errors.items():
            others = getattr(errors.get(place), "error_dict", {})
            errors[place] = ValidationError(others | by_field)
        saver, rows = Saver(target, links, tolerates, self._recent), rows.without(links.errors)
        for place, error in sorted(errors.items()):
            saver.refuse(place, error)
        if rows:
            room = room_for_changes.get()
            changes = sample(target, rows, links, room) if room else None
            with transaction.atomic(using=using, savepoint=False):
                saver.save(rows, caller_undoes=using in undoes)
            saver.report.changes = changes(saver.report.refused) if changes else {}
        return saver.report

    @property
    def field_names(self) -> list[str]:
        """The names of the fields that a dict may set."""
        return settable_names(self._target, self._link_fields)

    def prepare(self, items: ItemColumns) -> None:
        """Clean, ahead of time, those columns for which that runs no code of the site's."""
        # An error waits until the items are written.
        with suppress(Exception):
            self._mapping(items.keys, items.kind is TableRow).prepare(items)

    def validate(self, items: Sequence[Any]) -> list[Any]:
        """Return a row or an exception for each item, by the checks that need no other item."""
        rows, errors = self._validated(items)
        results = {**rows.by_place(), **errors}
        return [results[place] for place in range(len(items))]

    @property
    def links_items(self) -> bool:
        """Whether an item can need a later one, as a child needs its parent."""
        return any(field in self._target.parent_fields for field in self._foreign_keys)

    def write_order(self, items: Sequence[Any]) -> list[list[int]]:
        """Return the items' places, in groups that can be written one after another."""
        rows, errors = self._rows(items)
        invalid = [[place] for place in sorted(errors)]
        return invalid + [list(batch.rows) for batch in Family(self._target, rows).in_order()]

    def _validated(self, items: Sequence[Any]) -> tuple[Rows, dict[int, Exception]]:
        """Return the rows that pass the checks that need no other item, and the others' errors."""
        target, (rows, errors) = self._target, self._rows(items)
        unmatched: dict[int, dict[str, ValidationError]] = defaultdict(dict)
        for field in self._foreign_keys:
            if field not in target.parent_fields:
                rows, by_place = resolve(target, field, rows)
                for place, error in by_place.items():
                    unmatched[place][field.name] = error
        errors |= {place: ValidationError(by_field) for place, by_field in unmatched.items()}
        return rows.without(unmatched), errors

    def _rows(self, items: Sequence[Any]) -> tuple[Rows, dict[int, Exception]]:
        if columns := ItemColumns.of(items):
            mapping = self._mapping(columns.keys, columns.kind is TableRow)
            return mapping.rows(range(len(items)), columns)
        rows: RowsByPlace = {}
        errors: dict[int, Exception] = {}
        alike: dict[tuple[type, tuple[str, ...]], list[int]] = defaultdict(list)
        for place, item in enumerate(items):
            if isinstance(item, (dict, Mapping)):
                alike[type(item), tuple(item)].append(place)
            elif isinstance(result := self._instance_row(item), Row):
                rows[place] = result
            else:
                errors[place] = result
        for (kind, keys), places in alike.items():
            cells = ItemColumns(keys, [[items[place][key] for place in places] for key in keys])
            valid, invalid = self._mapping(keys, kind is TableRow).rows(places, cells)
            rows |= valid.by_place()
            errors |= invalid
        return Rows.of({place: rows[place] for place in sorted(rows)}), errors

    def _links(self, items: Sequence[Any]) -> Links:
        links, columns = Links(self._target), defaultdict[Any, dict[int, Any]](dict)
        if not self._link_fields:
            return links
        if isinstance(items, ItemColumns):
            mapping = self._mapping(items.keys, items.kind is TableRow)
            for link, (key, by) in mapping.links.items():
                columns[link, by, mapping.formats] = dict(enumerate(items.by_key()[key]))
        else:
            for place, item in enumerate(items):
                if isinstance(item, Mapping):
                    mapping = self._mapping(tuple(item), type(item) is TableRow)
                    for link, (key, by) in mapping.links.items():
                        columns[link, by, mapping.formats][place] = item[key]
        for (link, by, formats), cells in columns.items():
            links.read(link, by, cells, formats)
        return links

    def _instance_row(self, instance: Any) -> Row | Exception:
        target, updates = self._target, self._instance_updates
        if not isinstance(instance, target.concrete_model):
            raise OutputError(
                f"ModelWriter takes dicts or {self.model.__name__} instances, "
                f"not {type(instance).__name__}."
            )
        try:
            internals.take_related_ids(instance)
        except ValueError as error:
            return error
        if not (target.names_updates or vars(instance).keys() >= self._instance_names):
            # As with `save()`, a deferred field is not written.
            updates = target.updated_by(f for f in target.fields if f.attname in vars(instance))
        values = {name: getattr(instance, name) for name in self._instance_names}
        values |= target.scope.by_name
        for field in self._foreign_keys:
            try:
                if not is_expression(value := values[field.attname]):
                    comparable(field.target_field, value)
            except (TypeError, ValueError, ValidationError):
                return ValidationError({field.name: f"“{value}” is not an id."})
        reads = any(map(_reads_database, filter(is_expression, values.values())))
        row = Row(values, updates, instance=instance, reads=reads)
        if not target.inserts and row.key(target.key, target.nulls_match) is None:
            return ValidationError(required(target.key))
        return row

    def _mapping(self, keys: tuple[str, ...], from_table: bool) -> FieldMapping:
        return self._mappings(keys, from_table, current_table())

    def _make_mapping(
        self, keys: tuple[str, ...], from_table: bool, table: Table | None
    ) -> FieldMapping:
        return FieldMapping(
            keys,
            self._target,
            self._formats.with_options_of(table),
            self._natural_keys,
            from_table=from_table,
            ignore_unknown=self.ignore_unknown,
            null_values=self._null_values.union(table.null_values if table else ()),
            link_fields=self._link_fields,
        )

    def _natural_key(self, names: tuple[str, str]) -> tuple[Field, Field]:
        field = self._target.field("natural_keys", names[0], links=True)
        lookup = related_field(field, names[1]) if field.is_relation else None
        if lookup is None:
            raise self._target.misconfigured(
                f"natural_keys= needs a foreign key and a field of its model, not {names}"
            )
        return field, lookup


def _reads_database(expression: Any) -> bool:
    parts = expression.flatten() if isinstance(expression, models.Expression) else [expression]
    return any(
        isinstance(part, RawSQL) or not isinstance(part, models.Expression) for part in parts
    )
