"""How the keys of a dict map to fields. It is worked out once for each set of keys."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.constants import LOOKUP_SEP

from batchmeta.definitions.tables import advice
from batchmeta.exceptions import OutputError
from batchmeta.utils.item_columns import ItemColumns
from batchmeta.utils.spreadsheet import column_key
from batchmeta.writers.model.column_cleaning import Cleaned, ColumnCleaner
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.relations import related_field
from batchmeta.writers.model.rows import Column, Rows
from batchmeta.writers.model.target import Field, ManyToMany, Target, has_fallback


class FieldMapping:
    """Turns dicts that have the same keys into rows.

    `from_table` says that every item of the step has these keys, and that JSON comes as text.
    """

    def __init__(
        self,
        keys: tuple[str, ...],
        target: Target,
        formats: Formats,
        natural_keys: Mapping[Field, Field],
        *,
        from_table: bool,
        ignore_unknown: bool,
        null_values: frozenset[str],
        link_fields: Sequence[ManyToMany] = (),
    ) -> None:
        self.formats = formats
        self.links: dict[ManyToMany, tuple[str, Field]] = {}
        """Each many-to-many field's key, and the related model's field that its values are of."""
        self._target = target
        self._link_fields = link_fields
        sources = self._sources(keys, natural_keys, ignore_unknown)
        if not target.inserts:
            wanted = {*target.key, *target.update_fields}
            sources = {field: source for field, source in sources.items() if field in wanted}
        self._keys = {field: tuple(source) for field, source in sources.items()}
        self._cleaners = {
            field: ColumnCleaner(
                field,
                tuple(source.values()),
                formats,
                from_table=from_table,
                null_texts=_null_texts(target, field, null_values),
            )
            for field, source in sources.items()
        }

        self._updates = target.updated_by(sources)
        absent = [f for f in target.fields if f not in sources and f not in target.scope.values]
        self._lacks = tuple(f for f in absent if target.inserts and _is_required(f))
        self._missing = [field for field in absent if target.updates and field in target.key]
        if not target.updates:
            self._missing += self._lacks
        if not (target.inserts or self._updates or self.links):
            self._missing += target.update_fields
        if self._missing and from_table:
            names = ", ".join(repr(field.name) for field in self._missing)
            raise OutputError(
                advice(
                    f"{target.model.__name__} needs {names}, but no column has that name.",
                    f"The file needs a column for {names}. Add it, or match a heading to it.",
                )
            )

    def prepare(self, items: ItemColumns) -> None:
        """Clean the columns that may be cleaned at any time, and keep them with the items."""
        for field, cleaner in self._cleaners.items():
            if cleaner.is_pure:
                items.prepared[cleaner] = self._clean(field, items)

    def rows(self, places: Sequence[int], items: ItemColumns) -> tuple[Rows, dict[int, Exception]]:
        """Return the rows of the valid items, and the errors of the others by place."""
        count = len(places)
        columns: dict[str, Column] = {k: [v] * count for k, v in self._target.scope.by_name.items()}
        invalid: dict[int, dict[str, ValidationError]] = defaultdict(dict)
        unset: dict[int, list[Field]] = defaultdict(list)
        for field, cleaner in self._cleaners.items():
            cleaned = items.prepared.get(cleaner) or self._clean(field, items)
            columns[field.attname] = cleaned.values
            for index, error in cleaned.errors.items():
                invalid[index][field.name] = error
            for index in cleaned.unset:
                unset[index].append(field)
        updates = [self._updates] * count
        for index, fields in unset.items() if self._updates else ():
            updates[index] = self._target.updated_by(f for f in self._keys if f not in fields)
        gaps = frozenset(field.attname for fields in unset.values() for field in fields)
        rows = Rows(
            places, columns, updates, [self._lacks] * count, [None] * count, [False] * count, gaps
        )
        errors: dict[int, Exception] = {
            places[index]: ValidationError(required(self._missing) | invalid[index])
            for index in (range(count) if self._missing else list(invalid))
        }
        return rows.without(errors), errors

    def _clean(self, field: Field, items: ItemColumns) -> Cleaned:
        cells = [items.by_key()[key] for key in self._keys[field]]
        if len(cells) > 1:
            return self._cleaners[field](list(zip(*cells, strict=True)))
        return self._cleaners[field](cells[0], is_text=items.is_text)

    def _sources(
        self, keys: tuple[str, ...], natural_keys: Mapping[Field, Field], ignore_unknown: bool
    ) -> dict[Field, dict[str, Field]]:
        """Return each field's keys, with the field by which each key's value is read."""
        names = {
            name: field
            for field in (*self._target.meta.concrete_fields, *self._link_fields)
            for name in (field.name, field.attname)
        }
        names = {column_key(name): field for name, field in names.items()} | names
        if len(self._target.meta.pk_fields) == 1:
            names["pk"] = self._target.meta.pk_fields[0]
        sources: dict[Field, dict[str, Field]] = {}
        for key in keys:
            name, lookup = str(key).partition(LOOKUP_SEP)[::2]
            if str(key).startswith("_") and name not in names:
                continue
            field = names.get(name) or names.get(column_key(name))
            read_by: Field | None = None if lookup else field
            if isinstance(field, models.ForeignKey | models.ManyToManyField):
                read_by = related_field(field, lookup) if lookup else field.target_field
                if not lookup and column_key(name) == column_key(field.name):
                    read_by = natural_keys.get(field, read_by)
            if field in self._target.scope.values:
                continue
            if field is None or read_by is None or not self._target.may_set(field, read_by):
                if ignore_unknown:
                    continue
                raise self._unknown(key)
            if isinstance(field, models.ManyToManyField):
                other, _ = self.links.setdefault(field, (key, read_by))
                if other != key:
                    raise OutputError(f"{key!r} and {other!r} both set {field}.")
            if field not in self._target.fields:
                continue
            source = sources.setdefault(field, {})
            if source and not (lookup and all(LOOKUP_SEP in other for other in source)):
                raise OutputError(f"{key!r} and {next(iter(source))!r} both set {field}.")
            source[key] = read_by
        return sources

    def _unknown(self, key: str) -> OutputError:
        target, known = self._target, settable_names(self._target, self._link_fields)
        close = get_close_matches(str(key), known, n=1)
        guess = f"Did you mean {close[0]!r}? " if close else ""
        has = "no column for" if target.settable is None else "nothing in fields= for"
        return OutputError(
            advice(
                f"{target.model.__name__} has {has} {key!r}. {guess}Rename it with the reader's "
                "columns= or a processor, or set ignore_unknown=True.",
                f"The column {key!r} is not one that can be imported. {guess}Match it to one of "
                f"{', '.join(known)[:500]}, or ignore it.",
            )
        )


def settable_names(target: Target, link_fields: Sequence[ManyToMany]) -> list[str]:
    """Return the names of the fields that a dict may set."""
    fields = (field for field in (*target.fields, *link_fields) if target.may_set(field))
    return [field.name for field in fields if field not in target.scope.values]


def _null_texts(target: Target, field: Field, null_values: frozenset[str]) -> frozenset[str]:
    """Return the texts that mean NULL in a field."""
    if not field.null:
        return frozenset()
    # Empty text is a value like any other to a unique index, so only one row could have it.
    is_unique = field in target.constraints.unique_fields or field in target.key
    if is_unique and field.empty_strings_allowed and (field.blank or not field.editable):
        return null_values | {""}
    return null_values


def required(fields: Iterable[Field]) -> dict[str, ValidationError]:
    """Return an error for each field that an item lacks."""
    return {field.name: ValidationError("This field is required.", "required") for field in fields}


def _is_required(field: Field) -> bool:
    may_be_blank = field.empty_strings_allowed and (field.blank or not field.editable)
    return not (field.null or may_be_blank or has_fallback(field))
