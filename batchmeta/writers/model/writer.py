"""`ModelWriter`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError
from django.db import connections, models, transaction

from batchmeta.exceptions import OutputError
from batchmeta.utils.spreadsheet import TableRow
from batchmeta.writers.model import orm, postgresql
from batchmeta.writers.model.existence import check_existence, duplicates, parents_first
from batchmeta.writers.model.field_mapping import FieldMapping, required
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.relations import related_field
from batchmeta.writers.model.rows import Row, one_per_key
from batchmeta.writers.model.target import Field, OnConflict, Target


class ModelWriter:
    """Writes instances or dicts in bulk. Dicts are converted and validated by the model's fields.

    It inserts; with `on_conflict` it updates or keeps the rows that match on `unique_fields`;
    with `update_fields` alone it only updates. `natural_keys` maps a foreign key to the field
    of the related model that its values name.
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
    ) -> None:
        self.model = model
        self.ignore_unknown = ignore_unknown
        self.copy = copy
        self._target = target = Target(model, on_conflict, unique_fields, update_fields, using)
        self._formats = Formats(date_format, decimal_separator)
        self._natural_keys = dict(map(self._natural_key, (natural_keys or {}).items()))
        self._shape = lru_cache(maxsize=256)(self._make_shape)
        self._instance_updates = target.updated_by(target.fields)
        # An update must not load the fields that the queryset deferred.
        needed = target.fields if target.inserts else (*target.key, *target.update_fields)
        self._instance_names = [field.attname for field in needed]

    def validate(self, items: list[Any]) -> list[Any]:
        """Return a row to write or an exception for each item. Raise if none could succeed."""
        results = self._rows(items)
        rows = {
            index: result
            for index, result in enumerate(results)
            if isinstance(result, Row) and result is not items[index]
        }
        for index, error in check_existence(self._target, rows).items():
            results[index] = error
        return results

    def duplicates(self, validated: list[Any]) -> set[int]:
        return duplicates(self._target, validated)

    def __call__(self, items: list[Any], /) -> None:
        rows = items
        if set(map(type, items)) != {Row}:
            rows = self.validate(items)
            if error := next((row for row in rows if isinstance(row, Exception)), None):
                raise error
        target = self._target
        with transaction.atomic(using=target.using, savepoint=False):
            for generation in parents_first(target, one_per_key(target, rows)):
                self._write(generation)

    def _rows(self, items: list[Any]) -> list[Any]:
        kinds = set(map(type, items))
        # Most chunks are of one shape, which is quicker to find out than to sort them.
        if kinds in ({dict}, {TableRow}) and len(orders := set(map(tuple, items))) == 1:
            return self._shape(orders.pop(), TableRow in kinds).rows(items)
        results = list(items)
        alike: dict[tuple[type, tuple[str, ...]], list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            if isinstance(item, (dict, Mapping)):
                alike[type(item), tuple(item)].append(index)
            elif not isinstance(item, Row):
                results[index] = self._instance_row(item)
        for (kind, keys), indexes in alike.items():
            made = self._shape(keys, kind is TableRow).rows([items[index] for index in indexes])
            for index, result in zip(indexes, made, strict=True):
                results[index] = result
        return results

    def _write(self, rows: list[Row]) -> None:
        target = self._target
        groups: dict[tuple[bool, tuple[Field, ...]], list[Row]] = defaultdict(list)
        if target.updates:
            # Hashing fields is slow, and neighbours mostly share theirs.
            for (lacks, updates), alike in groupby(rows, attrgetter("lacks", "updates")):
                groups[target.inserts and not lacks, updates] += alike
        elif rows:
            groups[True, ()] = rows
        copy = self.copy and connections[target.using].vendor == "postgresql"
        for (inserts, updates), group in groups.items():
            if inserts:
                if not (copy and postgresql.insert(target, group, updates)):
                    orm.insert(target, group, updates)
            elif updates and not (copy and postgresql.update(target, group, updates)):
                orm.update(target, group, updates)

    def _instance_row(self, instance: Any) -> Row | Exception:
        if not isinstance(instance, self._target.concrete_model):
            raise OutputError(
                f"ModelWriter takes dicts or {self.model.__name__} instances, "
                f"not {type(instance).__name__}."
            )
        if instance._state.fields_cache:
            try:
                instance._prepare_related_fields_for_save("ModelWriter")  # type: ignore[attr-defined]
            except ValueError as error:
                return error
        values = {name: getattr(instance, name) for name in self._instance_names}
        row = Row(values, self._instance_updates, instance=instance)
        if not self._target.inserts and row.key(self._target.key) is None:
            return ValidationError(required(self._target.key))
        return row

    def _make_shape(self, keys: tuple[str, ...], from_table: bool) -> FieldMapping:
        return FieldMapping(
            keys,
            self._target,
            self._formats,
            self._natural_keys,
            from_table=from_table,
            ignore_unknown=self.ignore_unknown,
        )

    def _natural_key(self, names: tuple[str, str]) -> tuple[Field, Field]:
        field = self._target.field("natural_keys", names[0])
        lookup = related_field(field, names[1]) if isinstance(field, models.ForeignKey) else None
        if lookup is None:
            raise self._target.misconfigured(
                f"natural_keys= needs a foreign key and a field of its model, not {names}"
            )
        return field, lookup
