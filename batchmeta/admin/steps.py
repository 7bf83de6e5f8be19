"""Steps, with all their counters."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from batchmeta.admin import search, skips
from batchmeta.admin.lists import ListPages
from batchmeta.engine import forecast
from batchmeta.models import StepExecution
from batchmeta.repository import rows
from batchmeta.statuses import BatchStatus
from batchmeta.templatetags import batchmeta_admin as show


class StepAdmin(ListPages):
    list_display = ["title", "state", "execution", "started", "took", "read", "written", "skipped"]
    list_select_related = ["job_execution__job_instance"]
    ordering = ["-job_execution_id", "-pk"]
    search_help_text = "A step's id or name, its execution's id, or a parameter's value."
    statuses = BatchStatus.choices
    name_path, time_path = "job_execution__job_instance__job_name", "job_execution__create_time"

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        return [
            queryset.filter(pk=search.as_id(term)),
            queryset.filter(job_execution=search.as_id(term)),
            queryset.filter(step_name=term),
            queryset.filter(job_execution__in=search.executions_with_parameter(term)),
        ]

    def page(self, request: HttpRequest, row: StepExecution) -> HttpResponse:
        step = rows.to_step(row)
        return self.render(
            request,
            "step",
            f"{step.name}, step {step.id}",
            step=step,
            instance=row.job_execution.job_instance,
            progress=forecast.progress(step),
            skips=skips.first([step]),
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

    def read(self, row: StepExecution) -> str:
        return show.number(row.read_count)

    def written(self, row: StepExecution) -> str:
        return show.number(row.write_count)

    def skipped(self, row: StepExecution) -> str:
        counts = (row.read_skip_count, row.process_skip_count, row.write_skip_count)
        return show.number(sum(count or 0 for count in counts))
