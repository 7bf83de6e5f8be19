"""Enters values in a bound form, whatever its widgets would expect from a browser."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from django import forms
from django.db import models

from batchmeta.tables.cells.choices import Choices
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.conversion import converter
from batchmeta.tables.table import Table
from batchmeta.writers.model.relations import (
    find_related,
    members_of,
    related_field,
    unmatched_error,
)
from batchmeta.writers.model.rows import Reference, comparable
from batchmeta.writers.model.target import is_djangos

# A form reads "no" as true, and numbers and dates by the site's locale, so cells are converted.
CELL_TYPES: dict[type[forms.Field], Callable[[Any], Any]] = {
    forms.BooleanField: lambda entry: models.BooleanField(),
    forms.DecimalField: lambda entry: models.DecimalField(decimal_places=entry.decimal_places or 0),
    forms.FloatField: lambda entry: models.FloatField(),
    forms.IntegerField: lambda entry: models.IntegerField(),
    forms.DateTimeField: lambda entry: models.DateTimeField(),
    forms.SplitDateTimeField: lambda entry: models.DateTimeField(),
    forms.DateField: lambda entry: models.DateField(),
    forms.TimeField: lambda entry: models.TimeField(),
    forms.CharField: lambda entry: models.TextField(),
}


@dataclass(frozen=True)
class Chosen:
    """Related rows or their names, which have been found already and need no parsing."""

    value: Any


def is_open(form: forms.BaseForm, name: str) -> bool:
    """Whether a user could type into the form's field. A file can only be uploaded."""
    entry = form.fields.get(name)
    return not (entry is None or entry.disabled or isinstance(entry, forms.FileField))


def choices_of(entry: forms.Field | None) -> Choices | None:
    """Return the choices of a form's field, unless they are rows."""
    if isinstance(entry, forms.ChoiceField) and not isinstance(entry, forms.ModelChoiceField):
        return Choices(entry.choices)  # type: ignore[arg-type]
    return None


def from_value(entry: forms.Field, value: Any) -> Any:
    """Return the data for a value of the model's own type."""
    _keep_moment(entry, value)
    if isinstance(entry, forms.MultiValueField) and hasattr(entry.widget, "decompress"):
        return entry.widget.decompress(value)
    return entry.prepare_value(value) if isinstance(entry, forms.JSONField) else value


def from_cell(entry: forms.Field, cell: Any, lookup: str, table: Table | None) -> Any:
    """Return the data for a field that only the form has."""
    if cell is None or cell == "":
        return [] if getattr(entry.widget, "allow_multiple_selected", False) else ""
    notation = Notation((), None).with_options_of(table)
    takes_several = isinstance(entry, forms.MultipleChoiceField | forms.ModelMultipleChoiceField)
    has_commas = isinstance(entry, forms.MultipleChoiceField) and not entry.valid_value(cell)
    cells = members_of(cell, commas=has_commas) if takes_several else [cell]
    if lookup and isinstance(entry, forms.ModelChoiceField):
        choices: Any = entry.queryset
        by = related_field(choices.model, lookup)
        assert by
        convert = converter(by, notation, from_table=True)
        named = [Reference((by,), (comparable(by, convert(each)),)) for each in cells]
        cells = [*map(entry.prepare_value, choose(choices, named))]
    elif labelled := choices_of(entry):
        cells = [labelled.read(lambda value: value, each) for each in cells]
    elif kind := next((each for each in CELL_TYPES if isinstance(entry, each)), None):
        return from_value(
            entry, converter(CELL_TYPES[kind](entry), notation, from_table=True)(cell)
        )
    return cells if takes_several else cells[0]


def choose(choices: models.QuerySet[Any], references: Sequence[Reference]) -> list[Any]:
    """Return the row that each reference names among a field's choices, or raise."""
    found = find_related(choices, references, None)
    for reference, matches in found.items():
        if len(matches) != 1:
            raise unmatched_error(choices.model, reference, len(matches))
    return [found[reference][0] for reference in references]


def fill(form: forms.BaseForm, entered: Mapping[str, Any]) -> None:
    """Give the form's fields this data, and have the others submit what they show."""
    data: Any = form.data
    for name, entry in form.fields.items():
        entry.show_hidden_initial = False
        entry.widget.supports_microseconds = True
        if name in entered:
            value = entered[name]
        elif not is_open(form, name):
            continue
        elif (value := _as_shown(form[name])) is None:
            _keep(form[name])
            continue
        if isinstance(value, Chosen):
            value = _bypass_parsing(entry, value.value)
        data[form.add_prefix(name)] = value
        widget: Any = entry.widget
        widget.value_from_datadict = lambda data, files, name: data[name]
        widget.value_omitted_from_data = lambda data, files, name: False


def keep_blanks(form: "forms.ModelForm[Any]", entered: Mapping[str, Any]) -> None:
    """Keep the form from turning a stored NULL into empty text, or the reverse."""
    for name, entry in form.fields.items():
        is_blank = name in form.initial and form.initial[name] in (None, "")
        if is_blank and name not in entered and isinstance(entry, forms.CharField):
            entry.empty_value = form.initial[name]


def _keep(bound: forms.BoundField) -> None:
    """Have a field submit its initial value, exactly as it is."""
    entry: Any = bound.field
    entry.disabled, entry.strip = True, False
    entry.has_changed = lambda initial, data: False
    _keep_moment(entry, bound.initial)
    if isinstance(entry, forms.ModelChoiceField) and bound.initial and entry.queryset is not None:
        # Keep a link to a row that the user could not choose.
        entry.queryset = entry.queryset.model._base_manager.using(entry.queryset.db)


def _keep_moment(entry: Any, value: Any) -> None:
    """A date and a time of day are ambiguous when the clocks go back, but this value is not."""
    if isinstance(entry, forms.SplitDateTimeField) and getattr(value, "tzinfo", None):
        entry.compress = lambda parts: value  # type: ignore[method-assign,assignment]
        entry.has_changed = lambda initial, data: (  # type: ignore[method-assign]
            not initial or initial.astimezone(UTC) != value.astimezone(UTC)
        )


def _as_shown(bound: forms.BoundField) -> Any:
    """Return what a browser would submit for an untouched field, if not its initial value."""
    entry, initial = bound.field, bound.initial
    if isinstance(entry, forms.CharField) and not is_djangos(type(entry)):
        is_text = initial is None or isinstance(initial, str)
        return None if is_text else entry.widget.format_value(entry.prepare_value(initial)) or ""
    if isinstance(entry, forms.MultipleChoiceField) and not isinstance(initial, list | None):
        return [*map(str, members_of(initial, commas=True) if type(initial) is str else initial)]
    if type(entry) is forms.ChoiceField and type(entry.widget) is forms.Select and initial is None:
        return next((value for value, _ in entry.widget.choices), None)
    return None


def _bypass_parsing(entry: Any, value: Any) -> Any:
    if not isinstance(entry, forms.ModelChoiceField):
        entry.clean = lambda data: value
        return value
    entry.to_python = lambda data: value  # type: ignore[method-assign,assignment]
    return entry.prepare_value(value)
