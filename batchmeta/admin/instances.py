"""Instances, each with the status of its latest execution."""

from typing import Any

from django.contrib import admin
from django.db.models import Max, Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from batchmeta.admin.lists import ListPages, identifying, titled
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.models import JobExecution, JobInstance
from batchmeta.reports import history, search, step_summaries
from batchmeta.repository import get_repository
from batchmeta.templatetags import batchmeta_admin as show


class InstanceAdmin(ListPages):
    """The list of instances, and each one's page."""

    list_display = ["title", "state", "latest", "started"]
    search_help_text = "An id, a name, a key, part of a parameter's value, or name=value."
    statuses = BatchStatus.choices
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

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        executions = JobExecution.objects.filter(pk__in=search.executions_with_parameter(term))
        return [
            queryset.filter(pk=search.as_id(term)),
            queryset.filter(job_name=term),
            queryset.filter(job_key=term),
            queryset.filter(pk__in=executions.values("job_instance")),
        ]

    def page(self, request: HttpRequest, row: JobInstance) -> HttpResponse:
        executions = get_repository().executions(instance_id=row.pk)
        return self.render(
            request,
            "instance",
            f"{row.job_name}, instance {row.pk}",
            instance=row,
            executions=executions,
            summaries=step_summaries.of(executions),
            live=bool(executions) and executions[0].is_running,
        )

    @admin.display(description="Instance")
    def title(self, row: Any) -> str:
        return titled(f"{row.job_name} {row.pk}", next(map(identifying, row.latest_executions), {}))

    @admin.display(description="Status")
    def state(self, row: Any) -> str | None:
        return next((show.badge(execution.status) for execution in row.latest_executions), None)

    @admin.display(description="Latest execution")
    def latest(self, row: Any) -> str | None:
        return next((self.link("jobexecution", e.pk) for e in row.latest_executions), None)

    def started(self, row: Any) -> str | None:
        return next((show.moment(e.start_time) for e in row.latest_executions), None)
