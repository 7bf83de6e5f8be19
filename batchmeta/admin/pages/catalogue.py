"""The registered jobs, and the form that launches each."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from batchmeta.admin.base import Pages
from batchmeta.admin.launching.forms import LaunchForm
from batchmeta.admin.launching.launches import LaunchViews
from batchmeta.admin.pages import charts
from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Definition
from batchmeta.exceptions import InvalidParameters, NotFound
from batchmeta.models import Job
from batchmeta.operations import launch_checks
from batchmeta.operations.permissions import VIEW_JOB, launch_name_of, may_launch
from batchmeta.reports import activity, statuses
from batchmeta.reports.launches import latest_of

PER_PAGE = 20
DURATIONS_SHOWN = 20
LAUNCHES_SHOWN = 10


class CatalogueAdmin(Pages):
    """The list of jobs. Without the view permission, a user sees only those they may launch."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        user = request.user
        return user.has_perm(VIEW_JOB) or any(may_launch(user, n) for n in registry.definitions)

    @cached_property
    def batch_launches(self) -> LaunchViews:
        """The pages that follow a launch."""
        return LaunchViews(self)

    def get_urls(self) -> list[URLPattern]:
        view = sensitive_post_parameters()(self.launch_view)
        return [
            *super().get_urls(),
            *self.batch_launches.get_urls(self.route),
            self.route("<path:name>/launch/", view, "launch"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        user, term = request.user, request.GET.get("q", "").strip()
        sees_jobs = user.has_perm(VIEW_JOB)
        names = [
            name
            for name, definition in sorted(registry.definitions.items())
            if term.casefold() in f"{name} {definition.description}".casefold()
            and (sees_jobs or may_launch(user, name))
        ]
        page = Paginator(names, PER_PAGE).get_page(request.GET.get("p"))
        finished = activity.latest_finished(list(page) if sees_jobs else [], DURATIONS_SHOWN)
        ended = [job for jobs in finished.values() for job in jobs]
        for job, status in zip(ended, statuses.of_each(ended), strict=True):
            vars(job)["shown_status"] = status
        entries = [_entry(user, registry.get(name), finished.get(name, [])) for name in page]
        return self.render(
            request,
            "catalogue",
            _("Catalogue"),
            entries=entries,
            page=page,
            term=term,
            sees_jobs=sees_jobs,
            own=self.batch_launches.listed(latest_of(user, LAUNCHES_SHOWN, _types())),
        )

    @sensitive_variables()
    def launch_view(self, request: HttpRequest, name: str) -> HttpResponse:
        """Show a job's launch form, and enqueue the job when the form is valid."""
        try:
            definition = launch_checks.definition_for(request.user, name)
        except InvalidParameters:
            raise NotFound(_("There is no job of that name.")) from None
        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        form = LaunchForm(definition, *posted, user=request.user)
        if isinstance(shown := self.batch_launches.submit(request, form), HttpResponse):
            return shown
        return self.render(
            request, "launch", _("Launch %(name)s") % {"name": name}, form=form, **shown
        )


def _types() -> list[str]:
    """Return the names of the jobs that can be launched here, and of their previews."""
    return [name for name in registry.runnable() if launch_name_of(name) in registry.definitions]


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
