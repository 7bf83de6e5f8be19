"""A form field for each kind of parameter."""

import json
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Any, Literal, get_origin

from django import forms
from pydantic_core import to_jsonable_python

from batchmeta.admin.base import TEMPLATES
from batchmeta.admin.filters import MomentField
from batchmeta.definitions.files import File
from batchmeta.definitions.parameter import Parameter
from batchmeta.operations import uploads

INPUTS: dict[Any, dict[str, str]] = {
    int: {"type": "number"},
    float: {"type": "number", "step": "any"},
    Decimal: {"type": "number", "step": "any"},
    date: {"type": "date"},
    time: {"type": "time", "step": "1"},
}


class FileWidget(forms.MultiWidget):
    """An upload button beside a text box for a stored file's name."""

    template_name = f"{TEMPLATES}/parts/file_widget.html"

    def __init__(self) -> None:
        stored = forms.TextInput({"class": "vTextField"})
        super().__init__({"": forms.FileInput(), "stored": stored})

    def use_required_attribute(self, initial: Any) -> bool:
        # The browser would require both the upload and the stored name.
        return False

    def decompress(self, value: Any) -> list[None]:
        return [None, None]


class FileField(forms.Field):
    """An upload, or the name of a file in the storage. Never a path on the server."""

    widget = FileWidget

    def to_python(self, value: Any) -> Any:
        upload, name = value[0], (value[1] or "").strip()
        if upload and name:
            raise forms.ValidationError("Upload a file or name a stored one, not both.")
        try:
            return uploads.stored(name) if name else upload or None
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None


def for_parameter(parameter: Parameter) -> forms.Field:
    """Return the form field that suits a parameter's annotation."""
    kinds = [kind for kind in parameter.types if kind is not NoneType]
    kind = kinds[0] if len(kinds) == 1 else None
    default = None if parameter.required or parameter.is_secret else parameter.default
    required = parameter.required and NoneType not in parameter.types
    common: dict[str, Any] = {"label": parameter.name, "required": required}
    if File in kinds:
        return FileField(**common)
    if parameter.is_secret:
        widget = forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"})
        return forms.CharField(widget=widget, strip=False, help_text="Secret.", **common)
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
        return forms.CharField(widget=area, help_text="JSON.", **common)
    attributes = INPUTS.get(kind, {"class": "vTextField"})
    return forms.CharField(widget=forms.TextInput(attributes), **common)


def when_blank(parameter: Parameter) -> dict[str, Any]:
    """Return the argument that an empty field stands for. With none, the default applies."""
    default_is_hidden = parameter.is_secret or File in parameter.types
    if default_is_hidden and not parameter.required:
        return {}
    if NoneType in parameter.types:
        return {parameter.name: None}
    return {parameter.name: ""} if str in parameter.types else {}


def _is_enumerated(kind: Any) -> bool:
    return get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum))


def _as_text(parameter: Parameter, default: Any) -> str:
    value = to_jsonable_python(default, fallback=str)
    return str(value) if parameter.is_scalar or isinstance(value, str) else json.dumps(value)
