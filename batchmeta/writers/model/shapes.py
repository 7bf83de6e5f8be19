"""How the keys of a dict map to fields. It is worked out once for each set of keys."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.constants import LOOKUP_SEP

from batchmeta.exceptions import OutputError
from batchmeta.spreadsheet import column_key
from batchmeta.writers.model.cleaning import UNSET, Cleaner, cleaner
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.relations import reference_cleaner, related_field
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import Field, Target, has_fallback


class Shape:
    """`from_table` says that every item has these keys, and that JSON comes as text."""

    def __init__(
        self,
        keys: tuple[str, ...],
        target: Target,
        formats: Formats,
        natural_keys: Mapping[Field, Field],
        *,
        from_table: bool,
    ) -> None:
        self._target = target
        sources = self._sources(keys, natural_keys)
        if not target.inserts:
            wanted = {*target.key, *target.update_fields}
            sources = {field: source for field, source in sources.items() if field in wanted}
        self._single: list[tuple[str, str, Cleaner]] = []
        self._composite: list[tuple[list[str], str, Cleaner]] = []
        for field, source in sources.items():
            if isinstance(field, models.ForeignKey):
                clean = reference_cleaner(field, tuple(source.values()), formats)
            else:
                clean = cleaner(field, formats, from_table=from_table)
            if len(source) == 1:
                self._single.append((next(iter(source)), field.attname, clean))
            else:
                self._composite.append((list(source), field.attname, clean))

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

    def row(self, item: Mapping[str, Any]) -> Row | ValidationError:
        values = {}
        errors = required(self._missing) if self._missing else {}
        unset = False
        for key, attname, clean in self._single:
            try:
                value = clean(item[key])
            except ValidationError as error:
                errors[self._target.meta.get_field(attname).name] = error
                continue
            if value is UNSET:
                unset = True
            else:
                values[attname] = value
        for keys, attname, clean in self._composite:
            try:
                if (value := clean([item[key] for key in keys])) is not UNSET:
                    values[attname] = value
            except ValidationError as error:
                errors[self._target.meta.get_field(attname).name] = error
        if errors:
            return ValidationError(errors)
        if unset or self._composite:
            given = (field for field in self._target.fields if field.attname in values)
            return Row(values, self._target.updated_by(given), self._lacks)
        return Row(values, self._updates, self._lacks)

    def _sources(
        self, keys: tuple[str, ...], natural_keys: Mapping[Field, Field]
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
            + "Rename it or leave it out, with the reader's columns= or in a processor."
        )


def required(fields: Any) -> dict[str, ValidationError]:
    return {field.name: ValidationError("This field is required.", "required") for field in fields}


def _is_required(field: Field) -> bool:
    may_be_blank = field.empty_strings_allowed and (field.blank or not field.editable)
    return not (field.null or may_be_blank or has_fallback(field))
