"""Foreign keys and many-to-many cells: read from an item, then looked up for a whole chunk."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from types import NoneType
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.tables.cells.notation import Notation, invalid
from batchmeta.tables.cells.text import refuse_collection
from batchmeta.tables.conversion import converter
from batchmeta.tables.spreadsheet import LIST_SEPARATOR, column_key
from batchmeta.writers.model.cleaning import UNSET, Cleaner, empty, native_type
from batchmeta.writers.model.lookups import describe, find
from batchmeta.writers.model.rows import Key, Reference, Rows, comparable, is_expression, kinds_of
from batchmeta.writers.model.target import Field, Target, is_djangos

SHARED_REFERENCES = 10_000


def related_field(model: Any, name: str) -> "Field | None":
    """Return the model's field of that name, in any case."""
    fields: Sequence[Field] = model._meta.concrete_fields
    return next((each for each in fields if column_key(each.name) == column_key(name)), None)


def id_field(relation: Any) -> Field:
    """Return the related model's field whose values the relation stores."""
    field: Field = (
        relation.related_model._meta.pk if takes_names(relation) else relation.target_field
    )
    return field


def takes_names(link: Field) -> bool:
    """Whether a to-many field is of its own kind, as one of tags is, which finds or adds rows."""
    return bool(link.many_to_many) and not isinstance(link, models.ManyToManyField)


def may_keep_order(link: Field) -> bool:
    """Whether a many-to-many field is of the site's own kind, to which the order may matter."""
    return isinstance(link, models.ManyToManyField) and not is_djangos(type(link))


def name_field(link: Any) -> "Field | None":
    """Return the related model's field that such a field's names are of: its first of text."""
    fields = link.related_model._meta.concrete_fields
    return next((each for each in fields if isinstance(each, models.CharField)), None)


def reference_cleaner(
    field: Field, lookups: tuple[Field, ...], notation: Notation, *, from_table: bool, checks: bool
) -> Cleaner:
    """Return a function that gives an id, or a `Reference` for any other key."""
    converters = [converter(lookup, notation, from_table=from_table) for lookup in lookups]
    by_id = lookups == (id_field(field),)

    def clean_part(lookup: Field, convert: Cleaner, part: Any) -> Any:
        if lookup.null and (part is None or (part == "" and not lookup.empty_strings_allowed)):
            return None
        return comparable(lookup, convert(part))

    def clean(value: Any) -> Any:
        if isinstance(value, models.Model):
            return _id_of(field, value)
        if type(value) is str and value and len(lookups) == 1 and not by_id:
            return Reference(lookups, (comparable(lookups[0], converters[0](value)),))
        parts = value if len(lookups) > 1 else (value,)
        if all(part is None or part == "" for part in parts):
            return empty(field, parts[0], checks=checks)
        if by_id:
            return converters[0](value)
        return Reference(lookups, tuple(map(clean_part, lookups, converters, parts)))

    return clean


def members_cleaner(link: Field, by: Field, notation: Notation) -> Cleaner:
    """Return a function that gives a `Reference` for each member of a many-to-many cell."""
    convert = converter(by, notation, from_table=True)

    def reference(member: Any) -> Any:
        if takes_names(link):
            refuse_collection(member)
            return member if isinstance(member, models.Model) else str(member)
        if isinstance(member, models.Model):
            return Reference((id_field(link),), (_id_of(link, member),))
        return Reference((by,), (comparable(by, convert(member)),))

    # Many cells name the same rows. Equal texts share one `Reference`, which is slow to hash.
    by_text = lru_cache(SHARED_REFERENCES)(reference)

    def clean(cell: Any) -> list[Any]:
        if not (members := members_of(cell, commas=takes_names(link))) and not link.blank:
            raise ValidationError(link.error_messages["blank"], "blank")
        references = [by_text(each) if type(each) is str else reference(each) for each in members]
        return references if len(references) < 2 else [*dict.fromkeys(references)]

    return clean


def members_of(cell: Any, *, commas: bool = False) -> Sequence[Any]:
    """Return the values in a many-to-many cell."""
    if isinstance(cell, str):
        # JSON is for names that have the separator in them.
        with suppress(ValueError, RecursionError):
            if cell.startswith('["') or cell == "[]":
                return list(json.loads(cell))
        separator = "," if commas and LIST_SEPARATOR not in cell else LIST_SEPARATOR
        return [name for part in cell.split(separator) if (name := part.strip())]
    if isinstance(cell, list | tuple | set | frozenset | models.QuerySet):
        return list(cell)
    return [] if cell is None else [cell]


def reference_to(field: Field, value: Any) -> Reference | None:
    """Return the related row that a foreign key's value names, if it names one."""
    if isinstance(value, Reference):
        return value
    if value is None or value is UNSET or is_expression(value):
        return None
    return Reference((id_field(field),), (comparable(id_field(field), value),))


def references_in(field: Field, rows: Rows) -> set[Reference]:
    """Return all the related rows that a relation's column names."""
    values = {id(value): value for value in rows.column(field)}.values()
    if field.many_to_many:
        members = [*chain.from_iterable(filter(None, values))]
        return set(dict(zip(map(id, members), members, strict=True)).values())
    return {each for value in values if (each := reference_to(field, value))}


def find_related(
    objects: models.QuerySet[Any], references: Iterable[Reference], wanted: Sequence[Field] | None
) -> dict[Reference, list[Any]]:
    """Return the rows that each reference matches, in the form that `find` gives."""
    spellings = {reference: _spellings(reference) for reference in references}
    keys: dict[tuple[Field, ...], set[Key]] = defaultdict(set)
    for reference, each in spellings.items():
        keys[reference.lookups].update(each)
    found = {by: find(objects, by, asked, wanted) for by, asked in keys.items()}
    return {
        reference: [row for key in each for row in found[reference.lookups].get(key, ())]
        for reference, each in spellings.items()
    }


def resolve(target: Target, field: Field, rows: Rows) -> tuple[Rows, dict[int, ValidationError]]:
    """Return the rows with ids for references, and the error of each that has no related row."""
    column = rows.columns.get(field.attname)
    if not column or (rows.are_instances and may_dangle(target, field)):
        return rows, {}
    objects, by_id = target.related(field, for_instances=rows.are_instances), [id_field(field)]
    if native_type(field) is int and kinds_of(column) <= {int, NoneType}:
        ids = set(zip(set(column) - {None}))
        if len(find(objects, by_id, ids)) == len(ids):
            return rows, {}
    found = find_related(objects, references_in(field, rows), by_id)
    ids_of_members: dict[int, Any] = {}

    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            for member in value:
                if id(member) not in ids_of_members:
                    ids_of_members[id(member)] = resolved(member)
            return [*dict.fromkeys(map(ids_of_members.__getitem__, map(id, value)))]
        reference = reference_to(field, value)
        return only_match(field, reference, found[reference])[-1] if reference else value

    # By identity, since the rows of equal cells share one value, and that is slow to hash.
    values, unmatched = dict(zip(map(id, column), column, strict=True)), {}
    for at, value in values.items():
        try:
            values[at] = resolved(value)
        except ValidationError as error:
            unmatched[at] = error.with_traceback(None)
    places = zip(rows.places, map(id, column), strict=True) if unmatched else ()
    errors = {place: unmatched[at] for place, at in places if at in unmatched}
    return rows.with_columns({field.attname: [*map(values.get, map(id, column))]}), errors


def may_dangle(target: Target, field: Field) -> bool:
    """Whether an instance may have an id in this foreign key that no row has."""
    return not (getattr(field, "db_constraint", True) or target.scope.limits(field))


def only_match(field: Any, reference: Reference, matches: Sequence[Any]) -> Any:
    """Return the one row that a reference matches, or raise."""
    if len(matches) != 1:
        raise unmatched_error(field.related_model, reference, len(matches))
    return matches[0]


def unmatched_error(model: Any, reference: Reference, matches: int) -> ValidationError:
    """Return the error for a reference that matches no row, or several."""
    params = {"model": model._meta.verbose_name, "key": describe(reference.lookups, reference.key)}
    if matches:
        return ValidationError("More than one %(model)s has %(key)s.", "ambiguous", params)
    return ValidationError("No %(model)s has %(key)s.", "invalid", params)


def _id_of(field: Any, instance: models.Model) -> Any:
    if not isinstance(instance, field.related_model) or instance.pk is None:
        raise invalid(instance, f"is not a saved {field.related_model.__name__}")
    return getattr(instance, id_field(field).attname)


def _spellings(reference: Reference) -> set[Key]:
    """An empty cell stands for both empty text and NULL."""
    if "" not in reference.key:
        return {reference.key}
    parts = zip(reference.lookups, reference.key, strict=True)
    return {reference.key, tuple(None if part == "" and f.null else part for f, part in parts)}
