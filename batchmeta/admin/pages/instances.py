"""Instances, each with the status of its latest execution."""

from typing import Any

from django.contrib import admin
from django.db.models import Max, OuterRef, Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from batchmeta import conf
from batchmeta.admin.pages import verbs
from batchmeta.admin.pages.lists import ListPages, identifying, titled
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.models import JobExecution, JobInstance
from batchmeta.operations import rules
from batchmeta.operations.permissions import VIEW_EXECUTION
from batchmeta.reports import history, search, statuses, steps
from batchmeta.repository import get_repository
from batchmeta.templatetags import batchmeta_admin as show


class InstanceAdmin(ListPages):
    """The list of instances, and each one's page."""

    list_display = ["title", "state", "latest", "started"]
    search_help_text = gettext_lazy(
        "An id, a name, a key, part of a parameter's value, or name=value."
    )
    status_choices = BatchStatus.choices
    name_path, time_path = "job_name", "create_time"

    def get_queryset(self, request: HttpRequest) -> QuerySet[JobInstance]:
        latest = history.latest_executions().prefetch_related("parameters")
        prefetch = Prefetch("executions", latest, to_attr="latest_executions")
        return super().get_queryset(request).prefetch_related(prefetch)

    def narrow(self, queryset: QuerySet[Any], condition: Q) -> QuerySet[Any]:
        # Without an upper bound, the list and its count would each scan every newer instance.
        newest = JobExecution.objects.filter(condition).aggregate(id=Max("job_instance", default=0))
        latest = history.latest_executions().filter(condition).values("job_instance")
        return queryset.filter(pk__in=latest, pk__lte=newest["id"])

    def matching(self, term: str) -> Q:
        has_key = Q(job_key=term) if search.as_uuid(term) else Q()  # Both are 32 hex digits.
        has_parameter = search.has_parameter(term, job_execution__job_instance=OuterRef("pk"))
        return search.has_id(term, "pk") | has_key | has_parameter

    def status_holder(self, row: Any) -> JobExecution | None:
        return next(iter(row.latest_executions), None)

    def page(self, request: HttpRequest, row: JobInstance) -> HttpResponse:
        executions = get_repository().executions(instance_id=row.pk)
        allowed: tuple[str, ...] = ()
        if executions and request.user.has_perm(VIEW_EXECUTION) and not conf.get().READ_ONLY:
            allowed = rules.available(rules.EXECUTION, rules.ExecutionState(executions[0])).names
        status = statuses.of(executions[0]) if executions else None
        return self.render(
            request,
            "instance",
            _("%(name)s, instance %(id)s") % {"name": row.job_name, "id": row.pk},
            instance=row,
            executions=executions,
            verbs=verbs.permitted(request, allowed),
            status=status,
            steps=steps.of_instance(executions),
            live=status == statuses.RESTART_QUEUED or any(e.is_running for e in executions[:1]),
        )

    @admin.display(description=gettext_lazy("Instance"))
    def title(self, row: Any) -> str:
        return titled(f"{row.job_name} {row.pk}", next(map(identifying, row.latest_executions), {}))

    @admin.display(description=gettext_lazy("Latest execution"))
    def latest(self, row: Any) -> str | None:
        return next((self.link(row, "jobexecution", e.pk) for e in row.latest_executions), None)

    @admin.display(description=gettext_lazy("Started"))
    def started(self, row: Any) -> str | None:
        return next((show.moment(e.start_time) for e in row.latest_executions), None)
