"""What surrounds a row's form on the admin's page: the view, the posted data and the inlines."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext as _

from batchmeta.writers.model import form_data
from batchmeta.writers.model.target import is_djangos

VIEWS = ("add_view", "change_view", "changeform_view")


class _Innermost(admin.ModelAdmin):  # type: ignore[type-arg]
    batch_save: Callable[[], None] | None = None

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.batch_save:
            self.batch_save()
            self.batch_save = None
        return HttpResponseRedirect(request.path)


def own_views(owner: Any) -> list[str]:
    """Return the views of a row's page that the site's classes wrap."""
    own = [vars(kind) for kind in type(owner).__mro__ if not is_djangos(kind)]
    return [name for name in VIEWS if any(name in each for each in own)]


class Views:
    """Saves a row inside the admin's own views, which may open a revision around it, or refuse."""

    def __init__(self, owner: Any, request: HttpRequest) -> None:
        self._owner, self._request = copy.copy(owner), request
        self._owner.__class__ = type(type(owner).__name__, (type(owner), _Innermost), {})

    def around(self, save: Callable[[], None], stored_pk: Any) -> None:
        """Call the view that adds a row, or changes this one, with `save` in place of Django's."""
        owner = self._owner
        owner.batch_save = save
        if stored_pk is None:
            owner.add_view(self._request)
        else:
            owner.change_view(self._request, object_id=str(quote(stored_pk)))
        if owner.batch_save:
            message = _("The admin's page does not save this row, or leaves that to another admin.")
            raise ValidationError(message, "permission")


@contextmanager
def posted(request: HttpRequest, form: forms.BaseForm) -> Iterator[None]:
    """Within the block, `request.POST` has what a browser would have sent for the form."""
    before, request.POST = request.POST, SimpleLazyObject(lambda: _as_posted(form))  # type: ignore[assignment]
    try:
        yield
    finally:
        request.POST = before


def untouched_inlines(owner: Any, request: HttpRequest, form: Any, *, is_new: bool) -> list[Any]:
    """Return the formsets of the row's stored inline rows, submitted as they are and valid."""
    row, formsets = form.instance, list[Any]()
    for kind, inline in owner.get_formsets_with_inlines(request, *[row] * (not is_new)):
        prefix = f"inline{len(formsets)}"
        options = {"instance": row, "prefix": prefix, "queryset": inline.get_queryset(request)}
        stored = [] if is_new else kind(**options).get_queryset()
        data = {f"{prefix}-{count}_FORMS": len(stored) for count in ("TOTAL", "INITIAL")}
        data |= {f"{prefix}-{n}-{each._meta.pk.name}": each.pk for n, each in enumerate(stored)}
        formsets.append(formset := kind(data=data, **options))
        for each in formset.forms:
            form_data.fill(each, {})
        if not formset.is_valid():
            errors = [
                error for each in formset.errors for found in each.values() for error in found
            ]
            rows = inline.verbose_name_plural
            raise ValidationError([f"{rows}: {e}" for e in (*formset.non_form_errors(), *errors)])
    return formsets


def _as_posted(form: forms.BaseForm) -> QueryDict:
    data = QueryDict(mutable=True)
    for bound in form:
        value, widget = bound.value(), bound.field.widget
        if isinstance(widget, forms.MultiWidget):
            parts: Any = value if isinstance(value, list | tuple) else widget.decompress(value)
            for suffix, part in zip(widget.widgets_names, parts, strict=False):  # type: ignore[attr-defined]
                data[bound.html_name + suffix] = "" if part is None else str(part)
        elif isinstance(widget, forms.CheckboxInput):
            data.update({bound.html_name: "on"} if value else {})
        elif not isinstance(bound.field, forms.FileField):
            several = value if isinstance(value, list | tuple) else ["" if value is None else value]
            for each in several:
                data.appendlist(bound.html_name, str(each))
    return data
