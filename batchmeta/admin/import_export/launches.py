"""Who may follow a model admin's imports and exports, and what their pages show."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from batchmeta.admin.launching.forms import RequestForm
from batchmeta.admin.launching.launches import LaunchViews
from batchmeta.admin.launching.notices import worded_options
from batchmeta.models import Job
from batchmeta.operations import permissions
from batchmeta.reports import downloads
from batchmeta.reports.launches import Launch


class ModelLaunches(LaunchViews):
    """A user follows their own imports and exports, while they have the rights that those had."""

    owner: Any

    def may_follow(self, request: HttpRequest, job: Job) -> bool:
        owner, name = self.owner, permissions.launch_name(job)
        if not permissions.is_own(request.user, job):
            return False
        if name == owner._jobs.imports.name:
            rights = owner._rights(request)
            may = all(has or not job.payload[right] for right, has in rights.items())
        elif name == owner._jobs.undoes.name:
            may = any(owner._rights(request).values())
        else:
            may = name == owner._jobs.exports.name and owner._may_export(request)
        return bool(may and job.payload["scope"] == owner._scope(request))

    def is_own(self, request: HttpRequest, job: Job) -> bool:
        return self.may_follow(request, job)

    def may_continue(self, request: HttpRequest, job: Job) -> bool:
        return self.may_follow(request, job)

    def may_undo(self, request: HttpRequest, job: Job) -> bool:
        return self.may_follow(request, job)

    def undo_parameters(self, request: HttpRequest) -> dict[str, Any]:
        return {"launcher": self.owner._limits(request)["launcher"]}

    def offers_atomic(self, preview: Job) -> bool:
        return "table" in preview.payload

    def correctable(self, request: HttpRequest, values: Mapping[str, Any]) -> list[str]:
        return ["table", *["whole_list"] * self.owner._may_remove(request)]

    def corrected(self, given: dict[str, Any]) -> dict[str, Any]:
        return {**given, **self.owner._last_id(given)}

    def label_form(self, form: RequestForm, values: Mapping[str, Any]) -> None:
        self.owner._label(form, is_whole=values["whole_list"])

    def form_options(self, request: HttpRequest, launch: Launch) -> dict[str, Any]:
        return dict(self.owner._form_options(request))

    def title(self, launch: Launch) -> str:
        rows = {"rows": self.owner.opts.verbose_name_plural}
        if launch.is_undo:
            undo = (
                _("Preview of undoing the import of %(rows)s")
                if launch.is_preview
                else _("Undo of the import of %(rows)s")
            )
            return undo % rows
        if launch.is_preview:
            return _("Preview of the import of %(rows)s") % rows
        return (
            _("Import of %(rows)s") if "table" in launch.job.payload else _("Export of %(rows)s")
        ) % rows

    def parameters(self, launch: Launch) -> dict[str, Any]:
        # The others carry the user's rights and scope.
        payload, choices = (
            launch.job.payload,
            {"whole_list": _("The whole list"), "atomic": _("All or nothing")},
        )
        shown = worded_options(table) if isinstance(table := payload.get("table"), dict) else {}
        return shown | {label: _("Yes") for name, label in choices.items() if payload.get(name)}

    def count_rows(self, limit: int) -> int:
        return int(self.owner.model._base_manager.order_by()[:limit].count())

    def files(self, launch: Launch) -> list[downloads.JobFile]:
        return [each for each in launch.files if each.is_output or "table" in launch.job.payload]

    def is_correctable(self, launch: Launch) -> bool:
        return "table" in launch.job.payload and super().is_correctable(launch)
