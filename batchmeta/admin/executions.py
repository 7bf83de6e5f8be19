"""Executions: what failed, why, what it has written, and what a restart will do."""

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern

from batchmeta import conf
from batchmeta.admin import audit, partitions, search, skips, step_summaries, timeline, verbs
from batchmeta.admin.lists import identifying, titled
from batchmeta.definitions.statuses import RESTARTABLE, BatchStatus
from batchmeta.models import Job, JobExecution
from batchmeta.operations import available_actions
from batchmeta.queue.enqueue import live_job_of_instance
from batchmeta.reports import forecast, waiting
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution
from batchmeta.repository.rows import counted_steps
from batchmeta.templatetags import batchmeta_admin as show

EXECUTIONS_SHOWN = 20
SKIPPED = F("read_skip_count") + F("process_skip_count") + F("write_skip_count")


class ExecutionAdmin(verbs.OperablePages):
    list_display = ["title", "state", "started", "took", "written", "skipped"]
    search_help_text = "An id, a name, part of a parameter's value, or name=value."
    statuses = BatchStatus.choices
    name_path, time_path = "job_instance__job_name", "create_time"

    actions = [verbs.bulk_action(name) for name in ("stop", "restart", "abandon", "recover")]
    has_stop_permission = verbs.permission_check("stop")
    has_restart_permission = verbs.permission_check("restart")
    has_abandon_permission = verbs.permission_check("abandon")
    has_recover_permission = verbs.permission_check("recover")

    def get_queryset(self, request: HttpRequest) -> QuerySet[JobExecution]:
        return JobExecution.objects.select_related("job_instance").prefetch_related("parameters")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        # Not annotated, which would sum up the rows of all earlier pages as well.
        totals = _totals([row.pk for row in changelist.result_list])
        for row in changelist.result_list:
            row.write_total, row.skip_total = totals.get(row.pk, (None, None))
        return changelist

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        return [
            queryset.filter(pk=search.as_id(term)),
            queryset.filter(job_instance__job_name=term),
            queryset.filter(pk__in=search.executions_with_parameter(term)),
        ]

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("<object_id>/skips.csv", self.skips_view, "skips")]

    def page(self, request: HttpRequest, row: JobExecution) -> HttpResponse:
        executions, so_far = _history(row)
        execution, is_latest = so_far[0], len(so_far) == len(executions)
        instance = execution.instance
        attempt = next(iter(Job.objects.filter(execution=row.pk)), None)
        operable = is_latest and not conf.get().READ_ONLY
        offered = (
            available_actions.for_execution(executions, attempt)
            if operable
            else available_actions.Offers()
        )
        resumable = operable and execution.status in RESTARTABLE
        successor = live_job_of_instance(instance.name, instance.key) if resumable else None
        tried = partitions.attempts([each.id for each in so_far])
        steps = step_summaries.of(so_far, tried)
        counted = step_summaries.counted(steps)
        held_up = waiting.held_up(attempt) if attempt else None
        lineage = Job.objects.attempts(attempt.root_job_id) if attempt else Job.objects.none()
        recent = executions[:EXECUTIONS_SHOWN]
        return self.render(
            request,
            "execution",
            f"{instance.name}, execution {execution.id}",
            execution=execution,
            executions=recent,
            execution_count=len(executions),
            followed_by=None if is_latest else executions[0],
            has_earlier=len(so_far) > 1,
            attempt=attempt,
            lease_expired=attempt is not None and "recover" in offered.operations,
            # History keeps 2,500 characters of it, and the queue all.
            error=execution.exit_message
            and ((attempt and attempt.error) or execution.exit_message),
            lines=timeline.lines(
                timeline.courses(execution, tried), abridged="all" not in request.GET
            ),
            standings=steps,
            resumable=resumable,
            illegible=resumable and forecast.legible([execution]) != [execution],
            obstacle=offered.obstacle,
            successor=successor,
            held_up=held_up,
            reasons=waiting.reasons(waiter) if (waiter := successor or held_up) else [],
            skips=skips.first(counted),
            skip_count=sum(step.skip_count for step in counted),
            verbs=verbs.permitted(request, offered.operations),
            log=audit.entries(
                {
                    JobExecution: [execution.id for execution in recent],
                    Job: lineage.values_list("pk", flat=True),
                }
            ),
            live=executions[0].is_running or successor is not None,
        )

    def skips_view(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        """Download what the instance had skipped by the end of this execution."""
        _, so_far = _history(self.row_or_404(object_id))
        name = request.GET.get("step")
        chosen = step_summaries.counted(step_summaries.of(so_far), name)
        if name and not chosen:
            raise Http404("There is no such step.")
        title = f"{so_far[0].instance.name} {so_far[0].id} {name or ''} skipped"
        return skips.download(chosen, title)

    @admin.display(description="Execution")
    def title(self, row: JobExecution) -> str:
        return titled(f"{row.job_instance.job_name} {row.pk}", identifying(row))

    @admin.display(description="Status")
    def state(self, row: JobExecution) -> str:
        return show.badge(row.status)

    def started(self, row: JobExecution) -> str:
        return show.moment(row.start_time)

    @admin.display(description="Duration")
    def took(self, row: JobExecution) -> str:
        return show.between(row.start_time, row.end_time)

    def written(self, row: Any) -> str:
        return show.number(row.write_total)

    def skipped(self, row: Any) -> str:
        return show.number(row.skip_total)


def _totals(execution_ids: list[int]) -> dict[int, tuple[int, int]]:
    """Sum what each has written and skipped."""
    steps = counted_steps(execution_ids)
    sums = steps.values_list("job_execution").annotate(Sum("write_count"), skipped=Sum(SKIPPED))
    return {pk: (written, skipped) for pk, written, skipped in sums}


def _history(row: JobExecution) -> tuple[list[Execution], list[Execution]]:
    """Return the instance's executions, and those up to this one, both newest first."""
    executions = get_repository().executions(instance_id=row.job_instance_id)
    so_far = [execution for execution in executions if execution.id <= row.pk]
    if not so_far:
        raise Http404("The execution has just been pruned.")
    return executions, so_far
