"""Executions: what failed, why, what it has written, and what a restart will do."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from batchmeta import conf
from batchmeta.admin import audit
from batchmeta.admin.pages import timeline, verbs
from batchmeta.admin.pages.lists import identifying, titled
from batchmeta.definitions.statuses import RESTARTABLE, BatchStatus
from batchmeta.exceptions import NotFound
from batchmeta.models import Job, JobExecution
from batchmeta.operations import rules
from batchmeta.operations.permissions import may_continue, may_undo
from batchmeta.reports import (
    children,
    contexts,
    downloads,
    history,
    jobs,
    partitions,
    search,
    skips,
    statuses,
    steps,
    waiting,
)
from batchmeta.reports.launches import Launch, over_limit
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution
from batchmeta.templatetags import batchmeta_admin as show

EXECUTIONS_SHOWN = 20


class ExecutionAdmin(verbs.OperablePages):
    """The list of executions, and each one's page with its buttons."""

    list_display = ["title", "state", "started", "took", "written", "skipped"]
    search_help_text = gettext_lazy("An id, a name, part of a parameter's value, or name=value.")
    status_choices = BatchStatus.choices
    name_path, time_path = "job_instance__job_name", "create_time"

    actions = [verbs.bulk_action(name) for name in ("stop", "restart", "abandon", "recover")]
    has_stop_permission = verbs.permission_check("stop")
    has_restart_permission = verbs.permission_check("restart")
    has_abandon_permission = verbs.permission_check("abandon")
    has_recover_permission = verbs.permission_check("recover")

    def get_queryset(self, request: HttpRequest) -> QuerySet[JobExecution]:
        return JobExecution.objects.select_related("job_instance").prefetch_related("parameters")

    def complete_rows(self, request: HttpRequest, rows: list[Any]) -> None:
        super().complete_rows(request, rows)
        # A separate query: an annotation would also sum the rows of all earlier pages.
        totals = history.totals([row.pk for row in rows])
        for row in rows:
            row.totals = totals.get(row.pk)

    def matching(self, term: str) -> Q:
        return search.has_id(term, "pk") | search.has_parameter(term, job_execution=OuterRef("pk"))

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            self.route("<object_id>/skips.<format>", self.skips_view, "skips"),
            self.route("<object_id>/files/<int:number>/", self.file_view, "file"),
        ]

    def page(self, request: HttpRequest, row: JobExecution) -> HttpResponse:
        state, so_far = self._load(row)
        execution, executions, attempt = state.execution, state.history, state.attempt
        operable = not state.later_execution and not conf.get().READ_ONLY
        actions = rules.available(rules.EXECUTION, state) if operable else rules.AvailableActions()
        resumable = operable and execution.status in RESTARTABLE
        successor = state.live_job if resumable else None
        attempts = partitions.attempts_in([each.id for each in so_far])
        reports = steps.of_instance(so_far, attempts)
        counted = [row for step in reports for row in step.counted]
        held_up = waiting.held_up(attempt) if attempt else None
        lineage = Job.objects.attempts(attempt.root_job_id) if attempt else Job.objects.none()
        sees_jobs = request.user.has_perm("batchmeta.view_job")
        status, instance = statuses.of(execution), execution.instance
        child_counts = children.latest_counts(instance.name, instance.key) if attempt else ()
        may_correct = "restart" in actions.names and attempt and may_continue(request.user, attempt)
        return self.render(
            request,
            "execution",
            _("%(name)s, execution %(id)s") % {"name": execution.instance.name, "id": execution.id},
            execution=execution,
            may_undo=attempt and may_undo(request.user, attempt) and rules.may_be_undone(state),
            status=status,
            executions=executions[:EXECUTIONS_SHOWN],
            execution_count=len(executions),
            later_execution=state.later_execution,
            has_earlier=len(so_far) > 1,
            attempt=attempt,
            # History keeps 2,500 characters of the error, and the queue all of it.
            error=execution.exit_message
            and ((attempt and attempt.error) or execution.exit_message),
            timeline=timeline.rows(
                steps.of_execution(execution, attempts), abridged="all" not in request.GET
            ),
            child_counts=child_counts,
            sees_jobs=sees_jobs,
            steps=reports,
            resumable=resumable,
            undecodable=resumable and contexts.decodable([execution]) != [execution],
            refusal=verbs.with_listed_ids(actions.refusal),
            successor=successor,
            held_up=held_up,
            reasons=waiting.reasons(waiter) if (waiter := successor or held_up) else [],
            launch=Launch(attempt) if may_correct and attempt else None,
            files=list(enumerate(downloads.files_of(so_far), 1)),
            formats=downloads.formats(),
            over_limit=over_limit(execution),
            skips=skips.first(counted),
            skip_count=sum(step.skip_count for step in counted),
            verbs=verbs.permitted(request, actions.names),
            log=audit.entries(
                {
                    JobExecution: [execution.id for execution in executions],
                    Job: lineage.values_list("pk", flat=True),
                }
            ),
            labels=sorted(attempt.labels.items()) if attempt and sees_jobs else (),
            log_lines=jobs.log([attempt]) if attempt and sees_jobs else (),
            live=executions[0].is_running or successor is not None,
        )

    def skips_view(self, request: HttpRequest, object_id: str, format: str) -> HttpResponseBase:
        """Download what the instance had skipped by the end of this execution."""
        so_far = self._load(self.find_row(object_id))[1]
        name, reports = request.GET.get("step"), steps.of_instance(so_far)
        chosen = [
            row for step in reports for row in step.counted if name in (None, step.name, row.name)
        ]
        if name and not chosen and name not in [step.name for step in reports]:
            raise Http404(_("There is no such step."))
        if "alone" in request.GET:
            chosen = [row for row in chosen if row.execution_id == so_far[0].id]
        title = slugify(f"{so_far[0].instance.name} {so_far[0].id} {name or ''} skipped")
        return downloads.table_response(skips.csv_rows(chosen), title, format)

    def file_view(self, request: HttpRequest, object_id: str, number: int) -> HttpResponseBase:
        """Download an upload of the execution's, or a file that its instance had written."""
        files = downloads.files_of(self._load(row := self.find_row(object_id))[1])
        try:
            return downloads.numbered(files, number).response()
        except NotFound as missing:
            messages.error(request, str(missing))
            return HttpResponseRedirect(self.url("jobexecution_change", row.pk))

    def _load(self, row: JobExecution) -> tuple[rules.ExecutionState, list[Execution]]:
        """Return an execution's state, and its instance's executions up to it, newest first."""
        executions = get_repository().executions(instance_id=row.job_instance_id)
        if not (so_far := [execution for execution in executions if execution.id <= row.pk]):
            raise self.gone()
        state = rules.ExecutionState(so_far[0])
        state.history = executions
        return state, so_far

    @admin.display(description=gettext_lazy("Execution"))
    def title(self, row: JobExecution) -> str:
        return titled(f"{row.job_instance.job_name} {row.pk}", identifying(row))

    @admin.display(description=gettext_lazy("Started"))
    def started(self, row: JobExecution) -> str:
        return show.moment(row.start_time)

    @admin.display(description=gettext_lazy("Duration"))
    def took(self, row: JobExecution) -> str:
        return show.between(row.start_time, row.end_time)

    @admin.display(description=gettext_lazy("Written"))
    def written(self, row: Any) -> str:
        return show.number(row.totals and row.totals.write_count)

    @admin.display(description=gettext_lazy("Skipped"))
    def skipped(self, row: Any) -> str:
        return show.number(row.totals and row.totals.skip_count)
