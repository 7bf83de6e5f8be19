"""Foreign keys: read from an item, then looked up for a whole chunk at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.utils.spreadsheet import column_key
from batchmeta.writers.model.cleaning import Cleaner, converter, empty
from batchmeta.writers.model.formats import Formats, invalid
from batchmeta.writers.model.lookups import describe, find
from batchmeta.writers.model.rows import Key, Reference, Rows, comparable, is_expression
from batchmeta.writers.model.target import Field, ForeignKey, Target


def related_field(field: ForeignKey, name: str) -> "Field | None":
    """Return the related model's field of that name, in any case."""
    fields: Sequence[Field] = field.remote_field.model._meta.concrete_fields
    return next((each for each in fields if column_key(each.name) == column_key(name)), None)


def reference_cleaner(field: ForeignKey, lookups: tuple[Field, ...], formats: Formats) -> Cleaner:
    """Return a function that gives an id, or a `Reference` for any other key."""
    converters = [converter(lookup, formats) for lookup in lookups]
    by_id = lookups == (field.target_field,)

    def clean_part(lookup: Field, convert: Cleaner, part: Any) -> Any:
        if lookup.null and (part is None or (part == "" and not lookup.empty_strings_allowed)):
            return None
        return comparable(lookup, convert(part))

    def clean(value: Any) -> Any:
        if isinstance(value, models.Model):
            if not isinstance(value, field.remote_field.model) or value.pk is None:
                raise invalid(value, f"is not a saved {field.remote_field.model.__name__}")
            return getattr(value, field.target_field.attname)
        parts = value if len(lookups) > 1 else (value,)
        if all(part is None or part == "" for part in parts):
            return empty(field, parts[0])
        if by_id:
            return converters[0](value)
        return Reference(lookups, tuple(map(clean_part, lookups, converters, parts)))

    return clean


def references(field: ForeignKey, rows: Rows) -> dict[Reference, list[int]]:
    """Return the related rows that have to exist, each with the places of the rows that name it."""
    by_value: dict[Any, list[int]] = defaultdict(list)
    name, by_id = field.attname, (field.target_field,)
    for place, row in rows.items():
        by_value[row.values.get(name)].append(place)
    named: dict[Reference, list[int]] = defaultdict(list)
    for value, places in by_value.items():
        if isinstance(value, Reference):
            named[value] += places
        elif getattr(field, "db_constraint", True) and not (value is None or is_expression(value)):
            named[Reference(by_id, (comparable(field.target_field, value),))] += places
    return named


def find_ids(
    target: Target, field: ForeignKey, wanted: Iterable[Reference]
) -> dict[Reference, list[Any]]:
    """Return the ids of the stored rows that each reference matches."""
    objects = field.remote_field.model._base_manager.using(target.using)
    alike: dict[tuple[Field, ...], list[Reference]] = defaultdict(list)
    for reference in wanted:
        alike[reference.lookups].append(reference)
    ids = {}
    for lookups, group in alike.items():
        keys = {each: _spellings(each) for each in group}
        everything = {key for spellings in keys.values() for key in spellings}
        found = find(objects, lookups, everything, [field.target_field])
        for reference, spellings in keys.items():
            ids[reference] = [pk for key in spellings for (pk,) in found.get(key, ())]
    return ids


def resolve(target: Target, field: ForeignKey, rows: Rows) -> dict[int, ValidationError]:
    """Replace references by ids, and return the error of each row that has no related row."""
    named, errors = references(field, rows), {}
    for reference, ids in find_ids(target, field, named).items():
        for place in named[reference]:
            if len(ids) == 1:
                rows[place].values[field.attname] = ids[0]
            else:
                errors[place] = _unmatched(field, reference, len(ids))
    return errors


def _spellings(reference: Reference) -> set[Key]:
    """An empty cell stands for both empty text and NULL."""
    if "" not in reference.key:
        return {reference.key}
    parts = zip(reference.lookups, reference.key, strict=True)
    return {reference.key, tuple(None if part == "" and f.null else part for f, part in parts)}


def _unmatched(field: ForeignKey, reference: Reference, matches: int) -> ValidationError:
    params = {
        "model": field.remote_field.model._meta.verbose_name,
        "key": describe(reference.lookups, reference.key),
    }
    if matches:
        return ValidationError("More than one %(model)s has %(key)s.", "ambiguous", params)
    return ValidationError("No %(model)s has %(key)s.", "invalid", params)
