"""Forms of a job's parameters. Fields only gather text and files; the job's signature validates."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any
from uuid import uuid4

from django import forms
from django.forms.boundfield import BoundField
from django.http import QueryDict
from django.utils.translation import gettext as _

from batchmeta import operations
from batchmeta.admin.filters import MomentField
from batchmeta.admin.launching import fields
from batchmeta.admin.launching.table_form import TableForm
from batchmeta.definitions.definition import BatchDefinition, Definition, Request
from batchmeta.exceptions import BatchError, InvalidParameters, Refusal
from batchmeta.files import File
from batchmeta.imports.file_access import FileAccess
from batchmeta.logs import logger
from batchmeta.operations.launch_checks import with_permitted_files
from batchmeta.tables.table import Table, file_in

# The prefix of the option fields. With its hyphen, it cannot clash with a parameter's name.
OPTION = "using-"
WAS_SENT = "-was-sent"
CLICK = "click"


class ParameterForm(forms.Form):
    """A field for each of a job's parameters. A subclass adds its own, named with `OPTION`.

    Uploads are stored as they arrive, so that they outlast a mistake in another field.
    """

    required_css_class = "required"
    use_required_attribute = False

    def __init__(
        self,
        definition: Definition,
        data: Any = None,
        files: Any = None,
        *,
        access: FileAccess,
        only: Collection[str] | None = None,
    ) -> None:
        # The prefix keeps a parameter apart from the page's own inputs, such as the CSRF token.
        super().__init__(None if data is None else data.copy(), None, prefix="job")
        self.name, self.description = definition.name, definition.description
        self.has_new_upload = False
        self._definition, self._access = definition, access
        self._unstored: set[str] = set()
        self._replaced: set[str] = set()
        for name, parameter in definition.signature.parameters.items():
            if only is None or name in only:
                self.fields[name] = field = fields.for_parameter(parameter, access)
                if files and isinstance(field, fields.FileField):
                    self._keep_uploads(name, files.getlist(self.add_prefix(name)))

    def parameter_fields(self) -> list[BoundField]:
        """Return the fields of the job's own parameters."""
        return [field for field in self if not field.name.startswith(OPTION)]

    def option_fields(self) -> list[BoundField]:
        """Return the form's other fields."""
        return [field for field in self if field.name.startswith(OPTION)]

    def sent_secrets(self) -> list[str]:
        """Name a hidden input for each secret that was typed, and that the form does not show."""
        secret = (n for n, p in self._definition.signature.parameters.items() if p.is_secret)
        names = (self.add_prefix(name) for name in secret)
        return [n + WAS_SENT for n in names if self.data.get(n) or n + WAS_SENT in self.data]

    def refuse(self, refusal: BatchError, *, own: bool = False) -> None:
        """Show a refusal's messages beside the fields that it names. `own` prefers options."""
        if not isinstance(refusal, InvalidParameters):
            self.add_error(None, str(refusal))
            return
        for name, reason in refusal.errors.items():
            is_pattern = reason.startswith("String should match pattern")  # Pydantic quotes it.
            message = _("This is not in the form that the job expects") if is_pattern else reason
            names = (OPTION + name, name) if own else (name, OPTION + name)
            field = next((f for f in names if f in self.fields), None)
            if field is None:
                self.add_error(None, f"{name}: {message}.")
            elif not self.has_error(field):
                self.add_error(field, f"{message.rstrip('.')}.")

    def _keep_uploads(self, name: str, sent: Sequence[Any]) -> None:
        data: Any = self.data
        key = self.add_prefix(name) + fields.KEPT
        kept = data.getlist(key) if self.fields[name].widget.multiple or not sent else []
        try:
            kept += [str(operations.upload(upload, user=self._access.user)) for upload in sent]
        except Exception:
            # Each kind of storage has errors of its own.
            logger.exception("An upload could not be stored")
            self._unstored.add(name)
        if sent and data.getlist(key) not in ([], kept):
            self._replaced.add(name)
        data.setlist(key, list(dict.fromkeys(kept)))
        self.has_new_upload |= bool(sent)

    def _parameters(self) -> dict[str, Any]:
        given = {}
        for name in self._unstored:
            self.errors.pop(name, None)
            self.add_error(name, _("The file could not be stored. The server's log says why."))
        for name, parameter in self._definition.signature.parameters.items():
            if name not in self.cleaned_data:
                continue
            if (value := self.cleaned_data[name]) not in ("", None):
                try:
                    given[name] = parameter.parse(value) if isinstance(value, str) else value
                except InvalidParameters as refusal:
                    self.refuse(refusal)
            elif self.add_prefix(name) + WAS_SENT in self.data:
                self.add_error(name, _("Enter it again, or open the form anew to leave it out."))
            else:
                given |= fields.when_blank(parameter)
        return given

    def _options(self) -> dict[str, Any]:
        return {
            name.removeprefix(OPTION): value
            for name, value in self.cleaned_data.items()
            if name.startswith(OPTION) and value not in ("", None)
        }


class RequestForm(ParameterForm):
    """Parameters that make a request, with the options and the first rows of each table.

    `before` has values to start with. `known`, `matches` and `required` are as for `TableForm`.
    """

    job_request: Request
    given: dict[str, Any]
    """Both are set once the form is valid."""

    def __init__(
        self,
        definition: Definition,
        data: Any = None,
        files: Any = None,
        *,
        user: Any,
        validate: Callable[[dict[str, Any], dict[str, Any]], Request],
        only: Collection[str] | None = None,
        before: Mapping[str, Any] = {},
        known: Sequence[str] = (),
        matches: Mapping[str, str] = {},
        required: Mapping[str, str] = {},
        takes_names: bool = True,
    ) -> None:
        earlier = {name: file_in(value) for name, value in before.items()}
        uploads = {name: file for name, file in earlier.items() if file and file.upload_directory}
        access = FileAccess(user, uploads.values())
        super().__init__(definition, data, files, access=access, only=only)
        self.click = uuid4().hex
        self._validate = validate
        self.tables: dict[str, TableForm] = {}
        for name, field in self.fields.items():
            if not isinstance(field, fields.FileField):
                continue
            field.widget.takes_names &= takes_names
            if name in uploads:
                field.initial = fields.ChosenFiles([str(uploads[name])], "")
            if definition.signature.parameters[name].is_table:
                self.tables[name] = self._table_form(
                    name, before.get(name), known, matches, required
                )

    def parameters_with_tables(self) -> list[tuple[BoundField, TableForm | None]]:
        """Return the field of each parameter, with its options if it is a table."""
        return [(field, self.tables.get(field.name)) for field in self.parameter_fields()]

    def clean(self) -> None:
        self.given = given = self._parameters()
        for name, options in self.tables.items():
            if isinstance(given.get(name), File):
                given[name] = options.table or Table(given[name])
                if not options.table:
                    self.add_error(name, options.problem())
        try:
            validated = self._validate(given, self._options())
            self.job_request = with_permitted_files(validated, given, self._access)
        except Refusal as refusal:
            self.refuse(refusal)

    def once(self, request: Request) -> Request:
        """Return a request that makes one job, however often this page is sent as it is."""
        if request.options.idempotency_key or not (click := self.data.get(CLICK)):
            return request
        sent = [click, request.definition.name, request.arguments.payload, str(request.options)]
        key = f"click:{sha256(json.dumps(sent).encode()).hexdigest()[:32]}"
        return replace(request, options=request.options.merge({"idempotency_key": key}))

    def _table_form(
        self,
        name: str,
        before: Table | None,
        known: Sequence[str],
        matches: Mapping[str, str],
        required: Mapping[str, str],
    ) -> TableForm:
        """Try UTF-8 first on a file that replaces another. Unlike most, it fails if it is wrong."""
        prefix, file = self.add_prefix(name), self._file_shown(name)
        sent: Any = self.data.copy() if self.is_bound else QueryDict()  # type: ignore[attr-defined]
        as_sent = TableForm(sent, prefix, file, before, known, matches, required)
        encoding = as_sent.data[key := f"{prefix}-encoding"]
        is_inherited = self.has_new_upload and before and encoding == before.encoding
        if encoding == "utf-8" or not (name in self._replaced or is_inherited):
            return as_sent
        sent[key] = "utf-8"
        as_utf8 = TableForm(sent, prefix, file, before, known, matches, required)
        error, otherwise = (form.sample and form.sample.error for form in (as_utf8, as_sent))
        return as_sent if error and error != otherwise else as_utf8

    def _file_shown(self, name: str) -> File | None:
        try:
            chosen = self[name].value()
            return self.fields[name].to_python(chosen) if chosen else None
        except forms.ValidationError:
            return None


class LaunchForm(RequestForm):
    """All of a job's parameters, and the options of how it is queued."""

    def __init__(
        self, definition: Definition, data: Any = None, files: Any = None, *, user: Any
    ) -> None:
        def validate(given: dict[str, Any], options: dict[str, Any]) -> Request:
            # A button that answers a notice keeps to what was asked for before it.
            action = data.get("then") if "earlier" in data else data.get("do")
            options |= {"preview": True} if self.tables and action == "preview" else {}
            return operations.request(definition.name, given, options, user=user)

        super().__init__(definition, data, files, user=user, validate=validate)
        for name, field in self.fields.items():
            # Or the job would run with the default that the user has just deleted.
            is_sent = self.is_bound and self.add_prefix(name) in self.data
            has_default = field.initial not in (None, "", True, False)
            if is_sent and has_default:
                field.required = not fields.when_blank(definition.signature.parameters[name])
            if isinstance(definition, BatchDefinition) and name not in definition.identifying:
                note = _("It does not identify the instance.")
                field.help_text = f"{field.help_text} {note}".strip()
        self.fields |= {
            f"{OPTION}queue": forms.CharField(
                label=_("Queue"), required=False, initial=definition.options.queue
            ),
            f"{OPTION}priority": forms.IntegerField(
                label=_("Priority"),
                required=False,
                initial=definition.options.priority,
                widget=forms.TextInput,
                help_text=_("Higher runs first."),
            ),
            f"{OPTION}run_after": MomentField(label=_("Not before"), required=False),
        }
