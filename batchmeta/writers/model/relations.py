"""Foreign keys: read from an item, then looked up for a whole chunk at once."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError
from django.db import connections, models

from batchmeta.utils.spreadsheet import column_key
from batchmeta.writers.model.cleaning import Cleaner, converter, empty
from batchmeta.writers.model.formats import Formats, invalid
from batchmeta.writers.model.rows import Reference, Row, comparable
from batchmeta.writers.model.target import Field, Target

ForeignKey: TypeAlias = "models.ForeignKey[Any, Any]"
Key: TypeAlias = tuple[Hashable, ...]


def related_field(field: ForeignKey, name: str) -> "Field | None":
    fields: Sequence[Field] = field.remote_field.model._meta.concrete_fields
    return next((each for each in fields if column_key(each.name) == column_key(name)), None)


def reference_cleaner(field: ForeignKey, lookups: tuple[Field, ...], formats: Formats) -> Cleaner:
    """Return a function that gives an id, or a `Reference` for any other key."""
    converters = [converter(lookup, formats) for lookup in lookups]
    by_id = lookups == (field.target_field,)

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
        pairs = zip(lookups, converters, parts, strict=True)
        return Reference(lookups, tuple(comparable(f, convert(part)) for f, convert, part in pairs))

    return clean


def find(
    objects: models.QuerySet[Any], lookups: Sequence[Field], keys: Collection[Key], result: Field
) -> dict[Key, list[Any]]:
    """Return the `result` of the rows that have each key."""
    found = defaultdict(list)
    names = [lookup.attname for lookup in lookups]
    # Django's figure for SQLite is from before version 3.32, which allows 32,766.
    limit = 30_000 if connections[objects.db].vendor == "sqlite" else 60_000
    keys, size = list(keys), limit // len(names)
    for start in range(0, len(keys), size):
        columns = zip(*keys[start : start + size], strict=True)
        filters = {f"{name}__in": set(column) for name, column in zip(names, columns, strict=True)}
        for value, *key in objects.filter(**filters).order_by().values_list(result.attname, *names):
            found[tuple(map(comparable, lookups, key))].append(value)
    return dict(found)


def resolve(target: Target, field: ForeignKey, rows: dict[int, Row]) -> dict[int, ValidationError]:
    """Replace the field's references by ids, and return the error of each row that has none."""
    by_id = (field.target_field,)
    wanted: dict[tuple[Field, ...], dict[Key, list[int]]] = defaultdict(lambda: defaultdict(list))
    constrained = getattr(field, "db_constraint", True)
    errors = {}
    for index, row in rows.items():
        value = row.values.get(field.attname)
        if isinstance(value, Reference):
            wanted[value.lookups][value.key].append(index)
        elif constrained and not (value is None or hasattr(value, "resolve_expression")):
            try:
                wanted[by_id][(comparable(field.target_field, value),)].append(index)
            except (TypeError, ValueError, ValidationError):
                errors[index] = _unmatched(field, by_id, (value,), 0)
    objects = field.remote_field.model._base_manager.using(target.using)
    for lookups, waiting in wanted.items():
        found = find(objects, lookups, [k for k in waiting if _in_range(k)], field.target_field)
        for key, indexes in waiting.items():
            ids = found.get(key, ())
            for index in indexes:
                if len(ids) == 1:
                    rows[index].values[field.attname] = ids[0]
                else:
                    errors[index] = _unmatched(field, lookups, key, len(ids))
    return errors


def provided_by_chunk(field: ForeignKey, rows: dict[int, Row], waiting: list[int]) -> set[int]:
    """Return those of the `waiting` rows whose parent is another of the rows."""
    keys: dict[tuple[Field, ...], set[Key | None]] = {}
    provided = set()
    for index in waiting:
        value = rows[index].values.get(field.attname)
        if not isinstance(value, Reference):
            value = Reference((field.target_field,), rows[index].key([field]) or ())
        if value.lookups not in keys:
            keys[value.lookups] = {row.key(value.lookups) for row in rows.values()}
        if value.key in keys[value.lookups]:
            provided.add(index)
    return provided


def describe(lookups: Sequence[Field], key: Sequence[Any]) -> str:
    return " and ".join(f"{f.name} “{value}”" for f, value in zip(lookups, key, strict=True))


def _in_range(key: Key) -> bool:
    # SQLite raises on a larger integer, which would fail the lookup for every row.
    return all(not isinstance(part, int) or abs(part) < 2**63 for part in key)


def _unmatched(
    field: ForeignKey, lookups: Sequence[Field], key: Key, matches: int
) -> ValidationError:
    params = {"model": field.remote_field.model._meta.verbose_name, "key": describe(lookups, key)}
    if matches:
        return ValidationError("More than one %(model)s has %(key)s.", "ambiguous", params)
    return ValidationError("No %(model)s has %(key)s.", "invalid", params)
