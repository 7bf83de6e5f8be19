"""The checks of a chunk that need the database: do the rows that its items name exist?"""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.db import connections, models

from batchmeta.writers.model.field_mapping import required
from batchmeta.writers.model.relations import (
    ForeignKey,
    describe,
    find,
    provided_by_chunk,
    resolve,
)
from batchmeta.writers.model.rows import Reference, Row
from batchmeta.writers.model.target import Target


def check_existence(target: Target, rows: dict[int, Row]) -> dict[int, ValidationError]:
    """Resolve the rows' foreign keys, and return the errors of those that cannot be written."""
    errors: dict[int, dict[str, ValidationError]] = defaultdict(dict)
    orphans: dict[ForeignKey, dict[int, ValidationError]] = {}
    own = _own_keys(target)
    for field in target.fields:
        if isinstance(field, models.ForeignKey):
            for index, error in resolve(target, field, rows).items():
                if field in own and target.inserts and error.code != "ambiguous":
                    orphans.setdefault(field, {})[index] = error
                else:
                    errors[index][field.name] = error
    if target.updates:
        errors.update(_nothing_to_update(target, _without(rows, errors)))
    # A parent may be another item. If that one is rejected, so are its descendants.
    rejected = None
    while orphans and rejected != len(errors):
        rejected = len(errors)
        for field, unmatched in orphans.items():
            waiting = [index for index in unmatched if index not in errors]
            for index in set(waiting) - provided_by_chunk(field, _without(rows, errors), waiting):
                errors[index][field.name] = unmatched[index]
    return {index: ValidationError(by_field) for index, by_field in errors.items()}


def duplicates(target: Target, rows: list[Row]) -> set[int]:
    """Return the places of the rows that a plain insert of one after another would refuse."""
    if target.on_conflict or target.updates:
        return set()
    columns = []
    for fields in map(tuple, target.unique_sets()):
        keys = [row.key(fields) for row in rows]
        known = {key for key in keys if key and Reference not in map(type, key)}
        if known:
            columns.append((keys, known, set(find(target.objects, fields, known, fields[0]))))
    refused = set()
    for index in range(len(rows)):
        if any(keys[index] in taken for keys, _, taken in columns):
            refused.add(index)
            continue
        for keys, known, taken in columns:
            if (key := keys[index]) and key in known:
                taken.add(key)
    return refused


def parents_first(target: Target, rows: list[Row]) -> Iterator[list[Row]]:
    """Yield the rows a generation at a time. Each must be written before the next is asked for."""
    own = _own_keys(target)
    if not own:
        yield rows
        return
    # Ids found here are lost if the write rolls back, so they go into copies.
    waiting = {index: replace(row, values=dict(row.values)) for index, row in enumerate(rows)}
    while waiting:
        blocked: dict[int, dict[str, ValidationError]] = defaultdict(dict)
        for field in own:
            unresolved = {
                index: row
                for index, row in waiting.items()
                if isinstance(row.values.get(field.attname), Reference)
            }
            for index, error in resolve(target, field, unresolved).items():
                blocked[index][field.name] = error
        if len(blocked) == len(waiting):
            raise ValidationError(blocked[min(blocked)])
        ready = _without(waiting, blocked)
        if not connections[target.using].features.can_defer_constraint_checks:
            # Each row is checked as it is written. A cycle is left for the database to judge.
            ready = _without(ready, _children(own, waiting)) or ready
        yield list(ready.values())
        waiting = _without(waiting, ready)


def _children(own: list[ForeignKey], rows: dict[int, Row]) -> set[int]:
    return {index for field in own for index in provided_by_chunk(field, rows, list(rows))}


def _nothing_to_update(
    target: Target, rows: dict[int, Row]
) -> dict[int, dict[str, ValidationError]]:
    """Dicts that cannot become new rows must match one that exists, or an earlier item."""
    needy = {
        index
        for index, row in rows.items()
        if row.instance is None and (row.lacks or not target.inserts)
    }
    if not needy:
        return {}
    keys = {index: row.key(target.key) for index, row in rows.items()}
    wanted = {
        key
        for index in needy
        if (key := keys[index]) and not any(isinstance(part, Reference) for part in key)
    }
    present = set(find(target.objects, target.key, wanted, target.key[0]))
    errors = {}
    for index, key in keys.items():
        if index not in needy:
            present.add(key or ())
        elif key not in present and target.inserts:
            errors[index] = required(rows[index].lacks)
        elif key not in present:
            values = [rows[index].values.get(field.attname) for field in target.key]
            message = f"No {target.meta.verbose_name} has {describe(target.key, values)}."
            errors[index] = {target.key[0].name: ValidationError(message, "does_not_exist")}
    return errors


def _own_keys(target: Target) -> list[ForeignKey]:
    return [
        field
        for field in target.fields
        if isinstance(field, models.ForeignKey)
        and field.remote_field.model._meta.concrete_model is target.meta.concrete_model
    ]


def _without(rows: dict[int, Row], left_out: Container[int]) -> dict[int, Row]:
    return {index: row for index, row in rows.items() if index not in left_out}
