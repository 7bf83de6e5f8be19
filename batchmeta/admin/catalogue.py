"""The registered jobs, and the form that launches each."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from batchmeta import operations
from batchmeta.admin import audit, charts
from batchmeta.admin.base import Pages
from batchmeta.admin.forms import LaunchForm
from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Definition
from batchmeta.exceptions import Refusal
from batchmeta.models import Job
from batchmeta.operations.permissions import may_launch
from batchmeta.reports import activity

PER_PAGE = 20
DURATIONS_SHOWN = 20
VIEW_JOBS = "batchmeta.view_job"


class CatalogueAdmin(Pages):
    """The list of jobs. Without the view permission, a user sees only those they may launch."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        user = request.user
        return user.has_perm(VIEW_JOBS) or any(may_launch(user, n) for n in registry.definitions)

    def get_urls(self) -> list[URLPattern]:
        view = sensitive_post_parameters()(self.launch_view)
        return [*super().get_urls(), self.route("<path:name>/launch/", view, "launch")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        user, term = request.user, request.GET.get("q", "").strip()
        sees_jobs = user.has_perm(VIEW_JOBS)
        names = [
            name
            for name, definition in sorted(registry.definitions.items())
            if term.casefold() in f"{name} {definition.description}".casefold()
            and (sees_jobs or may_launch(user, name))
        ]
        page = Paginator(names, PER_PAGE).get_page(request.GET.get("p"))
        finished = activity.latest_finished(list(page) if sees_jobs else [], DURATIONS_SHOWN)
        entries = [_entry(user, registry.get(name), finished.get(name, [])) for name in page]
        return self.render(
            request,
            "catalogue",
            "Catalogue",
            entries=entries,
            page=page,
            term=term,
            sees_jobs=sees_jobs,
        )

    @sensitive_variables()
    def launch_view(self, request: HttpRequest, name: str) -> HttpResponse:
        """Show a job's launch form, and enqueue the job when the form is valid."""
        if not may_launch(request.user, name):
            raise PermissionDenied
        if not (definition := registry.definitions.get(name)):
            raise Http404("There is no job of that name.")
        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        form = LaunchForm(definition, *posted, user=request.user)
        if form.is_valid():
            form.save_uploads()
            try:
                return self._launched(request, *operations.enqueue(form.job_request))
            except Refusal as refusal:
                form.refuse(refusal)
        return self.render(request, "launch", f"Launch {name}", form=form)

    def _launched(self, request: HttpRequest, job: Job, is_new: bool) -> HttpResponse:
        if is_new:
            audit.record(request.user, job, audit.LAUNCHED)
            messages.success(request, f"Launched {job.type} as job {job.pk}.")
        else:
            messages.warning(request, f"Nothing new was queued: job {job.pk} is the same request.")
        if request.user.has_perm(VIEW_JOBS):
            return HttpResponseRedirect(self.url("job_change", job.pk))
        return HttpResponseRedirect(self.url("catalogue_changelist"))


def _entry(user: Any, definition: Definition, finished: list[Job]) -> dict[str, Any]:
    durations = [
        (job, (job.completion_time - start).total_seconds())
        for job in finished
        if (start := activity.start(job)) and job.completion_time
    ]
    return {
        # Not the definition itself, which is callable: a template would call it.
        "name": definition.name,
        "description": definition.description,
        "is_batch": isinstance(definition, BatchDefinition),
        "parameters": list(definition.signature.parameters),
        "may_launch": may_launch(user, definition.name),
        "last": finished[-1] if finished else None,
        "columns": charts.columns(durations, DURATIONS_SHOWN),
        "longest": max((seconds for _, seconds in durations), default=None),
    }
