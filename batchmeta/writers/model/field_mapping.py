"""How the keys of a dict map to fields. It is worked out once for each set of keys."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import repeat
from operator import itemgetter
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.constants import LOOKUP_SEP

from batchmeta.exceptions import OutputError
from batchmeta.utils.spreadsheet import column_key
from batchmeta.writers.model.bulk_validation import screen
from batchmeta.writers.model.cleaning import UNSET, Cleaner, cleaner
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.relations import reference_cleaner, related_field
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import Field, Target, has_fallback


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
    ) -> None:
        self._target = target
        self._formats = formats
        sources = self._sources(keys, natural_keys, ignore_unknown)
        if not target.inserts:
            wanted = {*target.key, *target.update_fields}
            sources = {field: source for field, source in sources.items() if field in wanted}
        self._columns: list[tuple[Field, itemgetter[Any], Cleaner]] = []
        for field, source in sources.items():
            if isinstance(field, models.ForeignKey):
                clean = reference_cleaner(field, tuple(source.values()), formats)
            else:
                clean = cleaner(field, formats, from_table=from_table)
            self._columns.append((field, itemgetter(*source), clean))
        self._null_texts = {field: _null_texts(target, field, null_values) for field in sources}

        self._updates = target.updated_by(sources)
        absent = [field for field in target.fields if field not in sources]
        self._lacks = tuple(f for f in absent if target.inserts and _is_required(f))
        self._missing = [field for field in absent if target.updates and field in target.key]
        if not target.updates:
            self._missing += self._lacks
        if not (target.inserts or self._updates):
            self._missing += target.update_fields
        if self._missing and from_table:
            names = ", ".join(repr(field.name) for field in self._missing)
            raise OutputError(
                f"{target.model.__name__} needs {names}, but no column has that name."
            )

    def rows(self, items: list[Mapping[str, Any]]) -> list[Any]:
        """Return a `Row` or a ValidationError for each item."""
        errors: dict[int, dict[str, ValidationError]] = defaultdict(dict)
        unset: dict[int, list[Field]] = defaultdict(list)
        columns = {}
        for field, get, clean in self._columns:
            column = list(map(get, items))
            if texts := self._null_texts[field]:
                column = [None if isinstance(v, str) and v in texts else v for v in column]
            if (screened := screen(field, self._formats, column)) is not None:
                columns[field.attname] = screened
                continue
            columns[field.attname] = column
            for index, value in enumerate(column):
                try:
                    column[index] = clean(value)
                except ValidationError as error:
                    errors[index][field.name] = error
                if column[index] is UNSET:
                    unset[index].append(field)
        records = zip(*columns.values(), strict=True) if columns else [()] * len(items)
        values = map(dict, map(zip, repeat(tuple(columns)), records))
        results: list[Any] = list(map(Row, values, repeat(self._updates), repeat(self._lacks)))
        for index, fields in unset.items():
            for field in fields:
                del results[index].values[field.attname]
            given = (field for field, _, _ in self._columns if field not in fields)
            results[index].updates = self._target.updated_by(given)
        for index in range(len(items)) if self._missing else list(errors):
            results[index] = ValidationError(required(self._missing) | errors[index])
        return results

    def _sources(
        self, keys: tuple[str, ...], natural_keys: Mapping[Field, Field], ignore_unknown: bool
    ) -> dict[Field, dict[str, Field]]:
        """Return each field's keys, with the field by which each key's value is read."""
        names = {
            name: field
            for field in self._target.meta.concrete_fields
            for name in (field.name, field.attname)
        }
        names = {column_key(name): field for name, field in names.items()} | names
        if len(self._target.meta.pk_fields) == 1:
            names["pk"] = self._target.meta.pk_fields[0]
        sources: dict[Field, dict[str, Field]] = {}
        for key in keys:
            name, _, lookup = str(key).partition(LOOKUP_SEP)
            if str(key).startswith("_") and name not in names:
                continue
            field = names.get(name) or names.get(column_key(name))
            read_by: Field | None = None if lookup else field
            if isinstance(field, models.ForeignKey):
                read_by = related_field(field, lookup) if lookup else field.target_field
                if not lookup and column_key(name) == column_key(field.name):
                    read_by = natural_keys.get(field, read_by)
            if field is None or read_by is None:
                if ignore_unknown:
                    continue
                raise self._unknown(key)
            if field not in self._target.fields:
                continue
            source = sources.setdefault(field, {})
            if source and not (lookup and all(LOOKUP_SEP in other for other in source)):
                raise OutputError(f"{key!r} and {next(iter(source))!r} both set {field}.")
            source[key] = read_by
        return sources

    def _unknown(self, key: str) -> OutputError:
        close = get_close_matches(str(key), [field.name for field in self._target.fields], n=1)
        return OutputError(
            f"{self._target.model.__name__} has no column for {key!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + "Rename it with the reader's columns= or a processor, or set ignore_unknown=True."
        )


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
