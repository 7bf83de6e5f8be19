"""`ModelWriter`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.expressions import RawSQL

from batchmeta.databases import internals
from batchmeta.exceptions import OutputError
from batchmeta.utils.spreadsheet import TableRow
from batchmeta.writers.model.field_mapping import FieldMapping, required
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.relations import related_field, resolve
from batchmeta.writers.model.rows import Row, Rows, comparable, is_expression
from batchmeta.writers.model.saving import Saver
from batchmeta.writers.model.target import Field, OnConflict, Target
from batchmeta.writers.model.write_order import Family
from batchmeta.writers.reporting import ItemRefused, WriteReport


class ModelWriter:
    """Writes dicts or instances in bulk, with the result of saving them one after another.

    Dicts are converted and validated by the model's fields. It inserts; with `on_conflict` it
    updates or keeps the rows that match on `unique_fields`; with `update_fields` alone it only
    updates. `natural_keys` maps a foreign key to the field of the related model that its values
    name. `null_values` lists the texts that mean NULL in nullable fields.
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
    ) -> None:
        self.model = model
        self.ignore_unknown = ignore_unknown
        self._target = target = Target(
            model, on_conflict, unique_fields, update_fields, using, copy
        )
        self._formats = Formats(date_format, decimal_separator)
        self._natural_keys = dict(map(self._natural_key, (natural_keys or {}).items()))
        self._null_values = frozenset(null_values)
        if isinstance(null_values, str) or not all(isinstance(v, str) for v in self._null_values):
            raise target.misconfigured('null_values= takes a list of texts, such as ["", "n/a"]')
        self._mapping = lru_cache(maxsize=256)(self._make_mapping)
        self._instance_updates = target.updated_by(target.fields)
        # An update must not load the fields that the queryset deferred.
        needed = target.fields if target.inserts else (*target.key, *target.update_fields)
        self._instance_names = {field.attname for field in needed}
        self._foreign_keys = [field for field in needed if isinstance(field, models.ForeignKey)]

    def __call__(self, items: list[Any], /) -> None:
        """Write all of the items, or else none, and raise the error of one that failed."""
        try:
            with transaction.atomic(using=self._target.using):
                self.write_each(items, lambda error: False)
            return
        except ItemRefused as refusal:
            error = refusal.error
        raise error

    def write_each(self, items: list[Any], tolerates: Callable[[Exception], bool]) -> WriteReport:
        """Write the items that can be written. Raise `ItemRefused` for an error not tolerated."""
        saver, rows = Saver(self._target, tolerates), dict(enumerate(self.validate([*items])))
        if set(map(type, rows.values())) != {Row}:
            for place in [place for place, row in rows.items() if isinstance(row, Exception)]:
                saver.refuse(place, rows.pop(place))
        if rows:
            with transaction.atomic(using=self._target.using, savepoint=False):
                saver.save(rows)
        return saver.report

    def validate(self, items: list[Any]) -> list[Any]:
        """Return a row or an exception for each item, by the checks that need no other item."""
        target, results = self._target, self._rows(items)
        errors: dict[int, dict[str, ValidationError]] = defaultdict(dict)
        for field in self._foreign_keys:
            if field not in target.parent_fields:
                for place, error in resolve(target, field, _valid(results)).items():
                    errors[place][field.name] = error
        for place, by_field in errors.items():
            results[place] = ValidationError(by_field)
        return results

    @property
    def links_items(self) -> bool:
        """Whether an item can need a later one, as a child needs its parent."""
        return any(field in self._target.parent_fields for field in self._foreign_keys)

    def write_order(self, items: list[Any]) -> list[list[int]]:
        """Return the items' places, in groups that can be written one after another."""
        rows = _valid(self._rows([*items]))
        invalid = [[place] for place in range(len(items)) if place not in rows]
        return invalid + [list(batch.rows) for batch in Family(self._target, rows).in_order()]

    def _rows(self, items: list[Any]) -> list[Any]:
        kinds = set(map(type, items))
        # Most chunks have the same keys throughout, which is quick to find out.
        if kinds in ({dict}, {TableRow}) and len(orders := set(map(tuple, items))) == 1:
            return self._mapping(orders.pop(), TableRow in kinds).rows(items)
        results = list(items)
        alike: dict[tuple[type, tuple[str, ...]], list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            if isinstance(item, (dict, Mapping)):
                alike[type(item), tuple(item)].append(index)
            else:
                results[index] = self._instance_row(item)
        for (kind, keys), indexes in alike.items():
            made = self._mapping(keys, kind is TableRow).rows([items[index] for index in indexes])
            for index, result in zip(indexes, made, strict=True):
                results[index] = result
        return results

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
        if not (target.update_fields or vars(instance).keys() >= self._instance_names):
            # As with `save()`, a deferred field is not written.
            updates = target.updated_by(f for f in target.fields if f.attname in vars(instance))
        values = {name: getattr(instance, name) for name in self._instance_names}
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

    def _make_mapping(self, keys: tuple[str, ...], from_table: bool) -> FieldMapping:
        return FieldMapping(
            keys,
            self._target,
            self._formats,
            self._natural_keys,
            from_table=from_table,
            ignore_unknown=self.ignore_unknown,
            null_values=self._null_values,
        )

    def _natural_key(self, names: tuple[str, str]) -> tuple[Field, Field]:
        field = self._target.field("natural_keys", names[0])
        lookup = related_field(field, names[1]) if isinstance(field, models.ForeignKey) else None
        if lookup is None:
            raise self._target.misconfigured(
                f"natural_keys= needs a foreign key and a field of its model, not {names}"
            )
        return field, lookup


def _valid(results: list[Any]) -> Rows:
    return {place: row for place, row in enumerate(results) if isinstance(row, Row)}


def _reads_database(expression: Any) -> bool:
    parts = expression.flatten() if isinstance(expression, models.Expression) else [expression]
    return any(
        isinstance(part, RawSQL) or not isinstance(part, models.Expression) for part in parts
    )
