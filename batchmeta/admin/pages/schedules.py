"""Schedules: their list, each one's page with its buttons, and the form."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.contrib.admin.models import ADDITION, CHANGE, DELETION
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from batchmeta import conf, operations
from batchmeta.admin import audit
from batchmeta.admin.base import TEMPLATES, Pages
from batchmeta.admin.pages.schedule_form import ScheduleForm, zones
from batchmeta.definitions import registry
from batchmeta.definitions.cron import Cron
from batchmeta.exceptions import BatchError, InvalidParameters, NotFound
from batchmeta.models import Schedule
from batchmeta.models.ticks import KEPT, MOST_COUNTED
from batchmeta.operations.permissions import SCHEDULE_OPERATIONS, may_launch
from batchmeta.operations.schedules import check_editable
from batchmeta.reports import ticks
from batchmeta.reports.schedules import Schedules, ScheduleState, find_by_key

PER_PAGE = 50
TICKS_SHOWN = 5
TICKS_PER_PAGE = 20
BUTTONS = {
    "run": gettext_lazy("Run now"),
    "pause": gettext_lazy("Pause"),
    "resume": gettext_lazy("Resume"),
}


class ScheduleAdmin(Pages):
    """Each change to a schedule needs its own permission, and the one to launch the job."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("batchmeta.view_schedule")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) and bool(_jobs(request, "add"))

    def get_urls(self) -> list[URLPattern]:
        form = sensitive_post_parameters()(self.form_view)
        return [
            *super().get_urls(),
            self.route("add/", form, "add"),
            self.route("preview/", self.preview_view, "preview"),
            self.route("<key>/change/", self.row_view, "change"),
            self.route("<key>/edit/", form, "edit"),
            self.route("<key>/delete/", self.remove_view, "delete"),
            self.route("<key>/do/<verb>/", self.operate_view, "operate"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        found = Schedules(term := request.GET.get("q", "").strip())
        only_troubled = "attention" in request.GET
        listed: Any = found.needing_attention if only_troubled else found
        page = Paginator(listed, PER_PAGE).get_page(request.GET.get("p"))
        return self.render(
            request,
            "schedules/list",
            _("Schedules"),
            rows=[(state, _buttons(request, state)) for state in page],
            page=page,
            term=term,
            troubled=len(found.needing_attention),
            only_troubled=only_troubled,
            may_add=self.has_add_permission(request),
            click=uuid4().hex,
            live=True,
        )

    def row_view(self, request: HttpRequest, key: str) -> HttpResponse:
        """Serve one schedule's page."""
        row = _find_row(key)
        state = Schedules().state(row)
        only_missed = "missed" in request.GET
        past = Paginator(ticks.of_schedule(key, only_missed=only_missed), TICKS_PER_PAGE)
        page = past.get_page(request.GET.get("p"))
        return self.render(
            request,
            "schedules/schedule",
            row.name,
            schedule=state,
            page=page,
            past_ticks=ticks.states(page),
            only_missed=only_missed,
            kept=KEPT,
            is_cut=ticks.of_schedule(key)[KEPT - 1 :].exists(),
            most_counted=MOST_COUNTED,
            buttons=_buttons(request, state),
            may_edit=not row.in_code and _may(request, "change", row.type),
            may_delete=not row.in_code and _may(request, "delete", row.type),
            parameters=list(row.params.items()),
            labels=sorted(row.labels.items()),
            log=audit.entries({Schedule: [key]}),
            click=uuid4().hex,
            live=True,
            **_preview(row.cron()),
        )

    @sensitive_variables()
    def form_view(self, request: HttpRequest, key: str | None = None) -> HttpResponse:
        """Create a schedule, or change one. The job is chosen first, as it decides the fields."""
        row = self._editable(request, key, "change") if key else None
        if not (jobs := _jobs(request, "change" if row else "add")):
            raise PermissionDenied
        title = _("Edit %(name)s") % {"name": row.name} if row else _("Add schedule")
        back = self.url("schedule_change", key) if key else self.url("schedule_changelist")
        if (job := request.GET.get("job") or (row and row.type)) not in jobs:
            if request.method == "POST":
                raise PermissionDenied
            return self.render(request, "schedules/choose", title, jobs=jobs, row=row, back=back)

        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        form = ScheduleForm(registry.get(job), row, *posted, user=request.user)
        if saved := form.is_valid() and form.save():
            action = gettext_noop("Changed") if row else gettext_noop("Added")
            audit.record(request.user, saved, action, CHANGE if row else ADDITION)
            messages.success(request, _("The schedule %(name)s is saved.") % {"name": saved})
            return HttpResponseRedirect(self.url("schedule_change", saved.key))
        shown = {"form": form, "zones": zones(), "back": back, **_preview(form.preview())}
        shown["schedule"] = row and Schedules().state(row)
        return self.render(request, "schedules/form", title, **shown)

    def preview_view(self, request: HttpRequest) -> HttpResponse:
        """Say what an expression means, for the form to show while it is typed."""
        expression, zone = (request.GET.get(name, "").strip() for name in ("expression", "zone"))
        try:
            context = _preview(Cron(expression, zone=zone) if expression else None)
        except InvalidParameters as error:
            context = {"error": str(error)}
        return TemplateResponse(request, f"{TEMPLATES}/schedules/preview.html", context)

    def remove_view(self, request: HttpRequest, key: str) -> HttpResponse:
        """Ask, and then delete a schedule."""
        row = self._editable(request, key, "delete")
        if request.method != "POST":
            title = _("Delete %(name)s?") % {"name": row.name}
            return self.render(request, "schedules/delete", title, row=row)
        operations.unschedule(row.reference)
        audit.record(request.user, row, gettext_noop("Deleted"), DELETION)
        messages.success(request, _("The schedule %(name)s is deleted.") % {"name": row})
        return HttpResponseRedirect(self.url("schedule_changelist"))

    def operate_view(self, request: HttpRequest, key: str, verb: str) -> HttpResponse:
        """Pause, resume or run a schedule. A GET, as after a login, only leads to its page."""
        row = _find_row(key)
        if verb not in BUTTONS:
            raise Http404(_("There is no such operation."))
        if request.method == "POST":
            if not _may(request, verb, row.type):
                raise PermissionDenied
            try:
                _operate(request, row, verb)
            except BatchError as refusal:
                said = {"name": row, "reason": refusal}
                messages.error(request, _("Nothing was done with %(name)s. %(reason)s") % said)
        back = request.POST.get("back", "")
        is_ours = url_has_allowed_host_and_scheme(back, allowed_hosts=None)
        return HttpResponseRedirect(back if is_ours else self.url("schedule_change", key))

    def _editable(self, request: HttpRequest, key: str, verb: str) -> Schedule:
        row = _find_row(key)
        if not _may(request, verb, row.type):
            raise PermissionDenied
        try:
            check_editable(row)
        except BatchError as refusal:
            raise PermissionDenied(str(refusal)) from None
        return row


def _operate(request: HttpRequest, row: Schedule, verb: str) -> None:
    said: dict[str, Any] = {"name": row}
    if verb == "pause":
        operations.pause_schedule(row.reference)
        action, message = gettext_noop("Paused"), _("The schedule %(name)s is paused.")
    elif verb == "resume":
        operations.resume_schedule(row.reference)
        action, message = gettext_noop("Resumed"), _("The schedule %(name)s is resumed.")
    else:
        # Each page has a key of its own, so a double click makes one job.
        click = request.POST.get("click")
        job, is_new = operations.run_schedule(
            row.reference, user=request.user, idempotency_key=click
        )
        said["job"] = job.pk
        action, message = gettext_noop("Run"), _("The schedule %(name)s has queued job %(job)s.")
        if not is_new:
            messages.success(request, message % said)
            return
        audit.record(request.user, job, audit.LAUNCHED)
    audit.record(request.user, row, action)
    messages.success(request, message % said)


def _find_row(key: str) -> Schedule:
    try:
        return find_by_key(key)
    except NotFound:
        raise NotFound(_("There is no such schedule. It may have been deleted.")) from None


def _may(request: HttpRequest, verb: str, job: str) -> bool:
    permitted = not conf.get().READ_ONLY and request.user.has_perm(SCHEDULE_OPERATIONS[verb])
    return permitted and may_launch(request.user, job)


def _jobs(request: HttpRequest, verb: str) -> list[str]:
    return sorted(name for name in registry.definitions if _may(request, verb, name))


def _buttons(request: HttpRequest, state: ScheduleState) -> list[tuple[str, Any]]:
    verbs = [*([] if state.problem else ["run"]), "resume" if state.paused else "pause"]
    return [(verb, BUTTONS[verb]) for verb in verbs if _may(request, verb, state.type)]


def _preview(cron: Cron | None) -> dict[str, Any]:
    return {"cron": cron, "ticks": cron and cron.next_ticks(datetime.now(UTC), TICKS_SHOWN)}
