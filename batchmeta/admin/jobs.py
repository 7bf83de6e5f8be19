"""The queue's jobs: every attempt of a lineage, and why one waits."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse

from batchmeta import offers
from batchmeta.admin import audit, filters, search, verbs
from batchmeta.admin.lists import titled
from batchmeta.models import Job, JobExecution
from batchmeta.queue import waiting
from batchmeta.statuses import LIVE, JobStatus
from batchmeta.templatetags import batchmeta_admin as show

ATTEMPTS_SHOWN = 100


class JobAdmin(verbs.OperablePages):
    list_display = ["title", "state", "attempt", "queued", "took", "ran_as"]
    list_filter = [*verbs.OperablePages.list_filter, filters.QueueFilter]
    search_help_text = (
        "An id or a key. Part of a parameter's value, or name=value, is looked for in the newest "
        f"{search.MOST_SEARCHED:,} jobs that the filters leave."
    )
    statuses = JobStatus.choices
    name_path, time_path = "type", "queued_at"

    actions = [verbs.bulk_action(name) for name in ("cancel", "retry")]
    has_cancel_permission = verbs.permission_check("cancel")
    has_retry_permission = verbs.permission_check("retry")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return super().get_queryset(request).defer("secrets", "result", "error")

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        if request.GET.get("status") in LIVE or request.GET.get("queue"):
            # By due time. No index has that order, so the planner starts from the few unfinished
            # jobs, and does not walk through all of history in search of them.
            return [Coalesce("not_before", "queued_at").desc(), "-pk"]
        return ["-queued_at", "-pk"]

    def identified_by(self, text: str) -> Q:
        job_id = search.as_uuid(text)
        return Q(job_id=job_id) if job_id else super().identified_by(text)

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        if job_id := search.as_uuid(term):
            roots = Job.objects.filter(job_id=job_id).values("root_job_id")
            identified = queryset.filter(root_job_id__in=roots)
        else:
            identified = queryset.filter(pk=search.as_id(term))
        return [
            identified,
            queryset.filter(idempotency_key=term),
            queryset.filter(concurrency_key=term),
            search.jobs_with_parameter(queryset, term),
        ]

    def page(self, request: HttpRequest, row: Job) -> HttpResponse:
        attempts = list(Job.objects.attempts(row.root_job_id).reverse()[:ATTEMPTS_SHOWN]) or [row]
        latest = attempts[0]
        offered = offers.for_lineage(latest)
        executions = [attempt.execution_id for attempt in attempts if attempt.execution_id]
        return self.render(
            request,
            "job",
            f"{row.type}, job {row.pk}",
            job=row,
            latest=latest,
            attempts=attempts,
            reasons=waiting.reasons(latest),
            lease_expired=Job.objects.expired().filter(pk=latest.pk).exists(),
            obstacle=offered.obstacle,
            verbs=verbs.permitted(request, offered.operations),
            log=audit.entries({Job: [a.pk for a in attempts], JobExecution: executions}),
            live=latest.status in LIVE,
        )

    @admin.display(description="Job")
    def title(self, row: Job) -> str:
        return titled(f"{row.type} {row.pk}", row.payload)

    @admin.display(description="Status")
    def state(self, row: Job) -> str:
        return show.badge(row.status)

    def attempt(self, row: Job) -> str:
        return show.number(row.attempt_number)

    def queued(self, row: Job) -> str:
        return show.moment(row.queued_at)

    @admin.display(description="Duration")
    def took(self, row: Job) -> str:
        return show.between(row.execution_time, row.completion_time)

    @admin.display(description="Execution")
    def ran_as(self, row: Job) -> str | None:
        return None if row.execution_id is None else self.link("jobexecution", row.execution_id)
