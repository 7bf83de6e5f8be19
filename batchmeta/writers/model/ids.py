"""Keeps the ids that items give apart from those that the database gives to new rows."""

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.databases import dialect_of
from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.writers.model.lookups import find
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.step import StepWrites

NOTE = "largest_ids"


def automatic_id(target: Target) -> "Field | None":
    """Return the field that the database numbers, if the model has one."""
    return next((field for field in target.fields if isinstance(field, models.AutoField)), None)


def advance_sequence(target: Target) -> bool:
    """Move the sequence past all stored ids. Return whether it was behind them."""
    field = automatic_id(target)
    # A sequence does not roll back.
    return bool(field and not is_rehearsal() and dialect_of(target.connection).advance_ids(field))


def largest_id(target: Target, field: Field) -> int:
    """Return the highest id that is stored, or 0."""
    table = models.QuerySet[models.Model](field.model, using=target.using)
    # Not `default=0`, which Django refuses as an id on MySQL.
    return int(table.aggregate(id=models.Max(field.attname))["id"] or 0)


def reserve_given_ids(
    target: Target, rows: Rows, step: StepWrites
) -> tuple[Rows, dict[int, Exception]]:
    """Keep an item with an id from updating a row to which this import just assigned that id.

    Within a chunk, items with new ids go first. In a later chunk such an item is an error.
    """
    field = automatic_id(target)
    if not (field and target.on_conflict and set(target.key) <= {field, target.meta.pk}):
        return rows, {}
    ids, largest = rows.column(field), step.notes.get(NOTE, {}).get(target.meta.label)
    if is_first := largest is None:
        if None not in ids:
            return rows, {}
        advance_sequence(target)
        largest = step.notes.setdefault(NOTE, {})[target.meta.label] = largest_id(target, field)
    new = {index: id for index, id in enumerate(ids) if isinstance(id, int) and id > largest}
    if not new:
        return rows, {}
    taken = {} if is_first else find(target.table, [field], set(zip(new.values())))
    errors: dict[int, Exception] = {
        rows.places[index]: ValidationError({field.name: _taken(id)})
        for index, id in new.items()
        if (id,) in taken
    }
    if None in ids:
        rows = rows.take([*new, *(index for index in range(len(rows)) if index not in new)])
    return rows.without(errors), errors


def _taken(id: int) -> ValidationError:
    message = "A new row has been given the id %(id)s meanwhile. Empty this cell to add the row."
    return ValidationError(message, "unique", {"id": id})
