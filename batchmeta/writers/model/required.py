"""The errors for a row that lacks a value."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError

from batchmeta.exceptions import OutputError
from batchmeta.tables.table import Audience
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Field, is_djangos


def required(fields: Iterable[Field]) -> dict[str, ValidationError]:
    """Return an error for each field that an item lacks."""
    return {field.name: ValidationError("This field is required.", "required") for field in fields}


def missing_columns(saver: Saver, fields: Sequence[Field], audience: Audience) -> OutputError:
    """Return the error for a file of which no row can be written."""
    target = saver.target
    names = ", ".join(repr(field.name) for field in fields)
    form = " If the site's own form works that out, give it to ModelWriter as form=."
    # A model with a manager of its own, as a tree has, may have its own way of adding rows.
    has_manager = not is_djangos(type(target.model._default_manager))
    is_hinted = has_manager and not (saver.checks_required or set(fields) <= set(target.key))
    return OutputError(
        audience.advice(
            f"{target.model.__name__} needs {names}, but no column has that name.",
            f"The file needs a column for {names}. Add it, or match a heading to it.",
        )
        + form * is_hinted
    )
