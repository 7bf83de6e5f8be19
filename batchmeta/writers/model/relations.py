"""Foreign keys: read from an item, then looked up for a whole chunk at once."""

from collections import defaultdict
from collections.abc import Sequence
from types import NoneType
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.utils.spreadsheet import column_key
from batchmeta.writers.model.cleaning import UNSET, Cleaner, converter, empty, native_type
from batchmeta.writers.model.formats import Formats, invalid
from batchmeta.writers.model.lookups import describe, find
from batchmeta.writers.model.rows import (
    Column,
    Key,
    Reference,
    Rows,
    comparable,
    is_expression,
    kinds_of,
)
from batchmeta.writers.model.target import Field, ForeignKey, ManyToMany, Target


def related_field(field: Field, name: str) -> "Field | None":
    """Return the related model's field of that name, in any case."""
    fields: Sequence[Field] = field.related_model._meta.concrete_fields  # type: ignore[union-attr]
    return next((each for each in fields if column_key(each.name) == column_key(name)), None)


def reference_cleaner(
    field: ForeignKey, lookups: tuple[Field, ...], formats: Formats, *, from_table: bool
) -> Cleaner:
    """Return a function that gives an id, or a `Reference` for any other key."""
    converters = [converter(lookup, formats, from_table=from_table) for lookup in lookups]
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
        if type(value) is str and value and len(lookups) == 1 and not by_id:
            return Reference(lookups, (comparable(lookups[0], converters[0](value)),))
        parts = value if len(lookups) > 1 else (value,)
        if all(part is None or part == "" for part in parts):
            return empty(field, parts[0])
        if by_id:
            return converters[0](value)
        return Reference(lookups, tuple(map(clean_part, lookups, converters, parts)))

    return clean


def references(target: Target, field: ForeignKey, rows: Rows) -> dict[Reference, list[int]]:
    """Return the related rows that have to exist, each with the places of the rows that name it."""
    named: dict[Reference, list[int]] = defaultdict(list)
    for place, value in zip(rows.places, rows.column(field), strict=True):
        if reference := _reference(target, field, value):
            named[reference].append(place)
    return named


def find_ids(
    target: Target, field: "ForeignKey | ManyToMany", wanted: Sequence[Reference]
) -> list[list[Any]]:
    """Return, for each reference, the ids of the stored rows that it matches."""
    spellings = list(map(_spellings, wanted))
    keys: dict[tuple[Field, ...], set[Key]] = defaultdict(set)
    for reference, each in zip(wanted, spellings, strict=True):
        keys[reference.lookups].update(each)
    objects = target.scope.related(field, target.using)
    found = {by: find(objects, by, asked, [field.target_field]) for by, asked in keys.items()}
    return [
        [row[-1] for key in each for row in found[reference.lookups].get(key, ())]
        for reference, each in zip(wanted, spellings, strict=True)
    ]


def resolve(
    target: Target, field: ForeignKey, rows: Rows
) -> tuple[Rows, dict[int, ValidationError]]:
    """Return the rows with ids for references, and the error of each that has no related row."""
    if not (column := rows.columns.get(field.attname)) or _are_stored_ids(target, field, column):
        return rows, {}
    # By identity, since the rows of equal cells share one value, and that is slow to hash.
    values = dict(zip(map(id, column), column, strict=True))
    named = {at: each for at, v in values.items() if (each := _reference(target, field, v))}
    unmatched = {}
    for (at, reference), ids in zip(
        named.items(), find_ids(target, field, [*named.values()]), strict=True
    ):
        if len(ids) == 1:
            values[at] = ids[0]
        else:
            unmatched[at] = unmatched_error(field, reference, len(ids))
    places = zip(rows.places, map(id, column), strict=True) if unmatched else ()
    errors = {place: unmatched[at] for place, at in places if at in unmatched}
    return rows.with_columns({field.attname: [*map(values.get, map(id, column))]}), errors


def _are_stored_ids(target: Target, field: ForeignKey, column: Column) -> bool:
    """Whether a column holds only whole numbers that related rows have as their ids."""
    if not (native_type(field) is int and kinds_of(column) <= {int, NoneType}):
        return False
    if not _must_exist(target, field):
        return True
    ids = set(zip(set(column) - {None}))
    return len(find(target.scope.related(field, target.using), [field.target_field], ids)) == len(
        ids
    )


def _reference(target: Target, field: ForeignKey, value: Any) -> Reference | None:
    """Return the related row that has to exist for a row to have this value."""
    if isinstance(value, Reference):
        return value
    if value is None or value is UNSET or is_expression(value):
        return None
    if not _must_exist(target, field):
        return None
    return Reference((field.target_field,), (comparable(field.target_field, value),))


def _must_exist(target: Target, field: ForeignKey) -> bool:
    return getattr(field, "db_constraint", True) or target.scope.limits(field)


def _spellings(reference: Reference) -> set[Key]:
    """An empty cell stands for both empty text and NULL."""
    if "" not in reference.key:
        return {reference.key}
    parts = zip(reference.lookups, reference.key, strict=True)
    return {reference.key, tuple(None if part == "" and f.null else part for f, part in parts)}


def unmatched_error(field: Any, reference: Reference, matches: int) -> ValidationError:
    """Return the error for a reference that matches no row, or several."""
    params = {
        "model": field.remote_field.model._meta.verbose_name,
        "key": describe(reference.lookups, reference.key),
    }
    if matches:
        return ValidationError("More than one %(model)s has %(key)s.", "ambiguous", params)
    return ValidationError("No %(model)s has %(key)s.", "invalid", params)
