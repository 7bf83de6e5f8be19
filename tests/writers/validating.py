"""Cleans items as `ModelWriter` does, without writing them."""

from batchmeta.writers.model.bulk import resolve_all
from batchmeta.writers.model.relations import takes_names
from batchmeta.writers.step import StepWrites


def validate(writer, items):
    """Return a row or an exception for each item, by the checks of its fields alone."""
    target = writer._target
    rows, errors = writer._rows(items, StepWrites(), checks=True)
    known = [f for f in target.relations if not (f in target.parent_fields or takes_names(f))]
    rows, unmatched = resolve_all(target, rows, known)
    results = {**rows.by_place(), **errors, **unmatched}
    return [results[place] for place in range(len(items))]
