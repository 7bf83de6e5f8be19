"""Steps, with all their counters."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse

from batchmeta.admin import partitions, search, skips, timeline
from batchmeta.admin.lists import ListPages
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.models import Job, StepExecution
from batchmeta.reports import forecast
from batchmeta.repository import get_repository, rows
from batchmeta.repository.records import PARTITION, SPLIT, StepRecord
from batchmeta.templatetags import batchmeta_admin as show


class StepAdmin(ListPages):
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
        course = _course(rows.to_step(row))
        step, parts = course.step, [row for each in course.partitions for row in each.rows]
        return self.render(
            request,
            "step",
            f"{step.name}, step {step.id}",
            step=step,
            instance=row.job_execution.job_instance,
            totals=course.totals,
            progress=course.progress,
            lines=course.partitions and timeline.lines([course], abridged="all" not in request.GET),
            partition_job=_job_of_partition(step),
            skips=skips.first(parts or [step]),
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


def _course(step: StepRecord) -> timeline.Course:
    if SPLIT not in forecast.checkpoint(step):
        return timeline.Course(step, ())
    if execution := get_repository().execution(step.execution_id):
        courses = timeline.courses(execution, partitions.attempts([execution.id]))
        return next(course for course in courses if course.step.id == step.id)
    raise Http404("The step has just been pruned.")


def _job_of_partition(step: StepRecord) -> Job | None:
    name = forecast.checkpoint(step).get(PARTITION)
    jobs = Job.objects.filter(parent__execution=step.execution_id, partition=name)
    return jobs.last() if name else None
