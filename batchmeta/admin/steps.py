"""Steps, with all their counters."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse

from batchmeta.admin import timeline
from batchmeta.admin.lists import ListPages
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.models import StepExecution
from batchmeta.reports import search, skips, step_runs
from batchmeta.repository import get_repository
from batchmeta.templatetags import batchmeta_admin as show


class StepAdmin(ListPages):
    """The list of steps, and each one's page."""

    list_display = ["title", "state", "execution", "started", "took", "written", "skipped"]
    list_select_related = ["job_execution__job_instance"]
    ordering = ["-job_execution_id", "-pk"]
    search_help_text = "A step's id or name, its execution's id, or a parameter's value."
    statuses = BatchStatus.choices
    name_path, time_path = "job_execution__job_instance__job_name", "job_execution__create_time"

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        executions = search.executions_with_parameter(term, most=5 * search.MOST_LISTED)
        return [
            queryset.filter(pk=search.as_id(term)),
            queryset.filter(job_execution=search.as_id(term)),
            queryset.filter(step_name=term),
            queryset.filter(job_execution__in=executions),
        ]

    def page(self, request: HttpRequest, row: StepExecution) -> HttpResponse:
        step = get_repository().step(row.pk)
        if not (step and (run := step_runs.of_step(step))):
            raise Http404("The step has just been pruned.")
        return self.render(
            request,
            "step",
            f"{step.name}, step {step.id}",
            step=step,
            instance=row.job_execution.job_instance,
            totals=run.totals,
            progress=run.progress,
            lines=run.partitions and timeline.lines([run], abridged="all" not in request.GET),
            partition_job=step_runs.partition_job(step),
            skips=skips.first(run.counted),
            live=step.is_running,
        )

    @admin.display(description="Step")
    def title(self, row: StepExecution) -> str:
        return row.step_name

    @admin.display(description="Status")
    def state(self, row: StepExecution) -> str:
        return show.badge(row.status)

    def execution(self, row: StepExecution) -> str:
        pk = row.job_execution_id
        return self.link("jobexecution", pk, f"{row.job_execution.job_instance.job_name} {pk}")

    def started(self, row: StepExecution) -> str:
        return show.moment(row.start_time)

    @admin.display(description="Duration")
    def took(self, row: StepExecution) -> str:
        return show.between(row.start_time, row.end_time)

    def written(self, row: StepExecution) -> str:
        return show.number(row.write_count)

    def skipped(self, row: StepExecution) -> str:
        counts = (row.read_skip_count, row.process_skip_count, row.write_skip_count)
        return show.number(sum(count or 0 for count in counts))
