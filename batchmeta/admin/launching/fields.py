"""A form field for each kind of parameter."""

import json
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin

from django import forms
from django.utils.translation import gettext as _
from pydantic_core import to_jsonable_python

from batchmeta.admin.base import TEMPLATES
from batchmeta.admin.filters import MomentField
from batchmeta.definitions.parameter import Parameter
from batchmeta.files import File
from batchmeta.imports.file_access import FileAccess
from batchmeta.utils.annotations import annotations_of

# Not type="number": a browser would read 1,50 as 150.
INPUTS: dict[Any, dict[str, str]] = {
    int: {"inputmode": "numeric"},
    float: {"inputmode": "decimal"},
    Decimal: {"inputmode": "decimal"},
    date: {"type": "date"},
    time: {"type": "time", "step": "1"},
}
KEPT, STORED = "_kept", "_stored"


class ChosenFiles(NamedTuple):
    """A file field's value: the uploads that are already stored, and any typed names."""

    kept: list[str]
    typed: str


class FileWidget(forms.Widget):
    """An upload button, the files uploaded so far, and a text box for a stored file's name."""

    template_name = f"{TEMPLATES}/parts/file_widget.html"
    needs_multipart_form = True
    multiple = False
    takes_names = False

    def value_from_datadict(self, data: Any, files: Any, name: str) -> ChosenFiles:
        return ChosenFiles(data.getlist(name + KEPT), data.get(name + STORED, ""))

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        kept, typed = value or ([], "")
        shown = {
            "kept": [(each, each.rpartition("/")[2]) for each in kept],
            "typed": typed,
            "multiple": self.multiple,
            "takes_names": self.takes_names,
        }
        return super().get_context(name, None, attrs) | shown


class FileField(forms.Field):
    """Uploads, or the names of stored files that the user may use."""

    widget = FileWidget
    access: FileAccess

    def to_python(self, value: Any) -> File | list[File] | None:
        widget: Any = self.widget
        typed = [*filter(None, map(str.strip, value.typed.splitlines()))]
        if len(names := value.kept + typed) > 1 and not widget.multiple:
            raise forms.ValidationError(_("Upload a file or name a stored one, not both."))
        try:
            files = [*map(self.access.find, names)]
            if not (widget.takes_names or all(file.upload_directory for file in files)):
                raise ValueError
        except ValueError:
            message = _("There is no such file among those that you may use. Upload it.")
            raise forms.ValidationError(message) from None
        return (files if widget.multiple else files[0]) if files else None


def for_parameter(parameter: Parameter, access: FileAccess) -> forms.Field:
    """Return the form field that suits a parameter's annotation."""
    kinds = [kind for kind in parameter.types if kind is not NoneType]
    kind = kinds[0] if len(kinds) == 1 else None
    default = None if parameter.required or parameter.is_secret else parameter.default
    required = parameter.required and NoneType not in parameter.types
    common: dict[str, Any] = {"label": parameter.name, "required": required}
    if takes_uploads(parameter):
        field = FileField(**common)
        field.access = access
        field.widget.multiple = kind == list[File]
        field.widget.takes_names = access.is_unrestricted
        return field
    if parameter.is_secret:
        widget = forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"})
        return forms.CharField(widget=widget, strip=False, help_text=_("Secret."), **common)
    if parameter.types == [bool]:
        return forms.BooleanField(label=parameter.name, required=False, initial=default)
    if kind is datetime:
        return MomentField(initial=default, **common)

    common["initial"] = None if default is None else _as_text(parameter, default)
    if kind is bool or all(map(_is_enumerated, kinds)):
        values = ["", *map(str, parameter.choices or [True, False])]
        return forms.ChoiceField(choices=[(value, value or "———") for value in values], **common)
    if not parameter.is_scalar and Any not in kinds:
        area = forms.Textarea({"class": "vLargeTextField", "rows": 4})
        example = _("JSON, such as %(example)s.") % {"example": json.dumps(_example(kinds[0]))}
        return forms.CharField(widget=area, help_text=example, **common)
    if kind in (float, Decimal):
        common["help_text"] = _("A number such as 1234.5, with a point.")
    attributes = INPUTS.get(kind, {"class": "vTextField"})
    return forms.CharField(widget=forms.TextInput(attributes), **common)


def takes_uploads(parameter: Parameter) -> bool:
    """Whether a parameter is a file, a table or a list of files."""
    return parameter.is_table or any(kind in (File, list[File]) for kind in parameter.types)


def when_blank(parameter: Parameter) -> dict[str, Any]:
    """Return the argument that an empty field stands for. With none, the default applies."""
    if (parameter.is_secret or takes_uploads(parameter)) and not parameter.required:
        return {}  # The form does not show such a default.
    if NoneType in parameter.types:
        return {parameter.name: None}
    return {parameter.name: ""} if str in parameter.types else {}


def _is_enumerated(kind: Any) -> bool:
    return get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum))


def _as_text(parameter: Parameter, default: Any) -> str:
    value = to_jsonable_python(default, fallback=str)
    return str(value) if parameter.is_scalar or isinstance(value, str) else json.dumps(value)


def _example(kind: Any, depth: int = 3) -> Any:
    """Return a JSON value of an annotation's shape."""
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (list, tuple, set, frozenset) and depth:
        return [_example(inner[0] if inner else str, depth - 1)] * 2
    if origin is dict and depth:
        return {"name": _example(inner[-1] if inner else str, depth - 1)}
    if (members := annotations_of(kind)) and depth and not _is_enumerated(kind):
        return {name: _example(each, depth - 1) for name, each in members.items()}
    scalars = {int: 1, float: 1.5, Decimal: "1.50", bool: True, date: "2026-01-31"}
    return scalars.get(origin, "text")
