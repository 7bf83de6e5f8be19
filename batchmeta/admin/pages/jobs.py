"""The queue's jobs: every attempt of a lineage, and why one waits."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, Case, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from batchmeta.admin import audit, filters
from batchmeta.admin.launching import launches
from batchmeta.admin.pages import answers, verbs
from batchmeta.admin.pages.lists import titled
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.models import Job, JobExecution
from batchmeta.operations import rules
from batchmeta.reports import activity, children, jobs, search, statuses, waiting
from batchmeta.reports.job_pages import SORTED, few_ids
from batchmeta.reports.schedules import of_job
from batchmeta.templatetags import batchmeta_admin as show
from batchmeta.utils.text import UNSTORABLE

ATTEMPTS_SHOWN = 100


class JobAdmin(verbs.OperablePages):
    """The list of attempts, and each one's page with its lineage and buttons."""

    list_display = ["title", "state", "attempt", "queued", "took", "ran_as"]
    list_filter = [
        *verbs.OperablePages.list_filter,
        filters.LabelFilter,
        filters.QueueFilter,
        filters.ParentFilter,
        filters.ChildrenFilter,
    ]
    search_help_text = gettext_lazy(
        "An id, a key, part of a name or of a parameter's value, or name=value."
    )
    status_choices = JobStatus.choices
    name_path, time_path = "type", "queued_at"

    actions = [verbs.bulk_action(name) for name in ("cancel", "retry")]
    has_cancel_permission = verbs.permission_check("cancel")
    has_retry_permission = verbs.permission_check("retry")

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("<object_id>/answer/", self.answer_view, "answer")]

    def answer_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """Send the message that a job waits for."""
        row = self.find_row(object_id)
        back = self.url("job_change", row.pk)
        if request.method != "POST":
            return HttpResponseRedirect(back)
        if not answers.may_answer(request):
            raise PermissionDenied
        form = answers.AnswerForm(request.POST)
        if wait := form.send(row, request.user):
            sent = _("Your answer to “%(step)s” was sent.") % {"step": wait.step_name}
            messages.success(request, sent)
        elif not form.non_field_errors():
            return self.page(request, row, form)
        else:
            messages.error(request, " ".join(map(str, form.non_field_errors())))
        return HttpResponseRedirect(back)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        parent = Job.objects.filter(pk=OuterRef("parent")).values("execution")
        parents = Case(When(~Q(partition=""), then=Subquery(parent)))
        listed = activity.with_start(Job.objects.defer("secrets", "result", "error"))
        return listed.annotate(
            ran_in=Coalesce("execution", parents, output_field=BigIntegerField())
        )

    def complete_rows(self, request: HttpRequest, rows: list[Any]) -> None:
        super().complete_rows(request, rows)
        tried_again = activity.tried_again(rows)
        for row in rows:
            row.was_tried_again = row.pk in tried_again

    def refuse(self, request: HttpRequest, object_id: str = "", **others: Any) -> HttpResponse:
        # The index's "Recent actions" leads here, whatever the user may view.
        job = (
            None
            if others or not object_id
            else Job.objects.filter(self.identified_by(object_id)).first()
        )
        if job and (url := launches.own_page(self.admin_site, request, job)):
            return HttpResponseRedirect(url)
        return super().refuse(request)

    def known_names(self) -> list[str]:
        return jobs.names()

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        if request.GET.get("parent"):
            return ["partition", "-pk"]
        if request.GET.get("children_of"):
            return ["root_job_id"]  # These rise with time, so this is the order given.
        if request.GET.get("status") in (*LIVE, filters.ANY_WAIT) or request.GET.get("queue"):
            # By due time. No index has that order, so the planner starts from the few unfinished
            # jobs, and does not walk through all of history in search of them.
            return [Coalesce("not_before", "queued_at").desc(), "-pk"]
        name, status = request.GET.get("name"), request.GET.get("status")
        # The planner would also scan all jobs for a name that seldom has this status.
        both = name and status and not UNSTORABLE.search(name + status)
        if both and few_ids({"type": name, "status": status}):
            return list(SORTED)
        return ["-queued_at", "-pk"]

    def identified_by(self, text: str) -> Q:
        job_id = search.as_uuid(text)
        return Q(job_id=job_id) if job_id else super().identified_by(text)

    def find(self, request: HttpRequest, rows: QuerySet[Any], text: str) -> list[int]:
        found = search.among_jobs(rows, text)
        vars(request)["batch_searched"] = found.is_cut and search.MOST_SEARCHED
        return found

    def page(
        self, request: HttpRequest, row: Job, refused: answers.AnswerForm | None = None
    ) -> HttpResponse:
        lineage = activity.with_start(Job.objects.attempts(row.root_job_id).reverse())
        if not (attempts := list(lineage[:ATTEMPTS_SHOWN])):
            raise self.gone()
        latest = attempts[0]
        actions, parent = rules.available(rules.JOB, latest), jobs.parent(latest)
        queued_by, parent = (parent, None) if latest.is_child else (None, parent)
        executions = [attempt.execution_id for attempt in attempts if attempt.execution_id]
        return self.render(
            request,
            "job",
            _("%(name)s, job %(id)s") % {"name": row.type, "id": row.pk},
            job=row,
            latest=latest,
            attempts=attempts,
            reasons=waiting.reasons(latest),
            status=statuses.of(latest),
            refusal=verbs.with_listed_ids(actions.refusal),
            verbs=verbs.permitted(request, actions.names),
            log=audit.entries({Job: [a.pk for a in attempts], JobExecution: executions}),
            labels=sorted(row.labels.items()),
            log_lines=jobs.log([row, *attempts]),
            live=latest.status in LIVE and not refused,
            answerable=answers.may_answer(request) and waiting.open_wait(latest),
            answer_form=refused or answers.AnswerForm(),
            sent_messages=waiting.messages_to(latest),
            parent=parent,
            is_preview=registry.previewed(latest.type) is not None,
            queued_by=queued_by,
            schedule=of_job(latest),
            cause=jobs.cause(latest),
            hooks=jobs.hooks(attempts),
            child_counts=children.latest_counts(latest.type, latest.instance_key),
            steps=jobs.steps_of_partition(latest, parent) if parent else (),
            partition_attempts=() if parent else jobs.partition_attempts(latest),
        )

    @admin.display(description=gettext_lazy("Job"))
    def title(self, row: Job) -> str:
        part = f" ({row.partition})" if row.partition else ""
        return titled(f"{row.type} {row.pk}{part}", row.payload)

    @admin.display(description=gettext_lazy("Status"))
    def state(self, row: Any) -> str:
        mark = show.badge(activity.TRIED_AGAIN) if row.was_tried_again else ""
        return format_html("{} {}", show.badge(row.shown_status), mark)

    @admin.display(description=gettext_lazy("Attempt"))
    def attempt(self, row: Job) -> str:
        return show.number(row.attempt_number)

    @admin.display(description=gettext_lazy("Queued"))
    def queued(self, row: Job) -> str:
        return show.moment(row.queued_at)

    @admin.display(description=gettext_lazy("Duration"))
    def took(self, row: Job) -> str:
        return show.between(activity.start(row), row.completion_time)

    @admin.display(description=gettext_lazy("Execution"))
    def ran_as(self, row: Any) -> str | None:
        return None if row.ran_in is None else self.link(row, "jobexecution", row.ran_in)
