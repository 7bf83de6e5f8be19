"""The form that creates or changes a schedule."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.forms.boundfield import BoundField
from django.utils.translation import gettext_lazy as _

from batchmeta import operations
from batchmeta.admin.launching import fields
from batchmeta.admin.launching.forms import OPTION, ParameterForm
from batchmeta.definitions import labels
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.parameter import Parameter
from batchmeta.exceptions import BatchError, InvalidParameters
from batchmeta.imports.file_access import FileAccess
from batchmeta.models import Schedule
from batchmeta.operations.launch_checks import with_permitted_files
from batchmeta.operations.schedules import (
    add_schedule,
    change_schedule,
    check_name,
    check_version,
    labels_after_edit,
    reusable_parameters,
)
from batchmeta.utils import durations

# Starts the name of the checkbox that removes a stored secret or file.
CLEAR = "clear-"
VERSION = "version"


@cache
def zones() -> list[str]:
    """Return the time zones to suggest."""
    return sorted(available_timezones())


class DurationField(forms.CharField):
    """A number and a unit. Django's own field would take a bare "2" for two seconds."""

    def to_python(self, value: Any) -> Any:
        try:
            return durations.parse(text) if (text := super().to_python(value)) else None
        except ValueError:
            raise forms.ValidationError(
                _("Write a number and a unit: 90s, 15m, 2h or 1d.")
            ) from None


class ScheduleForm(ParameterForm):
    """A schedule's name and times, and a field for each of its job's parameters.

    A field that is sent back as it was shown keeps the stored value, which may be more exact.
    """

    def __init__(
        self,
        definition: Definition,
        row: Schedule | None,
        data: Any = None,
        files: Any = None,
        *,
        user: Any,
    ) -> None:
        super().__init__(definition, data, files, access=FileAccess(user))
        self.row = row
        self.version = self.data.get(VERSION) or (row.version if row else "")
        """Of the schedule as it was when the form was opened."""
        self.is_outdated = bool(row and self.version != row.version)
        self._stored = reusable_parameters(row, definition.name) if row else {}
        self.dropped = sorted(self._stored.keys() - definition.signature.parameters.keys())
        """The stored parameters that the job no longer has."""
        shown = self._stored
        with suppress(InvalidParameters):
            shown = definition.signature.load(self._stored)
        for name, parameter in definition.signature.parameters.items():
            field = self.fields.pop(name)
            self.fields[name] = field
            if name in self._stored:
                self.fields |= self._stored_fields(parameter, shown[name])
        self.fields |= {OPTION + name: field for name, field in _own_fields(row).items()}

    def preview(self) -> Cron | None:
        """Return the times that the form shows, if they are valid."""
        expression, zone = (self[OPTION + name].value() or "" for name in ("expression", "zone"))
        with suppress(InvalidParameters):
            return Cron(expression, zone=zone.strip())
        return None

    def clean(self) -> None:
        kept = {name: value for name, value in self._stored.items() if self._is_kept(name)}
        for name in kept:
            self.errors.pop(name, None)
            self.cleaned_data.pop(name, None)
        given = {n: value for n, value in self._parameters().items() if not self._is_default(n)}
        own = self._options()
        self._params = kept | given
        checks = [lambda: self._check_parameters(given), lambda: self._cron(own), self._labels]
        if row := self.row:
            checks.append(lambda: check_version(row, self.version))
        if "name" in own:
            checks.append(lambda: check_name(own["name"]))
        for check in checks:
            try:
                check()
            except BatchError as refusal:
                self.refuse(refusal, own=check is not checks[0])

    def save(self) -> Schedule | None:
        """Store the valid form's schedule, or add an error and return None."""
        own = self._options()
        try:
            marked = labels_after_edit(
                self.row, self.name, self._params, self._labels(), self._access
            )
            edit = self.name, self._cron(own), marked
            if self.row:
                return change_schedule(self.row.reference, *edit, version=self.version)
            return add_schedule(own["name"], *edit)
        except BatchError as refusal:
            self.refuse(refusal, own=True)
            return None

    def _check_parameters(self, given: dict[str, Any]) -> None:
        validated = operations.request(self.name, self._params)
        with_permitted_files(validated, given, self._access, self._params)

    def _cron(self, own: dict[str, Any]) -> Cron:
        expected: timedelta | None = own.get("expect_within")
        if self.row and _is_as_shown(self[f"{OPTION}expect_within"]):
            self.errors.pop(f"{OPTION}expect_within", None)
            expected = self.row.expect_within
        expression, zone = own.get("expression", ""), own.get("zone")
        return Cron(expression, zone=zone, params=self._params, expect_within=expected)

    def _labels(self) -> dict[str, str]:
        if _is_as_shown(self[f"{OPTION}labels"]):
            return self.row.labels if self.row else {}
        lines = self._options().get("labels", "").splitlines()
        return labels.validate(labels.parse(filter(None, map(str.strip, lines)), "="))

    def _stored_fields(self, parameter: Parameter, value: Any) -> Iterator[tuple[str, Any]]:
        field = fields.for_parameter(replace(parameter, default=value), self._access)
        yield parameter.name, field
        if not _is_hidden(field) or value is None:
            return
        shown = self.row and self.row.params[parameter.name]
        field.help_text = _("Now %(value)s. Leave this empty to keep it.") % {"value": shown}
        if not parameter.required:
            label = _("Remove %(name)s") % {"name": parameter.name}
            yield CLEAR + parameter.name, forms.BooleanField(label=label, required=False)

    def _is_default(self, name: str) -> bool:
        """Whether a field still shows the code's default, which the schedule then follows."""
        if name in self._stored or self._definition.signature.parameters[name].required:
            return False
        return not _is_hidden(self.fields[name]) and _is_as_shown(self[name])

    def _is_kept(self, name: str) -> bool:
        if name not in self.fields or self.cleaned_data.get(CLEAR + name):
            return False
        if _is_hidden(self.fields[name]):
            return name in self.cleaned_data and not self.cleaned_data[name]
        return _is_as_shown(self[name])


def _own_fields(row: Schedule | None) -> dict[str, forms.Field]:
    text = {"class": "vTextField", "autocomplete": "off"}
    name = forms.CharField(
        label=_("Name"),
        widget=forms.TextInput(text),
        help_text=_("Letters, digits and _.:@+-, such as sync:acme."),
    )
    own: dict[str, forms.Field] = {
        "expression": forms.CharField(
            label=_("When"),
            initial=row and row.expression,
            widget=forms.TextInput(text | {"data-preview": "expression"}),
            help_text=_(
                "A cron expression: minute, hour, day, month and weekday, as in 0 3 * * *."
            ),
        ),
        "zone": forms.CharField(
            label=_("Time zone"),
            initial=row.zone if row else settings.TIME_ZONE,
            widget=forms.TextInput(text | {"data-preview": "zone", "list": "batch-zones"}),
        ),
        "expect_within": DurationField(
            label=_("Expect within"),
            required=False,
            initial=row and row.expect_within and durations.as_text(row.expect_within),
            help_text=_("Such as 2h. A tick that has not completed by then is reported as missed."),
        ),
        "labels": forms.CharField(
            label=_("Labels"),
            required=False,
            initial=row and "\n".join(f"{name}={value}" for name, value in row.labels.items()),
            widget=forms.Textarea({"class": "vLargeTextField", "rows": 2}),
            help_text=_("For each of its jobs. One name=value on a line."),
        ),
    }
    return own if row else {"name": name, **own}


def _is_hidden(field: forms.Field) -> bool:
    return isinstance(field.widget, forms.PasswordInput | fields.FileWidget)


def _is_as_shown(field: BoundField) -> bool:
    if isinstance(field.field, forms.BooleanField):
        return field.data is field.initial
    widget = field.field.widget
    shown, sent = widget.format_value(field.field.prepare_value(field.initial)), field.data
    shown = shown[0] if isinstance(shown, list) and shown else shown
    # A browser changes the line breaks of a text area, and drops those of a text box.
    return (shown or "").splitlines() == (sent or "").splitlines() or (
        "".join((shown or "").splitlines()) == sent and not isinstance(widget, forms.Textarea)
    )
