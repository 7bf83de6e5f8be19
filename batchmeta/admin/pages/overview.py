"""The overview: what runs, what has failed, and whether anything is held up."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext as _

from batchmeta.admin.base import Pages
from batchmeta.admin.pages import charts, verbs
from batchmeta.definitions.middleware import current_tenant
from batchmeta.models import Job, Queue
from batchmeta.reports import (
    activity,
    capped,
    limits,
    overview,
    partitions,
    statuses,
    steps,
    waiting,
)
from batchmeta.reports.schedules import Schedules

RUNNING_SHOWN = 20
FAILURES_SHOWN = 8
SCHEDULES_SHOWN = 10
PANELS = ("jobexecution", "job", "queue", "worker", "schedule")


class OverviewAdmin(Pages):
    """The overview page. Each panel needs the permission to view its own model."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(_panels(request))

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("do/<verb>/", self.operate_view, "operate")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        panels = _panels(request)
        context: dict[str, Any] = {"panels": panels, "live": True}
        if "jobexecution" in panels:
            context |= _running()
        if "job" in panels:
            context |= _finished()
        if "queue" in panels:
            context["queues"] = [(q, sorted(q.unserved.items())) for q in overview.queue_states()]
            context["limits"] = limits.limit_states()
            context["verbs"] = verbs.permitted(request, ["pause", "resume"])
        if "worker" in panels:
            busy = overview.jobs_by_worker()
            context["workers"] = [(worker, busy[worker.pk]) for worker in overview.live_workers()]
            context["any_worker"] = any(not worker.stopping for worker, busy in context["workers"])
            context["expired"] = Job.objects.lost().count()
        if "schedule" in panels:
            found = Schedules()
            context["schedules"] = [(state, ()) for state in found.summary(SCHEDULES_SHOWN)]
            context["schedule_count"] = len(found)
        return self.render(request, "overview", _("Overview"), **context)

    def operate_view(self, request: HttpRequest, verb: str) -> HttpResponse:
        """Pause or resume the chosen queues."""
        if verb not in ("pause", "resume"):
            raise Http404(_("There is no such operation."))
        # A row's own button wins over the ticked checkboxes.
        names = request.POST.getlist("only") or request.POST.getlist("queue")
        queues, back = [Queue(name=name) for name in names], self.url("overview_changelist")
        if request.method != "POST":
            return HttpResponseRedirect(back)
        return verbs.perform(self, request, verbs.VERBS[verb], queues, back)


def _panels(request: HttpRequest) -> list[str]:
    panels = [name for name in PANELS if not (name == "worker" and current_tenant())]
    return [name for name in panels if request.user.has_perm(f"batchmeta.view_{name}")]


def _running() -> dict[str, Any]:
    executions = capped.first(waiting.busy_executions(RUNNING_SHOWN + 1), RUNNING_SHOWN)
    attempts = partitions.attempts_in([execution.id for execution in executions])
    current = (
        next((each for each in reversed(reports) if each.last.is_running), None)
        for reports in steps.of_executions(executions, attempts)
    )
    return {
        "running": list(zip(executions, current, statuses.of_each(executions), strict=True)),
        "more_running": executions.is_cut,
        "in_waits": waiting.count_in_waits(),
    }


def _finished() -> dict[str, Any]:
    hours, failures = activity.hourly(), activity.latest_failures(FAILURES_SHOWN)
    shown = statuses.of_each(job for job, _ in failures)
    series = []
    for status in ("completed", "failed"):
        counts = [getattr(hour, status) for hour in hours]
        columns = charts.columns([((h, n), n) for h, n in zip(hours, counts, strict=True)], 24)
        series.append(
            {"status": status, "columns": columns, "total": sum(counts), "top": max(counts)}
        )
    return {
        "failures": [
            (job, activity.TRIED_AGAIN if again else status)
            for (job, again), status in zip(failures, shown, strict=True)
        ],
        "more_failures": failures.is_cut,
        "series": series,
        "ticks": [hour.start for hour in hours[::4]],
    }
