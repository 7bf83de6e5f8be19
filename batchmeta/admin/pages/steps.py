"""Steps, with all their counters."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from batchmeta.admin.pages import timeline
from batchmeta.admin.pages.lists import ListPages
from batchmeta.definitions.statuses import RUNNING, BatchStatus
from batchmeta.models import StepExecution
from batchmeta.reports import contexts, downloads, history, search, skips, steps
from batchmeta.repository import get_repository
from batchmeta.results.notes import WriterNotes
from batchmeta.templatetags import batchmeta_admin as show


class StepAdmin(ListPages):
    """The list of steps, and each one's page."""

    list_display = ["title", "state", "execution", "started", "took", "written", "skipped"]
    list_select_related = ["job_execution__job_instance"]
    ordering = ["-job_execution_id", "-pk"]
    search_help_text = gettext_lazy(
        "A step's id or name, its execution's id, or a parameter's value."
    )
    statuses = BatchStatus.choices
    name_path, time_path = "job_execution__job_instance__job_name", "start_time"

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        executions = search.executions_with_parameter(term, most=5 * search.MOST_LISTED)
        return [
            queryset.filter(pk=search.as_id(term)),
            queryset.filter(job_execution=search.as_id(term)),
            queryset.filter(step_name=term),
            search.among_first(queryset, Q(step_name__icontains=term)),
            queryset.filter(job_execution__in=executions),
        ]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        running = [row.pk for row in changelist.result_list if row.status in RUNNING]
        # Such a step gets its partitions' counts only once they have all ended.
        waiting = StepExecution.objects.filter(history.PARTITIONED, pk__in=running)
        uncounted = set(waiting.values_list("pk", flat=True))
        for row in changelist.result_list:
            row.is_counted = row.pk not in uncounted
        return changelist

    def execution_of(self, row: StepExecution) -> int:
        return row.job_execution_id

    def page(self, request: HttpRequest, row: StepExecution) -> HttpResponse:
        step = get_repository().step(row.pk)
        if not (step and (report := steps.of_row(step))):
            raise self.gone()
        return self.render(
            request,
            "step",
            _("%(name)s, step %(id)s") % {"name": step.name, "id": step.id},
            step=step,
            instance=row.job_execution.job_instance,
            totals=report.totals,
            progress=report.progress,
            timeline=report.partitions
            and timeline.rows([report], abridged="all" not in request.GET),
            partition_job=steps.partition_job(step),
            skips=skips.first(report.counted),
            ways=WriterNotes.of(map(contexts.checkpoint, report.counted)).describe_ways(),
            lost=report.is_lost,
            formats=downloads.formats(),
            live=step.is_running,
        )

    @admin.display(description=gettext_lazy("Step"))
    def title(self, row: StepExecution) -> str:
        return row.step_name

    @admin.display(description=gettext_lazy("Status"))
    def state(self, row: Any) -> str:
        # The names of a partition's steps start with the name of the partitioned step.
        name = f"{row.step_name}:"
        ours = (
            not each or name.startswith(f"{each}:") or each.startswith(name) for each in row.lost
        )
        return show.badge(show.LOST if row.status in RUNNING and any(ours) else row.status)

    @admin.display(description=gettext_lazy("Execution"))
    def execution(self, row: StepExecution) -> str:
        pk = row.job_execution_id
        return self.link(row, "jobexecution", pk, f"{row.job_execution.job_instance.job_name} {pk}")

    @admin.display(description=gettext_lazy("Started"))
    def started(self, row: StepExecution) -> str:
        return show.moment(row.start_time)

    @admin.display(description=gettext_lazy("Duration"))
    def took(self, row: StepExecution) -> str:
        return show.between(row.start_time, row.end_time)

    @admin.display(description=gettext_lazy("Written"))
    def written(self, row: Any) -> str | None:
        return show.number(row.write_count) if row.is_counted else None

    @admin.display(description=gettext_lazy("Skipped"))
    def skipped(self, row: Any) -> str | None:
        counts = (row.read_skip_count, row.process_skip_count, row.write_skip_count)
        return show.number(sum(count or 0 for count in counts)) if row.is_counted else None
