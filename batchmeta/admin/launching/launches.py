"""The pages on which somebody follows a job that they launched, and confirms or corrects it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any
from uuid import UUID

from django.apps import apps
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from batchmeta import conf, operations
from batchmeta.admin import audit, base
from batchmeta.admin.launching.forms import RequestForm
from batchmeta.admin.launching.notices import Notice, worded_options
from batchmeta.definitions import registry
from batchmeta.definitions.definition import Request
from batchmeta.definitions.statuses import LIVE
from batchmeta.exceptions import BatchError, JobAlreadyComplete, NotFound
from batchmeta.imports import corrections, previews
from batchmeta.imports.changed_rows import changed_rows
from batchmeta.imports.plans import Case, Choice, Plan, plan_for
from batchmeta.models import Job
from batchmeta.operations import importing, permissions, rules, undoing
from batchmeta.reports import downloads, statuses, waiting
from batchmeta.reports.capped import Capped
from batchmeta.reports.launches import Launch
from batchmeta.reports.skips import SKIPS_SHOWN
from batchmeta.reports.undoing import kept_everything, undo_job, undone_job
from batchmeta.results.skips import brief
from batchmeta.tables.table import file_in


class LaunchViews:
    """The views, under one model's admin. A subclass may change who can use them."""

    def __init__(self, owner: base.ModelAdmin) -> None:
        self.owner = owner

    def may_follow(self, request: HttpRequest, job: Job) -> bool:
        """Whether the user may see the job's page and download its files."""
        return permissions.may_follow(request.user, job)

    def is_own(self, request: HttpRequest, job: Job) -> bool:
        """Whether the user launched the job from these pages."""
        is_listed = permissions.launch_name(job) in registry.definitions
        return is_listed and permissions.is_own(request.user, job)

    def may_continue(self, request: HttpRequest, job: Job) -> bool:
        """Whether the user may confirm, correct or resume the job."""
        return permissions.may_continue(request.user, job)

    def may_undo(self, request: HttpRequest, job: Job) -> bool:
        """Whether the user may take back what the job has written."""
        return permissions.may_undo(request.user, job)

    def undo_parameters(self, request: HttpRequest) -> dict[str, Any]:
        """Return the parameters that an undo takes from the request, and not from the import."""
        return {}

    def offers_atomic(self, preview: Job) -> bool:
        """Whether confirming may set the job's parameter `atomic`."""
        return False

    def form_options(self, request: HttpRequest, launch: Launch) -> dict[str, Any]:
        """Return the keyword arguments that describe the table to a correction's form."""
        return {"known": launch.field_names}

    def correctable(self, request: HttpRequest, values: Any) -> list[str]:
        """Return the parameters that a correction's form has."""
        return [name for name, value in values.items() if file_in(value)]

    def corrected(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the parameters that a correction changes, given those of its form."""
        return given

    def label_form(self, form: RequestForm, values: Any) -> None:
        """Word the fields of a correction's form."""

    def title(self, launch: Launch) -> str:
        """Return the heading of the job's page."""
        if launch.is_undo:
            return _("Preview of the undo") if launch.is_preview else _("Undo")
        name = permissions.launch_name(launch.job)
        return _("Preview of %(name)s") % {"name": name} if launch.is_preview else name

    def parameters(self, launch: Launch) -> dict[str, Any]:
        """Return the parameters that the page shows, with the options of a table."""
        shown, payload = {}, {} if launch.is_undo else launch.job.payload
        uploads = [name for name, value in payload.items() if any(downloads.uploads_among([value]))]
        for name, value in payload.items():
            if name not in uploads:
                shown[name] = value
            elif isinstance(value, dict):
                prefix = f"{name}: " if len(uploads) > 1 else ""
                shown |= {prefix + label: text for label, text in worded_options(value).items()}
        return shown

    def count_rows(self, limit: int) -> int | None:
        """Count the rows of the table that is imported into, up to a limit, if that is known."""
        return None

    def listed(self, jobs: Capped[Job]) -> Capped[tuple[Job, str, str]]:
        """Return each job with the address of its page, and the status which that shows."""
        shown = statuses.of_each(Launch(job).final_attempt for job in jobs)
        return Capped(zip(jobs, map(self.url, jobs), shown, strict=True), is_cut=jobs.is_cut)

    def files(self, launch: Launch) -> list[downloads.JobFile]:
        """Return the files that the page offers."""
        return launch.files

    def get_urls(self, route: Callable[..., URLPattern]) -> list[URLPattern]:
        """Return the patterns, each made by `route(pattern, view, name)`."""
        start = "launches/<uuid:job_id>"
        return [
            route(f"{start}/", self.page_view, "launched"),
            route(f"{start}/correct/", self.correct_view, "correct"),
            route(f"{start}/undo/", self.undo_view, "undo"),
            route(f"{start}/do/<verb>/", self.operate_view, "continue"),
            route(f"{start}/skipped.<format>", self.skips_view, "skipped"),
            route(f"{start}/changed.<format>", self.changed_view, "changed"),
            route(f"{start}/files/<int:number>/", self.file_view, "file"),
        ]

    def url(self, job: Job) -> str:
        """Return the address of a job's page."""
        return base.url_of(self.owner, "launched", job.root_job_id)

    def submit(self, request: HttpRequest, form: RequestForm) -> HttpResponse | dict[str, Any]:
        """Launch a form's job and redirect, or return the context for showing the form again."""
        if not form.is_valid() or request.POST.get("do") == "show":
            return {}
        job_request = form.once(form.job_request)
        try:
            return self._start(request, job_request)
        except BatchError as refusal:
            is_done = form.tables and type(refusal) is JobAlreadyComplete
            form.refuse(
                BatchError(_("This file has been imported before.")) if is_done else refusal
            )
            return {"earlier": self.earlier(request, refusal.execution_id)}

    def page_view(self, request: HttpRequest, job_id: UUID) -> HttpResponse:
        """Show how a job is going, and what can be done about it."""
        launch = self._find(request, job_id)
        job, may_continue = launch.job, self.may_continue(request, launch.job)
        reasons = waiting.reasons(waiter := waiting.held_up(job) or job)
        is_ready = launch.is_preview and launch.status == "COMPLETED" and not launch.confirmed
        context = dict(
            launch=launch,
            job=job,
            here=self.url(job),
            live=not launch.finished,
            waiter=waiter,
            reasons=reasons,
            has_no_worker=any(each.cause in ("no_worker", "unknown_name") for each in reasons),
            status=statuses.of(launch.final_attempt),
            skips=[] if launch.is_preview else [*map(brief, islice(launch.skips, SKIPS_SHOWN))],
            files=list(enumerate(self.files(launch), 1)),
            formats=downloads.formats(),
            may_stop=may_continue and job.status in LIVE and job.status != "CANCEL_REQUESTED",
            may_resume=may_continue and launch.is_resumable,
            may_correct=may_continue and self.is_correctable(launch),
            successor_url=self._url_if_seen(request, launch.successor),
            parameters=self.parameters(launch),
            would_stop=is_ready and _would_stop(job),
            confirmed_url=launch.confirmed and self.url(launch.confirmed),
            offers_atomic=is_ready and may_continue and self.offers_atomic(job),
            **(self._before_confirming(request, job) if is_ready and may_continue else {}),
        )
        context |= self._about_undo(request, launch)
        page = "undo" if launch.is_undo else "launched"
        return base.render(self.owner, request, page, self.title(launch), **context)

    def operate_view(self, request: HttpRequest, job_id: UUID, verb: str) -> HttpResponse:
        """Confirm a preview, or stop, resume or abandon a job."""
        launch = self._find(request, job_id)
        job, back = launch.job, self.url(launch.job)
        if request.method != "POST":
            return HttpResponseRedirect(back)
        if not self.may_continue(request, job):
            raise PermissionDenied
        try:
            if verb == "confirm":
                started = self._confirm(request, job)
                return started if isinstance(started, HttpResponse) else HttpResponseRedirect(back)
            if verb == "stop":
                operations.cancel(job_id)
                audit.record(request.user, job, gettext_noop("Asked to stop"))
            elif verb == "close" and launch.execution:
                operations.abandon(launch.execution.id)
                audit.record(request.user, job, gettext_noop("Abandoned"))
            elif verb in ("resume", "accept") and launch.execution:
                return self._restart(request, launch.execution.id, {}, accepts=verb == "accept")
        except BatchError as refusal:
            messages.error(request, str(refusal))
        return HttpResponseRedirect(back)

    def undo_view(self, request: HttpRequest, job_id: UUID) -> HttpResponse:
        """Launch the preview of an undo."""
        launch = self._find(request, job_id)
        if request.method != "POST" or not launch.execution:
            return HttpResponseRedirect(self.url(launch.job))
        if not self.may_undo(request, launch.job):
            raise PermissionDenied
        try:
            given = self.undo_parameters(request)
            job = undoing.start(launch.execution.id, given, preview=True, user=request.user)
        except BatchError as refusal:
            messages.error(request, str(refusal))
            job = launch.job
        return HttpResponseRedirect(self.url(job if self.may_follow(request, job) else launch.job))

    def correct_view(self, request: HttpRequest, job_id: UUID) -> HttpResponse:
        """Take a corrected file, or other options, for an unfinished job or a preview."""
        launch = self._find(request, job_id)
        job = launch.job
        if not self.may_continue(request, job):
            raise PermissionDenied
        if not self.is_correctable(launch):
            return HttpResponseRedirect(self.url(job))
        before = previews.request_of(launch)
        values = before.arguments.values

        def validate(given: dict[str, Any], options: dict[str, Any]) -> Request:
            if not launch.is_preview:
                return corrections.corrected_request(job, given)
            return previews.corrected_preview(job, self.corrected(given), request.user)

        form = RequestForm(
            before.definition,
            *((request.POST, request.FILES) if request.method == "POST" else ()),
            user=request.user,
            validate=validate,
            only=self.correctable(request, values),
            before=values,
            **self.form_options(request, launch),
        )
        self.label_form(form, values)
        shown: Any = {}
        # Show a new file's first rows before using it, as its encoding may have changed.
        is_seen = not (form.has_new_upload and form.tables) and request.POST.get("do") != "show"
        if is_seen and launch.is_preview:
            shown = self.submit(request, form)
        elif is_seen and form.is_valid() and launch.execution:
            try:
                return self._restart(request, launch.execution.id, self.corrected(form.given))
            except BatchError as refusal:
                form.refuse(refusal)
                shown = {"earlier": self.earlier(request, refusal.execution_id)}
        if isinstance(shown, HttpResponse):
            return shown
        context = {"form": form, "launch": launch, "back": self.url(job), **shown}
        return base.render(self.owner, request, "correct", self.title(launch), **context)

    def skips_view(self, request: HttpRequest, job_id: UUID, format: str) -> HttpResponseBase:
        """Download the items that the job has skipped."""
        return self._find(request, job_id).skips_response(format)

    def changed_view(self, request: HttpRequest, job_id: UUID, format: str) -> HttpResponseBase:
        """Download the rows that the job has left out as changes of imported ones."""
        rows = changed_rows(self._find(request, job_id)).rows()
        return downloads.table_response(rows, "changed-rows", format)

    def file_view(self, request: HttpRequest, job_id: UUID, number: int) -> HttpResponseBase:
        """Download one of the job's files."""
        launch = self._find(request, job_id)
        try:
            return downloads.numbered(self.files(launch), number).response()
        except NotFound as missing:
            messages.error(request, str(missing))
            return HttpResponseRedirect(self.url(launch.job))

    def _find(self, request: HttpRequest, job_id: UUID) -> Launch:
        launch = operations.follow(job_id)
        if not self.may_follow(request, launch.job):
            raise PermissionDenied
        return launch

    def is_correctable(self, launch: Launch) -> bool:
        """Whether the job has a file, and can go on with another."""
        return previews.is_correctable(launch)

    def _plan(self, request: HttpRequest, job_request: Request) -> Plan:
        return plan_for(
            job_request,
            may_see=partial(self.may_follow, request),
            may_continue=partial(self.may_continue, request),
            count_rows=self.count_rows,
        )

    def _start(self, request: HttpRequest, job_request: Request) -> HttpResponse | dict[str, Any]:
        """Launch a job or its preview, unless the user has to choose first."""
        plan, is_preview = self._plan(request, job_request), _is_preview(job_request)
        choice = next((c for c in plan.choices if c == request.POST.get("earlier")), None)
        # A preview does no harm, and its page asks again.
        choice = choice or (plan.safe if is_preview else None)
        if plan.case is not Case.NEW and not choice:
            return {"notice": self._notice(request, plan, plan.safe), "previews": is_preview}
        job, is_new = importing.start(job_request, plan, choice)
        if choice is Choice.RESUME and not is_preview:
            audit.record(request.user, job, gettext_noop("Corrected"))
            return HttpResponseRedirect(self.url(job))
        return self._launched(request, job, is_new)

    def _confirm(self, request: HttpRequest, preview: Job) -> HttpResponse | dict[str, Any]:
        if isinstance(real := previews.to_confirm(preview.job_id), Job):
            return HttpResponseRedirect(self.url(real))
        if self.offers_atomic(preview) and "atomic" in request.POST:
            arguments = real.definition.signature.bind({**real.arguments.values, "atomic": True})
            real = replace(real, arguments=arguments)
        return self._start(request, real)

    def _launched(self, request: HttpRequest, job: Job, is_new: bool) -> HttpResponse:
        if is_new:
            audit.record(request.user, job, audit.LAUNCHED)
        if not self.may_follow(request, job):
            messages.warning(
                request, _("Another user has already launched this job, and it is under way.")
            )
            return HttpResponseRedirect(request.path)
        if not (is_new or (job.idempotency_key or "").startswith("click:")):
            messages.warning(request, _("Nothing new was queued: this is the same request."))
        return HttpResponseRedirect(self.url(job))

    def _restart(
        self, request: HttpRequest, execution_id: int, files: dict[str, Any], accepts: bool = False
    ) -> HttpResponse:
        job = operations.restart(execution_id, files, accept_changes=accepts)
        done = gettext_noop("Corrected") if files else gettext_noop("Restarted")
        audit.record(request.user, job, gettext_noop("Accepted changes") if accepts else done)
        return HttpResponseRedirect(self.url(job))

    def _before_confirming(self, request: HttpRequest, preview: Job) -> dict[str, Any]:
        try:
            plan = self._plan(request, previews.previewed_request(preview))
        except BatchError as refusal:
            return {"refusal": str(refusal)}
        if plan.case is Case.NEW:
            return {"may_confirm": True}
        # Whoever has asked for a preview of every row has made their choice.
        is_chosen = not plan.safe and importing.as_previewed(preview.follows) is Choice.ALL_ROWS
        notice = self._notice(request, plan, Choice.ALL_ROWS if is_chosen else plan.safe)
        steps = (preview.result or {}).values()
        remain = any(step["read"] or step["skipped"] for step in steps)
        return {"notice": replace(notice, rows_remain=remain, would_stop=_would_stop(preview))}

    def _about_undo(self, request: HttpRequest, launch: Launch) -> dict[str, Any]:
        """Return the link between an import and its undo, or else whether it can have one."""
        if launch.is_undo:
            reports = (launch.job.result or {}).values() if launch.is_preview else ()
            steps = (step.context | {"notices": step.notes.notices} for step in launch.steps)
            return {
                "import_url": self._url_if_seen(request, undone_job(launch.job)),
                "undone": next(iter([*reports, *steps]), None),
                "kept": [*islice(launch.skips, SKIPS_SHOWN)],
            }
        if not (launch.execution and launch.finished and conf.has_queue()):
            return {}
        undo = undo_job(launch.execution.instance, launch.job.tenant)
        is_open = (
            rules.may_be_undone(rules.ExecutionState(launch.execution)) and not launch.successor
        )
        may_undo = is_open and self.may_undo(request, launch.job)
        if not (undo and (undo.status in LIVE or undo.execution_id)):
            return {"may_undo": may_undo}
        return {
            "undo": undo,
            "undo_url": self._url_if_seen(request, undo),
            "may_undo": may_undo and kept_everything(undo),
            **dict.fromkeys(["may_resume", "may_correct"], False),
        }

    def _notice(self, request: HttpRequest, plan: Plan, highlighted: Choice | None) -> Notice:
        job = plan.earlier.job if plan.earlier else None
        return Notice(plan, self._url_if_seen(request, job), highlighted)

    def _url_if_seen(self, request: HttpRequest, job: Job | None) -> str | None:
        return self.url(job) if job and self.may_follow(request, job) else None

    def earlier(self, request: HttpRequest, execution_id: int | None) -> str | None:
        """Return the address of an execution's job, if the user may see that."""
        job = Job.objects.filter(execution=execution_id).first() if execution_id else None
        return self._url_if_seen(request, job)


def _would_stop(preview: Job) -> bool:
    """Whether the job would fail or, if it is an undo, keep every row."""
    return any(
        step.get("failure") or ("removed" in step and step["skipped"] and not step["written"])
        for step in (preview.result or {}).values()
    )


def _is_preview(job_request: Request) -> bool:
    return registry.previewed(job_request.definition.name) is not None


def own_page(site: admin.AdminSite, request: HttpRequest, job: Job) -> str | None:
    """Return the address at which a user can follow their own job, under whichever model."""
    for model in filter(site.is_registered, apps.get_models()):
        owner = site.get_model_admin(model)
        views = getattr(owner, "batch_launches", None)
        if views and owner.has_module_permission(request) and views.is_own(request, job):
            return str(views.url(job))
    return None
