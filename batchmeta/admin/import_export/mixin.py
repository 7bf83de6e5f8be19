"""`ImportExportMixin`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.core import checks
from django.core.exceptions import (
    PermissionDenied,
)
from django.db.models import AutoField, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.text import slugify
from django.utils.timezone import get_current_timezone_name
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from batchmeta import operations
from batchmeta.admin import audit, base
from batchmeta.admin.import_export import export_limits, import_limits
from batchmeta.admin.import_export.checks import check_fields, check_order
from batchmeta.admin.import_export.exports import field_of
from batchmeta.admin.import_export.jobs import ModelJobs
from batchmeta.admin.import_export.launches import ModelLaunches
from batchmeta.admin.import_export.marks import can_mark
from batchmeta.admin.launching.forms import RequestForm
from batchmeta.admin.launching.table_form import IGNORE
from batchmeta.definitions.definition import Request
from batchmeta.models import Job
from batchmeta.reports import downloads
from batchmeta.reports.capped import Capped
from batchmeta.reports.launches import latest_of
from batchmeta.tables.spreadsheet import column_key
from batchmeta.writers import Missing
from batchmeta.writers.model.journal.stored_rows import highest_id

LAUNCHES_SHOWN = 5
FORMAT_NAMES = {"xlsx": gettext_lazy("Excel"), "csv": gettext_lazy("CSV")}


class ImportExportMixin(base.MixinBase):
    """Gives a `ModelAdmin` Import and Export, which run as batch jobs. Put it before that class.

    Importing needs the permission to add or to change, and exporting that to view.
    """

    import_fields: Sequence[str] = ()
    """The columns that a file may have. `brand__code` names a related row by its code."""
    import_key: Sequence[str] = ()
    """Those of them by which a row that exists is found. Without any, every row is new."""
    export_fields: Sequence[str] = ()
    """By default, `import_fields`."""
    import_skip_limit: int | None = 1000
    import_missing: Missing | None = None
    """What becomes of the rows that a file lacks, if its user says that it is the whole list."""
    import_exclude_middleware: Sequence[str] = ()
    """The entries of the setting MIDDLEWARE that are not to run around an import."""

    def __init__(self, model: Any, admin_site: admin.AdminSite) -> None:
        super().__init__(model, admin_site)
        self._jobs = ModelJobs(self)
        self.batch_launches = ModelLaunches(self)

    def get_batch_scope(self, request: HttpRequest) -> Mapping[str, Any]:
        """Return the values that all of this user's rows have, such as `{"shop_id": 7}`.

        Each imported row gets them. They also stand in for a `get_queryset` that needs the session.
        """
        return {}

    def get_batch_related(self, scope: Mapping[str, Any]) -> Mapping[str, QuerySet[Any]]:
        """Return, for some relations, the rows that a file may name. A worker calls it."""
        return {}

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        return [*super().check(**kwargs), *check_fields(self, ImportExportMixin)]

    def get_urls(self) -> list[URLPattern]:
        route = partial(base.route, self)
        return [
            route("import/", self.import_view, "import"),
            route("import/template.<format>", self.template_view, "template"),
            route("export/", self.export_view, "export"),
            *self.batch_launches.get_urls(route),
            *super().get_urls(),
        ]

    def get_actions(self, request: HttpRequest, action_location: Any = None) -> dict[str, Any]:
        # Django 6.1 and later also ask for the actions of a row's page, where these give None.
        location = [action_location] if action_location else []
        actions = super().get_actions(request, *location)
        if self.actions is not None and self._may_export(request) and "_popup" not in request.GET:
            for format in downloads.formats():
                if action := self.get_action(_export_action(format), *location):
                    actions[f"export_{format}"] = action
        return actions

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        # The index then has a link for users who may only add, which leads them to the import.
        perms = super().get_model_perms(request)
        return perms | {"view": perms["view"] or self._rights(request)["may_add"]}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request) and any(self._rights(request).values()):
            return HttpResponseRedirect(base.url_of(self, "import"))
        response = super().changelist_view(request, extra_context=extra_context)
        if isinstance(response, TemplateResponse) and "cl" in (response.context_data or {}):
            assert response.context_data
            response.context_data |= {
                "batch_list_template": response.resolve_template(response.template_name),
                "may_import": any(self._rights(request).values()),
                "may_export": self._may_export(request),
            }
            response.template_name = f"{base.TEMPLATES}/model/list.html"
        return response

    def import_view(self, request: HttpRequest) -> HttpResponse:
        """Take a file, show how it is read, and launch its preview."""
        if not any((rights := self._rights(request)).values()):
            raise PermissionDenied
        fixed = cache(lambda: {**self._limits(request), **rights})

        def validate(given: dict[str, Any], options: dict[str, Any]) -> Request:
            previews = self._jobs.imports.using(preview=True)
            checked = previews.request({**given, **fixed(), **self._last_id(given)})
            return replace(checked, user=str(request.user.pk))

        form = RequestForm(
            self._jobs.imports,
            *((request.POST, request.FILES) if request.method == "POST" else ()),
            user=request.user,
            validate=validate,
            only=["table", *["whole_list"] * self._may_remove(request)],
            **self._form_options(request),
        )
        self._label(form)
        shown = {} if form.has_new_upload else self.batch_launches.submit(request, form)
        if isinstance(shown, HttpResponse):
            return shown
        title = _("Import %(rows)s") % {"rows": self.opts.verbose_name_plural}
        return base.render(
            *(self, request, "model/import", title),
            form=form,
            columns=self.import_fields,
            key=self.import_key,
            formats=downloads.formats(),
            own=self._own(request, self._jobs.imports.name),
            **rights,
            **shown,
        )

    def template_view(self, request: HttpRequest, format: str) -> HttpResponseBase:
        """Download a table that has only the headings."""
        if not any(self._rights(request).values()):
            raise PermissionDenied
        name = slugify(str(self.opts.verbose_name_plural)) or "template"
        return downloads.table_response([list(self.import_fields)], name, format)

    def export_view(self, request: HttpRequest) -> HttpResponse:
        """Ask for a format, and export the rows that the list's filters leave."""
        if not self._may_export(request):
            raise PermissionDenied
        try:
            rows = self.get_changelist_instance(request)
        except IncorrectLookupParameters:
            return HttpResponseRedirect(base.url_of(self, "changelist"))
        if (format := request.POST.get("format", "")) in downloads.formats():
            return self._export(request, rows.queryset, format)
        hidden = export_limits.hidden_columns(self, request, rows.queryset)
        columns = [c for c in self.export_fields or self.import_fields if c not in hidden]
        return base.render(
            *(
                self,
                request,
                "model/export",
                _("Export %(rows)s") % {"rows": self.opts.verbose_name_plural},
            ),
            count=rows.result_count,
            is_filtered=bool(rows.has_active_filters or rows.query),
            columns=columns,
            is_marked=can_mark(self, columns),
            formats=[(each, FORMAT_NAMES[each]) for each in downloads.formats()],
            own=self._own(request, self._jobs.exports.name),
        )

    def _export(self, request: HttpRequest, rows: QuerySet[Any], format: str) -> HttpResponse:
        # A worker has no request from which to work out the rows, so it is told which they are.
        given = {
            "ids": export_limits.keys_file(self, request, rows),
            "scope": self._scope(request),
            "format": format,
            "language": get_language(),
            "time_zone": get_current_timezone_name(),
            "hidden": " ".join(export_limits.hidden_columns(self, request, rows)) or None,
        }
        checked = replace(self._jobs.exports.request(given), user=str(request.user.pk))
        job, _is_new = operations.enqueue(checked)
        audit.record(request.user, job, audit.LAUNCHED)
        return HttpResponseRedirect(self.batch_launches.url(job))

    def _rights(self, request: HttpRequest) -> dict[str, bool]:
        may_add = bool(self.import_fields) and self.has_add_permission(request)
        may_change = bool(self.import_key) and self.has_change_permission(request)
        return {"may_add": bool(may_add), "may_change": bool(may_change)}

    def _may_remove(self, request: HttpRequest) -> bool:
        if not self.import_missing:
            return False
        may = (
            self.has_delete_permission if self.import_missing.delete else self.has_change_permission
        )
        return bool(may(request))

    def _last_id(self, given: Mapping[str, Any]) -> dict[str, int | None]:
        """Return the parameter which keeps a row that is added after the preview from going."""
        rows = self.model._base_manager.all()
        return {"last_id": highest_id(rows)} if given.get("whole_list") else {}

    def _label(self, form: RequestForm, *, is_whole: bool = False) -> None:
        form["table"].label = _("File")
        if "whole_list" in form.fields:
            form.fields["whole_list"] = self._whole_list_field(is_whole)

    def _whole_list_field(self, initial: bool) -> forms.Field:
        deletes = self.import_missing and self.import_missing.delete
        effect = (
            _("The %(rows)s that it lacks are deleted.")
            if deletes
            else _("The %(rows)s that it lacks are deactivated.")
        )
        return forms.BooleanField(
            label=_("This file is the whole list"),
            required=False,
            initial=initial,
            help_text=effect % {"rows": self.opts.verbose_name_plural},
        )

    def _may_export(self, request: HttpRequest) -> bool:
        has_columns = self.export_fields or self.import_fields
        return bool(has_columns and self.has_view_or_change_permission(request))

    def _scope(self, request: HttpRequest) -> str:
        return import_limits.scope_of(self, request)

    def _limits(self, request: HttpRequest) -> dict[str, str | None]:
        """Return the parameters that keep an import to what the user may see."""
        scope, launcher = self._scope(request), import_limits.record(self, request)
        rows = import_limits.digest(self.get_queryset(request))
        # Users who see different rows each have an import of their own, even of one file.
        is_shared = scope != "{}" or rows == import_limits.digest(self.model._default_manager.all())
        return {"scope": scope, "rows": None if is_shared else rows, "launcher": str(launcher)}

    def _form_options(self, request: HttpRequest) -> dict[str, Any]:
        only_exported = set(self.export_fields).difference(self.import_fields)
        matches = self._verbose_headings() | dict.fromkeys(only_exported, IGNORE)
        return {
            "known": self.import_fields,
            "matches": matches,
            "required": self._key_columns(request),
            "takes_names": False,
        }

    def _key_columns(self, request: HttpRequest) -> dict[str, str]:
        """Return the columns that every file needs, each with what to tell a user who lacks it."""
        scoped = {field_of(self.model, name) for name in self.get_batch_scope(request)}
        messages = {}
        for column in self.import_key:
            message = _("The file needs a column for “%(name)s”. Add it, or match a heading to it.")
            if isinstance(field := field_of(self.model, column), AutoField):
                message += " " + _("Leave its cells empty for new rows.")
            if field not in scoped:
                messages[column] = message % {"name": column}
        return messages

    def _verbose_headings(self) -> dict[str, str]:
        """Return the column that a field's names stand for, unless one could mean another."""
        columns = defaultdict(set)
        for column in self.import_fields:
            if field := field_of(self.model, column):
                columns[column_key(str(field.verbose_name))].add(column)
                columns[column_key(field.name)].add(column)
        imported = {field_of(self.model, column) for column in self.import_fields}
        names = {column_key(f.name) for f in self.opts.get_fields() if f not in imported}
        names.update(map(column_key, self.import_fields))
        return {
            heading: first
            for heading, (first, *others) in columns.items()
            if not others and heading not in names
        }

    def _own(self, request: HttpRequest, name: str) -> Capped[tuple[Job, str, str]]:
        jobs = latest_of(request.user, LAUNCHES_SHOWN, [name])
        views = self.batch_launches
        followed = (job for job in jobs if views.may_follow(request, job))
        return views.listed(Capped(followed, is_cut=jobs.is_cut))


@checks.register("batchmeta", checks.Tags.admin)
def _check_order(**kwargs: Any) -> list[checks.CheckMessage]:
    return check_order(ImportExportMixin)


def _export_action(format: str) -> Any:
    def export(owner: Any, request: HttpRequest, rows: QuerySet[Any]) -> Any:
        return owner._export(request, rows, format)

    export.__name__ = f"export_{format}"
    # Django fills in the name of the rows.
    description = _("Export selected %%(verbose_name_plural)s as %(format)s")
    return admin.action(export, description=description % {"format": FORMAT_NAMES[format]})
