"""Steps, with all their counters."""

from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q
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
    status_choices = BatchStatus.choices
    name_path, time_path = "job_execution__job_instance__job_name", "start_time"

    def matching(self, term: str) -> Q:
        has_parameter = search.has_parameter(term, job_execution=OuterRef("job_execution"))
        has_id = search.has_id(term, "pk", "job_execution")
        return has_id | Q(step_name__icontains=term) | has_parameter

    def complete_rows(self, request: HttpRequest, rows: list[Any]) -> None:
        super().complete_rows(request, rows)
        running = [row.pk for row in rows if row.status in RUNNING]
        # Such a step gets its partitions' counts only once they have all ended.
        waiting = StepExecution.objects.filter(history.PARTITIONED, pk__in=running)
        uncounted = set(waiting.values_list("pk", flat=True))
        for row in rows:
            row.is_counted = row.pk not in uncounted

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
            status=report.status,
            formats=downloads.formats(),
            live=step.is_running,
        )

    @admin.display(description=gettext_lazy("Step"))
    def title(self, row: StepExecution) -> str:
        return row.step_name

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
