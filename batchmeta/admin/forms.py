"""Forms of a job's parameters. Fields only gather text and files; the job's signature validates."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.forms.boundfield import BoundField

from batchmeta import operations
from batchmeta.admin import fields
from batchmeta.admin.filters import MomentField
from batchmeta.definitions.definition import BatchDefinition, Definition, Request
from batchmeta.definitions.files import File
from batchmeta.exceptions import InvalidParameters, Refusal
from batchmeta.operations import uploads

# The prefix of the option fields. With its hyphen, it cannot clash with a parameter's name.
OPTION = "using-"


class ParameterForm(forms.Form):
    """A field for each of a job's parameters. A subclass adds its own, named with `OPTION`."""

    required_css_class = "required"

    def __init__(self, definition: Definition, data: Any = None, files: Any = None) -> None:
        # The prefix keeps a parameter apart from the page's own inputs, such as the CSRF token.
        super().__init__(data, files, prefix="job")
        self.name, self.description = definition.name, definition.description
        self._definition = definition
        self._uploads: list[tuple[UploadedFile, File]] = []
        for name, parameter in definition.signature.parameters.items():
            self.fields[name] = fields.for_parameter(parameter)

    def parameter_fields(self) -> list[BoundField]:
        """Return the fields of the job's own parameters."""
        return [field for field in self if not field.name.startswith(OPTION)]

    def option_fields(self) -> list[BoundField]:
        """Return the form's other fields."""
        return [field for field in self if field.name.startswith(OPTION)]

    def save_uploads(self) -> None:
        """Store the uploaded files. Call it only once the form is valid."""
        for upload, file in self._uploads:
            uploads.save(upload, file)

    def refuse(self, refusal: Refusal, *, own: bool = False) -> None:
        """Show a refusal's messages beside the fields that it names. `own` prefers options."""
        if not isinstance(refusal, InvalidParameters):
            self.add_error(None, str(refusal))
            return
        for name, message in refusal.errors.items():
            names = (OPTION + name, name) if own else (name, OPTION + name)
            field = next((f for f in names if f in self.fields), None)
            if field is None:
                self.add_error(None, f"{name}: {message}.")
            elif not self.has_error(field):
                self.add_error(field, f"{message.rstrip('.')}.")

    def _refuse_paths(self, request: Request, given: dict[str, Any]) -> None:
        values = {name: request.arguments.values[name] for name in given}
        uploads.refuse_paths(values, allowed=[file for _, file in self._uploads])

    def _parameters(self) -> dict[str, Any]:
        given = {}
        for name, parameter in self._definition.signature.parameters.items():
            if name not in self.cleaned_data:
                continue
            value = self.cleaned_data[name]
            if isinstance(value, UploadedFile):
                given[name] = uploads.reference_to(value)
                self._uploads.append((value, given[name]))
            elif value in ("", None):
                given |= fields.when_blank(parameter)
            else:
                try:
                    given[name] = parameter.parse(value) if isinstance(value, str) else value
                except InvalidParameters as refusal:
                    self.refuse(refusal)
        return given

    def _options(self) -> dict[str, Any]:
        return {
            name.removeprefix(OPTION): value
            for name, value in self.cleaned_data.items()
            if name.startswith(OPTION) and value not in ("", None)
        }


class LaunchForm(ParameterForm):
    """A job's parameters, and the options of how it is queued."""

    job_request: Request
    """Set once the form is valid."""

    def __init__(
        self, definition: Definition, data: Any = None, files: Any = None, *, user: Any = None
    ) -> None:
        super().__init__(definition, data, files)
        self._user = user
        for name, field in self.fields.items():
            if isinstance(definition, BatchDefinition) and name not in definition.identifying:
                field.help_text = f"{field.help_text} It does not identify the instance.".strip()
        self.fields |= {
            f"{OPTION}queue": forms.CharField(
                label="Queue", required=False, initial=definition.options.queue
            ),
            f"{OPTION}priority": forms.IntegerField(
                label="Priority",
                required=False,
                initial=definition.options.priority,
                help_text="Higher runs first.",
            ),
            f"{OPTION}run_after": MomentField(label="Not before", required=False),
        }

    def clean(self) -> None:
        given, options = self._parameters(), self._options()
        try:
            self.job_request = operations.request(self.name, given, options, user=self._user)
            self._refuse_paths(self.job_request, given)
        except Refusal as refusal:
            self.refuse(refusal)
